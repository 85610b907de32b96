"""Each subject's own Weber fraction, and their spread.

A fit that pools subjects describes none of them: a mixture of fine and coarse subjects looks like
one who lapses. So their own fits come first.
"""

from math import ceil, floor
from typing import Any

import numpy as np

from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber import (
    W_RANGE,
    AnswersByContrast,
    credit,
    error_rate,
    profile_margin,
)

_LOG_W = np.log(np.geomspace(*W_RANGE, 700))
_SUBJECTS_AT_ONCE = 500


def own_fits(items: Items, *, lapses: bool) -> dict[str, Any] | None:
    """None unless several subjects answered items with unequal amounts.

    Subjects with no w of their own still count in the median and quartiles, as leaving them out
    would bias those. Each ranks by its likeliest w, since one that is not told from chance may
    only have had few items. A quantile is null if it falls on a w of 0, or on one with no bound.
    """
    items = items.where(items.answered & items.unequal)
    present = np.flatnonzero(np.bincount(items.subject))
    if len(present) < 2:
        return None
    contrast, level = items.contrast_levels()
    cell = np.searchsorted(present, items.subject) * len(contrast) + level
    shape = len(present), len(contrast)
    right = np.bincount(cell, credit(items), shape[0] * shape[1]).reshape(shape).astype(float)
    wrong = np.bincount(cell, minlength=right.size).reshape(shape) - right
    w, peak, exact = (_with_lapses if lapses else _without_lapses)(contrast, right, wrong)
    given = (right + wrong).sum(axis=1)
    at_chance = peak - profile_margin(given, items.design.alpha) <= given * np.log(0.5)
    is_exact = exact > peak - 1e-6
    flawless = ~at_chance & is_exact
    fitted = ~at_chance & ~flawless
    is_unbounded = (w > W_RANGE[1] / 2) | (peak < given * np.log(0.5) + 1e-6)
    ranked = np.sort(np.where(is_unbounded, np.inf, np.where(is_exact, 0, w)))
    ranked[(ranked == 0) | (ranked == np.inf)] = np.nan
    return {
        "median": _quantile(ranked, 0.5),
        "quartiles": [_quantile(ranked, 0.25), _quantile(ranked, 0.75)],
        "range": [float(w[fitted].min()), float(w[fitted].max())] if fitted.any() else None,
        "at_chance": int(at_chance.sum()),
        "no_error": int(flawless.sum()),
        "subjects": {
            items.names[subject]: value if known else None
            for subject, value, known in zip(present, w.tolist(), fitted, strict=True)
        },
    }


def _quantile(ranked: Floats, share: float) -> float | None:
    place = share * (len(ranked) - 1)
    below, above = ranked[floor(place)], ranked[ceil(place)]
    value = below + place % 1 * (above - below)
    return None if np.isnan(value) else float(value)


def _without_lapses(contrast: Floats, right: Floats, wrong: Floats) -> Floats:
    """Rows for each subject's best w, the log-likelihood there, and that of exact counting.

    One grid serves all subjects, and a parabola through its best three points finds each peak.
    """
    rate = error_rate(contrast[:, None], np.exp(_LOG_W))
    log_wrong, log_right, parts = np.log(rate), np.log1p(-rate), []
    for first in range(0, len(right), _SUBJECTS_AT_ONCE):
        rows = slice(first, first + _SUBJECTS_AT_ONCE)
        surface = wrong[rows] @ log_wrong + right[rows] @ log_right
        best = surface.argmax(axis=1).clip(1, len(_LOG_W) - 2)
        before, peak, after = (surface[np.arange(len(best)), best + n] for n in (-1, 0, 1))
        shift = (after - before) / (2 * np.maximum(2 * peak - before - after, 1e-300))
        log_w = _LOG_W[best] + shift.clip(-1, 1) * (_LOG_W[1] - _LOG_W[0])
        parts.append([np.exp(log_w), peak, surface[:, 0]])
    return np.hstack(parts)


def _with_lapses(contrast: Floats, right: Floats, wrong: Floats) -> Floats:
    """The same rows, by a search for each subject."""
    columns = []
    for own_right, own_wrong in zip(right, wrong, strict=True):
        met = own_right + own_wrong > 0
        answers = AnswersByContrast(contrast[met], own_right[met], own_wrong[met])
        w, lapse, peak = answers.best(lapses=True)
        columns.append((w, peak, answers.exact_log_likelihood(lapse)))
    return np.array(columns).T
