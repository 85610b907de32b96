"""Number comparison, the paper's Example 1: which of two panels has more lights on?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from math import comb
from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.events import Lights
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.stimuli import Picture
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks import dots
from upsy_hw.tasks.pictures import GRID

Size = Annotated[int, Meta(ge=1, le=256)]

DIFFICULTY_LABELS = {
    "size": "lights in both panels",
    "smaller": "smaller count",
    "ratio": "smaller count / larger count",
}
BRIGHTNESS = (
    "brightness alone gives the answer: all lights are alike, so the panel with more is the "
    "brighter. A good score does not show a sense of number. To rule that out, use "
    "--set control=area."
)


class Panels(Struct, frozen=True, omit_defaults=True):
    left: Lights
    right: Lights
    discs: tuple[dots.Discs, dots.Discs] | None = None
    """What the two screens show, in place of lights."""


class Number(TaskClass[Panels], frozen=True):
    """Two panels light up; pressing under the fuller one is rewarded."""

    name = "number"
    ability = "numerical discrimination"
    item_type = Panels

    m: Size = 8
    n: Size = 8
    draw: Literal["lights", "counts", "sizes", "dots"] = "lights"
    ties: bool = True
    rewarded: Literal["larger", "smaller"] = "larger"
    h: Literal["size", "smaller", "ratio"] = "ratio"
    control: Literal["none", "area", "density", "spread", "all"] = "none"
    start: bool = False
    timeout_s: Annotated[float, Meta(ge=0, le=3600)] = 0.0

    def __post_init__(self) -> None:
        if self.draw == "dots":
            self._check_dots()
        elif self.control != "none" and (self.m, self.n, self.draw) != (8, 8, "lights"):
            raise ValueError("a control draws its own dots on 8×8 panels. Drop m, n and draw")

    def _check_dots(self) -> None:
        if not dots.COUNTS[1] <= min(self.m, self.n) <= max(self.m, self.n) <= dots.MOST_DISCS:
            raise ValueError(f"draw=dots needs m and n from {dots.COUNTS[1]} to {dots.MOST_DISCS}")
        if self.control == "none":
            structs.force_setattr(self, "control", "all")

    async def play(self, stage: Stage, item: Panels) -> None:
        if self.start:
            await stage.show(buttons=("middle",))
            await stage.press("middle", counts=False)
        left: Lights | Picture
        right: Lights | Picture
        left, right = map(dots.as_picture, item.discs) if item.discs else (item.left, item.right)
        await stage.show(left=left, right=right, buttons=("left", "right"))
        press = await stage.press("left", "right")
        correct = self.correct_side(item)
        if press.button == correct:
            stage.score = 1
            await stage.reward(1)
        elif correct:
            stage.score = -1
            if self.timeout_s:
                await stage.show()
                await stage.wait(self.timeout_s)

    def counts(self, item: Panels) -> tuple[int, int]:
        """Of lights, or under a control, of dots of several lights each."""
        if item.discs:
            return len(item.discs[0]), len(item.discs[1])
        count = sum if self.control == "none" else dots.count_dots
        return count(item.left), count(item.right)

    def correct_side(self, item: Panels) -> str | None:
        return self.side_for(*self.counts(item))

    def side_for(self, left: int, right: int) -> str | None:
        if left == right:
            return None
        return "left" if (left > right) == (self.rewarded == "larger") else "right"

    def needs(self) -> Needs:
        buttons = ("left", "middle", "right") if self.start else ("left", "right")
        if self.draw == "dots":
            return Needs(buttons=buttons, screens=("left", "right"), hint="--set draw=lights")
        if self.control != "none":
            return Needs({"left": GRID, "right": GRID}, buttons)
        if self.draw == "sizes":
            return Needs({"left": None, "right": None}, buttons, hint="--set draw=lights")
        return Needs({"left": self.m, "right": self.n}, buttons, hint="a smaller --set m and n")

    def traits(self) -> Traits:
        return Traits(
            chance=0.5,
            magnitudes=("left", "right"),
            graded_by_ratio=self.h == "ratio",
            difficulty_label=DIFFICULTY_LABELS[self.h],
            draw_settings=("m", "n", *(() if self.draw == "dots" else ("draw",)), "ties"),
            cautions={} if self.control in ("area", "all") else {"brightness": BRIGHTNESS},
        )

    def sample(self, random: Random) -> Panels:
        while True:
            if self.control == "none":
                item = Panels(self._draw(self.m, random), self._draw(self.n, random))
            else:
                left, right = (random.randint(dots.COUNTS[0], most) for most in (self.m, self.n))
                item = self._arrange(left, right, random)
            if self.ties or self.correct_side(item):
                return item

    def _draw(self, size: int, random: Random) -> Lights:
        if self.draw == "counts":
            return _scatter(random.randint(0, size), size, random)
        if self.draw == "sizes":  # Eq 2 as corrected: each tuple has probability 4^-length.
            size = 1
            while random.getrandbits(1):
                size += 1
        return _as_lights(random.getrandbits(size), size)

    def difficulty(self, item: Panels) -> float:
        """The paper's h1 (size), h2 (smaller) or h3 (ratio, with 0/0 = 1)."""
        if self.h == "size":
            return sum(self.counts(item)) if item.discs else len(item.left) + len(item.right)
        smaller, larger = sorted(self.counts(item))
        if self.h == "smaller":
            return smaller
        return smaller / larger if larger else 1.0

    def difficulty_range(self) -> tuple[float, float] | None:
        if self.h == "ratio":
            return 0, 1
        if self.draw == "sizes":
            return None
        if self.h == "smaller":
            return 0, min(self.m, self.n)
        return 0, sum(self.needs().lights().values()) or self.m + self.n

    def parameters(self, item: Panels) -> dict[str, Any]:
        left, right = self.counts(item)
        counts = {"left": left, "right": right}
        if item.discs:
            return counts | dots.cue_columns(*map(dots.disc_cues, item.discs))
        if self.control != "none":
            return counts | dots.cue_columns(dots.cues(item.left), dots.cues(item.right))
        return counts

    def support(self) -> list[tuple[Panels, float]] | None:
        if self.draw == "sizes" or self.control != "none":
            return None
        kinds = [
            (Panels(left, right), p * q)
            for (left, p), (right, q) in product(self._fillings(self.m), self._fillings(self.n))
            if self.ties or sum(left) != sum(right)
        ]
        total = sum(weight for _, weight in kinds)
        return [(item, weight / total) for item, weight in kinds]

    def _fillings(self, size: int) -> Iterator[tuple[Lights, float]]:
        for count in range(size + 1):
            ways = comb(size, count) if self.draw == "lights" else 1
            yield (1,) * count + (0,) * (size - count), ways

    def item_from(self, parameters: Mapping[str, Any], random: Random) -> Panels:
        if "left" in parameters:
            left, right = parameters["left"], parameters["right"]
        else:
            left, right = random.sample((parameters["smaller"], parameters["larger"]), 2)
        return self._arrange(int(left), int(right), random)

    def settings_to_hold(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """A table has counts but no panels, so these hold its largest. A control has its own."""
        columns = ("left", "right", "larger")
        largest = max((row[name] for row in rows for name in columns if name in row), default=0)
        return dict.fromkeys("mn", int(largest)) if largest and self.control == "none" else {}

    def _arrange(self, left: int, right: int, random: Random) -> Panels:
        if self.control == "none":
            return Panels(_scatter(left, self.m, random), _scatter(right, self.n, random))
        if self.draw == "dots":
            return Panels((), (), dots.lay_out_discs(left, right, self.control, random))
        return Panels(*dots.lay_out_pair(left, right, self.control, random))

    def ideal(self, latency_s: float) -> Agent:
        return Counter(self, latency_s)


@lru_cache(maxsize=1024)
def _as_lights(bits: int, size: int) -> Lights:
    return tuple([bits >> place & 1 for place in range(size)])


def _scatter(count: int, size: int, random: Random) -> Lights:
    lit = set(random.sample(range(size), count))
    return tuple([int(place in lit) for place in range(size)])


class Counter:
    """Counts exactly, and breaks ties to the left."""

    def __init__(self, task: Number, latency_s: float) -> None:
        self._task = task
        self._latency_s = latency_s

    def act(self, seen: Observation) -> Press | None:
        if "left" not in seen.lit:
            return Press("middle", self._latency_s) if "middle" in seen.lit else None
        counts = self._counts(seen)
        return counts and Press(self._task.side_for(*counts) or "left", self._latency_s)

    def _counts(self, seen: Observation) -> tuple[int, int] | None:
        if self._task.draw != "dots":
            return self._task.counts(Panels(seen.panels["left"], seen.panels["right"]))
        if "left" not in seen.pictures or "right" not in seen.pictures:
            return None
        from upsy_hw.stimuli.reading import count_blobs

        return count_blobs(seen.pictures["left"]), count_blobs(seen.pictures["right"])
