"""The area under the response curve, MDP = U(0.5), and MSP, the h at which U = 0.5.

Where difficulty is a ratio of counts and the Weber model fits, they are read from that model.
Otherwise their intervals assume no more than a monotone curve.
"""

from contextlib import suppress

import numpy as np
from scipy.special import ndtri

from upsy_hw.measures.ability.curve import BINS, Curve, dense_ranks
from upsy_hw.measures.ability.fits import crossing, kernel
from upsy_hw.measures.ability.trend import Trend
from upsy_hw.measures.estimate import Bounds, Estimate, Findings, Floats, UnsupportedError, estimate
from upsy_hw.measures.intervals import count_subjects, mean_interval, pooled
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber import WeberFit, error_rate, fit_weber, ratio_contrast

_RISES = (
    "the score rises again on harder items; check which end is the easier, and that the "
    "difficulty is a size with no sign"
)
_LEVEL = "the score is not shown to fall as the items get harder"


def measure_indicators(curve: Curve, findings: Findings) -> None:
    """Add the three, and `msp_difficulty` where the class has units of its own."""
    scale = curve.scale
    own_units = ["msp_difficulty"] if scale.ends != (0, 1) else []
    if reason := why_no_shape(curve) or _why_no_intervals(curve.items):
        findings.refuse("mdp", "msp", *own_units, "area", reason=reason)
        return
    model = weber_model(curve.items)
    reader = _Modelled(curve, model) if model else _Monotone(curve)
    findings.attempt("mdp", reader.mdp)
    threshold = findings.attempt("msp", reader.msp)
    if threshold:
        ends = scale.to_unit(threshold["low"]), scale.to_unit(threshold["high"])
        value = scale.to_unit(threshold["value"])
        findings.estimates["msp"] = estimate(value, (min(ends), max(ends)), threshold["method"])
    if own_units:
        findings.estimates["msp_difficulty"] = threshold
    findings.attempt("area", reader.area)
    if model and threshold and not curve.span[0] <= threshold["value"] <= curve.span[1]:
        findings.doubts.append("msp_beyond_items")


def why_no_shape(curve: Curve) -> str | None:
    if not curve.items.answered.any():
        return "no item was answered"
    if len(curve.count) < 2:
        return "all items were of one difficulty"
    if not curve.items.task.traits.ordered:
        return "the difficulties are labels in no known order"
    return None


def _why_no_intervals(items: Items) -> str | None:
    """The indicators are read from the curve's intervals."""
    if items.design.dependent and count_subjects(items.unit) < 2:
        return "the items depend on each other, so it takes several sessions"
    return None


def weber_model(items: Items) -> WeberFit | None:
    """With lapses, which also take up the unanswered items, since those score 0."""
    if items.task.traits.graded_by_ratio:
        with suppress(UnsupportedError):
            fit = fit_weber(items, lapses=True)
            return None if fit.misfits() else fit
    return None


class _Modelled:
    MODEL = "Weber model with lapses"

    def __init__(self, curve: Curve, fit: WeberFit) -> None:
        self._curve = curve
        self._fit = fit

    def _mean_score(self, ratios: Floats) -> Estimate:
        fit = self._fit
        distinct, place = np.unique(fit.w, return_inverse=True)
        attentive = 1 - 2 * error_rate(ratio_contrast(ratios)[:, None], distinct).mean(axis=0)
        return fit.estimate((1 - fit.lapse) * attentive[place], self.MODEL)

    def mdp(self) -> Estimate:
        return self._mean_score(np.array([0.5]))

    def area(self) -> Estimate:
        return self._mean_score((np.arange(100) + 0.5) / 100)

    def msp(self) -> Estimate:
        fit = self._fit
        # The contrast c at which U is 0.5, then the root of (1 − r)² = c²·(1 + r²).
        needed = np.minimum(0.5 + 0.25 / np.maximum(1 - fit.lapse, 1e-9), 1)
        room = np.maximum(1 - (fit.w * ndtri(needed)) ** 2, 0)
        ratio = room / (1 + np.sqrt(1 - room**2))
        if ratio[0] == 0:
            raise UnsupportedError("the score is below 0.5 even at the easiest ratio")
        if fit.flawless:
            raise UnsupportedError(
                f"no ratio given was too hard, so it is only known to be above {ratio.min():.3f}"
            )
        # The model falls whatever the answers were. So must they, unless ties take them to 0.
        if self._curve.span[1] < 1 and not Trend.of(self._curve).falls:
            raise UnsupportedError(_LEVEL)
        return fit.estimate(ratio, self.MODEL)


