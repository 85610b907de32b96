"""A session's description of itself, written before its first item."""

import inspect
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from upsy_hw.config.settings import split_spec
from upsy_hw.model.record import ProcedureInfo, TaskInfo
from upsy_hw.model.task import TaskClass


def describe_task(task: TaskClass[Any]) -> TaskInfo:
    kind, source, file = type(task), "", None
    with suppress(OSError, TypeError):  # A class typed at a prompt has no file.
        path = Path(inspect.getfile(kind))
        source = path.read_text("utf-8", "replace")
        file = f"{path.resolve()}:{kind.__name__}"
    return TaskInfo(
        name=task.name,
        settings=task.settings(),
        ability=task.ability,
        timed=task.timed,
        score_range=task.score_range(),
        difficulty_range=task.difficulty_range(),
        file=None if kind.__module__.startswith("upsy_hw.") else file or f":{kind.__name__}",
        sha256=sha256(source.encode()).hexdigest(),
        source=source,
    )


def describe_procedure(spec: Any) -> ProcedureInfo:
    return ProcedureInfo(*split_spec(spec)) if isinstance(spec, str) else ProcedureInfo(spec.name)
