"""The paper's three fits to an agent response curve (section 5.2), and what is read from each."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from upsy_hw.measures.ability.curve import Curve
from upsy_hw.measures.ability.trend import Trend
from upsy_hw.measures.estimate import Floats

MAX_RATE = 20.0


class Fit(NamedTuple):
    at: Callable[[Floats], Floats]
    """The score at difficulties in the class's own units."""
    parameters: dict[str, float]


def linear(curve: Curve) -> Fit:
    """U = intercept + slope·h."""
    h = curve.scale.to_unit(curve.difficulty)
    centre = np.average(h, weights=curve.count)
    leverage = curve.count * (h - centre)
    slope = leverage @ curve.score / max(leverage @ (h - centre), 1e-300)
    intercept = np.average(curve.score, weights=curve.count) - slope * centre
    return Fit(
        lambda difficulty: intercept + slope * curve.scale.to_unit(difficulty),
        {"intercept": float(intercept), "slope": float(slope)},
    )


def log_linear(curve: Curve) -> Fit:
    """U = start·exp(rate·h), by least squares on U itself, since scores may be 0 or below."""
    h = curve.scale.to_unit(curve.difficulty)
    # Scores of both signs make several minima, so grids close in on the best of all rates.
    rate, reach = 0.0, MAX_RATE
    while reach > 1e-7:
        rates = np.linspace(max(rate - reach, -MAX_RATE), min(rate + reach, MAX_RATE), 41)
        shapes = np.exp(np.outer(rates, h))
        starts = shapes @ (curve.count * curve.score) / (shapes**2 @ curve.count)
        best = np.argmin((starts[:, None] * shapes - curve.score) ** 2 @ curve.count)
        start, rate, reach = float(starts[best]), float(rates[best]), reach / 20
    return Fit(
        lambda difficulty: start * np.exp(rate * curve.scale.to_unit(difficulty)),
        {"start": start, "rate": rate},
    )


def kernel(curve: Curve) -> Fit:
    """Gaussian smoothing of the levels, joined by straight lines and level beyond the ends.

    The bandwidth is the paper's tenth of the range at 100 items. It shrinks fast enough that
    the smoothing's bias stays below the sampling error.
    """
    bandwidth = 0.1 * np.ptp(curve.difficulty) * (curve.count.sum() / 100) ** (-1 / 3)
    distance = np.subtract.outer(curve.difficulty, curve.difficulty) / bandwidth
    weights = np.exp(-(distance**2) / 2) * curve.count
    smooth = weights @ curve.score / weights.sum(axis=1)
    sign = curve.scale.direction
    return Fit(
        lambda difficulty: np.interp(sign * difficulty, sign * curve.difficulty, smooth),
        {"bandwidth": float(bandwidth)},
    )


FITS = {"linear": linear, "log-linear": log_linear, "kernel": kernel}


def crossing(curve: Curve, fit: Fit) -> float | None:
    """The difficulty, among those given, at which the fit falls through the medium score.

    Of several such, it is the one that best parts the scores above from those below.
    """
    difficulty = np.linspace(curve.difficulty[0], curve.difficulty[-1], 1001)
    excess = fit.at(difficulty) - curve.medium_score
    falls = np.flatnonzero((excess[:-1] >= 0) & (excess[1:] < 0))
    if not len(falls):
        return None
    at = falls[np.cumsum(excess)[falls].argmax()]
    share = excess[at] / (excess[at] - excess[at + 1])
    return float(difficulty[at] + share * (difficulty[at + 1] - difficulty[at]))


def describe(curve: Curve, fit: Fit) -> dict[str, Any]:
    scale = curve.scale
    scores = np.clip(fit.at(scale.from_unit((np.arange(501) + 0.5) / 501)), *curve.items.bounds)
    misses = fit.at(curve.difficulty) - curve.score
    trend = Trend.of(curve)
    threshold = crossing(curve, fit) if trend.falls and not trend.rises else None
    return fit.parameters | {
        "area": float(scores.mean()),
        "mdp": float(scores[250]),
        "msp": None if threshold is None else float(scale.to_unit(threshold)),
        "rms_error": float(np.sqrt(np.average(misses**2, weights=curve.count))),
    }
