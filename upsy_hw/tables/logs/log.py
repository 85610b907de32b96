"""What every format is read into: one session's entries, and its trials if the rig marks them."""

from array import array
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import Logged
from upsy_hw.model.time import to_ns
from upsy_hw.tables.column import Floats
from upsy_hw.tables.dates import Start

MAX_ENTRIES = 20_000_000
MAX_TIME_S = 4e9
"""Room for a clock that counts from 1970, and within 64 bits as nanoseconds."""
MOMENTS = ("state", "event")
"""The kinds of entry that can begin a trial, or make it correct."""

Places = NDArray[np.intp]
Value = float | str | None


class Entries:
    """A log's entries in columns, since a million objects would fill the memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._times_s = array("d")
        self._codes = array("i")
        self._values: list[Value] = []
        self._keys: dict[tuple[str, str], int] = {}
        self.end_s = 0.0
        """When the session ended, if the log says. It may be long after the last entry."""

    def __len__(self) -> int:
        return len(self._codes)

    def declare(self, kind: str, name: str) -> int:
        """Make a name known, even if it never occurs."""
        return self._keys.setdefault((kind, name), len(self._keys))

    def add(self, time_s: float, kind: str, name: str, value: Value = None) -> None:
        self._check(1, abs(time_s), name)
        self._times_s.append(time_s)
        self._codes.append(self.declare(kind, name))
        self._values.append(value)

    def extend(self, times_s: Floats, kind: str, name: str, values: Any = None) -> None:
        """Entries of one name. Those whose time is NaN did not happen."""
        code, happened = self.declare(kind, name), ~np.isnan(times_s)
        if count := int(happened.sum()):
            self._check(count, np.abs(times_s[happened]).max(), name)
            self._times_s.frombytes(times_s[happened].astype(float).tobytes())
            self._codes.extend([code] * count)
            self._values += [None] * count if values is None else values[happened].tolist()

    def last_until(self, time_s: float) -> None:
        """The session went on at least so long."""
        self._check(0, time_s, "end")
        self.end_s = max(self.end_s, time_s)

    def _check(self, more: int, time_s: float, name: str) -> None:
        if len(self._codes) + more > MAX_ENTRIES:
            raise InputError(f"{self._path} is past the limit of {MAX_ENTRIES:,} events. Split it.")
        if not time_s <= MAX_TIME_S:
            raise InputError(f'{self._path}: "{name:.80}" has the impossible time {time_s:g} s.')

    def sort(self, first: int = 0) -> None:
        """Put those from `first` on in order of time. Equal times keep their order."""
        times_s, codes = self.times_s[first:], self.codes[first:]
        order = np.argsort(times_s, kind="stable")
        times_s[:], codes[:] = times_s[order], codes[order]
        self._values[first:] = np.array(self._values[first:], object)[order].tolist()

    @property
    def times_s(self) -> Floats:
        return np.frombuffer(self._times_s)

    @property
    def codes(self) -> NDArray[np.intc]:
        """Each entry's place in `names`."""
        return np.frombuffer(self._codes, np.intc)

    @property
    def names(self) -> list[str]:
        return [name for _, name in self._keys]

    @property
    def moments(self) -> list[str]:
        """The names of the states and events."""
        return list(dict.fromkeys(name for kind, name in self._keys if kind in MOMENTS))

    def places_of(self, names: Collection[str]) -> Places:
        """Where the states and events of these names are."""
        wanted = np.array([kind in MOMENTS and name in names for kind, name in self._keys], bool)
        return np.flatnonzero(wanted[self.codes])

    def logged(self, places: Places) -> Iterator[Logged]:
        keys = list(self._keys)
        for place in places.data:
            time_ns = to_ns(self._times_s[place])
            yield Logged(time_ns, *keys[self._codes[place]], self._values[place])


class LogTrials(NamedTuple):
    """Each trial holds the entries from its place in `firsts` to just before that in `ends`."""

    starts_s: Floats
    """NaN where a trial's time is not known."""
    stops_s: Floats
    firsts: Places
    ends: Places
    columns: dict[str, Any]
    """What else the log says of each."""


def trials_from(entries: Entries, firsts: Places, columns: dict[str, Any]) -> LogTrials:
    """Trials that each last until the next one begins, or the log ends."""
    ends = np.append(firsts, len(entries))[1:]
    stops_s = entries.times_s[np.minimum(ends, len(entries) - 1)]
    return LogTrials(entries.times_s[firsts], stops_s, firsts, ends, columns)


@dataclass
class Log:
    entries: Entries
    subject: str | None = None
    start: Start | None = None
    about: dict[str, str] = field(default_factory=dict)
    trials: LogTrials | None = None
    chance: float | None = None
    """Of getting one of its own trials right by guessing, if the format settles that."""
    line: int = 0
    """Where it begins, in a file that holds several."""
    notes: list[str] = field(default_factory=list)


class NoLogError(InputError):
    """The file is not a log of this format at all, unlike one that is damaged."""
