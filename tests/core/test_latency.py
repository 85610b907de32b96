"""From when a latency counts, and which presses between frames are answers."""

import json
import shutil
from pathlib import Path

import pytest

import upsy_hw
from tests.core.moving import Masked, Spinner, Stopwatch
from tests.support import require_tool, upsy, upsy_json
from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.episode import Episode
from upsy_hw.gym import TaskEnv
from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.events import Onset, Pressed, Reached, Show
from upsy_hw.model.record import ItemStarted
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay
from upsy_hw.tasks import TASKS
from upsy_hw.testing.probes import entries

MS = 10**6
FORMAT_1 = Path(__file__).with_name("format_1")
"""Made by release 0.1.0, less the tasks' source. Never make them again."""
MOVING = Path(__file__).with_name("moving.py")


class LateStimulus(Masked):
    async def play(self, stage, item):
        await stage.show(buttons=["right"])
        await stage.wait(0.2)
        stimulus = await stage.show(left=[1], buttons=["right"])
        await stage.wait(0.1, since=stimulus)
        await stage.show(left=[1, 1], buttons=["right"])
        await stage.press("right", since=stimulus)


@pytest.mark.parametrize("via", ["direct", "zmq", "emulator"])
@pytest.mark.parametrize(
    ("task", "latency_s"), [(Masked(), 0.71), (Spinner(), 0.71), (LateStimulus(), 0.51)]
)
def test_a_latency_counts_from_the_cue_through_any_interface(task, latency_s, via):
    if via == "emulator":
        require_tool("gcc")
    record = upsy_hw.run(task, Stopwatch(0.71), via=via, items=2, gap_s=0.1)
    error_s = 0.01 if via == "emulator" and task == LateStimulus() else 0.001
    for outcome, press in zip(record.outcomes, entries(record, Pressed), strict=True):
        assert outcome.latency_ns / 1e9 == pytest.approx(latency_s, abs=error_s)
        assert outcome.onset_ns + outcome.latency_ns == press.time_ns
    assert replay(record, task).passed


def test_no_answer_is_lost_between_a_boards_frames():
    require_tool("gcc")
    agent = Stopwatch(0.06, step_s=0.0013)
    record = upsy_hw.run(Spinner(), agent, via="emulator", items=20, time_limit_s=0.3, gap_s=0.1)
    assert [outcome.latency_ns / 1e9 for outcome in record.outcomes] == pytest.approx(
        [0.06 + 0.0013 * item for item in range(20)], abs=0.001
    )
    log = entries(record, Show | Onset | Pressed)
    assert (Show, Pressed) in zip(map(type, log), map(type, log[1:]), strict=False)


@pytest.mark.parametrize("step_s", [0.025, 0.21])
def test_a_policy_answers_an_animation_alike_in_gymnasium_and_in_a_session(step_s):
    class Paid(Spinner):
        async def play(self, stage, item):
            await super().play(stage, item)
            await stage.reward(stage.score)

    env = TaskEnv(Paid(), time_limit_s=1, step_s=step_s)
    env.reset(seed=0)
    while not any((step := env.step(2))[2:4]):
        pass
    assert step[1:3] == (pytest.approx(1 - step_s), True)
    record = upsy_hw.run(Paid(), env.agent(lambda bits: 2 * bits[-1]), items=2, time_limit_s=1)
    assert [outcome.latency_ns for outcome in record.outcomes] == [round(step_s * 1e9)] * 2


def played(play, *events):
    """Each event is a time in ms with a frame's number, a button, or None for the clock."""
    task = type("Scripted", (Masked,), {"play": staticmethod(play)})()
    episode = Episode(TaskContext(task, 0), ItemStarted(0, 0, 0, 10_000 * MS))
    episode.start()
    for time_ms, what in events:
        assert time_ms * MS <= episode.deadline_ns
        kind = {int: Onset, str: Pressed}.get(type(what))
        episode.step(kind(time_ms * MS, what) if kind else Reached(time_ms * MS))
    return episode.outcome()


def two_frames(first, second, since=None, **options):
    async def play(stage, item):
        cues = [await stage.show(buttons=first)]
        await stage.wait(0.1)
        cues.append(await stage.show(buttons=second))
        await stage.press("right", since=None if since is None else cues[since], **options)

    return play


LIT, DARK = ["right"], []
BOTH_SEEN = [(5, 0), (100, None), (110, 1)]
SECOND_COMING = BOTH_SEEN[:2]


@pytest.mark.parametrize(
    ("play", "before", "latency_ms"),
    [
        pytest.param(two_frames(LIT, LIT), BOTH_SEEN, 195, id="kept lit"),
        pytest.param(two_frames(DARK, LIT), BOTH_SEEN, 90, id="lit later"),
        pytest.param(two_frames(["left"], ["left", *LIT]), BOTH_SEEN, 90, id="each its own"),
        pytest.param(two_frames(LIT, DARK), BOTH_SEEN, 195, id="gone dark"),
        pytest.param(two_frames(DARK, DARK), BOTH_SEEN, 90, id="never lit"),
        pytest.param(two_frames(LIT, LIT), [(100, None), (110, 1)], 90, id="first unseen"),
        pytest.param(two_frames(LIT, LIT, since=1), BOTH_SEEN, 90, id="since the second"),
        pytest.param(two_frames(DARK, LIT, since=0), BOTH_SEEN, 195, id="since the first"),
        pytest.param(two_frames(LIT, LIT), [*BOTH_SEEN, (150, "left")], 195, id="a stray touch"),
        pytest.param(two_frames(LIT, LIT), [(5, 0), (50, "right"), *BOTH_SEEN[1:]], 90, id="relit"),
        pytest.param(
            two_frames(LIT, DARK), [(5, 0), (50, "right"), *BOTH_SEEN[1:]], 90, id="spent"
        ),
        pytest.param(two_frames(LIT, LIT), SECOND_COMING, 195, id="between, lit"),
        pytest.param(two_frames(DARK, DARK, since=0), SECOND_COMING, 195, id="between, cued"),
        pytest.param(two_frames(DARK, LIT), SECOND_COMING, None, id="between, early"),
        pytest.param(two_frames(DARK, DARK), SECOND_COMING, None, id="between, no cue"),
        pytest.param(two_frames(LIT, LIT, since=1), SECOND_COMING, None, id="before its cue"),
    ],
)
def test_the_rule(play, before, latency_ms):
    outcome = played(play, *before, (200, "right"))
    assert outcome.latency_ns == (latency_ms and latency_ms * MS)
    assert outcome.status == ("answered" if latency_ms else "unanswered")


