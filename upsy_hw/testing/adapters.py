"""What every adapter must do."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import pytest

from upsy_hw.api.running import run
from upsy_hw.model.agent import Agent
from upsy_hw.model.events import Onset, Paid, Pressed, Reward, Show
from upsy_hw.model.record import ItemStarted
from upsy_hw.model.task import TaskClass, stream
from upsy_hw.model.time import to_ns, to_s
from upsy_hw.records.folder import LOG, Record
from upsy_hw.session.replay import replay
from upsy_hw.tasks import load_task
from upsy_hw.testing.probes import Breakdown, Counter, Dialogue, Echo, Idler, entries
from upsy_hw.testing.sandbox import Sandboxed


class AdapterConformance(Sandboxed):
    """Tests that a subject gets the same test through an interface as through `direct`.

    Agents whose answers are known take short sessions through the interface. The tests read the
    records: every frame, press and reward must have arrived, with stamps that agree.

    Attributes:
        via: The interface, as `--via` names it.
        options: More options of `upsy_hw.run`, such as `port`, or a `rig` other than `bench`.
        items: How many items the longest session has.
        gap_s: The seconds between items.
        slowness_s: How much longer than its mind asked for this body may take over a press.

    Example:
        class TestLever(AdapterConformance):
            via = "my_lab.lever:Lever,gain=2"
            slowness_s = 0.05

    An interface for living subjects takes no agent. Override `run` to let the agent work it from
    outside, as a person would.
    """

    via: str = "direct"
    options: Mapping[str, Any] = {}
    items: int = 8
    gap_s: float = 0.5
    slowness_s: float = 0.0

    def run(self, task: str | TaskClass[Any], agent: Agent, **options: Any) -> Record:
        """Give one session through the interface.

        Args:
            task: What to pass to `upsy_hw.run`.
            agent: The mind that must see the frames and make the presses.
            options: To pass on to `upsy_hw.run`.

        Returns:
            What `upsy_hw.run` returned.
        """
        return run(task, agent, via=self.via, **options)

    def session(self, task: str | TaskClass[Any], agent: Agent, **options: Any) -> Record:
        """As `run`, and check that the session ran to its end and replays. For your own tests."""
        record = self.run(task, agent, **self._options(options))
        assert record.end is not None
        assert record.end.ended == "items", record.end.reason
        assert replay(record, load_task(task, {})).difference is None
        return record

    def test_a_choice_gives_the_items_presses_and_scores_of_direct(self) -> None:
        record = self.session("number", Counter(), items=self.items)
        direct = run("number", Counter(), items=self.items, seed=5, out=self._folder / "direct")
        assert [(o.parameters, o.action, o.score) for o in record.outcomes] == [
            (o.parameters, o.action, o.score) for o in direct.outcomes
        ]
        for outcome in record.outcomes:
            assert 0.19 <= to_s(outcome.latency_ns or 0) <= 0.21 + self.slowness_s

        stamps = [event.time_ns for event in entries(record, Onset | Pressed)]
        assert stamps == sorted(stamps)
        assert len(entries(record, Pressed)) == self.items
        assert _prompts(record) <= {onset.frame for onset in entries(record, Onset)}
        assert [(paid.id, paid.fate) for paid in entries(record, Paid)] == [
            (reward.id, "paid") for reward in entries(record, Reward)
        ]

        _swap_first_press(record)
        assert not replay(record).passed

    def test_an_unanswered_item_ends_exactly_at_its_limit(self) -> None:
        record = self.session("number", Idler(), items=2, time_limit_s=0.7)
        assert [(o.status, o.score) for o in record.outcomes] == [("unanswered", 0)] * 2
        items = zip(entries(record, ItemStarted), record.outcomes, strict=True)
        assert [end.time_ns - start.time_ns for start, end in items] == [to_ns(0.7)] * 2

    def test_repeated_prompts_and_both_signs_of_reward_reach_the_subject(self) -> None:
        record = self.session(Dialogue(), Echo(), items=2, seed=_seed_with_both_signs())
        assert sorted(outcome.rewards for outcome in record.outcomes) == [-1, 1]
        assert [outcome.score for outcome in record.outcomes] == [1, 1]
        assert len(entries(record, Pressed)) == 6

    def test_a_timed_score_follows_from_the_recorded_stamps(self) -> None:
        task = load_task("reaction", {"rate_hz": 0.5})
        record = self.session(task, task.ideal(0.3), items=1, time_limit_s=8, seed=2)
        prompts, end_ns = _prompts(record), record.outcomes[0].time_ns
        onsets = [onset.time_ns for onset in entries(record, Onset) if onset.frame in prompts]
        presses = [p.time_ns for p in entries(record, Pressed) if p.time_ns <= end_ns]
        assert presses
        earned = sum(
            max(2 - to_s(press_ns - onset_ns), -2) * min(0.5, to_s(end_ns - press_ns))
            for onset_ns, press_ns in zip(onsets, presses, strict=False)
        )
        assert record.outcomes[0].score == pytest.approx(earned / 8)

    def test_a_reward_has_one_fate_though_the_session_breaks_off(self) -> None:
        record = self.run(Breakdown(), Idler(), **self._options({}))
        assert record.end is not None and "on purpose" in record.end.reason
        (reward,), fates = entries(record, Reward), entries(record, Paid)
        assert [paid.id for paid in fates] == [reward.id]
        source = record.manifest.interfaces[0].source
        if source and "cancel" in source.accepts:
            assert fates[0].fate != "unknown", "it accepts Cancel, so it must say what it gave"
            assert 0 <= fates[0].given <= reward.amount

    def _options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        usual = {"rig": "bench", "seed": 5, "gap_s": self.gap_s, "out": self._folder / "session"}
        return {**usual, **self.options, **given}


def _prompts(record: Record) -> set[int]:
    return {show.frame for show in entries(record, Show) if show.lit}


def _swap_first_press(record: Record) -> None:
    log = record.folder / LOG
    lines = log.read_bytes().splitlines(keepends=True)
    at = next(number for number, line in enumerate(lines) if b'"pressed"' in line)
    was, other = (b"left", b"right") if b'"left"' in lines[at] else (b"right", b"left")
    lines[at] = lines[at].replace(was, other)
    log.write_bytes(b"".join(lines))


def _seed_with_both_signs() -> int:
    return next(
        seed
        for seed in count()
        if sum(Dialogue().sample(stream(seed, "item", index)) for index in range(2)) == 0
    )
