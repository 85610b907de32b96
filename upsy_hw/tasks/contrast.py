"""Contrast detection: a grating appears on the left or the right, and the subject says where.

Probes vision, and how a prior weighs on a choice. Difficulty is the contrast, and lower is harder.
Controls: both windows have the same mean luminance, and the grating's phase is new in each item.
"""

from random import Random
from typing import Annotated

from msgspec import Meta, Struct, structs

from upsy_hw.model.agent import Observation
from upsy_hw.model.stimuli import Grating, Picture
from upsy_hw.tasks.lists import numbers
from upsy_hw.tasks.signed import Reader, SignedTask
from upsy_hw.tasks.turns import SIDES

_CAMERA_NOISE = 0.02


class Contrast(SignedTask, frozen=True):
    """A grating of some contrast is in one of two grey windows; choosing that side is rewarded."""

    name = "contrast"
    ability = "visual contrast sensitivity"
    quantity = "contrast"
    usual_unit = "percent"
    screens = SIDES

    percents: tuple[float, ...] | float | str = (0.0, 6.25, 12.5, 25.0, 100.0)
    cycles: Annotated[float, Meta(ge=2, le=2048)] = 4.0
    cycles_per_degree: Annotated[float, Meta(gt=0, le=1000)] | None = None

    def __post_init__(self) -> None:
        structs.force_setattr(self, "percents", self.levels())

    def levels(self) -> tuple[float, ...]:
        return numbers("percents", self.percents, 100)

    def pictures(self, share: float, side: str, seed: int) -> dict[str, Picture]:
        phase = round(Random(seed).random(), 3)
        grating = Grating(share, self.cycles, self.cycles_per_degree, phase=phase)
        return {screen: grating if screen == side and share else Grating(0) for screen in SIDES}

    def reader(self) -> Reader:
        return BarReader(min([_CAMERA_NOISE, *(level / 200 for level in self.levels() if level)]))


class BarReader(Struct):
    faintest: float
    """Less is taken for none, so that a camera's noise does not decide between two greys."""

    def read(self, seen: Observation) -> float:
        from upsy_hw.stimuli.reading import bar_contrast

        left, right = (bar_contrast(seen.pictures[side]) for side in SIDES)
        return right - left if abs(right - left) > self.faintest else 0
