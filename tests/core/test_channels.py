"""Holds, sensors, axes, trains, dispensers and memory, for programs on a virtual clock."""

import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import upsy_hw
from upsy_hw import InputError, Move, Needs, Press, Release, TaskClass, Tone, Traits
from upsy_hw.adapters.hands import Hands
from upsy_hw.config.options import Options
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.events import (
    Moved,
    Note,
    Play,
    Pulse,
    Released,
    Reward,
    Show,
    Silence,
    Trace,
    Watch,
)
from upsy_hw.model.record import OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.session.replay import replay
from upsy_hw.session.resolve import resolve
from upsy_hw.session.run import run_session
from upsy_hw.tasks import load_task

EVERYTHING = Needs(
    buttons=("left", "middle", "right"),
    sensors=("lick",),
    releases=True,
    axes=("wheel",),
    dispensers=("left", "right"),
    outputs=("laser",),
    sounds=True,
)


def protocol(play, needs=EVERYTHING, **parts):
    async def method(self, stage, item):
        await play(stage)

    body = {"name": "mine", "item_type": int, "play": method, **parts}
    body |= {"needs": lambda self: needs, "sample": lambda self, random: random.randrange(1000)}
    return type(TaskClass)("Mine", (TaskClass,), body)()


class When:
    """Gives one answer whenever `test` holds."""

    def __init__(self, test, answer):
        self.test, self.answer = test, answer

    def act(self, seen):
        return self.answer if self.test(seen) else None


def when_lit(answer):
    return When(lambda seen: seen.lit, answer)


def session(task, agent, supervisors=(), items=2, **options):
    plan = resolve(Options(task=task, agent=agent, items=items, seed=1, **options))
    record = run_session(plan, supervisors)
    if record.end.ended != "fault":
        assert replay(record, task).passed
    return record


async def hold(stage):
    await stage.show(buttons=("middle",))
    await stage.press("middle", counts=False)
    early = await stage.release_within(0.3, "middle")
    stage.note(early=bool(early), held_s=(early or await stage.release("middle")).held_s)


@pytest.mark.parametrize("via", ["direct", "zmq"])
@pytest.mark.parametrize(("hold_s", "early"), [(0.25, True), (0.7, False)])
def test_a_hold_has_its_length(via, hold_s, early):
    record = session(protocol(hold), when_lit(Press("middle", 0.2, hold_s)), via=via)
    assert [each.notes for each in record.outcomes] == [{"early": early, "held_s": hold_s}] * 2
    assert {each.status for each in record.outcomes} == {"unanswered"}


def test_a_release_that_came_before_its_wait_is_not_missed():
    async def play(stage):
        await stage.show(buttons=("middle",))
        await stage.press("middle")
        await stage.wait(1)
        stage.note(held_s=(await stage.release_within(5, "middle")).held_s, at_s=stage.time_s)

    record = session(protocol(play), when_lit(Press("middle", 0.5, 0.25)))
    assert record.outcomes[0].notes == {"held_s": 0.25, "at_s": 1.5}


def test_a_hold_outlasts_its_item():
    async def play(stage):
        if stage.held:
            stage.note(held_s=(await stage.release("middle")).held_s)
            return
        await stage.show(buttons=("middle",))
        await stage.press("middle")

    record = session(protocol(play), when_lit(Press("middle", 0.1, 4)), gap_s=1)
    assert record.outcomes[1].notes == {"held_s": 4}


@pytest.mark.parametrize("gap_s", [0.1, 1])
def test_a_release_in_the_gap_is_not_missed(gap_s):
    async def play(stage):
        if stage.memory.setdefault("first", stage.memory == {}):
            stage.memory["first"] = False
            await stage.show(buttons=("middle",))
            await stage.press("middle")
        else:
            stage.note(held_s=(await stage.release("middle")).held_s)

    record = session(protocol(play), when_lit(Press("middle", 0.1, 0.25)), gap_s=gap_s)
    assert record.outcomes[1].notes == {"held_s": 0.25}


def test_a_release_that_never_came_is_not_a_quick_one():
    async def play(stage):
        cue = await stage.show(buttons=("middle",))
        stage.note(too_soon=(await stage.release("middle", since=cue)).too_soon)

    assert session(protocol(play), "nothing").outcomes[0].notes == {"too_soon": True}


