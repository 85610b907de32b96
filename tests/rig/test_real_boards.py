"""What real boards do: spikes, overruns, bootloaders and slow bridges."""

from itertools import product
from random import Random

import pytest

from harness.emulated_rig import MS, SPARE_PIN, US, EmulatedRig, S, edited_rig, levels
from tests.rig.arduino import arduino_file, bootloader
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.lockstep import LockStepPort, as_read
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.adapters.serial.checkup import check_up
from upsy_hw.adapters.serial.protocol import FAST_BAUD, SLOW_BAUD, ToBoard, encode, lead_in
from upsy_hw.adapters.serial.workbench import workbench
from upsy_hw.model.events import Fault, Onset, Paid, Pressed, Released

OLD_NANO = "bootloaders/atmega/ATmegaBOOT_168_atmega328.hex"


def checks(emulated):
    with workbench(emulated.rig, emulated.port) as bench:
        return {check.name: check for check in check_up(bench, 0, 0, lambda _: None)}


def quick_rig(**changes):
    return edited_rig("bench", outputs={"house": {"pulse_ms": 10}}, **changes)


class TestSpikes:
    @pytest.mark.parametrize("width_us", [3, 20, 90])
    def test_are_no_press_and_leave_the_prompt_lit(self, rig_name, width_us):
        emulated = EmulatedRig(rig_name)
        emulated.run(0.1, emulated.frame("left"))
        for spike in range(50):
            emulated.press("left", spike * 3 * MS, width_us * US)
        emulated.run(0.2)
        assert not emulated.of(Pressed) and "lamp.left" in levels(emulated.pins)

        emulated.press("left", MS, width_us * US)
        emulated.press("left", 3 * MS)
        emulated.run(0.1)
        latency_ns = emulated.edges("contact.left")[-1] - emulated.edges("lamp.left")[0]
        (press,) = emulated.of(Pressed)
        assert press.time_ns - emulated.of(Onset)[0].time_ns == pytest.approx(
            latency_ns, abs=25 * US
        )

    def test_the_briefest_fire_no_reflex_but_a_press_that_begins_with_one_does(self, rig_name):
        click = {"click": {"pin": SPARE_PIN[rig_name]}}
        reflexes = [{"on": "left", "output": "click"}]
        emulated = EmulatedRig(edited_rig(rig_name, outputs=click, reflexes=reflexes))
        emulated.run(0.1)
        emulated.press("left", MS, 5 * US)
        emulated.run(0.1)
        assert not emulated.edges("click")
        emulated.press("left", MS, 5 * US)
        emulated.press("left", MS + 200 * US)
        emulated.run(0.2)
        assert len(emulated.edges("click")) == len(emulated.of(Pressed)) == 1

    def test_a_storm_on_two_inputs_loses_no_press_or_reward_and_keeps_the_order(self):
        emulated, random = EmulatedRig(), Random(1)
        emulated.run(0.1)
        for name, spike in product(("left", "right"), range(2000)):
            emulated.press(name, spike * 500 * US + random.randrange(200 * US), 10 * US)
        for press in range(10):
            emulated.press("middle", press * 100 * MS)
        emulated.run(1.2, emulated.reward(10))
        assert [press.button for press in emulated.of(Pressed)] == ["middle"] * 10
        assert [paid.fate for paid in emulated.of(Paid)] == ["paid"] and not emulated.of(Fault)
        assert [release.button for release in emulated.of(Released)] == ["middle"] * 10
        # A release that no task waits for is told only when it is sure, and holds nothing back.
        times = [event.time_ns for event in emulated.events if not isinstance(event, Released)]
        assert times == sorted(times)

    @pytest.mark.parametrize(
        ("width_us", "result"), [(0, "passed"), (20, "warning"), (300, "failed")]
    )
    def test_rig_test_finds_a_valve_that_makes_them(self, width_us, result):
        emulated = EmulatedRig(quick_rig())

        def couple(_, channel, on):
            if (channel, on) == ("reward", 0) and width_us:
                emulated.press("left", 10 * US, width_us * US)

        emulated.box._trace = couple
        assert checks(emulated)["interference"].result == result


