"""A failing switch at the board's pins, beside subjects that are merely fast."""

from random import Random

import pytest

import upsy_hw
from harness.emulated_rig import MS, EmulatedRig, S, edited_rig
from upsy_hw import Needs, TaskClass
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.lab.training.shaping import PressLit
from upsy_hw.model.events import Note, Pressed
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import Counter, entries

LEFT_ONLY = PressLit(buttons=("left",))


class Ratio(TaskClass, frozen=True):
    name = "ratio"
    item_type = int

    def needs(self):
        return Needs(buttons=("left",))

    def sample(self, random):
        return 20

    def difficulty(self, item):
        return item

    async def play(self, stage, item):
        while True:
            for _ in range(item):
                await stage.press("left")
            await stage.reward(1)


def chatter(emulated, button, start_s, end_s, per_s=40):
    random, time_s = Random(1), start_s
    while time_s < end_s:
        emulated.press(button, round(time_s * S), hold_ns=2 * MS)
        time_s += random.uniform(0.6, 1.4) / per_s


def told(record):
    return [n.topic for n in entries(record, Note) if "chatter:" in n.data.get("about", "")]


@pytest.mark.parametrize("per_s", [22, 60])
@pytest.mark.parametrize("task", [LEFT_ONLY, Ratio()], ids=["prompts", "ratio"])
def test_chatter_earns_nothing_once_it_is_known_and_the_idle_limit_holds(task, per_s):
    add_subject("rex", {"limits": {"idle_minutes": 0.1}})
    emulated = EmulatedRig()
    chatter(emulated, "left", 1, 20, per_s)
    record = emulated.session(task, subject="rex", gap_s=1)
    assert "pressed nothing" in record.end.reason and record.end.time_ns < 8.2 * S
    assert len(emulated.edges("reward")) == (task is LEFT_ONLY)
    assert told(record) == ["alert"] and replay(record, task).passed
    assert "unanswered" not in {outcome.status for outcome in record.outcomes}


@pytest.mark.parametrize(("per_s", "noticed_by_s"), [(5, 40), (8, 13), (12, 7)])
def test_slow_chatter_at_random_times_is_noticed_too(per_s, noticed_by_s):
    add_subject("rex", {"limits": {"idle_minutes": 0.2, "minutes": 1}})
    emulated, random, time_s = EmulatedRig(), Random(per_s), 1
    while time_s < 60:
        emulated.press("left", round(time_s * S), hold_ns=2 * MS)
        time_s += 0.015 + random.expovariate(1 / (1 / per_s - 0.015))
    record = emulated.session(LEFT_ONLY, subject="rex", gap_s=2)
    assert "pressed nothing" in record.end.reason
    assert emulated.edges("reward")[-1] < noticed_by_s * S


