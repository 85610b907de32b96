"""Dots of several sizes, laid out so that a cue other than number tells nothing.

On an 8×8 panel, a dot is a rectangle of lights that touches no other, even at a corner. On a
screen it is a disc.
"""

from collections.abc import Callable, Mapping
from functools import cache
from math import dist, pi
from random import Random
from typing import TypeVar

from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Lights
from upsy_hw.model.stimuli import Shape, Shapes
from upsy_hw.tasks.pictures import SIDE, Point, block, picture, points_of

COUNTS = range(3, 9)
"""With fewer or more dots, the smaller number could not always be given the larger area."""
CUES = ("area", "density", "spread")
_SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (3, 2))
_block = cache(block)

MOST_DISCS = 16
_DIAMETERS = (0.05, 0.18)
_GAP = 0.04
"""Between two discs, and round them all: enough for a robot's camera to tell them apart."""

Discs = tuple[tuple[float, float, float], ...]
"""Each one's place and diameter, as shares of the window."""
Cues = Mapping[str, float]
Layout = TypeVar("Layout")


def count_dots(lights: Lights) -> int:
    """By their top left corners."""
    lit = set(points_of(lights))
    return sum((row - 1, column) not in lit and (row, column - 1) not in lit for row, column in lit)


def cues(lights: Lights) -> dict[str, float]:
    """Area is the lights on; spread, the lights in the smallest rectangle round them all."""
    rows, columns = zip(*points_of(lights), strict=True)
    spread = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1)
    return {"area": len(rows), "density": count_dots(lights) / spread, "spread": spread}


def disc_cues(discs: Discs) -> dict[str, float]:
    """As for lights, in shares of the window."""
    width, height = (
        max(disc[axis] + disc[2] / 2 for disc in discs)
        - min(disc[axis] - disc[2] / 2 for disc in discs)
        for axis in (0, 1)
    )
    area, spread = sum(pi / 4 * diameter**2 for *_, diameter in discs), width * height
    found = {"area": area, "density": len(discs) / spread, "spread": spread}
    return {cue: round(value, 4) for cue, value in found.items()}


def as_picture(discs: Discs) -> Shapes:
    return Shapes(tuple(Shape(size=diameter, at=(x, y)) for x, y, diameter in discs))


def cue_columns(left: Cues, right: Cues) -> dict[str, float]:
    sides = {"left": left, "right": right}
    return {f"{side}_{cue}": sides[side][cue] for cue in CUES for side in sides}


def lay_out_pair(left: int, right: int, control: str, random: Random) -> tuple[Lights, Lights]:
    _check_counts(left, right, COUNTS[-1], "Drop the setting control")
    return _pair(left, right, control, random, _lay_out, cues)


def lay_out_discs(left: int, right: int, control: str, random: Random) -> tuple[Discs, Discs]:
    _check_counts(left, right, MOST_DISCS, "Use --set draw=lights")
    return _pair(left, right, control, random, _scatter_discs, disc_cues)


def _check_counts(left: int, right: int, most: int, fix: str) -> None:
    if not COUNTS[0] <= min(left, right) <= max(left, right) <= most:
        raise InputError(
            f"A control needs counts of {COUNTS[0]} to {most}, but an item has {left} and "
            f"{right}. {fix}."
        )


def _pair(
    left: int,
    right: int,
    control: str,
    random: Random,
    lay_out: Callable[[int, Random], Layout],
    cues_of: Callable[[Layout], Cues],
) -> tuple[Layout, Layout]:
    """A coin for the controlled cue, or for `all` of them, says which side has more of it."""
    favours_left = {cue: random.random() < 0.5 for cue in CUES if control in (cue, "all")}
    if control == "all":
        # Density times spread is the number, so the smaller number cannot lead in both.
        favours_left["density"] = not favours_left["spread"]
    tried: tuple[list[tuple[Layout, Cues]], ...] = ([], [])
    while True:
        for layouts, count in zip(tried, (left, right), strict=True):
            layout = lay_out(count, random)
            layouts.append((layout, cues_of(layout)))
        pairs = [(tried[0][-1], old) for old in tried[1]] + [
            (old, tried[1][-1]) for old in tried[0]
        ]
        for (first, its), (second, others) in pairs:
            if all(
                its[cue] != others[cue] and (its[cue] > others[cue]) == wanted
                for cue, wanted in favours_left.items()
            ):
                return first, second


def _lay_out(count: int, random: Random) -> Lights:
    """Dots in a field of random size, with a random least and greatest size of dot."""
    while True:
        height, width = random.randint(3, SIDE), random.randint(3, SIDE)
        if (height + 1) // 2 * ((width + 1) // 2) < count:
            continue
        top, left = random.randint(0, SIDE - height), random.randint(0, SIDE - width)
        least, greatest = sorted(random.choices(range(len(_SHAPES)), k=2))
        free = set(_block(top, left, height, width))
        corners = random.sample(sorted(free), len(free))
        dots: list[list[Point]] = []
        for row, column in corners:
            if (row, column) not in free:
                continue
            tall, wide = random.choice(_SHAPES[least : greatest + 1])
            if free.issuperset(dot := _block(row, column, tall, wide)):
                free.difference_update(_block(row - 1, column - 1, tall + 2, wide + 2))
                dots.append(dot)
                if len(dots) == count:
                    return picture(point for dot in dots for point in dot)


def _scatter_discs(count: int, random: Random) -> Discs:
    """Discs in a square field of random size, with a random least and greatest diameter."""
    while True:
        side = random.uniform(0.3, 1 - 2 * _GAP)
        left, top = (random.uniform(_GAP, 1 - _GAP - side) for _ in range(2))
        bounds = [random.triangular(*_DIAMETERS, _DIAMETERS[0]) for _ in range(2)]
        discs: list[tuple[float, float, float]] = []
        for _ in range(6 * count):
            size = round(random.uniform(*bounds), 3)
            x, y = (round(e + random.uniform(size / 2, side - size / 2), 3) for e in (left, top))
            if all(dist((x, y), at) >= (size + other) / 2 + _GAP for *at, other in discs):
                discs.append((x, y, size))
                if len(discs) == count:
                    return tuple(discs)
