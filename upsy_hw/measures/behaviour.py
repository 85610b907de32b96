"""How a subject answers, apart from how well: its speed, its side and its repeats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from upsy_hw.measures.ability.score import NO_SCORE, subjects_mean
from upsy_hw.measures.estimate import Estimate, Floats, UnsupportedError
from upsy_hw.measures.intervals import ALPHA, median
from upsy_hw.measures.items import Items

PERCENTILES = (5, 25, 50, 75, 95)
MAX_UNEARNED = 0.05
"""Of the score that an uneven mix of levels may give to a habit."""


def latencies_s(items: Items) -> Floats:
    """Of each single answer. An item may have had many."""
    return items.answers[0]


def median_latency(items: Items) -> Estimate:
    seconds, rows = items.answers
    return median(seconds, items.unit[rows], dependent=items.design.dependent)


def latency_distribution(items: Items) -> dict[str, Any] | None:
    """Of all answers, and of those in right items and in wrong ones."""
    seconds, rows = items.answers
    if not len(seconds):
        return None
    right, wrong = seconds[items.correct[rows]], seconds[items.wrong[rows]]
    parts = {"all": seconds} | ({"right": right, "wrong": wrong} if items.has_score else {})
    return {name: _spread(part) for name, part in parts.items() if len(part)}


def _spread(seconds: Floats) -> dict[str, Any]:
    percentiles = zip(PERCENTILES, np.percentile(seconds, PERCENTILES), strict=True)
    return {
        "items": len(seconds),
        "mean_s": float(seconds.mean()),
        **{f"p{percent}_s": float(value) for percent, value in percentiles},
    }


def why_not_skill(items: Items) -> str | None:
    """Why the mean score is no measure of skill: there is none, or it rewards a fixed habit.

    A table's levels may be kinds of trial, such as go and no-go. A subject that always does one
    thing is then right at one kind and wrong at another, and its mean says only which was commoner.
    """
    traits = items.task.traits
    if not items.has_score:
        return NO_SCORE
    if not traits.any_task or traits.signal or not len(items) or not items.task.chance:
        return None
    levels, level = np.unique(items.difficulty, return_inverse=True)
    if len(levels) < 2 or (len(levels) > 2 and not traits.levels):
        return None
    given, right = np.bincount(level), np.bincount(level, items.correct).astype(int)
    as_few = bdtr(right, given, items.task.chance)
    even_mix = float(np.mean(np.bincount(level, items.score) / given))
    worst = int(as_few.argmin())
    if as_few[worst] > ALPHA / len(levels) or items.score.mean() < max(even_mix, 0) + MAX_UNEARNED:
        return None
    name = items.labels.get(levels[worst], f"{levels[worst]:g}")
    return (
        f'the answers at "{name}" are clearly worse than guessing ({right[worst]} of '
        f"{given[worst]} right), as under a fixed habit, so their mean would say which level came "
        "more often, and not how able the subject is. Read each level's own score"
    )


def is_choice_of_side(items: Items) -> bool:
    """Whether each item was one choice between left and right, right or wrong."""
    if items.task.traits.signal or items.task.traits.reward or not items.has_score:
        return False
    sides = items.side[items.answered]
    all_or_none = np.isin(items.score, (*items.bounds, 0)).all()
    return bool(sides.any() and not np.isnan(sides).any() and all_or_none)


def side_bias(items: Items) -> Estimate:
    """The share of choices to the right, less the share of items that rewarded the right."""
    return _excess(items, np.ones(len(items), np.int8))


def perseveration(items: Items) -> Estimate:
    """The share of choices that repeat the last, less the share of items that rewarded that."""
    previous = np.zeros(len(items), np.int8)
    previous[1:] = items.side[:-1] * (np.diff(items.session) == 0)
    return _excess(items, previous)


def _excess(items: Items, side: NDArray[np.int8]) -> Estimate:
    """Of the choices of `side`, which is −1 or 1, or 0 for an item that is passed over."""
    chosen = items.side.astype(np.int8)
    if not (counted := (chosen != 0) & (side != 0)).any():
        raise UnsupportedError("no two items in a row were answered")
    rewarded = chosen * np.subtract(items.correct, items.wrong, dtype=np.int8)
    excess = (side * (chosen - rewarded))[counted] / 2
    design = items.design._replace(averages=False)
    session = items.session[counted] if design.dependent else None
    return subjects_mean(excess, items.subject[counted], (-1, 1), design, session)
