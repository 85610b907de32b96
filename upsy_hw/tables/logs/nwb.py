"""NWB files from any lab: the table of trials, and the series that are events.

They are read as the HDF5 that they are, so that neither an extension nor a small departure from
the schema stands in the way.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from upsy_hw.model.errors import InputError, needs_extra
from upsy_hw.tables.column import MISSING, Floats, widened
from upsy_hw.tables.dates import Start, parse
from upsy_hw.tables.logs.log import MAX_ENTRIES, MAX_TIME_S, Entries, Log, LogTrials, NoLogError
from upsy_hw.tables.request import Request

MARK = re.compile(rb"\A\x89HDF")

_ABOUT = {
    **{name: f"general/subject/{name}" for name in ("species", "sex", "age", "weight")},
    "experimenter": "general/experimenter",
    "program": "general/protocol",
}
_HOMES = ("acquisition", "processing", "stimulus", "events", "intervals")
_EVENT_TYPES = ("BehavioralEvents", "Events", "LabeledEvents", "AnnotationSeries", "IntervalSeries")
_FEWEST_SAMPLES = 100
_SHORTEST_BEAT_S = 0.11
"""Marks of one value that come evenly and faster than this are samples of a flat signal."""


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with needs_extra("export", "Reading NWB"):
        import h5py
    try:
        with h5py.File(path, "r") as file:
            if "session_start_time" not in file:
                raise NoLogError(f"{path} is HDF5, but not NWB: it has no session_start_time.")
            yield file
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise InputError(f"{path} is cut off or damaged ({error}). Copy it again.") from error


def member(group: Any, path: str) -> Any:
    """What is at this path, or None. Nothing is followed out of the file."""
    for name in path.split("/"):
        if group is None or type(group.get(name, getlink=True)).__name__ != "HardLink":
            return None
        group = group[name]
    return None if getattr(group, "external", None) or getattr(group, "is_virtual", 0) else group


def column(group: Any, path: str) -> Any:
    """The numbers or texts at this path, if they are a single value or a plain list."""
    found = member(group, path)
    if getattr(found, "shape", None) is None or found.ndim > 1:
        return None
    if found.size > MAX_ENTRIES:
        raise InputError(f"{found.name} in {found.file.filename} has over {MAX_ENTRIES:,} values.")
    if found.dtype.kind == "S" or (found.dtype.metadata or {}).get("vlen") in (str, bytes):
        return np.atleast_1d(np.array(found.asstr("utf-8", "replace")[()], object))
    return np.atleast_1d(found[()]) if found.dtype.kind in "fiub" else None


def read(path: Path, request: Request) -> Iterator[Log]:
    with opened(path) as file:
        log = Log(Entries(path), _text(file, "general/subject/subject_id"))
        log.about = {key: text for key, place in _ABOUT.items() if (text := _text(file, place))}
        start = parse(_text(file, "session_start_time") or "")
        zero = parse(_text(file, "timestamps_reference_time") or "")
        log.start = Start(start) if start else None
        is_alike = start and zero and bool(start.tzinfo) == bool(zero.tzinfo)
        shift_s = (zero - start).total_seconds() if start and zero and is_alike else 0.0
        signals = [
            _name(group)
            for group in _series(file)
            if group.name != "/intervals/trials" and not _add_events(group, shift_s, log.entries)
        ]
        log.entries.sort()
        log.trials = _trials(member(file, "intervals/trials"), shift_s, log.entries)
    if signals:
        log.notes.append(f"Sampled signals are not events, and are left out: {_listed(signals)}.")
    if not len(log.entries) and not log.trials:
        raise NoLogError(f"{path} has neither trials nor events.")
    yield log


def _listed(names: list[str]) -> str:
    return f"{', '.join(names):.300}"


def _text(file: Any, path: str) -> str | None:
    values = column(file, path)
    text = "" if values is None else "; ".join(map(str, values)).strip()
    return None if text.lower().removesuffix(" kg") in MISSING else text


def _name(group: Any) -> str:
    return str(group.name).rpartition("/")[2]


def _series(file: Any) -> list[Any]:
    """Every group that has times."""
    found = []

    def visit(_: str, node: Any) -> None:
        times = ("timestamps", "timestamp", "starting_time", "start_time")
        if not hasattr(node, "shape") and any(name in node for name in times):
            found.append(node)

    for name in _HOMES:
        if home := member(file, name):
            home.visititems(visit)
    return found


def _add_events(group: Any, shift_s: float, entries: Entries) -> bool:
    """False if the group holds a sampled signal instead."""
    name = _name(group)
    if (starts_s := column(group, "start_time")) is not None:
        stops_s = column(group, "stop_time")
        entries.extend(starts_s + shift_s, "state", name, stops_s - starts_s)
        _last_until(stops_s + shift_s, entries)
        return True
    if (times_s := column(group, "timestamp")) is not None:
        labels, values = column(group, "annotation"), column(group, "value")
    else:
        stamps, data = _stamps(group), member(group, "data")
        if stamps is None or stamps.size > MAX_ENTRIES or getattr(data, "ndim", 1) != 1:
            return False
        times_s, labels, values = np.ravel(stamps), None, column(group, "data")
        if values is not None and len(values) != len(times_s):
            values = None
        types = {each.attrs.get("neurodata_type") for each in (group, group.parent)}
        if not types & set(_EVENT_TYPES) and _is_sampled(times_s, values):
            return False
        if values is not None and values.dtype != object:
            if (known := _labels(group)) is not None:
                labels, values = known[values], None
            else:
                factor, offset = data.attrs.get("conversion", 1), data.attrs.get("offset", 0)
                values = widened(values) * widened(factor) + widened(offset)
    if values is not None and values.dtype != object:
        values = widened(values)
    if labels is None:
        entries.extend(times_s + shift_s, "event", name, values)
        return True
    for place in np.flatnonzero(~np.isnan(times_s)).tolist():
        value = None if values is None else values.item(place)
        entries.add(times_s.item(place) + shift_s, "event", str(labels[place]) or name, value)
    return True


def _last_until(stops_s: Floats, entries: Entries) -> None:
    entries.last_until(float(stops_s[stops_s <= MAX_TIME_S].max(initial=0)))


def _stamps(group: Any) -> Any:
    """A series may borrow its times from another, by a link within the file."""
    link = group.get("timestamps", getlink=True)
    if type(link).__name__ == "SoftLink":
        return member(group.file, link.path.lstrip("/"))
    return member(group, "timestamps")


def _labels(group: Any) -> Any:
    """Those of a `LabeledEvents`, whose data are places among them."""
    labels = group["data"].attrs.get("labels")
    return None if labels is None else np.array(labels, object)


def _is_sampled(times_s: Floats, values: Any) -> bool:
    """A signal's times are evenly spaced. Even a run of licks has pauses."""
    if values is None or len(values) < _FEWEST_SAMPLES:
        return False
    steps_s = np.diff(times_s)
    usual_s = np.nanmedian(steps_s)
    # A reward every ten seconds is evenly spaced too, but it is slow, and never 0.
    if values[0] and (values == values[0]).all() and usual_s > _SHORTEST_BEAT_S:
        return False
    return bool(np.mean(np.abs(steps_s - usual_s) <= usual_s / 4) > 0.95)


