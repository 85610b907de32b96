"""Delayed response: see which of three places is baited, wait, and go there.

Probes working memory for a place. Difficulty is the delay, because every item asks for the same
one place in three and only time works against it. Controls: the place is drawn evenly, and the
three look alike during the delay and at the choice. A wrong place scores −1/2, so guessing is 0.
"""

from random import Random
from typing import Any

from msgspec import Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.delays import DelayTask
from upsy_hw.tasks.pictures import GRID, MARKER, SIDE
from upsy_hw.tasks.turns import Seconds, TurnTaker

PLACES = ("left", "middle", "right")
BAIT = (1,) * SIDE**2


class Hiding(Struct, frozen=True):
    place: str
    delay_s: float


class DelayedResponse(DelayTask[Hiding], frozen=True):
    """One of three panels lights up; after a delay, press under the one that did."""

    cue_s: Seconds = 3.0

    name = "delayed-response"
    ability = "working memory for places"
    item_type = Hiding

    def longest_wait_s(self) -> float:
        return self.longest_delay_s + self.cue_s

    def needs(self) -> Needs:
        return Needs(dict.fromkeys(PLACES, GRID), PLACES)

    def sample(self, random: Random) -> Hiding:
        return Hiding(random.choice(PLACES), self.draw_delay_s(random))

    def traits(self) -> Traits:
        return Traits(chance=1 / 3, difficulty_label="delay, s")

    def difficulty(self, item: Hiding) -> float:
        return item.delay_s

    async def play(self, stage: Stage, item: Hiding) -> None:
        left, middle, right = (BAIT if place == item.place else MARKER for place in PLACES)
        await stage.show(left=left, middle=middle, right=right)
        await stage.wait(self.cue_s)
        await stage.show(left=MARKER, middle=MARKER, right=MARKER)
        await stage.wait(item.delay_s)
        await stage.show(left=MARKER, middle=MARKER, right=MARKER, buttons=PLACES)
        answer = await stage.press(*PLACES)
        stage.score = 1 if answer.button == item.place else -1 / 2
        if answer.button == item.place:
            await stage.reward(1)

    def ideal(self, latency_s: float) -> Agent:
        return Retriever(latency_s)

    def parameters(self, item: Hiding) -> dict[str, Any]:
        return {"delay_s": item.delay_s, "place": item.place}


class Retriever(TurnTaker):
    place = PLACES[0]

    def notice(self, seen: Observation) -> None:
        for place in PLACES:
            if sum(seen.panels[place]) > len(BAIT) / 2:
                self.place = place

    def choose(self, seen: Observation) -> str:
        return self.place
