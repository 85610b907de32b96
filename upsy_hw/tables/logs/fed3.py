"""FED3's tables. A row is an event, and the counters say what it was even where its label fails."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from upsy_hw.tables.column import MISSING, either_number, fold
from upsy_hw.tables.dates import Start, layouts_of, parse
from upsy_hw.tables.logs.log import Entries, Log, NoLogError, Value, trials_from
from upsy_hw.tables.logs.text import damaged, whole_lines
from upsy_hw.tables.request import Request
from upsy_hw.tables.table import heading_key

MARK = re.compile(rb"MM:DD:YYYY hh:mm:ss.*Pellet.?Count", re.I)
MAX_UNLISTED = 1000
"""Of the pokes or pellets that one row counts. More is a slip, or a damaged card."""

_TIME = "mm:dd:yyyyhh:mm:ss"
_COUNTERS = {"Left": "leftpokecount", "Right": "rightpokecount", "Pellet": "pelletcount"}
_BARE_LABELS = ("left", "right", "pellet", "poke")
_WHOLE_CELL = re.compile(r"(nan|\.\d\d)$")
_ODDITIES = {
    "back": "its clock goes back",
    "several": "a row counts several pokes or pellets, which all get its time,",
    "device": "the device is not the first row's, after which the subject is named,",
}

Row = dict[str, str]
_folded = lru_cache(maxsize=4096)(fold)


def read(path: Path, request: Request) -> Iterator[Log]:
    reader = _Reader(path, request.date_format)
    for number, row in _rows(path, request, reader.log.notes):
        reader.take(number, row)
    yield reader.finished()


def _rows(path: Path, request: Request, notes: list[str]) -> Iterator[tuple[int, Row]]:
    """Cells by their headings, which differ between versions and recur where files were joined."""
    header: list[str] = []
    separator = ","

    def is_whole(line: str) -> object:
        return line.count(separator) + 1 == len(header) and _WHOLE_CELL.search(line)

    for number, line in whole_lines(path, request, notes, is_whole):
        if is_header := bool(MARK.search(line.encode())):
            separator = max(",;\t|", key=line.count)
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        except csv.Error as error:
            raise damaged(path, number, str(error)) from error
        if is_header:
            header = list(map(heading_key, cells))
            if not {_TIME, *_COUNTERS.values()} <= set(header):
                raise damaged(path, number, "expected counts of left and right pokes, and pellets")
        elif any(cells[len(header) :]) and header:
            raise damaged(path, number, "it has more cells than the header")
        elif any(cells) and header:
            yield number, dict(zip(header, cells + [""] * len(header), strict=False))


class _Reader:
    def __init__(self, path: Path, layout: str | None) -> None:
        self.log = Log(Entries(path), chance=0.5)
        self._path, self._layout = path, layout
        self._first: Row = {}
        self._counts: list[int] | None = None
        self._time_s = 0.0
        self._has_seconds = False
        self._pokes: list[int] = []
        self._sides: list[str] = []
        self._correct: list[bool | None] = []
        self._odd: dict[str, list[int]] = {kind: [] for kind in _ODDITIES}

    def take(self, number: int, row: Row) -> None:
        self._first = self._first or row
        if row.get("devicenumber") != self._first.get("devicenumber"):
            self._odd["device"].append(number)
        time_s, entries = self._time(number, row[_TIME]), self.log.entries
        label = "" if _folded(row.get("event", "")) in MISSING else row["event"]
        counted = self._counted(number, row, _folded(label))
        held = _value(row.get("poketime", ""))
        for name in counted:
            if name == "Pellet":
                entries.add(time_s, "event", name, _value(row.get("retrievaltime", "")))
            else:
                self._add_poke(number, row, _folded(name))
                entries.add(time_s, "event", name, held)
        if label and _folded(label) not in _BARE_LABELS:
            entries.add(time_s, "event", label, held)
        elif not counted:
            entries.add(time_s, "event", "Uncounted", label or None)

    def _time(self, number: int, text: str) -> float:
        """The device puts the month first, so that is how a date is read if it can be."""
        if self._layout is None:
            layouts = sorted(layouts_of(text), key=lambda layout: layout.startswith("%d/"))
            self._layout = next(iter(layouts), "")
        if not (time := parse(text, self._layout)) or time.tzinfo:
            raise damaged(self._path, number, f'"{text:.40}" is no time, or needs --date-format')
        self.log.start = self.log.start or Start(time)
        earlier_s, self._time_s = self._time_s, (time - self.log.start.at).total_seconds()
        self._has_seconds |= bool(time.second)
        if self._time_s < earlier_s:
            self._odd["back"].append(number)
        return self._time_s

    def _counted(self, number: int, row: Row, label: str) -> list[str]:
        """The pokes and pellets by which the counters rose."""
        counts = [_count(row[heading]) for heading in _COUNTERS.values()]
        if min(counts) < 0:
            raise damaged(self._path, number, "expected whole counts of pokes and pellets")
        earlier, self._counts = self._counts, counts
        rises = [now - then for now, then in zip(counts, earlier or counts, strict=True)]
        if earlier is None or min(rises) < 0:
            # A file begins here. If its head was trimmed, it counts what it no longer holds.
            rises = counts if sum(counts) <= 1 else [label == fold(name) for name in _COUNTERS]
        if max(rises) > MAX_UNLISTED:
            raise damaged(self._path, number, f"a counter leaps by {max(rises):,}")
        if sum(rises) > 1:
            self._odd["several"].append(number)
        return [name for name, rise in zip(_COUNTERS, rises, strict=True) for _ in range(rise)]

    def _add_poke(self, number: int, row: Row, side: str) -> None:
        """It is correct on the active side. A bandit may have neither side ahead."""
        active = _folded(row.get("activepoke") or row.get("highprobpoke", ""))
        if active not in MISSING and active not in ("left", "right"):
            raise damaged(self._path, number, f'the active side is "{active:.40}"')
        self._pokes.append(len(self.log.entries))
        self._sides.append(side)
        self._correct.append(None if active in MISSING else side == active)

    def finished(self) -> Log:
        log, first, name = self.log, self._first, self._path.name
        if not first:  # A device makes a file each time that it is switched on.
            raise NoLogError(f"{self._path} has no rows below its header.")
        if (device := _count(first.get("devicenumber", ""))) >= 0:
            log.subject = f"FED{device:03}"
        facts = {"program": "sessiontype", "library": "libraryversion"}
        log.about = {key: first[heading] for key, heading in facts.items() if first.get(heading)}
        for kind, lines in self._odd.items():
            if lines:
                where = f"{len(lines):,} times, first on line {lines[0]}"
                log.notes.append(f"In {name}, {_ODDITIES[kind]} {where}.")
        if len(log.entries) > 5 and not self._has_seconds:
            log.notes.append(f"{name} has only whole minutes, as a spreadsheet leaves its times.")
        if self._pokes:
            edges = np.array([*self._pokes, len(log.entries)])
            won = np.diff(np.searchsorted(log.entries.places_of(["Pellet"]), edges))
            columns = {"choice": self._sides, "reward": won}
            if any(each is not None for each in self._correct):
                columns["correct"] = self._correct
            log.trials = trials_from(log.entries, edges[:-1], columns)
        return log


@lru_cache(maxsize=4096)
def _count(text: str) -> int:
    """−1 for what is none."""
    return int(key) if (key := fold(text)).isdecimal() and len(key) < 10 else -1


@lru_cache(maxsize=4096)
def _value(text: str) -> Value:
    """Seconds, or a word such as `Timed_out`."""
    if (key := fold(text)) in MISSING:
        return None
    return text if (number := either_number(key)) is None else number
