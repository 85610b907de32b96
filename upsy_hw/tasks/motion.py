"""Motion discrimination: some of the dots move together, and the subject says which way.

Probes how evidence is gathered over time. Difficulty is the coherence, and lower is harder.
Controls: the dots are new in each item, and no single frame tells the direction.
"""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, structs

from upsy_hw.model.agent import Observation
from upsy_hw.model.stimuli import Dots, Picture, Shape
from upsy_hw.tasks.lists import numbers
from upsy_hw.tasks.signed import Reader, SignedTask

if TYPE_CHECKING:
    from upsy_hw.stimuli.reading import Grey

TARGET = Shape("circle", size=0.25)
_PATH = 0.125
"""How far a dot goes in its life, as a share of the window."""
_STEP = 0.024
"""How far the dots go between two looks: a dot and a half."""
_OVERLAP = 0.82
"""Of a dot with its later self, once both are rounded to pixels and a few have left the field."""
_ENOUGH = 0.35
_MOST_LOOKS = 12


class Motion(SignedTask, frozen=True):
    """Dots move in the middle window; choosing the side that some go towards is rewarded."""

    name = "motion"
    ability = "perception of motion"
    quantity = "coherence"
    usual_unit = "share"
    screens = ("left", "middle", "right")

    coherences: tuple[float, ...] | float | str = (0.0, 0.032, 0.064, 0.128, 0.256, 0.512)
    dots: Annotated[int, Meta(ge=1, le=5000)] = 200
    speed: Annotated[float, Meta(ge=0.05, le=1.5)] = 0.25

    def __post_init__(self) -> None:
        structs.force_setattr(self, "coherences", self.levels())

    def levels(self) -> tuple[float, ...]:
        return numbers("coherences", self.coherences, 1)

    def pictures(self, share: float, side: str, seed: int) -> dict[str, Picture]:
        direction_deg = 0 if side == "right" else 180
        dots = Dots(share, direction_deg, self.dots, seed, self.speed, life_s=_PATH / self.speed)
        return {"left": TARGET, "middle": dots, "right": TARGET}

    def reader(self) -> Reader:
        return MotionReader(self.speed)


class MotionReader:
    """Sums the motion from look to look up to a bound, so it takes longer over a weak one."""

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._last: tuple[float, Grey] | None = None
        self._shares: list[float] = []

    def read(self, seen: Observation) -> float | None:
        from upsy_hw.stimuli.reading import rightward_share, texture

        step = self._speed * (seen.time_s - self._last[0]) if self._last else _STEP
        if step < _STEP:
            return None
        now = texture(seen.pictures["middle"])
        if self._last:
            still_there = _OVERLAP * max(1 - step / _PATH, 0.2)
            self._shares.append(rightward_share(self._last[1], now, step) / still_there)
        self._last, total = (seen.time_s, now), sum(self._shares)
        is_sure = abs(total) >= _ENOUGH or len(self._shares) == _MOST_LOOKS
        return total / len(self._shares) if is_sure else None
