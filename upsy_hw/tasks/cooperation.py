"""The loose-string test for two subjects: food comes only if both pull the same rope together.

Probes waiting for a partner and following it. One subject, the leader, is held back for a while
and then shown which rope is baited. The other may pull from the start, but pulling alone loses the
rope, and only the leader's pull tells it which to take. Difficulty is the delay, which is how long
the follower must hold back. Control: the baited side is a fair coin, so with an able partner a
subject that pulls blindly expects 0 in either role.
"""

from random import Random
from typing import Any, Literal

from msgspec import Struct

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Cue, Stage
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.delays import DelayTask
from upsy_hw.tasks.turns import Seconds, TurnTaker

ROPES = ("left", "right")
SLACK, TAUT = (1,), (1,) * 8


class Pull(Struct, frozen=True):
    leader: int
    baited: str
    delay_s: float


class Cooperation(DelayTask[Pull], frozen=True):
    """Two subjects are rewarded only if both press the baited side within `window_s`."""

    window_s: Seconds = 8.0
    delayed: Literal["either", "subject", "partner"] = "either"

    name = "cooperation"
    ability = "acting together"
    item_type = Pull

    def longest_wait_s(self) -> float:
        return self.longest_delay_s + self.window_s

    def needs(self) -> Needs:
        return Needs(dict.fromkeys(ROPES, len(TAUT)), ROPES, seats=2)

    def sample(self, random: Random) -> Pull:
        leader = {"subject": 0, "partner": 1, "either": random.randrange(2)}[self.delayed]
        return Pull(leader, random.choice(ROPES), self.draw_delay_s(random))

    def traits(self) -> Traits:
        return Traits(difficulty_label="the partner's delay, s")

    def difficulty(self, item: Pull) -> float:
        return item.delay_s

    async def play(self, stage: Stage, item: Pull) -> None:
        follower = 1 - item.leader
        await show_ropes(stage, item.leader, lit=False)
        await show_ropes(stage, follower)
        if await pull_of(stage, follower, item.delay_s):
            return
        await show_ropes(stage, item.leader, taut=item.baited)
        first = await stage.press(*ROPES, latency_if_dark=False)
        tug = None
        if first.seat == item.leader:
            tug = await show_ropes(stage, follower, taut=first.button)
        second = await pull_of(stage, 1 - first.seat, self.window_s, since=tug)
        if second == first.button == item.baited:
            stage.score = 1
            await stage.reward(1, seat=0)
            await stage.reward(1, seat=1)
        elif second:
            stage.score = -1

    def ideal(self, latency_s: float) -> Agent:
        return Puller(latency_s)

    def limited(self, latency_s: float, random: Random) -> Agent:
        return ImpatientPuller(latency_s, self.longest_delay_s / 4, random)

    def parameters(self, item: Pull) -> dict[str, Any]:
        delayed = ("subject", "partner")[item.leader]
        return {"delay_s": item.delay_s, "delayed": delayed, "baited": item.baited}


async def show_ropes(stage: Stage, seat: int, taut: str = "", lit: bool = True) -> Cue:
    left, right = (TAUT if rope == taut else SLACK for rope in ROPES)
    return await stage.show(left=left, right=right, buttons=ROPES if lit else (), seat=seat)


async def pull_of(stage: Stage, seat: int, seconds: float, since: Cue | None = None) -> str | None:
    """The rope that this seat pulls within the time, whatever the other does meanwhile."""
    deadline_s = stage.time_s + seconds
    while answer := await stage.press_within(
        max(deadline_s - stage.time_s, 0), *ROPES, since=since, latency_if_dark=False
    ):
        if answer.seat == seat:
            return answer.button
    return None


def taut_rope(seen: Observation) -> str | None:
    return next((rope for rope in ROPES if sum(seen.panels[rope]) > len(TAUT) / 2), None)


class Puller(TurnTaker):
    def choose(self, seen: Observation) -> str | None:
        return taut_rope(seen)


class ImpatientPuller(Puller):
    """Gives up waiting after a random time."""

    def __init__(self, latency_s: float, patience_s: float, random: Random) -> None:
        super().__init__(latency_s)
        self._patience_s = patience_s
        self._random = random

    def act(self, seen: Observation) -> Press | None:
        answer = super().act(seen)
        if answer is None and seen.lit:
            return Press(seen.lit[0], self._random.expovariate(1 / self._patience_s))
        return answer
