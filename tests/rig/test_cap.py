"""The cap per minute outlasts every kind of reset, and spares the EEPROM."""

from random import Random

import pytest

from harness.emulated_rig import MS, EmulatedRig, S, edited_rig
from upsy_hw.adapters.serial.adapter import SerialAdapter

LOG = range(128, 1024)
RESETS = {
    "reset pin": lambda chip: chip.reset(),
    "power": lambda chip: chip.reset(power=True),
    "hang": lambda chip: chip.hang(interrupts=True),
    "dead hang": lambda chip: chip.hang(interrupts=False),
}


def capped(rig_name, cap, **dispenser):
    dispenser = {"max_pulses_per_minute": cap, "max_reward": 1000} | dispenser
    return EmulatedRig(edited_rig(rig_name, dispenser=dispenser, sync=None))


def most_in_a_minute(opened):
    return max(sum(first <= time_ns <= first + 60 * S for time_ns in opened) for first in opened)


@pytest.mark.parametrize("reset", RESETS)
def test_a_reset_neither_lifts_the_cap_nor_keeps_it_shut(rig_name, reset):
    emulated = capped(rig_name, 5)
    emulated.run(1, emulated.reward(4))
    RESETS[reset](emulated.chip)
    for _ in range(50):
        emulated.run(1, emulated.reward())
    assert len(emulated.edges("reward")) == 5
    emulated.run(35)
    emulated.run(1, emulated.reward(5))
    assert len(emulated.edges("reward")) == 10


def test_a_new_session_finds_the_cap_as_the_last_left_it():
    emulated = capped("bench", 5)
    emulated.run(1, emulated.reward(5))
    for idle_s, pulses in ((5, 5), (75, 10)):
        emulated.adapter.close()
        emulated.freeze(idle_s)
        emulated.chip.reset()
        emulated.adapter, emulated.time_ns = SerialAdapter(emulated.rig, emulated.port), 0
        emulated.run(1, emulated.reward(5))
        assert len(emulated.edges("reward")) == pulses


def test_a_valve_that_browns_the_board_out_is_capped_all_the_same():
    emulated = capped("bench", 5)
    for _ in range(20):
        emulated.later(10 * MS, emulated.chip.reset, True)
        emulated.run(1, emulated.reward())
    assert len(emulated.edges("reward")) == 5


def test_power_cuts_at_any_moment_through_laps_of_the_log_never_let_more_through():
    emulated, random = capped("bench", 200, pulse_ms=2, gap_ms=5), Random(1)
    for _ in range(1200):
        if random.random() < 0.03:
            emulated.later(random.randrange(100 * MS), emulated.chip.reset, True)
        emulated.run(1, emulated.reward(random.randint(1, 8)))
    opened = emulated.edges("reward")
    assert emulated.chip.counts.eeprom_writes > len(LOG) and len(opened) > 2000
    assert 180 < most_in_a_minute(opened) <= 200


def test_the_log_wears_evenly_and_an_idle_board_writes_nothing():
    emulated = EmulatedRig()
    for _ in range(120):
        emulated.run(5, emulated.reward())
    written = sum(emulated.chip.eeprom[address] != 0xFF for address in LOG)
    assert emulated.chip.counts.eeprom_writes == written + 1  # The other is the count of boots.
    years = len(LOG) * 100_000 / written * 10 / (60 * 24 * 365)
    assert years > 5
    emulated.adapter.close()
    emulated.freeze(80)
    before = emulated.chip.counts.eeprom_writes
    emulated.freeze(300)
    assert emulated.chip.counts.eeprom_writes == before
