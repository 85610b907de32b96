"""The Weber fraction w: P(right) = Φ(|n1 − n2| / (w·√(n1² + n2²))), with or without lapses.

A lapse is a coin toss in place of the answer. The likelihood is searched on grids that close in
on it, so there is no starting point for an optimiser to be stranded at.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, logsumexp, ndtr

from upsy_hw.measures.estimate import (
    Estimate,
    Findings,
    Floats,
    Indices,
    UnsupportedError,
    estimate,
)
from upsy_hw.measures.intervals import Design, count_subjects, pooled, z_quantile
from upsy_hw.measures.items import Items

W_RANGE = (1e-4, 1e2)
PRIOR_LOG_W = np.linspace(np.log(0.03), np.log(3), 129)
PRIOR_LOG_MASS = -((PRIOR_LOG_W - np.log(0.3)) ** 2) / 2
"""The prior decides how tight a confidence sequence is, never whether it holds."""
_PRIOR_LAPSE = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.4])
_CELLS_AT_ONCE = 100_000
_GRID_SLACK = 1.05
"""The χ² cut-off is raised by this factor, as a grid's last point falls short of the edge."""
_SMALL_SAMPLE_ITEMS = 6
"""The χ² cut-off is raised further by this over the number of items, after Bartlett."""


def error_rate(contrast: Any, w: Any, lapse: Any = 0.0) -> Floats:
    rate: Floats = lapse / 2 + (1 - lapse) * ndtr(-contrast / w)
    return np.maximum(rate, 1e-300)


def ratio_contrast(ratio: Any) -> Floats:
    """The contrast of two amounts, from the smaller over the larger."""
    contrast: Floats = (1 - ratio) / np.sqrt(1 + ratio * ratio)
    return contrast


def credit(items: Items) -> Floats:
    """1 for a right answer and 0 for a wrong one. No answer is as good as a guess."""
    return np.divide(np.int8(1) + items.correct - items.wrong, 2, dtype=np.float64)


