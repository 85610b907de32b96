"""One cognitive test for animals, people, robots and programs, on one scale.

The names in `__all__` are the whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from upsy_hw.api.running import run
    from upsy_hw.model.agent import Agent, Observation, Press
    from upsy_hw.model.errors import InputError
    from upsy_hw.model.task import Answer, Needs, Stage, TaskClass
    from upsy_hw.tasks.turns import TurnTaker

__version__ = "0.1.0"
__all__ = [
    "Agent",
    "Answer",
    "InputError",
    "Needs",
    "Observation",
    "Press",
    "Stage",
    "TaskClass",
    "TurnTaker",
    "run",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `upsy --help` is instant.
    if name in __all__:
        for module in ("model.agent", "model.errors", "model.task", "tasks.turns", "api.running"):
            if found := getattr(import_module(f"upsy_hw.{module}"), name, None):
                return found
    raise AttributeError(f"module 'upsy_hw' has no attribute {name!r}")