@pytest.mark.parametrize(
    ("per_s", "bout_s", "rest_s"),
    [(3, 45, 0), (5, 16, 2.5), (8, 6, 2.5)],
    ids=["steady", "pecks through each delay", "bouts of licks"],
)
def test_a_subject_may_go_on_pressing_a_dark_button(per_s, bout_s, rest_s):
    emulated, random, presses = EmulatedRig(), Random(1), 0
    for bout in range(int(45 // (bout_s + rest_s))):
        for press in range(per_s * bout_s):
            time_s = 1 + bout * (bout_s + rest_s) + (press + random.uniform(0, 0.6)) / per_s
            emulated.press("left", round(time_s * S))
            presses += 1
    record = emulated.session(LEFT_ONLY, items=1, gap_s=47)
    assert len(entries(record, Pressed)) == presses


class LitRatio(Ratio, frozen=True):
    async def play(self, stage, item):
        await stage.show(buttons=["left"])
        await Ratio.play(self, stage, item)


@pytest.mark.parametrize("task", [Ratio(), LitRatio()], ids=["never lit", "lit once"])
def test_a_subject_may_work_fast_and_without_rest_for_its_rewards(task):
    emulated = EmulatedRig()
    for press in range(200):
        emulated.press("left", S + press * 125 * MS)
    emulated.session(task, items=1, time_limit_s=27, gap_s=0)
    assert len(emulated.edges("reward")) == 10


def test_the_session_goes_on_once_the_switch_is_calm():
    emulated = EmulatedRig()
    chatter(emulated, "left", 0.5, 3)
    for press in range(20):
        emulated.press("left", 9 * S + press * 300 * MS)
    record = emulated.session(Ratio(), items=1, time_limit_s=8, gap_s=0)
    assert [outcome.status for outcome in record.outcomes] == ["void", "answered"]
    assert told(record) == ["alert", "alert_cleared"]
    assert [time_ns > 14 * S for time_ns in emulated.edges("reward")] == [True]


@pytest.mark.parametrize(
    "spells", [[(1, 70)], [(start, start + 0.5) for start in range(1, 80, 8)]], ids=["long", "many"]
)
def test_a_switch_that_keeps_failing_ends_any_session(spells):
    emulated = EmulatedRig()
    for spell in spells:
        chatter(emulated, "left", *spell, per_s=35)
    record = emulated.session(LEFT_ONLY, gap_s=1)
    assert record.end.ended == "fault" and '"left" keeps chattering' in record.end.reason
    assert len(emulated.edges("reward")) <= min(len(spells), 3)


def test_a_button_that_the_task_does_not_use_spoils_no_item():
    emulated = EmulatedRig(agent=Counter())
    chatter(emulated, "middle", 0, 10)
    record = emulated.session("number", items=6, gap_s=0.5, settings={"ties": False})
    assert [outcome.score for outcome in record.outcomes] == [1] * 6
    assert told(record) == ["alert"]


def test_spells_on_such_a_button_do_not_put_off_the_idle_limit_for_long():
    add_subject("rex", {"limits": {"idle_minutes": 0.2}})
    emulated = EmulatedRig()
    for start in range(1, 60, 7):
        chatter(emulated, "middle", start, start + 0.5)
    record = emulated.session(LEFT_ONLY, subject="rex")
    assert "pressed nothing" in record.end.reason and record.end.time_ns < 28 * S


@pytest.mark.parametrize(
    ("intervals_ms", "rig"),
    [
        ([35, 140], {}),
        ([16, 18, 190], {}),
        ([80, 90, 70], {}),
        ([40] * 6 + [600], {}),
        ([30], {"buttons": {"left": {"max_presses_per_s": 40}}}),
    ],
    ids=["double pecks", "a bouncing lever", "licks", "flurries", "a rig that says so"],
)
def test_a_fast_subject_is_not_taken_for_chatter(intervals_ms, rig):
    emulated, time_ms = EmulatedRig(edited_rig("bench", **rig)), 200
    for press in range(100):
        emulated.press("left", time_ms * MS, hold_ns=4 * MS)
        time_ms += intervals_ms[press % len(intervals_ms)]
    record = emulated.session(Ratio(), items=1, time_limit_s=time_ms / 1000 + 1, gap_s=0)
    assert len(entries(record, Pressed)) == 100 and len(emulated.edges("reward")) == 5


def test_a_program_with_no_switch_may_press_as_fast_as_it_likes():
    record = upsy_hw.run(LEFT_ONLY, "ideal", rig="bench", items=50, gap_s=0)
    assert [outcome.score for outcome in record.outcomes] == [1] * 50


@pytest.mark.parametrize(
    ("task", "agent", "options", "chatters"),
    [
        ("number", "one-side", {"items": 120}, False),
        ("reaction", "fast", {"items": 1}, False),
        ("reaction", "fast:latency_s=0", {"items": 1}, True),
    ],
)
def test_a_program_at_emulated_pins_chatters_only_if_it_hammers(task, agent, options, chatters):
    record = upsy_hw.run(task, agent, via="emulator", gap_s=0, seed=1, **options)
    assert (record.end.ended, told(record)) == (("fault", ["alert"]) if chatters else ("items", []))
