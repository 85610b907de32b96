"""Med-PC's annotated data files, with full or condensed headers.

A file holds any number of sessions. Each has variables and arrays from A to Z, and only the lab's
own program knows what they mean.
"""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.tables.column import Floats
from upsy_hw.tables.dates import Start, parse
from upsy_hw.tables.logs.log import Entries, Log
from upsy_hw.tables.logs.text import cut_off, damaged, whole_lines
from upsy_hw.tables.request import LogOptions, Request

MARK = re.compile(rb"^\W*(Start Date: *\d+[/.-]\d|BOX: *\d+ +SUBJECT:)", re.M)
SEAL = -987.987
"""A program puts it after an array's last value."""

_CONDENSED = re.compile(r"\b(BOX|SUBJECT|EXPERIMENT|GROUP|MSN|START|END):")
_ABOUT = {"msn": "program", "box": "box", "experiment": "experiment", "group": "group"}
_LAYOUTS = ("%m/%d/%y", "%m/%d/%Y", "%Y-%m-%d")


@dataclass
class _Block:
    """One session, as it is written."""

    line: int
    header: dict[str, str] = field(default_factory=dict)
    variables: dict[str, float] = field(default_factory=dict)
    arrays: dict[str, "array[float]"] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)

    @property
    def letters(self) -> set[str]:
        return {*self.variables, *self.arrays}


def read(path: Path, request: Request) -> Iterator[Log]:
    notes: list[str] = []
    blocks = _read_blocks(path, request, notes)
    if sign := _sign_of_cut(blocks):
        notes.append(cut_off(path, request, sign))
        blocks.pop()
    letters = list(dict.fromkeys(letter.upper() for letter in request.log.array))
    if blocks and not any(letter in block.arrays for block in blocks for letter in letters):
        found = "; ".join(
            f"{letter} ({', '.join(f'{value:.10g}' for value in values[:3])}, ...)"
            for letter, values in blocks[0].arrays.items()
        )
        raise InputError(
            f"Give --array with the letter of an array of times, which only your program knows. "
            f"{path} has: {found or 'no array'}."
        )
    for block in blocks:
        log = _as_log(path, block, letters, request)
        log.notes += notes
        yield log


def _read_blocks(path: Path, request: Request, notes: list[str]) -> list[_Block]:
    blocks: list[_Block] = []
    values = None
    for number, line in whole_lines(path, request, notes):
        label, colon, rest = (part.strip() for part in line.partition(":"))
        if label in ("Start Date", "BOX"):
            blocks.append(_Block(number))
            values = None
        if not blocks or label == "File":
            continue
        block = blocks[-1]
        if label.startswith("\\"):
            block.comments.append(line.strip().removeprefix("\\"))
        elif not colon:
            raise damaged(path, number, "expected a label, a letter or a place, and a colon")
        elif label.isdecimal():
            if values is None or label != str(len(values)):
                raise damaged(path, number, "its values do not follow on from the line above")
            values.extend(_numbers(path, number, rest))
        elif len(label) == 1 and rest:
            block.variables[label], values = _numbers(path, number, rest)[0], None
        elif len(label) == 1:
            if label in block.arrays:
                raise damaged(path, number, f"the session already has an array {label}")
            values = block.arrays[label] = array("d")
        else:
            parts = _CONDENSED.split(line)[1:] if label in ("BOX", "START") else [label, rest]
            pairs = zip(parts[::2], parts[1::2], strict=True)
            block.header |= {key.lower(): value.strip() for key, value in pairs}
    return blocks


def _numbers(path: Path, number: int, text: str) -> list[float]:
    try:
        return [float(word) for word in text.replace(",", ".").split()]
    except ValueError:
        raise damaged(path, number, f'expected numbers, not "{text:.60}"') from None


def _sign_of_cut(blocks: list[_Block]) -> str | None:
    """Nothing marks a file's end, but one program always saves the same letters."""
    if not blocks:
        return None
    *earlier, last = blocks
    alike = [each for each in earlier if each.header.get("msn") == last.header.get("msn")]
    if not last.letters or (alike and all(last.letters < each.letters for each in alike)):
        return f"its last session, from line {last.line}, lacks some of its variables"
    return None