class TestOverruns:
    def test_the_emulator_shows_them(self):
        chip = (emulated := EmulatedRig()).chip
        chip.hang(interrupts=False)
        chip.send(bytes(10))
        emulated.freeze(0.001)
        assert chip.counts.overruns == 8

    def test_presses_reflexes_and_pulses_in_mid_packet_cause_none(self, rig_name):
        shape = {"pulse_ms": 1, "gap_ms": 5, "max_pulses_per_minute": 9999}
        click = {"click": {"pin": SPARE_PIN[rig_name]} | shape}
        reflexes = [{"on": "left", "output": "click"}]
        rig = edited_rig(rig_name, outputs=click, reflexes=reflexes, dispenser=shape)
        emulated, random = EmulatedRig(rig), Random(1)
        emulated.run(0.1)
        for _ in range(200):
            emulated.press("left", random.randrange(500 * US, 1100 * US), MS)
            emulated.run(0.02, emulated.reward(), emulated.everything())
        assert len(emulated.edges("click")) == len(emulated.edges("reward")) == 200
        assert emulated.chip.counts.overruns == 0


class TestBaud:
    def test_a_slow_bridge_runs_a_session_through_a_reset(self, rig_name):
        emulated = EmulatedRig(rig_name)
        emulated.adapter.close()
        emulated.port.baud = SLOW_BAUD
        emulated.adapter = SerialAdapter(emulated.rig, emulated.port)
        for _ in range(2):
            emulated.run(1, emulated.reward(), emulated.everything())
            assert emulated.chip.baud == pytest.approx(SLOW_BAUD, rel=0.025)
            emulated.chip.reset()
            emulated.run(1)
        assert len(emulated.edges("reward")) == 2
        assert ["reset" in fault.reason for fault in emulated.of(Fault)] == [True, True]

    def test_a_driver_that_fails_at_the_fast_rate_gets_the_slow_one(self):
        class Flawed(LockStepPort):
            def write(self, data):
                super().write(data if self.baud == SLOW_BAUD else as_read(data, 10**6, 750_000))

        rig = EmulatedRig(quick_rig()).rig
        with workbench(rig, Flawed(Box(rig))) as bench:
            link = next(check_up(bench, 0, 0, print))
        assert link.result == "passed" and "115,200 baud" in link.detail


class TestBootloaders:
    def with_optiboot(self):
        emulated = EmulatedRig()
        emulated.run(0.1)
        emulated.chip.load(bootloader("uno"))
        emulated.chip.reset()
        return emulated, emulated.chip.flash[:128]

    @pytest.mark.parametrize("protected", [False, True])
    def test_a_packet_that_optiboot_reads_as_erase_is_harmless_after_a_lead_in(self, protected):
        random = Random(1)
        frames = (encode(ToBoard.SHOW, n % 256, 1, random.randbytes(5)) for n in range(1000))
        packet = next(p for p in frames if as_read(p, FAST_BAUD, 117_647)[:1] == b"\x64")
        emulated, vectors = self.with_optiboot()
        for _ in range(4):
            emulated.freeze(0.01)
            emulated.port.write(lead_in(FAST_BAUD) * protected + packet)
        emulated.freeze(0.05)
        assert (emulated.chip.flash[:128] == vectors) == protected

    def test_a_session_sends_optiboot_straight_back_to_the_firmware(self):
        emulated, vectors = self.with_optiboot()
        written, write = [], emulated.port.write
        emulated.port.write = lambda data: (written.append(data), write(data))
        emulated.freeze(0.07)
        emulated.run(1)
        emulated.run(1, emulated.reward())
        assert written[0].startswith(lead_in(FAST_BAUD))
        assert emulated.chip.flash[:128] == vectors and len(emulated.edges("reward")) == 1

    def with_old_nano_bootloader(self):
        emulated = EmulatedRig(quick_rig(dispenser={"pulse_ms": 500}))
        emulated.chip.load(arduino_file(OLD_NANO))
        emulated.port.bootloader_ns = 2500 * MS
        emulated.chip.reset()
        emulated.adapter = SerialAdapter(emulated.rig, emulated.port)
        return emulated

    def test_a_hang_is_survived_though_the_bootloader_leaves_the_watchdog_on(self):
        emulated = self.with_old_nano_bootloader()
        emulated.run(0.05, emulated.reward())
        emulated.chip.hang(interrupts=True)
        emulated.run(1)
        emulated.run(1, emulated.reward())
        cut_ns, whole_ns = emulated.widths("reward")
        assert cut_ns < S / 4 and whole_ns == pytest.approx(500 * MS, abs=MS)

    def test_rig_test_tells_such_a_bootloader_from_a_sound_one(self):
        assert checks(self.with_old_nano_bootloader())["watchdog"].result == "warning"
        emulated, _ = self.with_optiboot()
        emulated.freeze(1.2)
        assert checks(emulated)["watchdog"].result == "passed"
