"""The up-down staircase: harder after a run of right answers, easier after a run of wrong ones."""

from statistics import fmean
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.procedures.base import OPEN_ENDED_SESSIONS, Share
from upsy_hw.procedures.ladder import Ladder

Count = Annotated[int, Meta(ge=1, le=1000)]

EARLY_REVERSALS = 2
"""Left out of the threshold, as they depend on where the staircase began."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    down: Count = 2
    """Right answers in a row before a harder rung. With `up` 1, 2 aims at 70.7% and 3 at 79.4%."""
    up: Count = 1
    rungs: Annotated[int, Meta(ge=2, le=1000)] = 12
    reversals: Count | None = None
    """Stop after so many."""
    explore: Share = 0.25
    """The share of items drawn from the class. They give Ψ, and do not move the staircase."""

    def make(self, plan: Plan) -> Procedure:
        return Staircase(self, plan)


class Staircase(Procedure):
    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._settings = settings
        self._ladder = Ladder(plan, settings.rungs)
        self._ladder.require_steps("staircase")
        self._pass_mark = plan.task.score_range()[1] / 2
        self._rung = self._run = self._heading = 0
        self._reversals: list[float] = []
        if settings.reversals:
            self.default_items = OPEN_ENDED_SESSIONS * plan.task.default_items

    def choose(self, index: int) -> Choice | Ending:
        if len(self._reversals) == self._settings.reversals:
            return "precision"
        return self._ladder.choose(index, self._rung, self._settings.explore)

    def observe(self, outcome: ItemEnded) -> None:
        if not outcome.given or outcome.chosen["drawn"]:
            return
        right = outcome.score >= self._pass_mark
        self._run = max(self._run, 0) + 1 if right else min(self._run, 0) - 1
        if self._run in (self._settings.down, -self._settings.up):
            self._step(1 if right else -1)

    def _step(self, heading: int) -> None:
        if heading == -self._heading:
            self._reversals.append(self._ladder.difficulty[self._rung])
        self._rung = min(max(self._rung + heading, 0), self._ladder.top)
        self._run, self._heading = 0, heading

    def indicators(self) -> dict[str, Any]:
        # As many peaks as troughs, or the mean would lean towards the last.
        counted = self._reversals[EARLY_REVERSALS + len(self._reversals) % 2 :]
        return {"reversals": len(self._reversals), "threshold": fmean(counted) if counted else None}
