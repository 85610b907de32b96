"""A session's description of itself, written before its first item."""

import inspect
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from upsy_hw import __version__
from upsy_hw.model.errors import InputError
from upsy_hw.model.record import InterfaceInfo, Manifest, RigInfo, TaskInfo
from upsy_hw.model.task import TaskClass
from upsy_hw.session.plan import SessionPlan
from upsy_hw.tasks import TASKS


def describe_session(plan: SessionPlan, interfaces: list[InterfaceInfo]) -> Manifest:
    rig_file = plan.seats[0].rig_file
    manifest = Manifest(
        package=__version__,
        started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        task=describe_task(plan.context.task),
        subjects=[seat.subject for seat in plan.seats],
        interfaces=interfaces,
        procedure=plan.procedure_info,
        seed=plan.context.seed,
        rig=RigInfo(rig_file.rig.name, rig_file.text) if rig_file else None,
        items=plan.items,
        minutes=plan.minutes,
        time_limit_s=plan.time_limit_s,
        gap_s=plan.gap_s,
        time_scale=plan.time_scale,
        origin=plan.origin,
        no_limits=plan.no_limits,
    )
    return _with_originals(manifest, plan.originals) if plan.originals else manifest


def describe_task(task: TaskClass[Any]) -> TaskInfo:
    kind, source, file = type(task), "", None
    with suppress(OSError, TypeError):  # A class typed at a prompt has no file.
        path = Path(inspect.getfile(kind))
        source = path.read_text("utf-8", "replace")
        file = f"{path.resolve()}:{kind.__name__}"
    traits = task.traits()
    if kind.difficulty is TaskClass.difficulty:
        traits = structs.replace(traits, has_difficulty=False)
    return TaskInfo(
        name=task.name,
        settings=task.settings(),
        ability=task.ability,
        timed=task.timed,
        score_range=task.score_range(),
        difficulty_range=task.difficulty_range(),
        traits=traits,
        file=None if _is_installed(kind) else file or f":{kind.__name__}",
        sha256=sha256(source.encode()).hexdigest(),
        source=source,
    )


def _is_installed(kind: type[TaskClass[Any]]) -> bool:
    """Whether its name alone finds it again, on any computer that has its package."""
    if kind.__module__.startswith("upsy_hw."):
        return True
    with suppress(InputError):
        return TASKS.registered(kind.name) is kind
    return False


def _with_originals(part: Any, originals: dict[str, str]) -> Any:
    """The record names the user's own files, and not a worker's passing copies of them."""
    match part:
        case str():
            for copy, original in originals.items():
                part = part.replace(copy, original)
            return part
        case dict():
            return {key: _with_originals(value, originals) for key, value in part.items()}
        case list():
            return [_with_originals(value, originals) for value in part]
        case Struct():
            return type(part)(**_with_originals(structs.asdict(part), originals))
    return part
