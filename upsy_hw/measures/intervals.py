"""Intervals for the mean of bounded values, which hold in small samples and at the ceiling."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, betaincinv, ndtri, stdtrit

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

ALPHA = 0.05
MIN_POPULATION = 5
MIN_AVERAGES = 5
MIN_FOR_MEDIAN = 6

# The stakes of the gamblers whose wealth is averaged, as shares of all that they could bet.
# Small stakes win in long sessions; the prior favours those of tens to thousands of items.
_STAKES = 0.95 * 0.7 ** np.arange(20)
_PRIOR = 0.78 ** np.arange(20) / np.sum(0.78 ** np.arange(20))


class Design(NamedTuple):
    """What an interval must allow for, beside the values themselves."""

    anytime: bool = False
    """The number of items was not fixed beforehand."""
    alpha: float = ALPHA
    max_weight: float = 1.0
    """The largest weight that the procedure could have given an item."""
    inflation: float = 1.0
    """How many items are worth one independent item, where several subjects are pooled."""
    averages: bool = False
    """Each value is itself a time average, and so near normal and far inside its bounds."""
    dependent: bool = False
    """Items depend on earlier ones, so only whole sessions and subjects are independent."""

    def allows_t(self, values: Floats) -> bool:
        normal = self.averages and not self.anytime
        return bool(normal and len(values) >= MIN_AVERAGES and np.ptp(values) > 0)

    @property
    def method(self) -> str:
        return "betting confidence sequence" if self.anytime else "beta interval"


def mean_interval(
    values: Floats, bounds: Bounds, design: Design, weights: Floats | None = None
) -> Bounds:
    """The interval for the mean of values within `bounds`, with importance weights if given."""
    if design.inflation == np.inf:
        return NO_INTERVAL
    bottom, top = bounds
    unit = (values - bottom) / (top - bottom)
    np.clip(unit, 0, 1, out=unit)
    if weights is None:
        weights = np.ones_like(unit)
    elif (full := max(design.max_weight, weights.max())) != 1:
        weights = weights / full
    if design.anytime or design.allows_t(values):
        lower = _betting_bound if design.anytime else _t_bound
        low, high = lower(unit, weights, design), 1 - lower(1 - unit, weights, design)
    else:
        low, high = _beta_interval(unit, weights, design)
    return bottom + (top - bottom) * low, bottom + (top - bottom) * high


def _dot(first: Floats, second: Floats) -> float:
    """On long vectors `@` wakes the threads of BLAS, which cost more than they save."""
    return float(np.einsum("i,i", first, second))


def _t_bound(unit: Floats, weights: Floats, design: Design) -> float:
    shares, degrees = weights / weights.sum(), len(unit) - 1
    mean = shares @ unit
    variance = shares**2 @ (unit - mean) ** 2 * len(unit) / degrees * design.inflation
    return max(0.0, float(mean - t_quantile(degrees, design.alpha) * np.sqrt(variance)))


def _beta_interval(unit: Floats, weights: Floats, design: Design) -> Bounds:
    """Each bound allows for one more value, unseen, at its own end and of full weight.

    It is a quantile of the beta distribution with the mean and variance of the Bayesian
    bootstrap of those values. For values of 0 and 1 that is Clopper and Pearson's interval.
    """
    weighted = weights * unit
    total, above = weights.sum() / design.inflation + 1, weighted.sum() / design.inflation
    # Sums of w², w²·u and w²·u², which serve both bounds with no further pass over the values.
    w2, w2u, w2u2 = (
        _dot(*two) / design.inflation
        for two in ((weights, weights), (weights, weighted), (weighted, weighted))
    )

    def bound(unseen: int) -> float:
        mean = (above + unseen) / total
        if abs(mean - unseen) < 1e-12:
            return unseen
        squares = max(w2u2 - 2 * mean * w2u + mean**2 * w2, 0) + (unseen - mean) ** 2
        size = max(mean * (1 - mean) * (total**2 + w2 + 1) / squares - 1, 1.0)
        tail = abs(unseen - design.alpha / 2)
        return float(betaincinv(mean * size, (1 - mean) * size, tail))

    return bound(0), bound(1)


def _betting_bound(unit: Floats, weights: Floats, design: Design) -> float:
    """The highest mean that gamblers, betting on a higher one, have already got rich against.

    Under the true mean their wealth is a martingale, so by Ville's inequality it passes 2/α at
    any time with probability α/2 at most. Constant stakes make the order of values irrelevant,
    so equal values are taken together.
    """
    pairs, counts = np.unique(np.floor(unit * 1e4) / 1e4 + 1j * weights, return_counts=True)
    stakes = _STAKES[:, None] * pairs.imag

    def refuted(mean: float) -> bool:
        log_wealth = np.log1p(stakes * (pairs.real / mean - 1)) @ counts / design.inflation
        return bool(_PRIOR @ np.exp(np.minimum(log_wealth, 100)) > 2 / design.alpha)

    return _last_true(refuted)


def _last_true(holds: Callable[[float], bool]) -> float:
    low, high = 0.0, 1.0
    for _ in range(15):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def t_quantile(degrees: float, alpha: float = ALPHA) -> float:
    return float(stdtrit(degrees, 1 - alpha / 2))


def z_quantile(alpha: float = ALPHA) -> float:
    return float(ndtri(1 - alpha / 2))


def median(values: Floats, subject: Indices, *, dependent: bool = False) -> Estimate:
    """With the interval between order statistics, which assumes nothing of the distribution."""
    if len(values) < MIN_FOR_MEDIAN:
        raise UnsupportedError(f"it takes at least {MIN_FOR_MEDIAN} answers")
    ordered = np.sort(values)
    middle = ordered[(len(values) - 1) // 2 : len(values) // 2 + 1].mean()
    design = pooled(Design(dependent=dependent), np.sign(values - middle), subject)
    if design.inflation == np.inf:
        return estimate(middle, NO_INTERVAL, "median")
    count = int(len(values) / design.inflation)
    near = np.arange(max(0, int(count / 2 - 1.5 * count**0.5)), count // 2 + 1)
    outside = near[bdtr(near, count, 0.5) <= ALPHA / 2]
    if not len(outside):
        method = "median, with the range of all answers, as the subjects are few and far apart"
        return estimate(middle, (ordered[0], ordered[-1]), method)
    rank = outside[-1] * len(values) // count
    interval = ordered[rank], ordered[-1 - rank]
    return estimate(middle, interval, "median, interval from order statistics")


def proportion(happened: Mask, subject: Indices) -> Estimate:
    """Of chances that each came with the same probability, whatever had gone before."""
    values = happened.astype(float)
    design = pooled(Design(), values - values.mean(), subject)
    return estimate(values.mean(), mean_interval(values, (0, 1), design), "share, beta interval")


def subtract(first: Estimate, second: Estimate) -> Estimate:
    """Of independent estimates. Each way, their distances to an end add as errors do."""
    value = first["value"] - second["value"]
    down = np.hypot(first["value"] - first["low"], second["high"] - second["value"])
    up = np.hypot(first["high"] - first["value"], second["value"] - second["low"])
    return estimate(value, (value - down, value + up), "difference, Newcombe's interval")


def correlation(first: Floats, second: Floats, of: str = "subjects") -> Estimate:
    if len(first) < 4:
        raise UnsupportedError(f"a correlation needs at least 4 {of}")
    if np.ptp(first) < 1e-12 or np.ptp(second) < 1e-12:
        raise UnsupportedError(f"the {of} do not differ")
    # Not scipy.stats, whose import would take longer than measuring hundreds of sessions.
    r = np.corrcoef(first, second)[0, 1]
    half = np.tanh(z_quantile() / np.sqrt(len(first) - 3))
    method = f"Pearson's r over {len(first)} {of}, Fisher's z interval"
    return estimate(r, ((r - half) / (1 - r * half), (r + half) / (1 + r * half)), method)


def count_subjects(subject: Indices) -> int:
    return int(np.count_nonzero(np.bincount(subject)))


def design_effect(residuals: Floats, subject: Indices) -> float:
    """The variance of a total between subjects, over what independent items would give."""
    totals, subjects = np.bincount(subject, residuals), count_subjects(subject)
    independent = _dot(residuals, residuals)
    if subjects < 2 or independent < 1e-12:
        return 1.0
    return float(totals @ totals / independent * subjects / (subjects - 1))


def pooled(design: Design, residuals: Floats, subject: Indices) -> Design:
    """The design for a figure that pools subjects, widened to hold for others like them.

    A handful say too little of how subjects differ, so their interval is for themselves alone.
    Dependent items have no such interval: give `Items.unit`, of which it takes two.
    """
    subjects = count_subjects(subject)
    if subjects < (2 if design.dependent else MIN_POPULATION):
        return design._replace(inflation=np.inf) if design.dependent else design
    few = (t_quantile(subjects - 1, design.alpha) / z_quantile(design.alpha)) ** 2
    return design._replace(inflation=max(1.0, design_effect(residuals, subject) * few))


def widened(margin: float, influences: Floats, subject: Indices) -> Floats:
    """A profile likelihood's margin for each parameter, from each item's influence on that one."""
    designs = [pooled(Design(), own - own.mean(), subject) for own in influences]
    return np.array([margin * design.inflation for design in designs])
