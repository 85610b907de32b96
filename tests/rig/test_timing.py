"""Stamps and intervals against the pins, in emulated cycles."""

from itertools import pairwise
from random import Random

import pytest

from harness.emulated_rig import MS, SPARE_PIN, US, EmulatedRig, S, edited_rig
from harness.gauges import (
    PULSE_WIDTHS_MS,
    drifting_latencies,
    reflex_delays,
    stamp_errors,
    width_errors,
)
from upsy_hw import Needs, TaskClass
from upsy_hw.model.events import Onset, Pressed


@pytest.mark.parametrize(("refreshing", "limit_us"), [(False, 8), (True, 25)])
def test_a_press_is_stamped_at_its_edge(rig_name, refreshing, limit_us):
    errors = stamp_errors(rig_name, refreshing)
    assert 0 <= min(errors) <= max(errors) <= limit_us * US


def test_a_bouncing_press_is_one_press_at_its_first_edge(rig_name):
    emulated, random = EmulatedRig(rig_name), Random(2)
    emulated.run(0.1, emulated.frame("left"))
    for start_ns in (10 * MS, 210 * MS):
        for active, time_ns in ((True, start_ns), (False, start_ns + 80 * MS)):
            for bounce in range(9):
                emulated.later(time_ns, emulated.box.contact, "left", active != bounce % 2)
                time_ns += random.randrange(20 * US, 900 * US)
    emulated.run(0.5)
    first, _ = emulated.of(Pressed)
    latency_ns = emulated.edges("contact.left")[0] - emulated.edges("lamp.left")[0]
    assert first.time_ns - emulated.of(Onset)[0].time_ns == pytest.approx(latency_ns, abs=25 * US)


@pytest.mark.parametrize(("refreshing", "limit_us"), [(False, 50), (True, 60)])
def test_an_armed_reflex_follows_at_once(rig_name, refreshing, limit_us):
    assert max(reflex_delays(rig_name, refreshing)) <= limit_us * US


def test_scheduled_outputs_are_timed_by_the_board_however_slow_the_link(rig_name):
    reflexes = [
        {"on": "prompt", "output": "cue", "delay_ms": 2.5, "pulses": 2},
        {"on": "reward", "output": "cue", "delay_ms": 40},
    ]
    cue = {"pin": SPARE_PIN[rig_name], "pulse_ms": 1, "gap_ms": 9}
    emulated = EmulatedRig(
        edited_rig(rig_name, outputs={"cue": cue}, reflexes=reflexes), jitter_ns=20 * MS
    )
    emulated.run(0.3, emulated.frame("left"))
    emulated.run(0.3, emulated.frame(), emulated.reward())
    prompt_ns, reward_ns = emulated.edges("lamp.left")[0], emulated.edges("reward")[0]
    expected = [prompt_ns + 2.5 * MS, prompt_ns + 12.5 * MS, reward_ns + 40 * MS]
    assert emulated.edges("cue") == pytest.approx(expected, abs=100 * US)
    assert [note.data["output"] for note in emulated.notes("pulse")].count("cue") == 3


@pytest.mark.parametrize("pulse_ms", PULSE_WIDTHS_MS)
def test_a_pulse_is_within_100_us_of_its_width_on_a_busy_board(rig_name, pulse_ms):
    assert max(map(abs, width_errors(rig_name, pulse_ms))) <= 100 * US


@pytest.mark.parametrize(("rig_name", "ppm"), [("bench", 2000), ("box", -2000)])
def test_latencies_are_true_with_a_wrong_clock_and_a_jittery_link(rig_name, ppm):
    latencies, estimated_ppm = drifting_latencies(rig_name, ppm)
    assert all(latency.error_ns <= latency.doubt_ns for latency in latencies)
    assert max(latency.error_ns for latency in latencies if latency.settled) <= 200 * US
    assert max(latency.doubt_ns for latency in latencies[-20:]) <= 250 * US < latencies[0].doubt_ns
    assert estimated_ppm == pytest.approx(ppm, abs=20)


class Deadline(TaskClass, frozen=True):
    name = "deadline"
    item_type = int

    def needs(self):
        return Needs({}, ("left", "middle"))

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        await stage.show(buttons=["middle"])
        await stage.press("middle")
        stage.score = 1 if await stage.press_within(0.1, "left") else -1


@pytest.mark.parametrize(("margin_ns", "score"), [(-MS, 1), (MS, -1)])
def test_a_press_counts_by_its_stamp_and_not_by_its_message(rig_name, margin_ns, score):
    emulated = EmulatedRig(rig_name, ppm=2000, jitter_ns=20 * MS, noise=0.005)
    for item in range(20):
        emulated.press("middle", (item + 2) * S)
        emulated.press("left", (item + 2) * S + 100 * MS + margin_ns)
    result = emulated.session(Deadline(), items=20, gap_s=0.2)
    assert [outcome.score for outcome in result.outcomes] == [score] * 20


def test_sync_pulses_are_uneven_and_logged_as_the_pin_has_them(rig_name):
    emulated = EmulatedRig(rig_name)
    emulated.run(90)
    logged = [b.time_ns - a.time_ns for a, b in pairwise(emulated.notes("sync"))]
    true = [b - a for a, b in pairwise(emulated.edges("sync"))]
    assert len(true) > 10 and max(true) > 2 * min(true)
    assert logged == pytest.approx(true, abs=200 * US)