@pytest.mark.parametrize("counts", [["left"], "left", {"left"}, ()])
def test_only_the_named_presses_are_answers(counts):
    async def play(stage):
        await stage.show(buttons=("middle",))
        await stage.press(counts=counts)

    assert session(protocol(play), when_lit(Press("middle"))).outcomes[0].action is None


def test_the_second_seat_has_its_own_wheel():
    async def play(stage):
        await stage.show(buttons=("left",), seat=1)
        stage.note(seat=(await stage.move_within(5, "wheel", by=10, seat=1)).seat)

    task = protocol(play, Needs(buttons=("left",), axes=("wheel",), seats=2))
    record = session(task, "nothing", partner=when_lit(Move("wheel", 30, 0.2)), items=1)
    assert record.outcomes[0].notes == {"seat": 1}


class LeverRat:
    def act(self, seen):
        if seen.lit:
            return Press("middle", 0.1, math.inf)
        return Release("middle", 0.35) if seen.sounds and seen.held else None


@pytest.mark.parametrize(("least_s", "anticipated"), [(0.3, False), (0.4, True)])
def test_a_release_is_timed_from_a_tone_that_has_ended(least_s, anticipated):
    async def play(stage):
        await stage.show(buttons=("middle",))
        await stage.press("middle", counts=False)
        await stage.wait(1)
        tone = await stage.sound(Tone(hz=4000, duration_s=0.1))
        stage.note(too_soon=(await stage.release("middle", since=tone)).too_soon)

    task = protocol(play, traits=lambda self: Traits(least_latency_s=least_s))
    for outcome in session(task, LeverRat()).outcomes:
        assert outcome.latency_ns == 350_000_000
        assert outcome.anticipated == outcome.notes["too_soon"] == anticipated != outcome.scored


def test_an_agent_sees_no_releases_unless_the_task_asks():
    async def play(stage):
        await stage.show(buttons=("left",))
        await stage.press("left")

    record = session(protocol(play, Needs(buttons=("left",))), when_lit(Press("left", 0, 0.1)))
    assert not record.select(Released)


@pytest.mark.parametrize("by", [50, -70])
def test_a_wheel_crosses_its_threshold_when_its_speed_says(by):
    async def play(stage):
        cue = await stage.show(buttons=("left",))
        stage.note(position=(await stage.move_within(5, "wheel", by=35, since=cue)).position)

    class Turner:
        item = None

        def act(self, seen):
            if seen.lit and seen.item != self.item:
                self.item = seen.item
                return Move("wheel", by, 0.2, over_s=1)
            return None

    record = session(protocol(play), Turner())
    for outcome in record.outcomes:
        assert outcome.notes == {"position": math.copysign(35, by)}
        assert outcome.latency_ns == pytest.approx((0.2 + 35 / abs(by)) * 1e9, abs=2)
    assert [trace.positions for trace in record.select(Trace)] == [(0, by), (by, 2 * by)]


@given(st.floats(-100, 100), st.floats(0, 2), st.floats(0.01, 100))
def test_a_watch_fires_once_if_and_only_if_its_bound_is_reached(by, over_s, bound):
    hands, now_ns, moves = Hands(["x"], releases=False), 0, []
    hands.watch(Watch(7, "x", -bound, bound), now_ns)
    hands.move(Move("x", by, over_s=over_s), now_ns)
    while (due_ns := hands.due_ns(now_ns)) < math.inf:
        assert due_ns >= now_ns
        now_ns = due_ns
        moves += [event for event in hands.arrive(now_ns) if isinstance(event, Moved)]
    assert len(moves) == (abs(by) >= bound - 1e-9)
    assert all(move.position * by > 0 for move in moves)


def test_a_level_that_is_already_passed_ends_its_wait_at_once():
    async def play(stage):
        stage.note(level=(await stage.move_within(5, "wheel", below=2)).position, at_s=stage.time_s)

    assert session(protocol(play), "nothing").outcomes[0].notes == {"level": 0, "at_s": 0}