class _Monotone:
    """U at a level lies between the mean of the next easier items and that of the next harder."""

    def __init__(self, curve: Curve) -> None:
        items = curve.items
        self._curve = curve
        self._fit = kernel(curve)
        self._residuals = items.score - curve.score[curve.level]
        self._window = max(10, 1.5 * len(items) ** (2 / 3))
        self._method = f"kernel fit, {items.design.method}s of the neighbouring items"

    def _between(self, first: int, last: int) -> Bounds:
        items, rows = self._curve.items, self._curve.rows(first, last)
        design = pooled(items.design, self._residuals[rows], items.unit[rows])
        return mean_interval(items.score[rows], items.bounds, design)

    def _harder(self, level: int) -> Bounds:
        starts = self._curve.starts
        end = int(np.searchsorted(starts, starts[level] + self._window))
        return self._between(level, min(end, len(starts) - 1) - 1)

    def _easier(self, level: int) -> Bounds:
        starts = self._curve.starts
        start = int(np.searchsorted(starts, starts[level + 1] - self._window, "right")) - 1
        return self._between(max(start, 0), level)

    def mdp(self) -> Estimate:
        scale = self._curve.scale
        easiest, hardest = self._curve.span
        if not easiest <= 0.5 <= hardest:
            side = "harder" if easiest > 0.5 else "easier"
            raise UnsupportedError(f"every item was {side} than the middle of the scale")
        h = scale.to_unit(self._curve.difficulty).round(9)
        below, above = int(np.searchsorted(h, 0.5, "right")) - 1, int(np.searchsorted(h, 0.5))
        # Where the middle lies within the first or last bin, nothing bounds the score that way.
        bottom, top = self._curve.items.bounds
        ends = (
            *(self._easier(below) if below >= 0 else [top]),
            *(self._harder(above) if above < len(h) else [bottom]),
        )
        return estimate(self._fit.at(scale.from_unit(0.5)), (min(ends), max(ends)), self._method)

    def msp(self) -> Estimate:
        """In the class's own units."""
        curve, medium = self._curve, self._curve.medium_score
        trend = Trend.of(curve)
        if trend.rises:
            raise UnsupportedError(_RISES)
        levels = range(len(curve.count))
        above = [level for level in levels if self._harder(level)[0] > medium]
        below = [level for level in levels if self._easier(level)[1] < medium]
        if not above and self._between(0, levels[-1])[0] <= 0:
            raise UnsupportedError("the scores are not shown to be above chance")
        value = crossing(curve, self._fit)
        if value is None:
            side = "above" if self._fit.at(curve.difficulty[-1]) >= medium else "below"
            raise UnsupportedError(f"the score is {side} {medium:g} even on the {_END[side]} items")
        if not trend.falls:
            raise UnsupportedError(_LEVEL)
        easiest, hardest = curve.scale.from_unit(np.array([0.0, 1.0]))
        ends = (
            curve.difficulty[above[-1]] if above else easiest,
            curve.difficulty[below[0]] if below else hardest,
        )
        if not below and curve.scale.ends is None:
            raise UnsupportedError(
                f"no items were clearly too hard, so its difficulty is only known to be above "
                f"{ends[0]:g}"
            )
        return estimate(value, (min(ends), max(ends)), self._method)

    def area(self) -> Estimate:
        curve, items = self._curve, self._curve.items
        if np.ptp(curve.span) < 0.5:
            raise UnsupportedError("the items span less than half the scale of difficulty")
        weights = _trapezoid_weights(curve)
        design = pooled(items.design._replace(max_weight=0), weights * self._residuals, items.unit)
        area = np.sum(weights * items.score)
        interval = mean_interval(items.score, items.bounds, design, weights)
        return estimate(area, interval, f"trapezoid rule, {design.method}")


def _trapezoid_weights(curve: Curve) -> Floats:
    """Each item's share of the scale, which reaches half way to the next difficulties."""
    each_h, step = curve.scale.to_unit(curve.items.difficulty), curve.level
    if curve.is_binned:
        # Bins of equal counts would merge a staircase's few outer items, and lose its ends.
        step = dense_ranks(np.clip(each_h * BINS, 0, BINS - 1).astype(np.intp))
    count = np.bincount(step)
    h = np.bincount(step, each_h) / count
    widths = np.diff(np.r_[0, (h[1:] + h[:-1]) / 2, 1])
    weights: Floats = (widths / count)[step]
    return weights


_END = {"above": "hardest", "below": "easiest"}
