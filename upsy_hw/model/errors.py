"""Failures that a user can cause. Each message names the cause and the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from platform import system
from sysconfig import get_path
from traceback import extract_tb

_LIBRARIES = (str(Path(__file__).parent.parent), get_path("stdlib"), get_path("purelib"), "<")
_BULLET_MODULES = ("pybullet", "pybullet_data", "pybullet_utils")


class UpsyError(Exception):
    """A failure that is shown as its message, without a traceback."""


class InputError(UpsyError):
    """Bad input, found before anything was written."""


class MisfitError(InputError):
    """A rig or an interface cannot give a task."""


class FaultError(UpsyError):
    """Something broke that a session cannot go on without."""


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> InputError:
    """The error for a name that is not among the known ones, with the nearest that is."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    guess = f' Did you mean "{nearest[0]}"?' if nearest else ""
    choices = f"Choose from: {', '.join(names)}" if names else "There are none to choose from"
    tail = f"; or {otherwise}" if otherwise else ""
    return InputError(f'Unknown {kind} "{name}".{guess} {choices}{tail}.')


def describe(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place that raised it."""
    frames = extract_tb(error.__traceback__)[::-1]
    frames = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames
    place = f" at {Path(frames[0].filename).name}, line {frames[0].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"


def task_fault(name: str, error: BaseException) -> FaultError:
    return FaultError(f"The task {name} raised {describe(error).rstrip('.')}. Fix the task.")


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional dependency into its install line."""
    try:
        yield
    except ModuleNotFoundError as error:
        fix = f'In the upsy-hw folder, run: pip install ".[{extra}]"'
        if error.name in _BULLET_MODULES and system() != "Linux":
            fix = f"Get it ready-built: conda install -c conda-forge pybullet\n{fix}"
        raise InputError(f"{purpose} needs {error.name}, which is not installed. {fix}") from error
