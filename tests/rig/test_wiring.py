"""Rig files that cannot be built are refused by name."""

from pathlib import Path

import pytest

from harness.emulated_rig import edited_rig
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.errors import InputError

FIVE, CAPPED = {"pulses_per_reward": 5}, {"max_pulses_per_minute": 4}
CHUTE, LEVER = {"drop_sensor": "lick"}, {"kind": "analogue", "pins": ["A0"]}
WEIGHED = {"date": "2026-01-31", "pulse_ms": [20, 60], "volume_ul": [2.0, 10.0]}


@pytest.mark.parametrize(
    ("base", "changes", "message"),
    [
        ("bench", {"sync": {"pin": 8}}, "D8 is used twice, by dispenser.pin and sync.pin"),
        ("bench", {"buttons": {"left": {"lamp": "q3"}}}, "Q3 is used twice"),
        ("bench", {"sync": {"pin": "D22"}}, "no pin D22. It has D2 to D13 and A0 to A5"),
        ("bench", {"sync": {"pin": -1}}, "no pin -1"),
        ("bench", {"sync": {"pin": "D1"}}, "reserved for the serial link"),
        ("box", {"dispenser": {"pin": 13}}, "dispenser.pin: D13 .* bootloader flashes"),
        ("bench", {"dispenser": {"pin": "Q20"}}, "only lights and lamps can be on the chain"),
        ("bench", {"dispenser": {"pin": None}}, "dispenser.pin is missing"),
        ("box", {"buttons": {"left": {"pin": "D40"}}}, "no change interrupt.*D11, D12, D50"),
        ("bench", {"buttons": {"left": {"lamp": None}}}, "buttons.left.lamp is missing"),
        ("bench", {"chain": None}, r"Add \[chain\]"),
        ("box", {"matrices": None}, r"Add \[matrices\]"),
        ("bench", {"panels": {"left": {"rows": 3}}}, "12 lights but 8 pins"),
        ("box", {"panels": {"left": {"matrix": 1}}}, "Matrix 1 is used twice"),
        ("box", {"panels": {"left": {"rows": 9}}}, "does not fit"),
        ("bench", {"buttons": {"left": {"lamp": "Q999"}}}, "at most 352 lights"),
        ("bench", {"penalty": "tome"}, 'Did you mean "tone"'),
        ("bench", {"dispenser": {"drop_sensor": "chute"}}, 'Unknown sensor "chute"'),
        ("bench", {"dispenser": {"pulse_ms": 5000}}, "only a hopper"),
        ("bench", {"dispenser": {"puls_ms": 5}}, 'Did you mean "pulse_ms"'),
        ("bench", {"dispenser": {"pulse_ms": float("nan")}}, "dispenser.pulse_ms"),
        (
            "bench",
            {"dispenser": {"pulse_ms": 10, "calibration": WEIGHED}},
            "outside the calibrated",
        ),
        ("bench", {"dispenser": {"calibration": WEIGHED | {"volume_ul": [3, 2]}}}, "larger volume"),
        ("bench", {"reflexes": [{"on": "left", "output": "reward"}]}, "cannot reward"),
        ("bench", {"reflexes": [{"on": "lft", "output": "house"}]}, 'Did you mean "left"'),
        ("bench", {"reflexes": [{"on": "left", "output": "house"}] * 9}, "9 reflexes"),
        ("bench", {"outputs": {"reward": {"pin": "A2"}}}, '"reward" is reserved'),
        ("bench", {"outputs": {"a,b": {"pin": "A2"}}}, '"a,b" cannot name'),
        ("bench", {"dispenser": FIVE | CAPPED}, 'reward of 1 is 5 pulses of "reward"'),
        ("bench", {"dispenser": FIVE, "outputs": {"tone": CAPPED}}, "penalty of 1 is 5 pulses"),
        (
            "bench",
            {
                "outputs": {"house": CAPPED},
                "reflexes": [{"on": "left", "output": "house", "pulses": 5}],
            },
            "Reflex 1 is 5 pulses",
        ),
        ("ports", {"dispensers": {"left": {"pin": None}}}, "dispensers.left.pin is missing"),
        ("ports", {"dispensers": {"left": {"kind": "pellet"}}}, "count in one unit"),
        ("ports", {"dispensers": {"right": {"pulse_ms": 5000}}}, "dispensers.right.pulse_ms"),
        ("ports", {"dispensers": {"left": CHUTE, "right": CHUTE}}, "Give each its own"),
        ("ports", {"reflexes": [{"on": "lick", "output": "reward.left"}]}, "cannot reward"),
        ("ports", {"speaker": {"pin": "D44"}}, "plays tones only on D6"),
        ("ports", {"outputs": {"speaker": {"pin": "D44"}}}, '"speaker" is reserved'),
        ("ports", {"outputs": {n: {"pin": n} for n in ("D44", "D45", "D46")}}, "takes 8"),
        ("ports", {"axes": {"wheel": {"pins": ["D18", "D19"]}}}, 'on pins = ."D2", "D3".'),
        ("ports", {"axes": {"wheel": {"pins": None}}}, "counts one wheel"),
        ("ports", {"axes": {"lever": LEVER | {"pins": ["A12"]}}}, "one pin from A0 to A7"),
        ("ports", {"axes": {"lever": LEVER | {"sample_hz": 1000}}}, "add up to over 1000"),
        ("bench", {"axes": {"lever": LEVER | {"pins": ["A2"]}}}, "Uno or Nano .* Use a Mega"),
        ("bench", {"speaker": {"pin": "A2"}}, "one timer for sound"),
        ("bench", {"version": 2}, "version 2 of the rig file format"),
    ],
)
def test_a_fault_is_named(base, changes, message):
    with pytest.raises(InputError, match=message):
        load_rig(edited_rig(base, **changes))


def test_a_reward_is_sized_in_the_dispensers_own_unit():
    def size(**dispenser):
        return load_rig(edited_rig("bench", dispenser=dispenser)).rig.reward_size

    assert size() == (1, "pulses")
    assert size(calibration=WEIGHED, pulses_per_reward=2) == (8, "ul")
    assert size(kind="hopper", pulse_ms=2500) == (2.5, "s")


def test_a_file_saved_on_windows_is_the_same_rig():
    file = load_rig("box")
    Path("box.toml").write_bytes(file.text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_rig("box.toml").rig == file.rig
