"""Stopping as soon as Ψ is known well enough."""

from array import array

import numpy as np

from upsy_hw.measures.intervals import ALPHA, Design, mean_interval
from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.procedures.base import OPEN_ENDED_SESSIONS, Wrapper

GROWTH_BETWEEN_LOOKS = 1.01
"""A look takes time in proportion to the items so far, so long sessions look less often."""


class UntilPrecise(Wrapper):
    """Watches the same confidence sequence that the summary will report."""

    def __init__(self, inner: Procedure, plan: Plan, half_width: float) -> None:
        super().__init__(inner)
        self.default_items = self.default_items or OPEN_ENDED_SESSIONS * plan.task.default_items
        self._bounds = plan.task.score_range()
        self._alpha = ALPHA / plan.interfaces
        self._half_width = half_width
        self._scores, self._weights = array("d"), array("d")
        self._next_look = 0.0
        self._precise = False

    def choose(self, index: int) -> Choice | Ending:
        return "precision" if self._precise else self._inner.choose(index)

    def observe(self, outcome: ItemEnded) -> None:
        self._inner.observe(outcome)
        if not (outcome.counts and outcome.weight):
            return
        self._scores.append(outcome.score)
        self._weights.append(outcome.weight)
        if len(self._scores) >= self._next_look:
            self._next_look = len(self._scores) * GROWTH_BETWEEN_LOOKS
            design = Design(True, self._alpha, outcome.chosen.get("max_weight", 1.0))
            scores, weights = np.array(self._scores), np.array(self._weights)
            low, high = mean_interval(scores, self._bounds, design, weights)
            self._precise = high - low <= 2 * self._half_width
