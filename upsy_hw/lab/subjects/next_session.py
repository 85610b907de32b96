"""A subject's next session: the one in its file, or else another like its last."""

import re
from pathlib import Path
from typing import Any

from upsy_hw.config.options import Options
from upsy_hw.lab.subjects.history import History
from upsy_hw.lab.subjects.profile import Subject

_ONCE_ONLY = ("seed", "out", "subject", "no_limits")


def repeatable(options: Options) -> dict[str, Any]:
    """The options worth keeping for another day. None can be, if any is a Python object."""
    defaults, kept = Options(task=None), {}
    for key in options.__struct_fields__:
        value = getattr(options, key)
        if not isinstance(value, str | int | float | Path | list | dict | None):
            return {}
        if key not in _ONCE_ONLY and value != getattr(defaults, key):
            kept[key] = str(value) if isinstance(value, Path) else value
    if options.mqtt:
        kept["mqtt"] = _without_password(options.mqtt)
    return kept


def for_show(options: dict[str, Any]) -> dict[str, Any]:
    """A network camera has no other place for its password, so it is kept but never shown."""
    return options | {k: _without_password(options[k]) for k in ("camera", "mqtt") if k in options}


def _without_password(address: str) -> str:
    return re.sub(r"^(\w+://)?([^:@/]*):(?!//).*@", r"\1\2@", address)


def usual_session(subject: Subject, history: History) -> tuple[dict[str, Any], Path | None]:
    """Its options, which are empty if it has none, and the directory that they were given in."""
    if subject.session:
        return subject.session, None
    for session in reversed(history.sessions):
        if session.began.options:
            return session.began.options, Path(session.began.directory)
    return {}, None
