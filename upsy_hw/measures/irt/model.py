"""Item response theory (Equation 1) by marginal maximum likelihood, with θ ~ N(0, 1)."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from upsy_hw.measures.estimate import Floats

Model = Literal["1pl", "2pl", "3pl"]

BANK_VERSION = 1
MAX_SLOPE = 8.0
_MAX_INTERCEPT = 40.0
_MAX_GUESSING = 0.6


@dataclass(frozen=True)
class Calibration:
    """Each item's parameters, with standard errors that are NaN where there are none."""

    a: Floats
    b: Floats
    c: Floats
    errors: Floats
    """Rows for a, b and c."""
    log_likelihood: float
    parameters: int
    converged: bool
    theta: Floats
    """Each subject's expected ability, given its answers."""
    theta_error: Floats


def success(theta: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
    """Equation 1, with a row for each ability and a column for each item."""
    chance: Floats = c + (1 - c) * expit(a * (theta[:, None] - b))
    return np.clip(chance, 1e-12, 1 - 1e-12)


def information(theta: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
    """Fisher's, of each item at each ability."""
    chance = success(theta, a, b, c)
    fisher: Floats = (a * (chance - c) / (1 - c)) ** 2 * (1 - chance) / chance
    return fisher


class _Marginal:
    """The likelihood with θ integrated out. `values` has rows for slope, intercept and c."""

    def __init__(self, right: Floats, wrong: Floats, counts: Floats) -> None:
        self._answers, self._counts = np.hstack([right, wrong]), counts
        self._right, self._wrong = right, wrong
        # A long test pins θ down, so its grid must be finer than its standard error.
        step = np.clip(1.5 / np.sqrt(self._answers.sum(axis=1).max()), 0.03, 0.25)
        self.theta = np.linspace(-6, 6, int(12 / step) + 1)
        self._log_prior = -(self.theta**2) / 2 - np.log(np.exp(-(self.theta**2) / 2).sum())

    def _curves(self, values: Floats) -> tuple[Floats, Floats]:
        """The chance of success at each θ and item, and its derivatives by the three values."""
        slope, intercept, c = values
        knows = expit(self.theta[:, None] * slope + intercept)
        steepness = (1 - c) * knows * (1 - knows)
        chance = np.clip(c + (1 - c) * knows, 1e-15, 1 - 1e-15)
        return chance, np.array([steepness * self.theta[:, None], steepness, 1 - knows])

    def posterior(self, values: Floats) -> tuple[Floats, float]:
        """Each subject's belief over θ, and the log-likelihood of all."""
        chance, _ = self._curves(values)
        belief = self._answers @ np.hstack([np.log(chance), np.log1p(-chance)]).T
        belief += self._log_prior
        peak = belief.max(axis=1, keepdims=True)
        belief -= peak
        np.exp(np.maximum(belief, -200, out=belief), out=belief)  # Denormal numbers are slow.
        total = belief.sum(axis=1, keepdims=True)
        belief /= total
        return belief, float(self._counts @ (peak + np.log(total)).ravel())

    def with_gradient(self, values: Floats) -> tuple[float, Floats]:
        belief, log_likelihood = self.posterior(values)
        belief *= self._counts[:, None]
        right, wrong = np.hsplit(belief.T @ self._answers, 2)
        chance, derivatives = self._curves(values)
        return log_likelihood, np.sum(derivatives * (right / chance - wrong / (1 - chance)), axis=1)

    def subject_gradients(self, values: Floats, belief: Floats) -> Floats:
        """A row for each subject, weighted so that their cross-product is the information."""
        chance, derivatives = self._curves(values)
        parts = [
            self._right * (belief @ (each / chance))
            - self._wrong * (belief @ (each / (1 - chance)))
            for each in derivatives
        ]
        gradients: Floats = np.hstack(parts) * np.sqrt(self._counts)[:, None]
        return gradients


def calibrate(
    right: Floats, wrong: Floats, counts: Floats, model: Model, guessing: float | None = None
) -> Calibration:
    """Fit subjects (rows, each standing for `counts` of them) by items (columns).

    A cell holds numbers of answers, so a missing answer is 0 in both and a repeat adds up.
    `guessing` fixes every c. Each item must have been got both right and wrong.
    """
    marginal, items = _Marginal(right, wrong, counts), right.shape[1]
    given = counts @ (right + wrong)
    c = guessing or 0.0
    knows = np.clip((counts @ right / given - c) / (1 - c), 0.02, 0.98)
    start = np.array([np.ones(items), 1.2 * logit(knows), np.full(items, c)])

    # Which free parameter each value follows; those past the last are fixed.
    own = np.arange(items)
    slopes = 0 * own if model == "1pl" else own
    intercepts = slopes[-1] + 1 + own
    follows = np.array([slopes, intercepts, intercepts[-1] + 1 + own])
    free = int(intercepts[-1]) + 1
    best = _maximise(marginal, start, follows, free, given)
    if model == "3pl" and guessing is None:
        # Start from the 2PL, so as to be no worse, and from some guessing: there may be two peaks.
        free += items
        starts = best[0], start + np.array([[0], [-0.5], [0.2]])
        fits = (_maximise(marginal, each, follows, free, given) for each in starts)
        best = max(fits, key=lambda fit: fit[1])
    values, log_likelihood, converged = best
    # With every slope and θ negated the fit is as good, but the abler would have the lower θ.
    values[0] *= -1 if given @ values[0] < 0 else 1

    belief, _ = marginal.posterior(values)
    theta = belief @ marginal.theta
    a = np.where(np.abs(values[0]) < 1e-9, 1e-9, values[0])
    return Calibration(
        a=a,
        b=-values[1] / a,
        c=values[2],
        errors=_errors(marginal.subject_gradients(values, belief), values, follows, free),
        log_likelihood=log_likelihood,
        parameters=free,
        converged=converged,
        theta=theta,
        theta_error=np.sqrt(np.maximum(belief @ marginal.theta**2 - theta**2, 0)),
    )


_LIMITS = np.array([[-MAX_SLOPE, MAX_SLOPE], [-_MAX_INTERCEPT, _MAX_INTERCEPT], [0, _MAX_GUESSING]])


def _maximise(
    marginal: _Marginal, start: Floats, follows: Any, free: int, given: Floats
) -> tuple[Floats, float, bool]:
    from scipy.optimize import minimize  # Slow to import, and a test from a bank does without.

    places = follows.ravel()
    everything, limits = np.zeros(places.max() + 1), np.zeros((places.max() + 1, 2))
    everything[follows], limits[follows] = start, _LIMITS[:, None]
    # In units of about a standard error, so that rare items converge as fast as common ones.
    unit = 1 / np.sqrt(np.bincount(places, np.outer((0.1, 0.15, 1), given).ravel()))[:free]

    def values_at(point: Floats) -> Floats:
        values: Floats = np.r_[point * unit, everything[free:]][follows]
        return values

    def loss(point: Floats) -> tuple[float, Floats]:
        log_likelihood, gradient = marginal.with_gradient(values_at(point))
        return -log_likelihood, -np.bincount(places, gradient.ravel())[:free] * unit

    found = minimize(
        loss,
        everything[:free] / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=limits[:free] / unit[:, None],
        options={"ftol": 1e-13, "gtol": 1e-4, "maxiter": 2000, "maxcor": 30},
    )
    return values_at(found.x), -float(found.fun), found.nit < 2000


def _errors(gradients: Floats, values: Floats, follows: Any, free: int) -> Floats:
    """From the cross-product of the subjects' gradients. A value at its limit has none."""
    inside = (follows < free) & ~np.isclose(values[..., None], _LIMITS[:, None]).any(axis=-1)
    kept, place = np.unique(follows[inside], return_inverse=True)
    errors = np.full(values.shape, np.nan)
    if not 0 < len(kept) < len(gradients):
        return errors
    summed = np.zeros((len(kept), len(gradients)))
    np.add.at(summed, place, gradients.T[inside.ravel()])
    fisher = summed @ summed.T
    if np.linalg.cond(fisher) > 1e12:
        return errors
    covariance = np.linalg.inv(fisher)
    at = np.zeros_like(follows)
    at[inside] = place
    variance = np.where(inside, covariance[at, at], np.nan)
    slope, b = values[0], -values[1] / values[0]
    variance[1] = (variance[1] + 2 * b * covariance[at[0], at[1]] + b**2 * variance[0]) / slope**2
    return np.sqrt(variance)
