"""A task's settings changed between two items of a running session."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from upsy_hw.config.settings import configure
from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.validation import validate_task
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import TaskClass


def typed_change(task: TaskClass[Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """The values in their settings' own types."""
    changed = configure(type(task), task.settings() | dict(asked), task.name)
    return {key: getattr(changed, key) for key in asked}


def checked_change(context: TaskContext, asked: Mapping[str, Any]) -> dict[str, Any]:
    """As `typed_change`, but raises InputError if a running session cannot take them."""
    task = context.task
    changed = structs.replace(task, **(settings := typed_change(task, asked)))
    validate_task(changed, context.seed, context.time_scale)
    before, after = _fixed_parts(task), _fixed_parts(changed)
    if parts := [part for part in before if before[part] != after[part]]:
        raise InputError(
            f"Setting {', '.join(asked)} would change {' and '.join(parts)} of {task.name}, which "
            "a session fixes at its start. Start a new session with --set."
        )
    return settings


def apply_change(context: TaskContext, settings: Mapping[str, Any]) -> None:
    """In place, since the procedure, which may be a user's own, draws items from the same task."""
    for key, value in settings.items():
        structs.force_setattr(context.task, key, value)
    now = context.task.settings()
    context.changed = {key: now[key] for key in now if now[key] != context.first_settings[key]}


def _fixed_parts(task: TaskClass[Any]) -> dict[str, object]:
    """What the adapter was set up for, and what the manifest tells the analyses."""
    return {
        "the channels": structs.replace(task.needs(), hint=""),
        "the range of scores": task.score_range(),
        "the scale of difficulty": task.difficulty_range(),
        "the traits": structs.replace(task.traits(), cautions={}),
    }
