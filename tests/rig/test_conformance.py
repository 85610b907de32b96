from upsy_hw.testing import AdapterConformance


class TestEmulator(AdapterConformance):
    via = "emulator"


class TestEmulatorOnABadLink(AdapterConformance):
    via = "emulator:noise=0.005,jitter_s=0.005,clock_ppm=2000"
