"""pyControl's logs: `.tsv` since version 2, and `.txt` before it."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import chain
from pathlib import Path

import msgspec

from upsy_hw.model.errors import InputError
from upsy_hw.tables.column import fold
from upsy_hw.tables.dates import Start, parse
from upsy_hw.tables.logs.log import MOMENTS, Entries, Log
from upsy_hw.tables.logs.text import cut_off, damaged, whole_lines
from upsy_hw.tables.request import Request

MARK = re.compile(
    rb"\A\W*time\t(type|kind)\t|^\W*I (Experiment name|Task name|Subject ID) *:", re.M
)

_HEADERS = ("time type subtype content", "time type name value")
_HEADER_3 = "time kind name value_json source"
_NUMBERED = re.compile(r"""\s*(["'])(?P<name>[^"']+)\1\s*:\s*(?P<id>\d{1,9})\s*""")
_LAST_LINE = re.compile(r"\tinfo\tend_time\t.")
_TIME = re.compile(r"-?\d{1,15}")
_NAMED_AT = re.compile(r"\d{4}-\d\d-\d\d-\d{6}")
_IN_NAME = "%Y-%m-%d-%H%M%S"
_ZONE_STEP = timedelta(minutes=15)

Lines = Iterable[tuple[int, str]]


def read(path: Path, request: Request) -> Iterator[Log]:
    log = Log(Entries(path))
    lines = whole_lines(path, request, log.notes, _LAST_LINE.search)
    first = next(lines, (1, ""))
    if first[1].startswith("time\t"):
        if (header := " ".join(first[1].split())) not in (*_HEADERS, _HEADER_3):
            raise damaged(path, first[0], f'expected the columns "{_HEADERS[0]}"')
        _read_tsv(path, lines if header in _HEADERS else map(_as_version_2, lines), log)
        if not log.about.pop("end_time", None):
            log.notes.append(cut_off(path, request, "it lacks the end_time that closes a run"))
    else:
        _read_txt(path, chain([first], lines), log)
    if not len(log.entries):
        raise InputError(f"{path} is cut off, or its run never began: it has no state or event.")
    log.subject = log.about.pop("subject_id", None)
    if program := log.about.pop("task_name", None):
        log.about["program"] = program
    log.start = _start(path, log.about)
    yield log


def _as_version_2(numbered: tuple[int, str]) -> tuple[int, str]:
    """Version 3 always has the name third, then a value in JSON, and then where it came from."""
    number, line = numbered
    stamp, kind, name, value, origin = [*line.split("\t"), "", "", "", ""][:5]
    with suppress(msgspec.DecodeError):
        value = msgspec.json.decode(value, type=str)
    cells = (origin, name) if kind in MOMENTS else (name, value)
    return number, "\t".join((stamp, kind, *cells))


def _read_tsv(path: Path, lines: Lines, log: Log) -> None:
    time_s = 0.0
    for number, line in lines:
        stamp, kind, subtype, content = [*line.split("\t", 3), "", "", ""][:4]
        kind = kind if kind in MOMENTS else fold(kind)
        try:
            # The first versions gave no time to warnings and errors.
            time_s = time_s if not stamp and kind in ("warning", "error") else float(stamp)
        except ValueError:
            raise damaged(path, number, f'expected a time in seconds, not "{stamp:.40}"') from None
        if kind in MOMENTS:
            # They also had the name where later ones say what kind of event it was.
            name, origin = (content.strip(), subtype) if content.strip() else (subtype, "")
            if not name:
                raise damaged(path, number, f"its {kind} has no name")
            log.entries.add(time_s, kind, name, sys.intern(origin) or None)
        elif kind == "info":
            _note_fact(path, number, log, subtype, content)
            log.entries.last_until(time_s)
        elif kind.isalpha():
            log.entries.add(time_s, kind, subtype or kind, content)
        else:
            raise damaged(path, number, "it has no type, such as state or event")


def _read_txt(path: Path, lines: Lines, log: Log) -> None:
    named: dict[str, tuple[str, str]] = {}
    time_s, strays, is_printing = 0.0, [], False
    for number, line in lines:
        letter, _, rest = line.strip().partition(" ")
        stamp, _, content = rest.partition(" ")
        if letter in ("D", "P", "V") and _TIME.fullmatch(stamp):
            # The variables that are saved after a run have the time −1.
            time_s = time_s if stamp[0] == "-" else int(stamp) / 1000
            if letter == "P":
                log.entries.add(time_s, "print", "print", content)
            elif letter == "V":
                log.entries.add(time_s, "variable", *content.partition(" ")[::2])
            elif content in named:
                log.entries.add(time_s, *named[content])
            else:
                raise damaged(path, number, f'the S and E lines do not name "{content:.40}"')
            is_printing = letter == "P"
        elif letter == "!":
            log.entries.add(time_s, "error", "error", rest)
        elif letter == "I" and (not is_printing or rest.startswith("Experiment name")):
            _note_fact(path, number, log, *rest.partition(":")[::2])
        elif letter in ("S", "E") and not is_printing:
            for name, code in _numbered(path, number, rest):
                named[code] = ("state" if letter == "S" else "event", name)
                log.entries.declare(*named[code])
        elif letter == "D" and (not is_printing or stamp[:1].isdigit()):
            raise damaged(path, number, "expected a time in milliseconds after the D")
        else:  # What a task prints may run over several lines.
            log.entries.add(time_s, "print", "print", line)
            strays += [] if is_printing else [number]
    if strays:
        log.notes.append(
            f"Lines of no known kind are kept as prints: {len(strays):,} in {path.name}, the first "
            f"on line {strays[0]}."
        )


def _numbered(path: Path, number: int, text: str) -> list[tuple[str, str]]:
    """The names and numbers in what is either JSON or a Python dict."""
    parts = text.strip().removeprefix("{").removesuffix("}").split(",")
    pairs = [_NUMBERED.fullmatch(part) for part in parts if part.strip()]
    if not all(pairs):
        raise damaged(path, number, 'expected only names and numbers, such as {"wait": 1}')
    return [(pair["name"], pair["id"]) for pair in pairs if pair]


def _note_fact(path: Path, number: int, log: Log, label: str, value: str) -> None:
    key = "_".join(label.lower().split())
    if key in log.about and key in ("subject_id", "start_date", "start_time"):
        raise InputError(f"{path}, line {number} begins a second run. Give each its own file.")
    log.about[key] = value.strip()


def _start(path: Path, about: dict[str, str]) -> Start | None:
    if not (text := about.pop("start_time", "") or about.pop("start_date", "")):
        return None
    if local := parse(text, "%Y/%m/%d %H:%M:%S") or parse(text, _IN_NAME):
        return Start(local)
    if not (start := parse(text)):
        raise InputError(f'{path}: its start, "{text:.40}", is not a time as pyControl writes it.')
    return Start(_in_own_zone(start if start.tzinfo else start.replace(tzinfo=UTC), path))


def _in_own_zone(start: datetime, path: Path) -> datetime:
    """The log has UTC, which may be another day than the lab's. The file's name has the lab's."""
    named = _NAMED_AT.search(path.name)
    if not (local := named and parse(named[0], _IN_NAME)):
        return start
    ahead = local.replace(tzinfo=UTC) - start
    offset = round(ahead / _ZONE_STEP) * _ZONE_STEP
    is_zone = abs(ahead - offset) < timedelta(minutes=2) and abs(offset) <= timedelta(hours=14)
    return start.astimezone(timezone(offset)) if is_zone else start