def _trials(table: Any, shift_s: float, entries: Entries) -> LogTrials | None:
    if table is None or not len(starts_s := column(table, "start_time") + shift_s):
        return None
    plain = [name for name in table if f"{name}_index" not in table]
    ragged = [name for name in plain if name.removesuffix("_index") in set(table) - {name}]
    found = {name: column(table, name) for name in plain if name not in ragged}
    is_timed = np.abs(starts_s) <= MAX_TIME_S
    order = np.argsort(starts_s, kind="stable") if is_timed.all() else np.arange(len(starts_s))
    columns = {name: values[order] for name, values in found.items() if values is not None}
    starts_s = np.where(is_timed, starts_s, np.nan)[order]
    stops_s = columns["stop_time"] + shift_s
    stops_s = np.fmax(starts_s, np.where(np.abs(stops_s) <= MAX_TIME_S, stops_s, np.nan))
    _last_until(stops_s, entries)
    # A trial with no time holds no entry, and one that overlaps the next gives way to it.
    firsts = np.searchsorted(entries.times_s, np.nan_to_num(starts_s, nan=-np.inf))
    firsts = np.maximum.accumulate(firsts)
    ends = np.searchsorted(entries.times_s, stops_s, "right")
    ends = np.where(np.isnan(starts_s), firsts, ends).clip(
        firsts, np.append(firsts[1:], len(entries))
    )
    return LogTrials(starts_s, stops_s, firsts, ends, columns)