def test_memory_notes_and_the_end_of_a_session():
    async def play(stage):
        stage.memory["n"] = stage.memory.get("n", 0) + 1
        stage.note(n=stage.memory["n"], nothing=math.nan)
        await stage.reward(1, at="right")
        if stage.memory["n"] == 3:
            stage.end_session("breakpoint")

    task = protocol(play)
    for _ in range(2):  # The second session starts with an empty memory.
        record = session(task, "nothing", items=10)
        assert [each.notes for each in record.outcomes] == [
            {"n": n, "nothing": None} for n in (1, 2, 3)
        ]
    assert (record.end.ended, record.end.reason) == ("task", "breakpoint")
    assert [reward.at for reward in record.select(Reward)] == ["right"] * 3
    assert all(each.remembers and not each.score_set for each in record.outcomes)
    assert upsy_hw.load(record.folder).items[["difficulty", "score"]].isna().all(axis=None)


def test_a_repeated_item_is_the_same_and_unscored():
    async def play(stage):
        stage.memory["n"] = stage.memory.get("n", 0) + 1
        if stage.memory["n"] < 3:
            stage.repeat()

    task = protocol(play, parameters=lambda self, item: {"item": item})
    outcomes = session(task, "nothing", items=4).outcomes
    assert [each.scored for each in outcomes] == [True, False, False, True]
    assert [each.chosen.get("correction") for each in outcomes] == [None, 1, 2, None]
    assert len({each.parameters["item"] for each in outcomes[:3]}) == 1


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda stage: stage.reward(1), "needs at=, which is one of: left, right"),
        (lambda stage: stage.reward(1, at="lfet"), 'Did you mean "left"'),
        (lambda stage: stage.pulse("lazer"), 'Did you mean "laser"'),
        (lambda stage: stage.pulse("laser", -1), "cannot have -1 pulses"),
        (lambda stage: stage.pulse("laser", width_s=0), "cannot have width_s=0"),
        (lambda stage: stage.move_within(1, "wheel"), "either by="),
        (lambda stage: stage.move_within(1, "wheel", by=-3), "above 0"),
        (lambda stage: stage.move_within(1, "wheel", above=1, below=2), "less than"),
        (lambda stage: stage.show(buttons=("lick",)), 'Unknown button "lick"'),
        (lambda stage: stage.sound(8000), "takes a Tone"),
        (lambda stage: stage.note(path=[1, 2]), "numbers and short texts"),
        (lambda stage: stage.memory.update(f=print) or stage.wait(1), "only JSON"),
        (lambda stage: stage.memory.update(s="x" * 200_000) or stage.wait(1), "100,000 bytes"),
    ],
)
def test_a_slip_is_named(slip, message):
    async def play(stage):
        await slip(stage)

    try:
        reason = session(protocol(play), "nothing").end.reason
    except InputError as error:  # The rehearsal met it first.
        reason = str(error)
    assert message in reason


def test_waiting_for_nothing_to_be_let_go_cannot_stop_the_clock():
    async def play(stage):
        while True:
            await stage.release("middle")

    needs = Needs(buttons=("middle",), releases=True)
    assert "without any time passing" in session(protocol(play, needs), "nothing").end.reason


def test_one_name_in_place_of_a_tuple_is_refused():
    with pytest.raises(TypeError, match=r'sensors=\("lick",\)'):
        Needs(sensors="lick")


def test_the_fit_check_names_what_a_rig_or_an_interface_lacks():
    with pytest.raises(InputError) as refusal:
        upsy_hw.run(protocol(hold), "nothing", rig="bench")
    for lack in ('sensor "lick"', 'axis "wheel"', 'dispenser "left"', '"laser"', "--rig ports"):
        assert lack in str(refusal.value)

    Path("plain.py").write_text("import upsy_hw\nclass Plain(upsy_hw.Interface): pass\n")
    with pytest.raises(InputError, match=r'no sensors \("lick"\) and no releases.*--via direct'):
        upsy_hw.run(protocol(hold), "nothing", via="plain.py:Plain")


async def long_train(stage):
    await stage.pulse("laser", 1_000_000, width_s=0.01, gap_s=0.09)
    await stage.wait(5)


