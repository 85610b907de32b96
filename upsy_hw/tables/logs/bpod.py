"""Bpod's `SessionData`, as MATLAB saves it."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.tables.column import Floats, widened
from upsy_hw.tables.dates import Start, parse
from upsy_hw.tables.logs.log import Entries, Log, LogTrials, NoLogError
from upsy_hw.tables.request import Request

MARK = re.compile(rb"\AMATLAB \d\.\d MAT-file")

_FILE_NAME = re.compile(r"(?P<who>.+)_((?P<at>\d{8}_\d{6})|(?P<on>\w{3}\d\d_\d{4})_Session\d+)")
_STAMPS = ("TrialStartTimestamp", "TrialEndTimestamp")


def read(path: Path, request: Request) -> Iterator[Log]:
    data = _session_data(path)
    info = data["Info"] if isinstance(data.get("Info"), dict) else {}
    log = Log(Entries(path), start=_start(path, info))
    log.subject, log.about = _whose(path)
    if log.subject and not log.about and not request.subject:
        log.notes.append(
            "Bpod's file names join the subject to the protocol, and where one ends is not clear, "
            "so both together name the subject. Give --subject, or keep Bpod's own folders."
        )
    try:
        log.trials = _read_trials(data, log)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} does not hold its trials as Bpod's AddTrialEvents does ({error!r:.200})."
        ) from error
    yield log


def _session_data(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat  # Slow to load, and every import comes by here.

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            variables = loadmat(file, simplify_cells=True)
    except NotImplementedError as error:
        raise InputError(
            f"{path} is in MATLAB's format 7.3, which is not read. In MATLAB, load it and then "
            "save('NAME.mat', 'SessionData', '-v7')."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # scipy lets its parsers' errors through, of many kinds.
        raise InputError(
            f"{path} is cut off or damaged ({error}). Copy it from the rig again."
        ) from error
    found = [
        v for v in (variables, *variables.values()) if isinstance(v, dict) and "RawEvents" in v
    ]
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} sessions. Save each in a file of its own.")
    if not found:
        raise NoLogError(f"{path} is a MATLAB file, but has no SessionData with a trial in it.")
    return found[0]


def _read_trials(data: dict[str, Any], log: Log) -> LogTrials:
    trials = data["RawEvents"]["Trial"]
    trials = [trials] if isinstance(trials, dict) else list(trials)
    if (stated := int(data.get("nTrials", len(trials)))) != len(trials):
        log.notes.append(f"nTrials is {stated}, but {len(trials)} trials were saved and imported.")
    starts_s, stops_s = (_padded(_floats(data.get(key, ())), len(trials)) for key in _STAMPS)
    if unstamped := int(np.isnan(starts_s).sum()):
        log.notes.append(f"Trials with no start stamp ({unstamped}) begin where the last ended.")
    places, stop_s = [0], 0.0
    for n, trial in enumerate(trials):
        if np.isnan(starts_s[n]):
            starts_s[n] = stop_s
        length_s = _read_trial(trial, starts_s[n], log.entries)
        stops_s[n] = stop_s = np.fmax(stops_s[n], starts_s[n] + length_s)
        log.entries.last_until(float(stop_s))
        log.entries.sort(places[-1])
        places.append(len(log.entries))
    edges = np.array(places)
    return LogTrials(starts_s, stops_s, edges[:-1], edges[1:], _own_columns(data, len(trials)))


def _read_trial(trial: dict[str, Any], start_s: float, entries: Entries) -> float:
    """Add its entries, and give its length. An event comes before the state that it leads to."""
    for name, value in _fields(trial.get("Events")).items():
        entries.extend(start_s + _floats(value), "event", name)
    visits = [
        (entered_s, left_s, name)
        for name, value in _fields(trial["States"]).items()
        for entered_s, left_s in _floats(value).reshape(-1, 2).tolist()
    ]
    for *_, name in visits:
        entries.declare("state", name)
    visited = sorted((each for each in visits if each[0] == each[0]), key=lambda each: each[:2])
    for entered_s, left_s, name in visited:
        entries.add(start_s + entered_s, "state", name, round(left_s - entered_s, 6))
    return float(max((left_s for _, left_s, _ in visited), default=0.0))


def _fields(struct: Any) -> dict[str, Any]:
    return struct if isinstance(struct, dict) else {}


def _floats(value: Any) -> Floats:
    return np.asarray(value, float).ravel()


def _padded(values: Any, length: int) -> Any:
    """An array that a protocol fills as it goes can be short, and one made beforehand long."""
    is_numeric = values.dtype.kind in "fiub"
    padded = np.full(length, np.nan, float if is_numeric else object)
    padded[: len(values)] = widened(values[:length]) if is_numeric else values[:length]
    return padded


def _own_columns(data: dict[str, Any], length: int) -> dict[str, Any]:
    """What the protocol saved for each trial, such as `TrialTypes`."""
    columns = {}
    for name, value in (_fields(data.get("Custom")) | data).items():
        if length == 1 and np.isscalar(value):
            value = np.array([value])
        if isinstance(value, np.ndarray) and value.ndim == 1 and name not in _STAMPS:
            if value.dtype == object:
                value = np.array([each if np.isscalar(each) else None for each in value], object)
            columns[name] = _padded(value, length)
    return columns


def _whose(path: Path) -> tuple[str | None, dict[str, str]]:
    """Bpod saves to `SUBJECT/PROTOCOL/Session Data/SUBJECT_PROTOCOL_DATE.mat`, and says no more."""
    folders = path.resolve().parts[:-1]
    named = _FILE_NAME.fullmatch(path.stem)
    who = named["who"] if named else ""
    if len(folders) > 3 and folders[-1] == "Session Data" and who in ("", "_".join(folders[-3:-1])):
        return folders[-3], {"program": folders[-2]}
    if who.count("_") == 1:
        subject, protocol = who.split("_")
        return subject, {"program": protocol}
    return who or None, {}


def _start(path: Path, info: dict[str, Any]) -> Start | None:
    """In spite of its name, `SessionStartTime_UTC` is by the computer's own clock."""
    stated = f"{info.get('SessionDate')} {info.get('SessionStartTime_UTC')}"
    named = _FILE_NAME.fullmatch(path.stem)
    at, on = (named["at"] or "", named["on"] or "") if named else ("", "")
    if start := parse(stated, "%d-%b-%Y %H:%M:%S") or parse(at, "%Y%m%d_%H%M%S"):
        return Start(start)
    day = parse(on, "%b%d_%Y")
    return Start(day, "day") if day else None
