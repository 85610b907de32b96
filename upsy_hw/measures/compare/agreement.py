"""Whether two groups fail the same items more often than their accuracies alone would have them.

This is Cohen's κ on failures: 0 for independent ones, and 1 for the very same.
"""

from collections.abc import Callable

import numpy as np

from upsy_hw.measures.compare.groups import Group
from upsy_hw.measures.compare.inference import Mean
from upsy_hw.measures.compare.pairing import Pairs
from upsy_hw.measures.compare.table import Compared
from upsy_hw.measures.estimate import Estimate, Floats, Indices, Mask, UnsupportedError
from upsy_hw.measures.intervals import count_subjects

BLOCKS = 30
"""The jackknife leaves out a subject at a time, or a block of them if there are more."""
MIN_ITEMS = 20


def agreement(first: Group, second: Group, pairs: Pairs | None) -> Estimate:
    if first.is_timed or second.is_timed:
        raise UnsupportedError("a timed item is neither passed nor failed")
    ours, theirs = (group.counted.where(~group.counted.tie) for group in (first, second))
    if any(items.is_dependent and count_subjects(items.subject) < 2 for items in (ours, theirs)):
        raise UnsupportedError("a single subject's items depend on each other")
    if not (first.measured.in_order and second.measured.in_order) and pairs is not None:
        raise UnsupportedError("a table gave counts, which do not say which trials were failed")
    if pairs is not None:
        here, there = pairs.same_trials(ours, theirs)
        return _of_pairs(ours.where(here), theirs.where(there))
    kinds = np.intersect1d(ours.kind, theirs.kind)
    if len(kinds) < 3:
        raise UnsupportedError("the groups have fewer than 3 kinds of item in common")
    ours, theirs = (items.where(np.isin(items.kind, kinds)) for items in (ours, theirs))
    _require_failures(ours, theirs)
    within_ours = _jackknife(lambda keep: _by_kind(ours.where(keep), theirs), ours)
    within_theirs = _jackknife(lambda keep: _by_kind(ours, theirs.where(keep)), theirs)
    mean = within_ours.minus(within_theirs)._replace(value=within_ours.value)
    return mean.estimate(f"κ over {len(kinds)} kinds of item, jackknife interval", (-1, 1))


def _of_pairs(ours: Compared, theirs: Compared) -> Estimate:
    _require_failures(ours, theirs)
    mean = _jackknife(lambda keep: _by_trial(ours.where(keep), theirs.where(keep)), ours)
    return mean.estimate(f"κ over {len(ours)} paired trials, jackknife interval", (-1, 1))


def _require_failures(ours: Compared, theirs: Compared) -> None:
    if min(len(ours), len(theirs)) < MIN_ITEMS:
        raise UnsupportedError(f"the groups have fewer than {MIN_ITEMS} items in common")
    if any(items.correct.all() or not items.correct.any() for items in (ours, theirs)):
        raise UnsupportedError("a group failed none of the items in common, or all")


def _kappa(both: Floats, ours: Floats, theirs: Floats) -> float:
    """From the rates of failure, together and apart, of one or more pairs."""
    by_chance = np.sum(ours * (1 - theirs) + theirs * (1 - ours))
    return float(2 * np.sum(both - ours * theirs) / by_chance) if by_chance else 0.0


def _rates(by: Indices, failed: Mask, size: int = 0) -> Floats:
    rates: Floats = np.bincount(by, failed, size) / np.maximum(np.bincount(by, minlength=size), 1)
    return rates


def _by_trial(first: Compared, second: Compared) -> float:
    """Each pair is held against its own accuracies, so able pairs do not pass for agreeing."""
    ours, theirs = ~first.correct, ~second.correct
    return _kappa(*(_rates(first.subject, failed) for failed in (ours & theirs, ours, theirs)))


def _by_kind(first: Compared, second: Compared) -> float:
    """As if a trial of each group's were drawn from the same kind of item."""
    size = max(first.kind.max(), second.kind.max()) + 1
    ours, theirs = (_rates(items.kind, ~items.correct, size) for items in (first, second))
    a, b = (np.bincount(items.kind, minlength=size) / len(items) for items in (first, second))
    weights = a * b / np.maximum(a + b, 1e-300)
    weights /= max(weights.sum(), 1e-300)
    return _kappa(weights @ (ours * theirs), weights @ ours, weights @ theirs)


def _jackknife(statistic: Callable[[Mask], float], items: Compared) -> Mean:
    """Leaves out subjects in turn or, where there is only one, its items."""
    _, unit = np.unique(items.subject, return_inverse=True)
    block = (unit if unit.any() else np.arange(len(items))) % BLOCKS
    count = block.max() + 1
    without = np.array([statistic(block != left_out) for left_out in range(count)])
    return Mean(statistic(block >= 0), without.var() * (count - 1), count - 1)
