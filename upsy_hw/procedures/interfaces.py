"""Choosing among the interfaces offered for one subject (line 10 of Definition 15)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log, sqrt
from typing import Any

from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded

BLOCK_ITEMS = 5
"""Given in a row, so that a subject is not sent to another interface at every item."""


@dataclass(eq=False)
class _Offer:
    procedure: Procedure
    items: int = 0
    weight: float = 0.0
    weighted_score: float = 0.0

    @property
    def score(self) -> float:
        return self.weighted_score / self.weight if self.weight else 0.0


class BestInterface(Procedure):
    """Gives each block to the interface whose Ψ could still be the highest.

    Each has a procedure of its own, as a subject's level and speed differ between them.
    """

    def __init__(self, procedures: Sequence[Procedure], plan: Plan) -> None:
        self.default_items = procedures[0].default_items
        self._offers = [_Offer(procedure) for procedure in procedures]
        bottom, top = plan.task.score_range()
        self._spread = (top - bottom) / 2
        self._current = self._given = 0

    def choose(self, index: int) -> Choice | Ending:
        if self._given % BLOCK_ITEMS == 0:
            self._current = self._offers.index(max(self._offers, key=self._hope))
        choice = self._offers[self._current].procedure.choose(index)
        if isinstance(choice, Choice):
            choice.interface = self._current
        return choice

    def _hope(self, offer: _Offer) -> float:
        """An upper confidence bound."""
        if not offer.items:
            return inf
        return offer.score + self._spread * sqrt(log(self._given) / offer.items)

    def observe(self, outcome: ItemEnded) -> None:
        offer = self._offers[outcome.interface]
        offer.procedure.observe(outcome)
        offer.items += 1
        self._given += 1
        if outcome.counts:
            offer.weight += outcome.weight
            offer.weighted_score += outcome.weight * outcome.score

    def indicators(self) -> dict[str, Any]:
        return {"interfaces": [offer.procedure.indicators() for offer in self._offers]}
