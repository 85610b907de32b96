"""The task classes, one to a file. Adding a file here adds a task."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from upsy_hw.config.settings import configure
from upsy_hw.config.usercode import is_file_spec, load_object
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.task import TaskClass

_REQUIRED = ("name", "item_type", "needs", "sample", "difficulty", "play")


@cache
def task_classes() -> dict[str, type[TaskClass[Any]]]:
    modules = (import_module(f"{__name__}.{info.name}") for info in iter_modules(__path__))
    return {
        value.name: value
        for module in modules
        for value in vars(module).values()
        if _is_task_class(value) and value.__module__ == module.__name__ and hasattr(value, "name")
    }


def load_task(spec: str | TaskClass[Any], settings: Mapping[str, Any]) -> TaskClass[Any]:
    """A task class by name, from `file.py:name` or as given, with these settings."""
    if isinstance(spec, TaskClass):
        kind, settings = type(spec), spec.settings() | dict(settings)
    else:
        kind = _find(spec) if isinstance(spec, str) else spec
    if not _is_task_class(kind):
        raise InputError(f"{spec} is not a task class. Derive it from upsy_hw.TaskClass.")
    absent = [
        part for part in _REQUIRED if getattr(kind, part, None) is getattr(TaskClass, part, None)
    ]
    if absent:
        raise InputError(f"The task class {kind.__name__} must define: {', '.join(absent)}.")
    return configure(kind, settings, kind.name)


def _find(spec: str) -> Any:
    if is_file_spec(spec):
        return load_object(spec)
    if spec not in task_classes():
        raise unknown("task", spec, task_classes(), "give your own as file.py:name")
    return task_classes()[spec]


def _is_task_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, TaskClass)
