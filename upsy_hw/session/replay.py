"""Runs a record's actions through its task again, and holds the results against the logged ones."""

from collections import deque
from collections.abc import Iterable
from hashlib import sha256
from math import isclose
from pathlib import Path
from typing import Any

import msgspec

from upsy_hw.engine.episode import Episode
from upsy_hw.engine.stage import TaskContext
from upsy_hw.lab.training.shaping import SHAPING
from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.events import Onset, Pressed, Reached, Show, TaskCommand
from upsy_hw.model.record import Entry, ItemEnded, ItemStarted
from upsy_hw.model.task import TaskClass
from upsy_hw.records.folder import Record
from upsy_hw.tasks import load_task

_COMPARED = ("status", "action", "latency_ns", "onset_ns", "time_ns", "score", "difficulty")


class Verdict(msgspec.Struct, frozen=True):
    passed: bool
    items: int
    """How many were replayed to their logged results."""
    difference: str | None = None


class _MismatchError(Exception):
    pass


def replay(record: Record, task: str | TaskClass[Any] | None = None) -> Verdict:
    manifest = record.manifest
    if manifest.seed is None or "import" in manifest.origin:
        raise InputError(f"{record.folder} was imported from a table, so it has no actions.")
    loaded = load_task(task or _recorded_task(record), manifest.task.settings)
    context = TaskContext(loaded, manifest.seed, manifest.time_scale)
    rerun, items = None, 0
    try:
        for entry in record.entries():
            if isinstance(entry, ItemStarted):
                if rerun:
                    raise _MismatchError("the next item starts before this one has ended")
                rerun = _Rerun(context, entry)
            elif isinstance(entry, ItemEnded):
                if not rerun:
                    raise _MismatchError("it ends without having started")
                rerun.finish(entry)
                rerun, items = None, items + 1
            elif rerun:
                rerun.feed(entry)
    except _MismatchError as mismatch:
        return Verdict(False, items, f"Item {items}: {mismatch}.")
    return Verdict(True, items)


def _recorded_task(record: Record) -> Any:
    """A user's task is loaded only from where it was, unchanged: a record never brings code."""
    task = record.manifest.task
    if task.file is None:
        return SHAPING.get(task.name, task.name)
    path = Path(task.file.rpartition(":")[0])
    if (
        path.is_absolute()
        and path.is_file()
        and not path.resolve().is_relative_to(record.folder.resolve())
        and sha256(path.read_text("utf-8", "replace").encode()).hexdigest() == task.sha256
    ):
        return task.file
    raise InputError(
        f"The task {task.name} came from {task.file}, which has moved or changed. "
        "Name its file with --task file.py:name."
    )


class _Rerun:
    """One item, played again from its log."""

    def __init__(self, context: TaskContext, started: ItemStarted) -> None:
        try:
            content = msgspec.convert(started.content, context.task.item_type)
        except msgspec.ValidationError as error:
            raise _MismatchError(f"it is not an item of this task ({error})") from error
        if started.time_limit_ns is None:
            raise _MismatchError("it has no time limit")
        self._seats = range(context.needs.seats)
        self._episode = Episode(context, msgspec.structs.replace(started, content=content))
        self._frames: deque[Show] = deque()
        self._failure: FaultError | None = None
        self._advance(None)

    def feed(self, entry: Entry) -> None:
        if isinstance(entry, Show):
            if not self._frames or self._frames.popleft() != entry:
                raise _MismatchError(f"frame {entry.frame} is not what the task shows")
        elif isinstance(entry, Onset | Pressed | Reached):
            if self._episode.done or entry.time_ns > self._episode.deadline_ns:
                raise _MismatchError(f"the task is no longer waiting at {entry.time_ns} ns")
            if not isinstance(entry, Reached) and entry.seat not in self._seats:
                raise _MismatchError(f"the task has no seat {entry.seat}")
            self._advance(entry)

    def finish(self, logged: ItemEnded) -> None:
        cut_short = logged.status if logged.status in ("void", "stopped") else None
        if self._failure and logged.status != "void":
            raise _MismatchError(str(self._failure).rstrip("."))
        if not cut_short and not self._episode.done:
            raise _MismatchError("the log ends it, but the task is still waiting")
        try:
            outcome = self._episode.outcome(cut_short)
        except FaultError as error:
            raise _MismatchError(str(error).rstrip(".")) from error
        for name in _COMPARED:
            was, now = getattr(logged, name), getattr(outcome, name)
            # Another machine's maths library may differ in the last place.
            if not (isclose(was, now, abs_tol=1e-9) if isinstance(now, float) else was == now):
                raise _MismatchError(f"the log has {name} {was}, but the actions give {now}")

    def _advance(self, event: Onset | Pressed | Reached | None) -> None:
        commands: Iterable[TaskCommand] = ()
        try:
            commands = self._episode.step(event) if event else self._episode.start()
        except FaultError as error:
            self._failure = error
        self._frames.extend(command for command in commands if isinstance(command, Show))
