"""Which item next, for how long, through which interface, and when to stop (Definition 15)."""

from importlib import import_module

from upsy_hw.config.settings import configure, split_spec
from upsy_hw.model.errors import InputError, UpsyError, task_fault, unknown
from upsy_hw.model.procedure import Plan, Procedure
from upsy_hw.procedures.interfaces import BestInterface

PROCEDURES = ("fixed", "adaptive", "staircase", "anytime")
"""Each is a module here with `Settings` and `make(settings, plan)`, imported only when named."""


def make_procedure(spec: str, plan: Plan) -> Procedure:
    """The procedure that `NAME[:KEY=VALUE,...]` names, with all its slow set-up done."""
    name, values = split_spec(spec)
    if name not in PROCEDURES:
        raise unknown("procedure", name, PROCEDURES)
    module = import_module(f"{__name__}.{name}")
    settings = configure(module.Settings, values, f"--procedure {name}")
    try:
        each: list[Procedure] = [module.make(settings, plan) for _ in range(plan.interfaces)]
    except UpsyError:
        raise
    except Exception as error:  # Setting up calls the task's own methods.
        raise InputError(str(task_fault(plan.task.name, error))) from error
    return each[0] if len(each) == 1 else BestInterface(each, plan)
