"""Serial reversal learning: one of two choices pays, and without warning it becomes the other.

Probes flexibility. One item is a whole series, so that items share no state. Difficulty is the
number of reversals in the series: even a perfect subject loses one trial to each, and a slower
learner loses more. Controls: the first choice to pay is a fair coin, reversals come at times that
cannot be counted to, and nothing but the reward tells of one.
"""

from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.events import Lights
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.pictures import GRID, nearer_side, tiles, two_patterns
from upsy_hw.tasks.turns import SIDES, Seconds, TurnTaker, time_limit_s

SHORTEST_RUN = 4


class Series(Struct, frozen=True):
    first: int
    """Which of the two sides, or patterns, pays first."""
    runs: tuple[int, ...]
    """How many trials each rule lasts."""
    patterns: tuple[int, int]


class Reversal(TaskClass[Series], frozen=True):
    """Find which side, or which pattern, pays, and find it again each time that changes."""

    trials: Annotated[int, Meta(ge=2 * SHORTEST_RUN, le=10_000)] = 40
    reversals: Annotated[int, Meta(ge=1, le=1000)] = 5
    cue: Literal["side", "pattern"] = "side"
    pause_s: Seconds = 2.0

    name = "reversal"
    ability = "flexibility in learning"
    item_type = Series
    default_items = 5
    default_gap_s = 10.0

    def __post_init__(self) -> None:
        if self.trials < (needed := SHORTEST_RUN * (self.reversals + 1)):
            raise ValueError(
                f"reversals={self.reversals} needs {needed} trials, but trials={self.trials}. "
                "Raise trials or lower reversals"
            )

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return time_limit_s(1200.0, self.trials, self.trials * self.pause_s)

    def needs(self) -> Needs:
        return Needs(dict.fromkeys(SIDES, GRID if self.cue == "pattern" else 1), SIDES)

    def sample(self, random: Random) -> Series:
        runs = [SHORTEST_RUN] * (random.randint(1, self.reversals) + 1)
        for _ in range(self.trials - sum(runs)):
            runs[random.randrange(len(runs))] += 1
        return Series(random.randrange(2), tuple(runs), two_patterns(random))

    def traits(self) -> Traits:
        return Traits(difficulty_label="reversals")

    def difficulty(self, item: Series) -> float:
        return len(item.runs) - 1

    def difficulty_range(self) -> tuple[float, float]:
        return 0, self.reversals

    async def play(self, stage: Stage, item: Series) -> None:
        by_pattern = self.cue == "pattern"
        faces = [tiles(pattern) if by_pattern else (1,) for pattern in item.patterns]
        balance = 0
        for reversals, run in enumerate(item.runs):
            for _ in range(run):
                swap = stage.random.randrange(2) if by_pattern else 0
                await stage.show(left=faces[swap], right=faces[1 - swap], buttons=SIDES)
                answer = await stage.press(*SIDES)
                paid = answer.button == SIDES[(item.first + reversals + swap) % 2]
                balance += 1 if paid else -1
                stage.score = balance / sum(item.runs)
                if paid:
                    await stage.reward(1)
                await stage.wait(self.pause_s)

    def ideal(self, latency_s: float) -> Agent:
        return Switcher(latency_s, self.cue == "pattern")

    def parameters(self, item: Series) -> dict[str, Any]:
        return {"reversals": len(item.runs) - 1, "runs": " ".join(map(str, item.runs))}


class Switcher(TurnTaker):
    """Keeps to what last paid, and leaves it at the first miss."""

    def __init__(self, latency_s: float, by_pattern: bool) -> None:
        super().__init__(latency_s)
        self._by_pattern = by_pattern
        self.begin()

    def begin(self) -> None:
        self._side = "left"
        self._pattern: Lights = ()
        self._paid = True

    def choose(self, seen: Observation) -> str:
        same = nearer_side(seen.panels, self._pattern) if self._by_pattern else self._side
        return same if self._paid else SIDES[same == "left"]

    def pressed(self, prompt: Observation, button: str) -> None:
        self._side, self._pattern, self._paid = button, prompt.panels[button], False

    def credit(self, reward: float) -> None:
        self._paid = True
