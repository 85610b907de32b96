"""Schedules of reinforcement at one lever. An item is the work for one reward."""

from math import exp
from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Answer, Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import EventPlot, Statistic, Traits
from upsy_hw.tasks.turns import RewardSize, Seconds

Kind = Literal[
    "fixed-ratio", "variable-ratio", "progressive-ratio", "fixed-interval", "variable-interval"
]
BLINK_S = 0.05
QUICKEST_S = 0.2
"""Between two presses of the ideal agent."""
LONGEST_INTERVAL = 10
"""In mean intervals. One exponential draw in 22,000 is cut to it."""

STATISTICS = (
    Statistic("presses_per_min", "rate", "presses", meaning="Over the whole session."),
    Statistic("rewards_per_min", "rate", "earned", meaning="Over the whole session."),
    Statistic("pause_s", "median", "pause_s", meaning="From the lamp to an item's first press."),
)
BREAKPOINT = Statistic(
    "breakpoint", "max", "completed_ratio", meaning="The highest ratio that was completed."
)


def progressive_ratio(step: int) -> int:
    """Richardson and Roberts's series, from step 1: 1, 2, 4, 6, 9, 12, 15, 20, 25."""
    return round(5 * exp(0.2 * step)) - 5


class Price(Struct, frozen=True):
    """A reward comes with the first press that is both late enough and the last of enough."""

    presses: int = 1
    interval_s: float = 0.0


class Schedule(TaskClass[Price], frozen=True):
    """Presses of a lever pay on a fixed, variable or progressive ratio, or after an interval."""

    name = "schedule"
    ability = "motivation, and timing"
    item_type = Price
    default_items = 50
    default_time_limit_s = 86_400.0  # `give_up_s` ends an item.

    kind: Kind = "fixed-ratio"
    ratio: Annotated[int, Meta(ge=1, le=10_000)] = 1
    interval_s: Seconds = 30.0
    give_up_s: Seconds = 900.0
    lever: str = "left"
    reward: RewardSize = 1.0

    async def play(self, stage: Stage, price: Price) -> None:
        is_progressive, step = self.kind == "progressive-ratio", stage.memory.get("step", 1)
        needed, presses = progressive_ratio(step) if is_progressive else price.presses, 0
        stage.note(ratio=needed, presses=0, earned=False, completed_ratio=0)
        until_s = price.interval_s + self.give_up_s
        press = await self._lit_press(stage, until_s)
        stage.note(pause_s=press.time_s if press else None)
        while press and press.time_s < until_s:
            stage.note(presses=(presses := presses + 1))
            if presses >= needed and press.time_s >= price.interval_s:
                stage.note(earned=True, completed_ratio=needed)
                if is_progressive:
                    stage.memory["step"] = step + 1
                await stage.reward(self.reward)
                return
            # A press puts the lamp out for a blink, during which the lever still counts.
            press = await stage.press_within(BLINK_S, self.lever)
            press = press or await self._lit_press(stage, until_s)
        if is_progressive:
            stage.end_session("breakpoint")

    async def _lit_press(self, stage: Stage, until_s: float) -> Answer | None:
        await stage.show(buttons=(self.lever,))
        return await stage.press_within(max(until_s - stage.time_s, 0), self.lever)

    def needs(self) -> Needs:
        return Needs(buttons=(self.lever,))

    def sample(self, random: Random) -> Price:
        match self.kind:
            case "fixed-ratio" | "progressive-ratio":
                return Price(self.ratio)
            case "variable-ratio":
                return Price(random.randint(1, 2 * self.ratio - 1))
            case "fixed-interval":
                return Price(interval_s=self.interval_s)
            case "variable-interval":
                means = min(random.expovariate(1), LONGEST_INTERVAL)
                return Price(interval_s=means * self.interval_s)

    def parameters(self, price: Price) -> dict[str, Any]:
        return {"interval_s": price.interval_s}

    def traits(self) -> Traits:
        return Traits(
            has_score=False,
            has_difficulty=False,
            statistics=(BREAKPOINT, *STATISTICS)
            if self.kind == "progressive-ratio"
            else STATISTICS,
            plots=(EventPlot("cumulative", (self.lever,)),),
        )

    def ideal(self, latency_s: float) -> Agent:
        return Worker(max(latency_s, QUICKEST_S))


class Worker(Struct):
    """Presses at a steady rate for as long as the lever is lit."""

    latency_s: float

    def act(self, seen: Observation) -> Press | None:
        return Press(seen.lit[0], self.latency_s) if seen.lit else None
