"""A subject's next session: the one in its file, or else another like its last."""

from pathlib import Path
from typing import Any

from upsy_hw.config.options import Options
from upsy_hw.config.secrets import for_storing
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
    return for_storing(kept)


def usual_session(subject: Subject, history: History) -> tuple[dict[str, Any], Path | None]:
    """Its options, which are empty if it has none, and the directory that they were given in."""
    if "task" not in subject.session:
        for past in reversed(history.sessions):
            if past.began.options:
                return _in_box(past.began.options, subject.session), Path(past.began.directory)
    return subject.session, None


def _in_box(options: dict[str, Any], box: dict[str, Any]) -> dict[str, Any]:
    """A file may name only a box. A session then takes that box's port for itself."""
    if not box.keys() & {"rig", "port"}:
        return options
    kept = {key: value for key, value in options.items() if key not in ("rig", "port")}
    return kept | {key: value for key, value in box.items() if key not in ("via", "port")}
