"""Nothing opens that should not, and nothing stays on."""

from random import Random

import pytest

from harness.emulated_rig import MS, SPARE_PIN, US, EmulatedRig, S, edited_rig, levels
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import establish
from upsy_hw.adapters.serial.protocol import ToBoard, encode
from upsy_hw.model.events import Fault, Paid


def busy_desk(rig_name, **dispenser):
    """Every light on, the tone sounding and the dispenser in the first of many pulses."""
    rig = edited_rig(rig_name, dispenser=dispenser, outputs={"tone": {"pulse_ms": 5000}})
    emulated = EmulatedRig(rig)
    emulated.run(0.01, emulated.everything(), emulated.reward(50), emulated.reward(-1))
    lights = sum(emulated.rig.lights().values()) + len(emulated.rig.buttons)
    assert (
        len(levels(emulated.pins) - {"reward", "tone", "house"})
        == lights
        == len(levels(emulated.pins)) - 3
    )
    return emulated


@pytest.mark.parametrize("active_low", [False, True])
def test_a_frozen_host_leaves_the_valve_on_time_and_all_off_within_a_second(rig_name, active_low):
    emulated = busy_desk(rig_name, pulse_ms=200, gap_ms=2000, active_low=active_low)
    frozen_ns = emulated.chip.now_ns
    emulated.freeze(5)
    assert emulated.widths("reward") == [pytest.approx(200 * MS, abs=100 * US)]
    assert not levels(emulated.pins) and emulated.pins[-1][0] - frozen_ns < S

    emulated.run(6)
    assert "turned all off" in emulated.of(Fault)[0].reason
    assert [paid.fate for paid in emulated.of(Paid)] == ["refused"] * 2
    assert len(emulated.edges("reward")) == 1
    assert {"house", "lamp.left"} <= levels(emulated.pins)


def test_a_frozen_host_cuts_a_long_hopper_short(rig_name):
    emulated = busy_desk(rig_name, kind="hopper", pulse_ms=8000)
    emulated.freeze(1)
    assert not levels(emulated.pins)


@pytest.mark.parametrize("interrupts", [False, True])
def test_the_watchdog_turns_off_a_hung_board_and_the_host_learns_why(rig_name, interrupts):
    emulated = busy_desk(rig_name, pulse_ms=2000)
    emulated.chip.hang(interrupts)
    emulated.freeze(0.3)
    assert not levels(emulated.pins)
    emulated.run(3)
    assert "reset (watchdog)" in emulated.of(Fault)[0].reason
    greeting = emulated.notes("board")[0].data
    assert (greeting["boots"], greeting["reset_cause"]) == (2, "watchdog")


def test_a_reset_turns_everything_off(rig_name):
    emulated = busy_desk(rig_name, pulse_ms=2000)
    emulated.chip.reset()
    emulated.freeze(0.01)
    assert not levels(emulated.pins)


def test_closing_turns_everything_off_at_once(rig_name):
    emulated = busy_desk(rig_name, pulse_ms=2000)
    closed_ns = emulated.chip.now_ns
    emulated.adapter.close()
    emulated.freeze(0.01)
    assert not levels(emulated.pins) and emulated.pins[-1][0] - closed_ns < 3 * MS


def test_nothing_but_the_house_light_flickers_at_start_up(rig_name):
    emulated = EmulatedRig(edited_rig(rig_name, dispenser={"active_low": True}))
    emulated.run(0.5)
    assert {channel for _, channel, _ in emulated.pins} == {"house"}


class Intruder:
    """Writes raw bytes to a board that is set up, and that would obey the next reward."""

    def __init__(self, rig_name):
        self.emulated = EmulatedRig(rig_name)
        layout = Layout(self.emulated.rig)
        establish(self.emulated.port, layout)
        self.reward = encode(ToBoard.PULSE, len(list(layout.set_up())), 0, b"\0\1")
        self.emulated.pins.clear()

    def write(self, data):
        # Each piece ends with a heartbeat, so that the outputs stay enabled throughout.
        data += b"\0" + encode(ToBoard.ACK, 0, 0)
        assert self.emulated.chip.send(data) == len(data)
        self.emulated.freeze(len(data) * 11e-6 + 0.001)

    def check_that_only_the_true_packet_opens_the_valve(self):
        assert not self.emulated.pins
        self.write(self.reward)
        self.emulated.freeze(0.2)
        self.write(self.reward)
        assert len(self.emulated.edges("reward")) == 1


def test_a_million_random_bytes_open_nothing(rig_name):
    intruder, random = Intruder(rig_name), Random(1)
    for _ in range(250):
        intruder.write(random.randbytes(4000))
    intruder.check_that_only_the_true_packet_opens_the_valve()


def test_no_single_bit_error_in_a_reward_opens_anything(rig_name):
    intruder = Intruder(rig_name)
    size = len(intruder.reward)
    for bit in range(8 * size):
        intruder.write((int.from_bytes(intruder.reward) ^ 1 << bit).to_bytes(size))
    intruder.check_that_only_the_true_packet_opens_the_valve()


def test_the_board_caps_the_pulses_in_any_minute(rig_name):
    emulated = EmulatedRig(edited_rig(rig_name, dispenser={"max_pulses_per_minute": 10}))
    for _ in range(150):
        emulated.run(1, emulated.reward())
    opened = emulated.edges("reward")
    assert all(later - first > 60 * S for first, later in zip(opened, opened[10:], strict=False))
    fates = [paid.fate for paid in emulated.of(Paid)]
    assert fates.count("paid") == len(opened) == 30 and fates.count("refused") == 120
    assert "max_pulses_per_minute" in emulated.notes("alert")[0].data["text"]


def test_a_jam_is_noticed_by_the_drop_sensor(rig_name):
    pellets = {"kind": "pellet", "drop_sensor": "chute", "pulses_per_reward": 2, "gap_ms": 300}
    chute = {"pin": SPARE_PIN[rig_name], "active_low": False}
    emulated = EmulatedRig(edited_rig(rig_name, dispenser=pellets, sensors={"chute": chute}))
    emulated.run(1, emulated.reward())
    emulated.later(100 * MS, setattr, emulated.box, "jammed", True)
    emulated.run(1, emulated.reward())
    assert [paid.fate for paid in emulated.of(Paid)] == ["paid", "jammed"]
    assert ["1 of 2" in note.data["text"] for note in emulated.notes("alert")] == [True]
    assert emulated.rig.reward_size == (2, "pellets")


def test_a_stuck_button_raises_one_alert(rig_name):
    emulated = EmulatedRig(rig_name)
    emulated.press("left", S, hold_ns=29 * S)
    emulated.press("right", S, hold_ns=80 * S)
    emulated.run(90)
    assert [note.data["text"] for note in emulated.notes("alert")] == [
        '"right" is stuck: held for 30 s.'
    ]
