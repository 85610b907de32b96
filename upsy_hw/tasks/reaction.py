"""Reaction time, the paper's Example 2: press soon after the light comes on, and never before."""

from random import Random
from typing import Annotated

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Score, Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Statistic, Traits
from upsy_hw.tasks.turns import Pause


class Signals(Struct, frozen=True):
    """An endless series of waits, named by its seed."""

    seed: int


class Reaction(TaskClass[Signals], frozen=True):
    """A button lights at random times. The score is the time average of the reward.

    A press earns 1/λ − latency a second for `reward_s`, but no less than the −1/λ of an early
    press. An anticipation earns nothing. The paper prints the latency with the other sign,
    which would pay for slowness.
    """

    name = "reaction"
    ability = "reaction speed"
    item_type = Signals
    timed = True
    default_items = 10
    default_time_limit_s = 60.0

    rate_hz: Annotated[float, Meta(ge=0.001, le=1000)] = 0.2
    reward_s: Annotated[float, Meta(ge=0.001, le=3600)] = 0.5
    least_latency_s: Pause = 0.1

    async def play(self, stage: Stage, item: Signals) -> None:
        waits, mean_wait_s, earned = Random(item.seed), 1 / self.rate_hz, 0.0
        stage.note(anticipations=(anticipations := 0))
        while True:
            await stage.show()
            wait_s = waits.expovariate(self.rate_hz)
            if await stage.press_within(wait_s, "middle", latency_if_dark=False):
                rate = -mean_wait_s
            else:
                await stage.show(buttons=("middle",))
                press = await stage.press("middle")
                stage.note(anticipations=(anticipations := anticipations + press.too_soon))
                rate = 0 if press.too_soon else max(mean_wait_s - press.latency_s, -mean_wait_s)
            stage.score = self._time_average(earned, rate, stage.time_s)
            earned += rate * self.reward_s
            await stage.reward(rate * self.reward_s)
            await stage.wait(self.reward_s)

    def _time_average(self, earned: float, rate: float, since_s: float) -> Score:
        return lambda t: (earned + rate * min(t - since_s, self.reward_s)) / t if t else 0.0

    def needs(self) -> Needs:
        return Needs(buttons=("middle",), penalties=True)

    def sample(self, random: Random) -> Signals:
        return Signals(random.getrandbits(48))

    def traits(self) -> Traits:
        return Traits(
            version=2,
            least_latency_s=self.least_latency_s,
            difficulty_label="signals a second",
            statistics=(Statistic("anticipations", "total", "anticipations"),),
        )

    def difficulty(self, item: Signals) -> float:
        """λ, since a press must come within 1/λ to earn anything."""
        return self.rate_hz

    def score_range(self) -> tuple[float, float]:
        return -1 / self.rate_hz, 1 / self.rate_hz

    def ideal(self, latency_s: float) -> Agent:
        return Reactor(latency_s)


class Reactor:
    """Presses a fixed time after the light, whatever else it senses meanwhile."""

    def __init__(self, latency_s: float) -> None:
        self._latency_s = latency_s
        self._due_s: float | None = None

    def act(self, seen: Observation) -> Press | None:
        if "middle" not in seen.lit:
            self._due_s = None
            return None
        if self._due_s is None:
            self._due_s = seen.time_s + self._latency_s
        return Press("middle", max(self._due_s - seen.time_s, 0))