def _as_log(path: Path, block: _Block, letters: list[str], request: Request) -> Log:
    header = block.header
    start, end = (_time(header, which, request.date_format) for which in ("start", "end"))
    if not start:
        raise InputError(
            f"{path}, line {block.line}: the session's start is not a month, day and year with a "
            'time. If its dates run another way, give --date-format, such as "%d/%m/%y".'
        )
    length_s = (end - start).total_seconds() if end else None
    about = {ours: header[key] for key, ours in _ABOUT.items() if header.get(key, "0") not in "0"}
    # Med-PC writes 0 for a subject that nobody typed in.
    is_named = header.get("subject", "") not in ("", "0")
    subject = header["subject"] if is_named else f"box {header.get('box', '')}".strip()
    log = Log(Entries(path), subject, Start(start), about, line=block.line)
    log.entries.last_until(length_s or 0.0)
    if not is_named and not request.subject:
        log.notes.append("A session that names no subject is taken as that of its box.")
    for letter in letters:
        where = f"{path}: array {letter} of the session on line {block.line}"
        if letter not in block.arrays:
            log.notes.append(f"{where} is not there.")
            continue
        times_s, codes = _unpack(np.array(block.arrays[letter]), request.log, where, log.notes)
        _check_times(times_s, length_s, request.log, where, log.notes)
        for time_s, code in zip(times_s.tolist(), codes.tolist(), strict=True):
            log.entries.add(time_s, "event", f"{code:.0f}" if code else letter)
    log.entries.sort()
    last_s = float(log.entries.times_s.max(initial=0))
    for letter, value in block.variables.items():
        log.entries.add(last_s, "variable", letter, value)
    for comment in block.comments:
        log.entries.add(last_s, "print", "comment", comment)
    if others := [letter for letter in block.arrays if letter not in letters]:
        log.notes.append(f"Arrays that no --array names are left out: {', '.join(others)}.")
    return log


def _time(header: dict[str, str], which: str, layout: str | None) -> datetime | None:
    text = header.get(which) or f"{header.get(f'{which} date')} {header.get(f'{which} time')}"
    layouts = [layout] if layout else _LAYOUTS
    readings = (parse(" ".join(text.split()), f"{each} %H:%M:%S") for each in layouts)
    return next(filter(None, readings), None)


def _unpack(
    values: Floats, options: LogOptions, where: str, notes: list[str]
) -> tuple[Floats, Floats]:
    """Each event's time in seconds, and its code or 0."""
    values = np.trim_zeros(values[: np.append(values == SEAL, True).argmax()], "b")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{where} has a value below 0, so it holds no times. Check --array.")
    # A 0 at the head is an event at the start. Others are places that the program never filled.
    if not options.intervals and (unfilled := np.count_nonzero(values[1:] == 0)):
        notes.append(f"{where} has {unfilled:,} zeros among its times, which are left out.")
        values = values[values != 0]
    if options.packed is None:
        times, codes = values, np.zeros(len(values))
    elif options.packed < 1:
        times = np.floor(values)
        codes = np.round((values - times) / options.packed)
    else:
        times = np.round(values % options.packed, 6)
        codes = values // options.packed * options.packed
    return (np.cumsum(times) if options.intervals else times) * (options.tick or 1), codes


def _check_times(
    times_s: Floats, length_s: float | None, options: LogOptions, where: str, notes: list[str]
) -> None:
    """A wrong letter, packing or unit gives numbers that look like times, one by one."""
    steps_s = np.diff(times_s)
    back = int(np.count_nonzero(steps_s < 0))
    if 10 * back > len(steps_s):
        raise InputError(
            f"{where} does not rise as times do: it falls at {back:,} of its {len(steps_s):,} "
            "steps. Check --array. Give --packed if each value also holds a code, and --intervals "
            "if each is the time since the last."
        )
    room_s = (options.packed or 0) * (options.tick or 1)
    if (options.packed or 0) >= 1 and (steps_s < -room_s / 2).any():
        raise InputError(
            f"{where} has times beyond {options.packed:g}, which have run into the codes. "
            "Check --packed."
        )
    if length_s is not None and length_s >= 0 and times_s.max(initial=0) > 1.05 * length_s + 60:
        raise InputError(
            f"{where} runs to {times_s.max():,.0f} s, but the session took {length_s:,.0f} s. "
            "Give its unit, such as --tick 0.01, or --packed if each value also holds a code."
        )
    if back:
        notes.append(f"{where} goes back in time at {back:,} steps. Its events are put in order.")
