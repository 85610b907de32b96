"""Which item next, for how long, through which interface, and when to stop (Definition 15)."""

from upsy_hw.config.programme import ProcedureMaker
from upsy_hw.config.registry import Registry
from upsy_hw.config.spec import Spec
from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Plan, Procedure
from upsy_hw.procedures.interfaces import BestInterface
from upsy_hw.procedures.suitability import WhileIndependent, refuse_unsuitable

_BUILT_IN = ("fixed", "adaptive", "staircase", "anytime")
PROCEDURES = Registry(
    "procedure", {name: f"upsy_hw.procedures.{name}:Settings" for name in _BUILT_IN}
)
_PARTS = ("default_items", "choose", "observe", "indicators")


def make_procedure(wanted: Spec | ProcedureMaker, plan: Plan) -> Procedure:
    """The procedure with all its slow set-up done. That runs the task's code: use `blaming`."""
    if not isinstance(wanted, Spec):
        return wanted(plan)
    if is_built_in := wanted.name in _BUILT_IN:
        refuse_unsuitable(wanted, plan)
    each = [PROCEDURES.build(wanted, users_get="plan", plan=plan) for _ in range(plan.interfaces)]
    if not all(hasattr(each[0], part) for part in _PARTS):
        raise InputError(f"{wanted.name} is not a procedure. Derive it from upsy_hw.Procedure.")
    if is_built_in and "precision" in wanted.settings and plan.task.traits().independent is None:
        each = [WhileIndependent(procedure, plan) for procedure in each]
    return each[0] if len(each) == 1 else BestInterface(each, plan)
