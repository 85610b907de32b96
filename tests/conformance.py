"""What every adapter must do. Each adapter's tests subclass `AdapterConformance`."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

import upsy_hw
from upsy_hw import Needs, Press, TaskClass
from upsy_hw.model.events import Onset, Paid, Pressed, Reward, Show
from upsy_hw.model.task import stream
from upsy_hw.session.replay import replay
from upsy_hw.tasks import load_task


class Counter:
    """Counts the lights and breaks ties left."""

    def act(self, seen):
        if "left" not in seen.lit:
            return None
        fuller = "left" if sum(seen.panels["left"]) >= sum(seen.panels["right"]) else "right"
        return Press(fuller, after_s=0.2)


class Idler:
    def act(self, seen):
        return None


@dataclass
class Echo:
    """Presses the lit button, if there is just one; with several, tells the last reward's sign."""

    sensed: list = field(default_factory=list)

    def act(self, seen):
        if seen.reward:
            self.sensed.append(seen.reward)
        if len(seen.lit) > 1:
            return Press("left" if self.sensed and self.sensed[-1] > 0 else "right", 0.1)
        return Press(seen.lit[0], 0.1) if seen.lit else None


class Dialogue(TaskClass, frozen=True):
    """The same prompt twice, then a reward or a penalty, whose sign the subject must report."""

    name = "dialogue"
    item_type = int

    def needs(self):
        return Needs({"left": 1}, ("left", "middle", "right"), penalties=True)

    def sample(self, random):
        return random.choice((-1, 1))

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for _ in range(2):
            await stage.show(left=[1], buttons=["middle"])
            assert (await stage.press("middle")).was_lit
            await stage.wait(0.5)
        await stage.reward(item)
        await stage.wait(2)
        await stage.show(left=[1], buttons=["left", "right"])
        press = await stage.press("left", "right")
        stage.score = 1 if (press.button == "left") == (item > 0) else -1


def entries(result, kind):
    return [entry for entry in result.entries() if isinstance(entry, kind)]


class AdapterConformance:
    """Set `via`, or override `run` where the subject must be brought to the interface."""

    via = None
    items = 8
    gap_s = 0.5
    slowness_s = 0.0
    """How much longer than its mind asked for this body may take over a press."""

    def run(self, task, agent, **options):
        return upsy_hw.run(task, agent, via=self.via, **options)

    def session(self, task, agent, **options):
        usual = {"rig": "bench", "seed": 5, "gap_s": self.gap_s, "out": Path("session")}
        result = self.run(task, agent, **usual | options)
        assert (result.end.ended, result.end.reason) == ("items", "")
        assert replay(result, load_task(task, {})).passed
        return result

    def test_number_gives_the_items_presses_and_scores_of_direct(self):
        result = self.session("number", Counter(), items=self.items)
        direct = upsy_hw.run("number", Counter(), items=self.items, seed=5)
        assert [(o.parameters, o.action, o.score) for o in result.outcomes] == [
            (o.parameters, o.action, o.score) for o in direct.outcomes
        ]
        for outcome in result.outcomes:
            assert 0.19 <= outcome.latency_ns / 1e9 <= 0.21 + self.slowness_s

        stamps = [event.time_ns for event in entries(result, Onset | Pressed)]
        assert stamps == sorted(stamps)
        assert len(entries(result, Pressed)) == self.items
        prompts = {show.frame for show in entries(result, Show) if show.lit}
        assert prompts <= {onset.frame for onset in entries(result, Onset)}
        assert [(paid.id, paid.fate) for paid in entries(result, Paid)] == [
            (reward.id, "paid") for reward in entries(result, Reward)
        ]

        log = result.folder / "log.jsonl"
        lines = log.read_text().splitlines(keepends=True)
        at = next(n for n, line in enumerate(lines) if '"pressed"' in line)
        was, other = ("left", "right") if '"left"' in lines[at] else ("right", "left")
        lines[at] = lines[at].replace(was, other)
        log.write_text("".join(lines))
        assert not replay(result).passed

    def test_an_unanswered_item_ends_exactly_at_its_limit(self):
        result = self.session("number", Idler(), items=2, time_limit_s=0.7)
        starts = [entry.time_ns for entry in result.entries() if hasattr(entry, "content")]
        assert [(o.status, o.score) for o in result.outcomes] == [("unanswered", 0)] * 2
        assert [o.time_ns - t for o, t in zip(result.outcomes, starts, strict=True)] == [7e8] * 2

    def test_repeated_prompts_and_both_signs_of_reward_reach_the_subject(self):
        result = self.session(Dialogue(), Echo(), items=2, seed=self._seed_with_both_signs())
        assert sorted(outcome.rewards for outcome in result.outcomes) == [-1, 1]
        assert [outcome.score for outcome in result.outcomes] == [1, 1]
        assert len(entries(result, Pressed)) == 6

    def test_reaction_scores_follow_from_the_recorded_stamps(self):
        task = load_task("reaction", {"rate_hz": 0.5})
        result = self.session(task, task.ideal(0.3), items=1, time_limit_s=8, seed=2)
        prompts = {show.frame for show in entries(result, Show) if show.lit}
        onsets = [onset.time_ns for onset in entries(result, Onset) if onset.frame in prompts]
        end_ns, earned = result.outcomes[0].time_ns, 0
        presses = [p.time_ns for p in entries(result, Pressed) if p.time_ns <= end_ns]
        assert presses
        for onset_ns, press_ns in zip(onsets, presses, strict=False):
            earned += max(2 - (press_ns - onset_ns) / 1e9, -2) * min(0.5, (end_ns - press_ns) / 1e9)
        assert result.outcomes[0].score == pytest.approx(earned / 8)

    @staticmethod
    def _seed_with_both_signs():
        return next(
            seed
            for seed in range(100)
            if sum(Dialogue().sample(stream(seed, "item", n)) for n in range(2)) == 0
        )
