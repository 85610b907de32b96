"""How a subject answers, apart from how well: its speed, its side and its repeats."""

from typing import Any

import numpy as np

from upsy_hw.measures.ability.score import subjects_mean
from upsy_hw.measures.estimate import Estimate, Floats, Mask, UnsupportedError
from upsy_hw.measures.intervals import median
from upsy_hw.measures.items import Items

PERCENTILES = (5, 25, 50, 75, 95)


def latencies_s(items: Items) -> Floats:
    return items.latency_s[~np.isnan(items.latency_s)]


def median_latency(items: Items) -> Estimate:
    return median(latencies_s(items), items.subject[~np.isnan(items.latency_s)])


def latency_distribution(items: Items) -> dict[str, Any] | None:
    """Of all answers, of the right ones and of the wrong ones."""
    timed = ~np.isnan(items.latency_s)
    if not timed.any():
        return None
    parts = {"all": timed, "right": timed & (items.score > 0), "wrong": timed & (items.score < 0)}
    return {name: _spread(items.latency_s[mask]) for name, mask in parts.items() if mask.any()}


def _spread(seconds: Floats) -> dict[str, Any]:
    percentiles = zip(PERCENTILES, np.percentile(seconds, PERCENTILES), strict=True)
    return {
        "items": len(seconds),
        "mean_s": float(seconds.mean()),
        **{f"p{percent}_s": float(value) for percent, value in percentiles},
    }


def is_choice_of_side(items: Items) -> bool:
    """Whether each item was one choice between left and right, right or wrong."""
    sides = items.side[items.answered]
    all_or_none = np.isin(items.score, (*items.bounds, 0)).all()
    return bool(sides.any() and not np.isnan(sides).any() and all_or_none)


def side_bias(items: Items) -> Estimate:
    """The share of choices to the right, less the share of items that rewarded the right."""
    return _excess(items, np.ones(len(items)), items.side != 0)


def perseveration(items: Items) -> Estimate:
    """The share of choices that repeat the last, less the share of items that rewarded that."""
    previous = np.r_[0, items.side[:-1] * (np.diff(items.session) == 0)]
    return _excess(items, previous, (items.side != 0) & (previous != 0))


def _excess(items: Items, side: Floats, counted: Mask) -> Estimate:
    if not counted.any():
        raise UnsupportedError("no two items in a row were answered")
    rewarded = items.side * np.sign(items.score)
    excess = (side * (items.side - rewarded) / 2)[counted]
    design = items.design._replace(averages=False)
    return subjects_mean(excess, items.subject[counted], (-1, 1), design)
