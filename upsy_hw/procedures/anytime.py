"""The anytime test: it finds a subject's speed and level, and may be stopped at any moment."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import ItemEnded
from upsy_hw.procedures.base import Precision, Share
from upsy_hw.procedures.ladder import Ladder

Seconds = Annotated[float, Meta(ge=1e-9, le=1e7)]

RUNGS = 12
USUAL_CAP_S = 600.0
IN_TIME_TO_SETTLE = 3


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    rule: Literal["settling", "printed"] = "settling"
    start_s: Seconds = 1e-6
    cap_s: Seconds | None = None
    """The longest time limit. By default the session's, if one was given."""
    explore: Share = 0.5
    """The share of items drawn from the class. The printed rule has none."""
    precision: Precision | None = None
    """Stop when the interval for Ψ is no wider than twice this."""

    def make(self, plan: Plan) -> Procedure:
        procedure = (Printed if self.rule == "printed" else Settling)(self, plan)
        if self.precision:
            from upsy_hw.procedures.precision import UntilPrecise

            return UntilPrecise(procedure, plan, self.precision)
        return procedure


class Printed(Procedure):
    """Definition 18 of the slides: after a reward R, ξ grows by ξ·R/2, and τ by half."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._ladder = Ladder(plan, RUNGS)
        self._best_score = max(map(abs, plan.task.score_range()))
        given = plan.time_limit_s if plan.time_limit_given else max(USUAL_CAP_S, plan.time_limit_s)
        self._cap_s = settings.cap_s or given
        self._tau_s = min(settings.start_s, self._cap_s)
        self._xi = 1.0
        self._reward, self._rewarded_items = 0.0, 0

    def choose(self, index: int) -> Choice:
        return self._choice(index, explore=0)

    def _choice(self, index: int, explore: float) -> Choice:
        """Complexity is the rung's number, so just one rung is in (ξ − 1, ξ]."""
        choice = self._ladder.choose(index, min(int(self._xi) - 1, self._ladder.top), explore)
        choice.time_limit_s = self._tau_s
        choice.chosen = choice.chosen | {"xi": self._xi}
        return choice

    def observe(self, outcome: ItemEnded) -> None:
        if outcome.given:
            self._count(outcome)
            self._climb(outcome.score / self._best_score)
            self._lengthen(1.5)

    def _count(self, outcome: ItemEnded) -> None:
        self._reward += outcome.score
        self._rewarded_items += 1

    def _climb(self, reward: float) -> None:
        self._xi = min(max(self._xi * (1 + reward / 2), 1), self._ladder.top + 2)

    def _lengthen(self, factor: float) -> None:
        self._tau_s = min(self._tau_s * factor, self._cap_s)

    def indicators(self) -> dict[str, Any]:
        upsilon = self._reward / self._rewarded_items if self._rewarded_items else None
        return {"xi": self._xi, "tau_s": self._tau_s, "upsilon": upsilon}


class Settling(Printed):
    """τ grows only after a time-out, and items count only once it has settled.

    As printed, τ never stops growing and the early time-outs count against slow subjects.
    """

    def __init__(self, settings: Settings, plan: Plan) -> None:
        super().__init__(settings, plan)
        self._explore = settings.explore
        self._in_time = 0
        self._timed = plan.task.timed
        if self._timed:  # Its items last as long as they may, and short ones are biased.
            self._tau_s = min(plan.time_limit_s, self._cap_s)
        self._settled = self._tau_s == self._cap_s or self._timed

    def choose(self, index: int) -> Choice:
        if self._settled:
            return self._choice(index, self._explore)
        choice = self._choice(index, explore=1)  # τ must suit the whole class.
        choice.scored = False
        return choice

    def observe(self, outcome: ItemEnded) -> None:
        if not outcome.given:
            return
        if self._settled:
            self._count(outcome)
            if not outcome.chosen.get("drawn"):
                # Gentler, and about a score of 0.5, so that ξ stays near the MSP.
                self._climb((outcome.score / self._best_score - 0.5) / 2)
        if outcome.status == "unanswered" or (outcome.cut_off and not self._timed):
            self._in_time = 0
            self._lengthen(1.5 if self._settled else 2)
        else:
            self._in_time += 1
        self._settled |= self._in_time >= IN_TIME_TO_SETTLE or self._tau_s == self._cap_s

    def indicators(self) -> dict[str, Any]:
        return super().indicators() | {"settled": self._settled}
