"""Delayed matching to sample: see a pattern, wait, and pick it out of two.

Probes working memory for what was seen. Difficulty is the delay, because the pattern is all that
must be held and time is all that works against it. Controls: the patterns are new in each item
and equally bright, and the matching side is a fair coin.
"""

from random import Random
from typing import Any

from msgspec import Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.events import Lights
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.delays import DelayTask
from upsy_hw.tasks.pictures import GRID, MARKER, nearer_side, tiles, two_patterns
from upsy_hw.tasks.turns import TurnTaker


class Match(Struct, frozen=True):
    sample: int
    foil: int
    side: str
    delay_s: float


class Matching(DelayTask[Match], frozen=True):
    """Press under the sample; after a delay, press under the panel that shows it again."""

    name = "matching"
    ability = "working memory for patterns"
    item_type = Match

    def needs(self) -> Needs:
        places = ("left", "middle", "right")
        return Needs(dict.fromkeys(places, GRID), places)

    def sample(self, random: Random) -> Match:
        sample, foil = two_patterns(random)
        return Match(sample, foil, random.choice(("left", "right")), self.draw_delay_s(random))

    def traits(self) -> Traits:
        return Traits(chance=0.5, difficulty_label="delay, s")

    def difficulty(self, item: Match) -> float:
        return item.delay_s

    async def play(self, stage: Stage, item: Match) -> None:
        sample, foil = tiles(item.sample), tiles(item.foil)
        await stage.show(middle=sample, buttons=["middle"])
        await stage.press("middle", counts=False)
        await stage.show(middle=MARKER)
        await stage.wait(item.delay_s)
        left, right = (sample, foil) if item.side == "left" else (foil, sample)
        await stage.show(left=left, right=right, buttons=["left", "right"])
        answer = await stage.press("left", "right")
        stage.score = 1 if answer.button == item.side else -1
        if answer.button == item.side:
            await stage.reward(1)

    def ideal(self, latency_s: float) -> Agent:
        return Matcher(latency_s)

    def parameters(self, item: Match) -> dict[str, Any]:
        return {"delay_s": item.delay_s, "side": item.side}

    def correct_side(self, item: Match) -> str:
        return item.side


class Matcher(TurnTaker):
    sample: Lights = ()

    def pressed(self, prompt: Observation, button: str) -> None:
        self.sample = prompt.panels["middle"]

    def choose(self, seen: Observation) -> str:
        return "middle" if "middle" in seen.lit else nearer_side(seen.panels, self.sample)