def test_a_false_start_is_an_answer_with_no_latency():
    outcome = played(two_frames(DARK, DARK, latency_if_dark=False), *BOTH_SEEN, (200, "right"))
    assert (outcome.status, outcome.latency_ns) == ("answered", None)


def test_a_wait_since_a_cue_ends_that_long_after_its_onset_however_late():
    async def play(stage, item):
        await stage.wait(0.1, since=await stage.show(left=[1]))
        stage.score = stage.time_s

    assert played(play, (100, None), (130, 0), (200, None), (230, None)).score == 0.23


def test_since_takes_only_a_cue():
    async def play(stage, item):
        await stage.press("right", since=0.5)

    with pytest.raises(FaultError, match=r"test_latency.py, line \d+: since= takes what"):
        played(play)


def test_each_of_an_items_answers_keeps_its_latency():
    class Slowing:
        answers = 0

        def act(self, seen):
            self.answers += bool(seen.lit)
            return upsy_hw.Press("middle", self.answers / 10) if seen.lit else None

    (outcome,) = upsy_hw.run("reaction", Slowing(), items=1, seed=1).outcomes
    assert len(outcome.latencies_ns) > 5
    assert outcome.latencies_ns[:3] == (100 * MS, 200 * MS, 300 * MS)
    assert outcome.latency_ns == (outcome.latencies_ns[0] + outcome.latencies_ns[-1]) // 2
    assert upsy_hw.run("number", "random", items=1).outcomes[0].latencies_ns == ()


@pytest.mark.parametrize("name", sorted({f.name for f in FORMAT_1.iterdir()} & {*TASKS.built_in}))
def test_an_old_record_of_a_shipped_class_replays_unchanged(name):
    record = Record(FORMAT_1 / name)
    verdict = replay(record)
    assert (verdict.passed, verdict.items, verdict.changed) == (True, len(record.outcomes), [])


def changes(folder, task):
    verdict = replay(Record(folder), task)
    assert verdict.passed
    return [(change.item, change.logged_latency_s, change.latency_s) for change in verdict.changed]


def test_an_old_item_that_the_rule_changes_is_listed_with_both_latencies():
    assert changes(FORMAT_1 / "masked", Masked()) == [(0, None, 0.8), (1, None, 0.8)]
    assert changes(FORMAT_1 / "spinner", Spinner()) == [(1, 0.01, 0.06), (2, 0.01, 0.11)]
    board = FORMAT_1 / "spinner-on-a-board"
    lost = [outcome.item for outcome in Record(board).outcomes if outcome.status == "unanswered"]
    assert lost and [(item, now) for item, was, now in changes(board, Spinner()) if not was] == [
        (item, pytest.approx(0.0745 + 0.0002 * item, abs=0.001)) for item in lost
    ]
    command = ("replay", FORMAT_1 / "spinner", "--task", f"{MOVING}:Spinner")
    assert "0.1100" in upsy(*command).stdout
    assert upsy_json(*command)["changed"][0] == {
        "item": 1,
        "logged_latency_s": 0.01,
        "latency_s": 0.06,
        "plays_otherwise": True,
    }


@pytest.mark.parametrize(
    ("kind", "key", "change"),
    [("item_ended", "score", -0.5), ("item_ended", "latency_ns", MS), ("pressed", "time_ns", -MS)],
)
def test_an_old_item_that_was_altered_is_caught_though_the_rule_changes_it_too(kind, key, change):
    log = Path(shutil.copytree(FORMAT_1 / "spinner", "s"), "log.jsonl")
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    [line for line in lines if line["type"] == kind][-1][key] += change
    log.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert replay(Record(Path("s")), Spinner()).difference.startswith("Item 2: the log has")


def test_a_new_record_gets_no_such_allowance():
    manifest = Path(shutil.copytree(FORMAT_1 / "spinner", "s"), "manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    assert not replay(Record(Path("s")), Spinner()).passed


@pytest.mark.parametrize(("name", "file"), [("loud:X", None), ("loud.py:X", None), ("x", "loud:X")])
def test_a_name_in_a_record_runs_no_code(name, file, monkeypatch):
    Path("loud.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(Path.cwd())
    manifest = Path(shutil.copytree(FORMAT_1 / "masked", "s"), "manifest.json")
    stored = json.loads(manifest.read_text())
    stored["task"] |= {"name": name, "file": file}
    manifest.write_text(json.dumps(stored))
    with pytest.raises(InputError):
        replay(Record(Path("s")))
    assert not Path("ran").exists()
