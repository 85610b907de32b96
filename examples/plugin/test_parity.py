"""Run with pytest, once the package is installed."""

from upsy_hw.testing import AdapterConformance, TaskConformance


class TestParity(TaskConformance):
    task = "parity"
    limited = "subitiser"


class TestMurky(AdapterConformance):
    via = "murky"
