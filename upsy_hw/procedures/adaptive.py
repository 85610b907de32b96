"""The most informative item next: the one expected to say most about the subject's threshold."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from msgspec import Struct
from scipy.special import expit

from upsy_hw.measures.ability.posterior import Posterior, evidence
from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.psychophysics.weber import (
    PRIOR_LOG_MASS,
    PRIOR_LOG_W,
    error_rate,
    ratio_contrast,
)
from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.procedures.base import OPEN_ENDED_SESSIONS, Precision, Share
from upsy_hw.procedures.ladder import Ladder

MAX_RUNGS = 128


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    precision: Precision | None = None
    """Stop when the interval for log w, the threshold on [0, 1], or θ is within twice this."""
    explore: Share = 0.25
    """The share of items drawn from the class, without which there is no Ψ."""
    bank: str | None = None
    """Items that `upsy irt --json` has fitted, to choose from by their own parameters."""

    def make(self, plan: Plan) -> Procedure:
        if self.bank is not None:
            from upsy_hw.procedures.banked import Banked

            bank = Path(self.bank).expanduser()
            return Banked(bank, plan, self.explore, self.precision)
        return Adaptive(self, plan)


class Model(Protocol):
    """Hypotheses about a subject, each with a value of the `trait`."""

    trait: Floats
    log_prior: Floats

    def success(self, difficulty: float) -> Floats:
        """Under each hypothesis, the expected score on a scale from 0 to 1."""

    def indicators(self, mean: float) -> dict[str, Any]: ...


class WeberModel:
    """For counts whose difficulty is their ratio. The trait is log w."""

    trait, log_prior = PRIOR_LOG_W, PRIOR_LOG_MASS

    def success(self, difficulty: float) -> Floats:
        return 1 - error_rate(ratio_contrast(difficulty), np.exp(self.trait))

    def indicators(self, mean: float) -> dict[str, Any]:
        return {}


class FallingCurve:
    """For any class: the score falls from a ceiling to 0 along a logistic curve.

    The trait is the threshold, halfway down, on a scale where the rungs span 0 to 1.
    """

    def __init__(self, ladder: Ladder, plan: Plan) -> None:
        thresholds, widths = np.linspace(-0.2, 1.2, 57), (0.03, 0.06, 0.12, 0.25)
        grids = np.meshgrid(thresholds, widths, (0.98, 0.85, 0.65, 0.4))
        self.trait, self._width, self._ceiling = (grid.ravel() for grid in grids)
        self.log_prior = np.zeros(len(self.trait))
        self._easiest = ladder.difficulty[0]
        self._span = ladder.difficulty[-1] - self._easiest
        bottom, top = plan.task.score_range()
        self._chance = min(max(-bottom / (top - bottom), 0.01), 0.99)

    def success(self, difficulty: float) -> Floats:
        h = (difficulty - self._easiest) / self._span
        score: Floats = self._ceiling * expit((self.trait - h) / self._width)
        return score + self._chance * (1 - score)

    def indicators(self, mean: float) -> dict[str, Any]:
        return {"threshold": float(self._easiest + mean * self._span)}


class Adaptive(Procedure):
    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._settings, task = settings, plan.task
        self._ladder = Ladder(plan, MAX_RUNGS)
        self._ladder.require_steps("adaptive")
        self._by_ratio = task.traits().graded_by_ratio
        self._model: Model = WeberModel() if self._by_ratio else FallingCurve(self._ladder, plan)
        success = np.column_stack([self._model.success(h) for h in self._ladder.difficulty])
        self._posterior = Posterior(self._model.trait, success, self._model.log_prior)
        self._evidence = lru_cache(1024)(lambda h, right: evidence(self._model.success(h), right))
        self._bottom, self._top = task.score_range()
        if settings.precision:
            self.default_items = OPEN_ENDED_SESSIONS * task.default_items

    def choose(self, index: int) -> Choice | Ending:
        if precision := self._settings.precision:
            low, high = self._posterior.interval()
            if high - low <= 2 * precision:
                return "precision"
        rung = int(self._posterior.gains().argmax())
        return self._ladder.choose(index, rung, self._settings.explore)

    def observe(self, outcome: ItemEnded) -> None:
        # w is fitted to answers alone, whereas a response curve counts a time-out as 0.
        if outcome.status == "answered" or (outcome.given and not self._by_ratio):
            right = (outcome.score - self._bottom) / (self._top - self._bottom)
            self._posterior.update(self._evidence(outcome.difficulty, right))

    def indicators(self) -> dict[str, Any]:
        return self._model.indicators(self._posterior.mean_and_error()[0])