class AnswersByContrast(NamedTuple):
    """Right and wrong answers at each contrast."""

    contrast: Floats
    right: Floats
    wrong: Floats

    @classmethod
    def of(cls, items: Items) -> Self:
        contrast, level = items.contrast_levels()
        right = np.bincount(level, credit(items)).astype(float)
        return cls(contrast, right, np.bincount(level) - right)

    def log_likelihood(self, log_w: Floats, lapse: Floats) -> Floats:
        """A row for each w, and a column for each lapse rate."""
        mistaken = error_rate(self.contrast, np.exp(log_w)[:, None, None])
        columns, step = [], max(1, _CELLS_AT_ONCE // mistaken.size)
        for first in range(0, len(lapse), step):
            rate = mistaken + lapse[first : first + step, None] * (0.5 - mistaken)
            columns.append(np.log(rate) @ self.wrong + np.log(1 - rate) @ self.right)
        return np.hstack(columns)

    def exact_log_likelihood(self, lapse: float) -> float:
        """Of a subject that counts exactly, and errs only by lapses."""
        return float(self.log_likelihood(np.log(W_RANGE[:1]), np.array([lapse])).item())

    def best(self, *, lapses: bool) -> tuple[float, float, float]:
        """The likeliest w and lapse rate, and their log-likelihood."""
        w, lapse, surface = self.search(lapses)
        at = surface.argmax()
        return w[at], lapse[at], float(surface[at])

    def search(self, lapses: bool, floor: float = np.inf) -> tuple[Floats, Floats, Floats]:
        """Points (w, lapse, log-likelihood) that closely cover all above `floor`, or the peak."""
        box = np.array([np.log(W_RANGE), (0, float(lapses))])
        shape = (25, 13) if lapses else (97, 1)
        for _ in range(12):
            log_w, lapse, surface = self._grid(box, shape)
            twelfth = np.partition(surface, -12, axis=None)[-12]
            rows, columns = np.nonzero(surface >= min(floor, twelfth))
            before, box = box, np.array([_around(log_w, rows), _around(lapse, columns)])
            flat = floor == np.inf and surface.max() - twelfth < 1e-6
            if flat or (box[:, 1] - box[:, 0] >= 0.6 * (before[:, 1] - before[:, 0])).all():
                break
        if floor < np.inf:
            log_w, lapse, surface = self._grid(box, (65, 33) if lapses else (257, 1))
            rows, columns = np.nonzero(surface >= floor)
        return np.exp(log_w[rows]), lapse[columns], surface[rows, columns]

    def _grid(self, box: Floats, shape: tuple[int, int]) -> tuple[Floats, Floats, Floats]:
        log_w, lapse = (np.linspace(box[n, 0], box[n, 1], size) for n, size in enumerate(shape))
        return log_w, lapse, self.log_likelihood(log_w, lapse)


def _around(axis: Floats, places: Indices) -> tuple[float, float]:
    return axis[max(places.min() - 1, 0)], axis[min(places.max() + 1, len(axis) - 1)]


@dataclass(frozen=True)
class WeberFit:
    """The best fit is first in `w` and `lapse`; the rest are those that the data allow."""

    w: Floats
    lapse: Floats
    flawless: bool
    """No error needs imprecision to explain it, so w is only bounded from above."""
    answers: AnswersByContrast
    design: Design
    subjects: int

    def estimate(self, values: Floats, model: str = "maximum likelihood") -> Estimate:
        """Of any function of `w` and `lapse`."""
        kind = "likelihood-ratio confidence sequence" if self.design.anytime else "profile interval"
        if self.subjects > 1:
            model += f", pooled over {self.subjects} subjects"
        return estimate(values[0], (values.min(), values.max()), f"{model}, {kind}")

    def fraction(self) -> Estimate:
        if self.flawless:
            cause = (
                "lapses explain every error" if self.answers.wrong.any() else "there was no error"
            )
            raise UnsupportedError(
                f"{cause}, so w is only known to be below {self.w.max():.3g}; give closer amounts"
            )
        return self.estimate(self.w)

    def misfits(self) -> bool:
        """Pearson's test at 0.1%, over up to eight bands of contrast."""
        contrast, right, wrong = self.answers
        given = right + wrong
        band = np.unique((np.cumsum(given) - given) * 8 // given.sum(), return_inverse=True)[1]
        rate = error_rate(contrast, self.w[0], self.lapse[0])
        excess = np.bincount(band, wrong - given * rate)
        variance = (np.bincount(band, given * rate * (1 - rate)) + 1) * self.design.inflation
        return bool(chdtrc(max(len(excess) - 2, 1), np.sum(excess**2 / variance)) < 0.001)


def profile_margin(items: Any, alpha: float) -> Any:
    """How far below its peak the log-likelihood is at an interval's ends, at a fixed length."""
    return z_quantile(alpha) ** 2 / 2 * (_GRID_SLACK + _SMALL_SAMPLE_ITEMS / items)


def fit_weber(items: Items, *, lapses: bool = False) -> WeberFit:
    """Fit the items that have unequal amounts, if they show any skill."""
    items = items.where(items.unequal)
    if not items.answered.any():
        raise UnsupportedError("no item with unequal amounts was answered")
    sides = items.side[items.answered]
    if len(sides) >= 8 and abs(sides.sum()) == len(sides):
        raise UnsupportedError(f"every answer was {'left' if sides[0] < 0 else 'right'}")
    answers = AnswersByContrast.of(items)
    w, lapse, peak = answers.best(lapses=lapses)

    margin = profile_margin(len(items), items.design.alpha)
    if items.design.anytime:
        prior = answers.log_likelihood(PRIOR_LOG_W, _PRIOR_LAPSE if lapses else np.zeros(1))
        mixture = logsumexp(prior.T + PRIOR_LOG_MASS) - logsumexp(PRIOR_LOG_MASS)
        margin = peak - mixture + np.log(prior.shape[1] / items.design.alpha)
    if peak - margin <= len(items) * np.log(0.5):
        raise UnsupportedError(_at_chance(answers))

    ws, rates, _ = answers.search(lapses, peak - margin)
    ws, rates = np.append(w, ws), np.append(lapse, rates)
    flawless = answers.exact_log_likelihood(lapse) > peak - 1e-6
    # The likelihood is of each answer given its item, however that item came to be given.
    design = items.design._replace(dependent=False)
    if not flawless:
        design = pooled(design, _slopes(items, w, lapse), items.subject)
        stretch = np.sqrt(design.inflation)
        ws = np.clip(w * (ws / w) ** min(stretch, 50), *W_RANGE)
        rates = np.clip(lapse + (rates - lapse) * stretch, 0, 1)
    return WeberFit(ws, rates, flawless, answers, design, count_subjects(items.subject))


def _slopes(items: Items, w: float, lapse: float) -> Floats:
    """Each item's pull on log w, whose sums by subject show how far subjects differ."""
    contrast, level = items.contrast_levels()
    rate, signal = error_rate(contrast, w, lapse), contrast / w
    slopes: Floats = (1 - rate)[level] - credit(items)
    slopes *= (signal * np.exp(-(signal**2) / 2) / (rate * (1 - rate)))[level]
    return slopes


def _at_chance(answers: AnswersByContrast) -> str:
    right, wrong = answers.right.sum(), answers.wrong.sum()
    below = wrong - right > z_quantile() * np.sqrt(right + wrong)
    verdict = "below chance" if below else "not distinguishable from chance"
    return f"{right:.0f} right of {right + wrong:.0f} with unequal amounts is {verdict}"


def measure_weber(items: Items, findings: Findings, *, lapses: bool) -> None:
    """Add `weber`, and `lapse` if asked for."""
    answered = items.where(items.answered)
    try:
        fit = fit_weber(answered, lapses=lapses)
    except UnsupportedError as reason:
        findings.refuse(*["weber", "lapse"][: 1 + lapses], reason=str(reason))
        return
    findings.attempt("weber", fit.fraction)
    if lapses:
        findings.estimates["lapse"] = fit.estimate(fit.lapse)
    elif fit.misfits():
        findings.doubts.append("weber_misfits")
