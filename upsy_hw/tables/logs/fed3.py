"""FED3's tables. A row is an event, and the counters say what it was even where its label fails."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.tables.column import Floats, either_number
from upsy_hw.tables.dates import Start, read_dates
from upsy_hw.tables.logs.log import MAX_ENTRIES, Entries, Log, NoLogError, Value, trials_from
from upsy_hw.tables.logs.text import cut_off, unfinished_line
from upsy_hw.tables.request import Request
from upsy_hw.tables.sheet import NoRowsError, read_table
from upsy_hw.tables.table import Table

MARK = re.compile(rb"MM:DD:YYYY hh:mm:ss.*Pellet.Count", re.I)

_TIME = "MM:DD:YYYY hh:mm:ss"
_COUNTERS = {"Left": "Left_Poke_Count", "Right": "Right_Poke_Count", "Pellet": "Pellet_Count"}
_BARE_LABELS = (*_COUNTERS, "Poke", "")
_ACTIVE = ("Active_Poke", "High_prob_poke")


def read(path: Path, request: Request) -> Iterator[Log]:
    log = Log(Entries(path), chance=0.5)
    table = _whole_rows(path, request, log.notes)
    times_s, log.start = _times(table, request.date_format, log.notes)
    if devices := list(dict.fromkeys(filter(None, _texts(table, "Device_Number")))):
        log.subject = f"FED{devices[0]:0>3}"
    if len(devices) > 1 and not request.subject:
        log.notes.append(f"{path.name} is of several devices, and is named after the first.")
    facts = {"program": "Session_Type", "library": "Library_Version"}
    log.about = {key: text for key, name in facts.items() if (text := _texts(table, name)[0])}

    labels = _texts(table, "Event")
    rises = _rises(table, labels, log.notes)
    held, fetched = _texts(table, "Poke_Time"), _texts(table, "Retrieval_Time")
    pokes: list[tuple[int, int, str]] = []
    pellets = []
    for row, (time_s, label) in enumerate(zip(times_s.tolist(), labels, strict=True)):
        counted = [name for name, rise in rises.items() for _ in range(rise[row])]
        for name in counted:
            if name == "Pellet":
                pellets.append(len(log.entries))
            else:
                pokes.append((len(log.entries), row, name.lower()))
            value = _value((fetched if name == "Pellet" else held)[row])
            log.entries.add(time_s, "event", name, value)
        if label not in _BARE_LABELS:
            log.entries.add(time_s, "event", label, _value(held[row]))
        elif not counted:
            log.entries.add(time_s, "event", "Uncounted", label or None)
    if pokes:
        firsts, rows, sides = (np.array(each) for each in zip(*pokes, strict=True))
        won = np.diff(np.searchsorted(pellets, np.append(firsts, len(log.entries))))
        columns = {"choice": sides, "reward": won} | _judged(table, rows, sides)
        log.trials = trials_from(log.entries, firsts, columns)
    yield log


def _whole_rows(path: Path, request: Request, notes: list[str]) -> Table:
    try:
        table = read_table(path, [_TIME, *_COUNTERS.values()], request.reading)
    except NoRowsError as error:  # A device makes a file each time that it is switched on.
        raise NoLogError(str(error)) from error
    with path.open("rb") as file:
        file.seek(-2, os.SEEK_END)
        is_ended = bool({*b"\r\n"} & {*file.read()})
    if not is_ended:
        notes.append(cut_off(path, request, unfinished_line(table.lines[-1])))
        table = table.where(slice(-1))
    if not len(table):
        raise NoLogError(f"{path} has no whole row.")
    return table


def _texts(table: Table, name: str) -> list[str]:
    """Empty where a cell is missing, or this version of the library has no such column."""
    if name not in table:
        return [""] * len(table)
    names, codes = (column := table.column(name)).names()
    texts: list[str] = np.array([*names, ""], object)[
        np.where(column.missing(), -1, codes)
    ].tolist()
    return texts


def _value(text: str) -> Value:
    number = either_number(text)
    return text or None if number is None else number


def _times(table: Table, layout: str | None, notes: list[str]) -> tuple[Floats, Start]:
    column = table.column(_TIME)
    dates = read_dates(column, layout, month_first=True)
    start = dates[column.codes[0]]
    times_s = np.array([(date - start).total_seconds() for date in dates])[column.codes]
    if (back := np.diff(times_s, prepend=0) < 0).any():
        notes.append(f"The clock of {table.path} goes back in some rows: {table.rows_text(back)}.")
    if len(dates) > 5 and not any(date.second for date in dates):
        notes.append("Times are in whole minutes, as a spreadsheet leaves them when it saves.")
    return times_s, Start(start)


def _rises(table: Table, labels: list[str], notes: list[str]) -> dict[str, list[int]]:
    """For each counter, how much it rose on each row."""
    counts = np.column_stack([_counts(table, name) for name in _COUNTERS.values()])
    rises = np.diff(counts, axis=0, prepend=0)
    # Files that were joined end to end count from 0 again.
    begins = (rises < 0).any(axis=1)
    begins[0] = True
    rises[begins] = np.where((rises < 0) | (counts.sum(axis=1) <= 1)[:, None], counts, rises)[
        begins
    ]
    # A file whose head was trimmed begins with counts of what it no longer holds.
    for row in np.flatnonzero(begins & (rises.sum(axis=1) > 1)):
        rises[row] = [labels[row].startswith(name) for name in _COUNTERS]
    if rises.sum() > MAX_ENTRIES:
        raise InputError(f"{table.path} counts more than the limit of {MAX_ENTRIES:,} events.")
    if (several := rises.sum(axis=1) > 1).any():
        notes.append(
            f"Some rows of {table.path} count several pokes or pellets, which all get the row's "
            f"time: {table.rows_text(several)}."
        )
    return dict(zip(_COUNTERS, rises.T.tolist(), strict=True))


def _counts(table: Table, name: str) -> Any:
    counts = (column := table.column(name)).numbers()
    is_count = (counts >= 0) & (counts <= MAX_ENTRIES) & (counts % 1 == 0)
    column.refuse(~is_count, "Expected a count. Mend the row, or delete it.")
    return counts.astype(np.int64)


def _judged(table: Table, rows: Any, sides: Any) -> dict[str, Any]:
    """A poke is correct if it is on the active side. A bandit may have neither side ahead."""
    name = next((name for name in _ACTIVE if name in table), None)
    if name is None:
        return {}
    is_left = table.column(name).choices({"left": 1, "right": 0}, "Left or Right")[rows]
    return {} if np.isnan(is_left).all() else {"correct": 1 - np.abs(is_left - (sides == "left"))}
