"""What is believed of a subject, and which item would teach the most."""

import numpy as np

from upsy_hw.measures.estimate import Bounds, Floats
from upsy_hw.measures.intervals import ALPHA


def expected_gains(belief: Floats, trait: Floats, success: Floats) -> Floats:
    """By how much each kind of item should cut the trait's variance, for each row of belief.

    The exact gain has a power of 1. A little less leans away from items that are nearly always
    right, whose information comes in a few rare errors and so varies much in a short test.
    """
    right = belief @ success
    covariance = (belief * (trait - (belief @ trait)[..., None])) @ success
    gains: Floats = covariance**2 / np.maximum(right * (1 - right), 1e-12) ** 0.8
    return gains


def evidence(success: Floats, right: float) -> Floats:
    """The log-likelihood of an answer that was right (1), wrong (0) or partly right."""
    success = np.clip(success, 1e-12, 1 - 1e-12)
    return right * np.log(success) + (1 - right) * np.log1p(-success)


class Posterior:
    """Belief over hypotheses, each of which gives the `trait` a value.

    `success` has a row for each hypothesis: the chance of a right answer to each kind of item.
    """

    def __init__(self, trait: Floats, success: Floats, log_prior: Floats) -> None:
        self._trait = trait
        self._success = success
        self._log_prior = log_prior
        self._log_likelihood = np.zeros_like(trait)

    def _belief(self) -> Floats:
        log_belief = self._log_prior + self._log_likelihood
        belief: Floats = np.exp(
            np.maximum(log_belief - log_belief.max(), -200)
        )  # Denormals are slow.
        belief /= belief.sum()
        return belief

    def gains(self) -> Floats:
        return expected_gains(self._belief(), self._trait, self._success)

    def update(self, log_likelihood: Floats) -> None:
        self._log_likelihood += log_likelihood

    def mean_and_error(self) -> tuple[float, float]:
        belief = self._belief()
        mean = belief @ self._trait
        return float(mean), float(np.sqrt(belief @ (self._trait - mean) ** 2))

    def interval(self) -> Bounds:
        """A confidence sequence: values whose likelihood is at least α times the prior's mean."""
        likelihood = np.exp(self._log_likelihood - self._log_likelihood.max())
        allowed = likelihood >= ALPHA * np.average(likelihood, weights=np.exp(self._log_prior))
        low, high = self._trait[allowed].min(), self._trait[allowed].max()
        # Out to the next values tried, since those between were not.
        below, above = self._trait[self._trait < low], self._trait[self._trait > high]
        return float(below.max() if len(below) else -np.inf), float(above.min(initial=np.inf))
