"""The agent response curve U(h): the mean score at each difficulty (Proposition 4)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from upsy_hw.measures.estimate import Bounds, Floats, Indices
from upsy_hw.measures.intervals import Design, design_effect, mean_interval, pooled
from upsy_hw.measures.items import Items
from upsy_hw.model.record import TaskInfo

MAX_LEVELS = 200
BINS = 25

Levels = NDArray[np.int16]


@dataclass(frozen=True)
class Scale:
    """A class's difficulty as h in [0, 1], rising from easy to hard (Definition 13)."""

    ends: tuple[float, float] | None
    """The easiest and the hardest, or None if there is no hardest."""

    @classmethod
    def of(cls, task: TaskInfo) -> Self:
        ends = task.difficulty_range
        return cls(ends[::-1] if ends and task.traits.easier == "higher" else ends)

    @property
    def direction(self) -> int:
        return -1 if self.ends and self.ends[0] > self.ends[1] else 1

    def to_unit(self, difficulty: Any) -> Any:
        if self.ends is None:
            return 1 - np.exp2(-difficulty)
        return (difficulty - self.ends[0]) / ((self.ends[1] - self.ends[0]) or 1)

    def from_unit(self, h: Any) -> Any:
        if self.ends is None:
            return -np.log2(np.maximum(1 - h, 1e-300))
        return self.ends[0] + h * (self.ends[1] - self.ends[0])


@dataclass(frozen=True)
class Curve:
    """Items by level, from easy to hard. Very many distinct difficulties are binned."""

    items: Items
    scale: Scale
    difficulty: Floats
    count: Indices
    score: Floats
    level: Levels
    """Each item's."""
    order: Indices
    """The items, level by level."""
    starts: Indices
    is_binned: bool

    @classmethod
    def of(cls, items: Items, max_levels: int = MAX_LEVELS) -> Self:
        scale = Scale.of(items.task)
        level, is_binned = _levels(items.difficulty.round(12) * scale.direction, max_levels)
        count = np.bincount(level)
        order = np.argsort(level, kind="stable")
        starts = np.r_[0, np.cumsum(count)]
        difficulty = items.difficulty[order[starts[:-1]]]
        if is_binned:
            difficulty = np.bincount(level, items.difficulty) / count
        score = np.bincount(level, items.score) / count
        return cls(items, scale, difficulty, count, score, level, order, starts, is_binned)

    @property
    def span(self) -> Bounds:
        """The least and the greatest h given, which the mean of a bin would hide."""
        h = self.scale.to_unit(self.items.difficulty)
        return round(float(h.min()), 9), round(float(h.max()), 9)

    @property
    def medium_score(self) -> float:
        """Half the best score: 0.5 for all but classes with a range of their own."""
        return self.items.bounds[1] / 2

    def rows(self, first: int, last: int) -> Indices:
        """The items of these levels and all between."""
        return self.order[self.starts[first] : self.starts[last + 1]]

    def points(self) -> list[dict[str, Any]]:
        """As the summary lists them, by rising `difficulty`."""
        return [self._point(level) for level in range(len(self.count))][:: self.scale.direction]

    def _point(self, level: int) -> dict[str, Any]:
        items, rows, value = self.items, self.rows(level, level), float(self.score[level])
        here = items.where(rows)
        scores, (latencies_s, _) = here.score, here.answers
        low, high = mean_interval(scores, items.bounds, at_a_point(scores - value, here))
        difficulty = float(self.difficulty[level])
        return {
            "difficulty": difficulty,
            **({"level": items.labels[difficulty]} if difficulty in items.labels else {}),
            "items": len(rows),
            "correct": int(here.correct.sum()),
            "latency_s": float(latencies_s.mean()) if len(latencies_s) else None,
            "median_latency_s": float(np.median(latencies_s)) if len(latencies_s) else None,
            "value": value,
            "low": min(low, value),
            "high": max(high, value),
        }


def at_a_point(residuals: Floats, items: Items) -> Design:
    """The design for one point of a curve, which pools the items of however few subjects."""
    if items.design.dependent:
        return pooled(items.design, residuals, items.unit)
    return items.design._replace(inflation=max(1.0, design_effect(residuals, items.subject)))


def _levels(hardness: Floats, max_levels: int) -> tuple[Levels, bool]:
    """Each item's level, and whether those are bins of about equal counts."""
    starts, count = np.unique(hardness, return_counts=True)
    if is_binned := len(starts) > max_levels:
        bins = min(BINS, max_levels)
        middles = np.cumsum(count) - (count + 1) // 2
        firsts = np.unique(np.searchsorted(middles, np.arange(bins) * len(hardness) / bins))
        starts = starts[firsts[firsts < len(starts)]]
    return np.searchsorted(starts[1:], hardness, "right").astype(np.int16), is_binned


def dense_ranks(codes: Indices) -> Levels:
    """The codes renumbered from 0, in their order and with no gaps."""
    ranks: Levels = np.cumsum(np.bincount(codes) > 0, dtype=np.int16) - 1
    return ranks[codes]
