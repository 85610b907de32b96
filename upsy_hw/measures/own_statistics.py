"""The figures that a class declares as its own, such as omissions or a breakpoint."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from upsy_hw.measures.ability.learning import items_until
from upsy_hw.measures.ability.score import subjects_mean, t_half_width
from upsy_hw.measures.estimate import (
    NO_INTERVAL,
    Bounds,
    Estimate,
    Floats,
    Indices,
    Mask,
    UnsupportedError,
    estimate,
)
from upsy_hw.measures.intervals import MIN_FOR_MEDIAN, median
from upsy_hw.measures.items import Items
from upsy_hw.model.traits import Cell, Statistic
from upsy_hw.records.items import as_numbers, is_known


def measure_statistic(items: Items, statistic: Statistic) -> Estimate:
    """`items` are all that were given, scored or not."""
    values = _values(items, statistic)
    is_in = np.isfinite(values)
    if not is_in.any():
        wanted = "a number for" if statistic.equals is None else "the column"
        raise UnsupportedError(f'no item has {wanted} "{statistic.column}"')
    among = is_in.copy()
    for name, allowed in statistic.among.items():
        among &= _is_any_of(items, name, allowed)
    if not among.any() and statistic.kind not in ("total", "rate"):
        conditions = (f"{k} {' or '.join(map(str, v))}" for k, v in statistic.among.items())
        raise UnsupportedError(f"no item has {' and '.join(conditions)}")
    kept, design = items.where(among), items.design._replace(averages=False)
    match statistic.kind:
        case "share":
            happened = np.sign(np.abs(values[among]))
            return subjects_mean(happened, kept.subject, (0, 1), design, kept.session)
        case "mean":
            bounds = _likely_bounds(values[among])
            return subjects_mean(values[among], kept.subject, bounds, design, kept.session)
        case "median" if len(kept) < MIN_FOR_MEDIAN:
            return estimate(np.median(values[among]), NO_INTERVAL, "median")
        case "median":
            return median(values[among], kept.unit, dependent=design.dependent)
        case "total":
            return _of_sessions(items, _sums(items, values, among), np.unique(items.session[is_in]))
        case "max":
            most = np.full(len(items.sessions), -np.inf)
            np.maximum.at(most, kept.session, values[among])
            return _of_sessions(items, most, np.unique(kept.session))
        case "rate":
            return _rate(items, values, among, statistic.per)
        case "criterion":
            return _to_criterion(kept, values[among] != 0, *statistic.criterion)
        case _:
            assert_never(statistic.kind)


def _values(items: Items, statistic: Statistic) -> Floats:
    cells = items.cells(statistic.column)
    if statistic.equals is None:
        return as_numbers(cells)
    is_equal = _is_any_of(items, statistic.column, [statistic.equals])
    return np.where(is_known(cells), is_equal, np.nan)


def _is_any_of(items: Items, name: str, allowed: Sequence[Cell]) -> Mask:
    return np.fromiter((cell in allowed for cell in items.cells(name).tolist()), bool, len(items))


def _likely_bounds(values: Floats) -> Bounds:
    """A little beyond those seen, so that a run with no rare poke is not taken for certainty."""
    beyond = max(values.std(), float((values % 1 == 0).all())) or 1e-9
    least = values.min() - beyond
    return max(least, 0) if values.min() >= 0 else least, values.max() + beyond


def _sums(items: Items, values: Floats, rows: Mask) -> Floats:
    return np.bincount(items.session[rows], values[rows], len(items.sessions)).astype(float)


def _rate(items: Items, values: Floats, among: Mask, per: str | None) -> Estimate:
    if per is None:
        seconds = np.array([session.duration_s for session in items.sessions])
    else:
        each_s = as_numbers(items.cells(per))
        among = among & np.isfinite(each_s)
        seconds = _sums(items, each_s, among)
    if not len(timed := np.intersect1d(items.session, np.flatnonzero(seconds > 0))):
        raise UnsupportedError(f'no item has seconds in "{per}"' if per else "no time was recorded")
    return _of_sessions(items, 60 * _sums(items, values, among) / np.maximum(seconds, 1e-9), timed)


def _of_sessions(items: Items, values: Floats, sessions: Indices) -> Estimate:
    """The mean of one subject's sessions, or of several subjects' means of theirs."""
    whose = [items.sessions[number].subject for number in sessions]
    subjects, subject = np.unique(whose, return_inverse=True)
    if len(subjects) == 1:
        return _mean(values[sessions], "sessions")
    return _mean(np.bincount(subject, values[sessions]) / np.bincount(subject), "subjects")


def _mean(values: Floats, of: str) -> Estimate:
    if len(values) == 1:
        return estimate(values[0], NO_INTERVAL, "a single value")
    value, half = values.mean(), t_half_width(values, np.ones(len(values)))
    low = max(value - half, 0 if values.min() >= 0 else -np.inf)
    return estimate(value, (low, value + half), f"mean over {len(values)} {of}, t interval")


def _to_criterion(items: Items, right: Mask, needed: int, window: int) -> Estimate:
    if not items.in_order:
        raise UnsupportedError("the table gave counts, which have no order")
    taken = items_until(items, right, np.ones(len(items), bool), needed, window)
    taken = taken[np.unique(items.subject)]
    if unmet := np.isinf(taken).sum():
        who = f" by {unmet} of the {len(taken)} subjects" if len(taken) > 1 else ""
        raise UnsupportedError(f"{needed} right out of {window} in a row was not reached{who}")
    return _mean(taken, "subjects")
