"""Is a task class sound? Each check gives its items to agents whose results are known."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from upsy_hw.audit import integrity, validity
from upsy_hw.audit.trials import Finding, Trials
from upsy_hw.engine.watchdog import Watchdog
from upsy_hw.model.errors import UpsyError, describe
from upsy_hw.model.task import TaskClass

CHECKS: dict[str, Callable[[Trials], Finding]] = {
    "bounded": integrity.scores_are_bounded,
    "balanced": validity.chance_scores_zero,
    "blind": validity.blind_strategies_gain_nothing,
    "ideal": validity.ideal_scores_well,
    "observations": validity.observations_matter,
    "rewards": validity.rewards_matter,
    "pays": validity.looking_pays,
    "leak": integrity.score_does_not_leak,
    "difficulty": validity.difficulty_orders_results,
    "seed": integrity.seed_reproduces,
    "cut-off": integrity.survives_cut_off,
}


class Check(Struct, frozen=True):
    name: str
    passed: bool
    detail: str
    applies: bool = True
    """If not, it counts as passed, and `detail` says why."""

    @property
    def verdict(self) -> str:
        return "FAILED" if not self.passed else "passed" if self.applies else "does not apply"


class Audit(Struct, frozen=True):
    passed: bool
    checks: list[Check]


def audit(
    task: TaskClass[Any], *, items: int | None = None, seed: int = 0, limited: str | None = None
) -> Audit:
    """`items` is for each agent, and `limited` names the agent that difficulty must order."""
    trials = Trials(task, items, seed, limited)
    checks = [run_check(name, trials) for name in CHECKS]
    return Audit(all(check.passed for check in checks), checks)


def run_check(name: str, trials: Trials) -> Check:
    """A class that breaks under a check has failed it."""
    try:
        with Watchdog(trials.task):
            return Check(name, *CHECKS[name](trials))
    except UpsyError as error:
        return Check(name, False, str(error))
    except Exception as error:
        return Check(name, False, f"The task raised {describe(error)}. Fix the task.")
