"""What the built-in procedures need of a task class. A protocol may lack it."""

from upsy_hw.config.spec import Spec
from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.procedures.base import Wrapper

_ADAPTING = ("adaptive", "staircase", "anytime")
_SETTINGS_THAT_NEED_A_SCORE = ("precision", "corrections")


def refuse_unsuitable(wanted: Spec, plan: Plan) -> None:
    task, traits = plan.task.name, plan.task.traits()
    if not traits.has_score:
        lacking = f"needs a score, and nothing in {task} is right or wrong"
        if wanted.name in _ADAPTING:
            raise InputError(f"--procedure {wanted.name} {lacking}. Use fixed.")
        if plan.interfaces > 1:
            raise InputError(f"Choosing among interfaces {lacking}. Give one --via.")
        for key in wanted.settings.keys() & _SETTINGS_THAT_NEED_A_SCORE:
            raise InputError(f"The procedure's `{key}` {lacking}. Leave it out.")
    if "precision" in wanted.settings:
        if traits.independent is False:
            raise InputError(_no_precision(f"those of {task} depend on each other"))
        if traits.signal:
            raise InputError(
                f"`precision` watches a mean score, and {task} is measured by its hits and false "
                "alarms. Leave it out, and give --items."
            )


def _no_precision(reason: str) -> str:
    return f"`precision` needs independent items, and {reason}. Leave it out, and give --items."


class WhileIndependent(Wrapper):
    """For a class that does not say whether its items are independent, and may show otherwise."""

    def __init__(self, inner: Procedure, plan: Plan) -> None:
        super().__init__(inner)
        self._task, self._remembers = plan.task.name, False

    def choose(self, index: int) -> Choice | Ending:
        if self._remembers:
            raise FaultError(_no_precision(f"{self._task} keeps a memory from one to the next"))
        return self._inner.choose(index)

    def observe(self, outcome: ItemEnded) -> None:
        self._remembers = outcome.remembers
        self._inner.observe(outcome)