def test_a_train_is_cut_to_the_longest_time_on():
    record = session(protocol(long_train), "nothing", rig="ports")
    most = round(load_rig("ports").rig.outputs["laser"].max_on_s * 10)
    notes = record.select(Note)
    assert [note.data["pulses"] for note in notes if note.topic == "shortened"] == [most] * 2
    assert sum(note.topic == "alert" for note in notes) == 1


class Acts(Supervisor):
    def __init__(self, *acts):
        self.acts, self.has_seen_train = list(acts), False

    def watch(self, entry):
        self.has_seen_train |= isinstance(entry, Pulse)

    def intervene(self, time_ns):
        return [OperatorAct(time_ns, self.acts.pop(0))] if self.has_seen_train and self.acts else []


@pytest.mark.parametrize(
    ("acts", "time_limit_s"), [(["stop"], 30), (["pause", "resume"], 30), ([], 1)]
)
def test_a_stop_a_pause_and_a_time_limit_end_a_train(acts, time_limit_s):
    record = session(protocol(long_train), "nothing", [Acts(*acts)], 1, time_limit_s=time_limit_s)
    assert [type(entry) for entry in record.select(Pulse, Silence)][:2] == [Pulse, Silence]


def test_a_train_runs_on_into_the_gap_but_not_past_the_session():
    entries = session(protocol(long_train), "nothing").select(Pulse, Silence)
    assert [type(entry) for entry in entries] == [Pulse, Pulse, Silence]


@pytest.mark.parametrize("via", ["direct", "zmq"])
def test_an_agent_is_briefed_and_closed_where_it_runs(via, tmp_path):
    class Diarist:
        def start(self, briefing):
            self.lines = [repr(briefing.shapes)]

        def act(self, seen):
            self.lines.append(repr(dict(seen.shapes)))

        def close(self):
            (tmp_path / "seen").write_text("\n".join(self.lines))

    async def play(stage):
        await stage.show(middle=[1])

    session(protocol(play, Needs(panels={"middle": (2, 3)})), Diarist(), via=via)
    assert set((tmp_path / "seen").read_text().splitlines()) == {"{'middle': (2, 3)}"}


class OnceAt(Supervisor):
    """Does each act at one step after the first frame of this item."""

    def __init__(self, item, *acts, **fields):
        self.item, self.acts, self.fields, self.is_due = item, list(acts), fields, False

    def watch(self, entry):
        self.is_due |= isinstance(entry, Show) and entry.item == self.item

    def intervene(self, time_ns):
        due = self.acts[:1] if self.is_due else []
        del self.acts[: len(due)]
        return [OperatorAct(time_ns, act, **self.fields) for act in due]


class WrongOnce:
    """In `discrimination`, whose paying picture is a cross."""

    def act(self, seen):
        if "left" not in seen.pictures:
            return None
        if seen.item == 1:
            return Press("middle", 1)  # A blank touch, so that the pause comes first.
        is_left = seen.pictures["left"][128, 128].any() == (seen.item > 0)
        return Press("left" if is_left else "right", 1)


def test_a_correction_trial_stays_one_across_a_pause():
    task = load_task("discrimination", {"reversals": 1, "criterion": 3, "out_of": 3})
    outcomes = session(task, WrongOnce(), [OnceAt(1, "pause", "resume")], items=6).outcomes
    assert [each.status for each in outcomes].count("void") == 1
    before = [each.score for each in outcomes if each.counts and not each.notes["reversed"]]
    assert before == [-1, 1, 1, 1]


def test_a_change_makes_room_in_the_time_limit_and_a_yoked_session_follows_it():
    task, change = load_task("go-nogo", {}), {"window_s": 200, "go_hz": 3000}
    leader = session(task, "nothing", [OnceAt(1, "set", settings=change)], items=8, out=Path("a"))
    assert not any(each.cut_off for each in leader.outcomes)
    follower = upsy_hw.run("go-nogo", "ideal", yoke="a")
    assert replay(follower).passed
    tones = [[play.sound.hz for play in each.select(Play)] for each in (leader, follower)]
    assert tones[0] == tones[1] and 3000 in tones[0]
