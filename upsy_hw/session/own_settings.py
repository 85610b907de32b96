"""A task's settings for one box or one subject, from their files."""

import logging
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from upsy_hw.config.options import Options
from upsy_hw.config.settings import as_pairs
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.lab.subjects.subject_file import SUBJECT_FILE
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import TaskClass
from upsy_hw.session.seating import named_rig
from upsy_hw.tasks import TASKS, load_task

_tell = logging.getLogger("upsy_hw").warning


def with_own_settings(
    task: TaskClass[Any], asked: dict[str, Any], options: Options, subject: Subject | None
) -> TaskClass[Any]:
    """A subject's stand over its box's, and those that were `asked` for over both."""
    files = []
    if rig := named_rig(options, subject):
        rig_file = load_rig(rig)
        files.append((rig_file.path, rig_file.rig.settings))
    if subject:
        files.append((subject.folder / SUBJECT_FILE, subject.settings))
    for path, by_task in files:
        table = {k: v for k, v in _table_for(task, by_task, path).items() if k not in asked}
        if table:
            try:
                task = load_task(task, table)
            except InputError as error:
                raise InputError(f"{path}, [settings.{task.name}]: {error}") from error
            _tell("From %s: %s", path, as_pairs(table))
    return task


def _table_for(
    task: TaskClass[Any], by_task: dict[str, dict[str, Any]], path: Path
) -> dict[str, Any]:
    if task.name in by_task:
        return by_task[task.name]
    for name in by_task.keys() - set(TASKS.names() if by_task else ()):
        if _plain(name) == _plain(task.name):
            return by_task[name]
        if get_close_matches(_plain(name), [_plain(task.name)], cutoff=0.8):
            _tell("%s has settings for %s, but none for %s.", path, name, task.name)
    return {}


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
