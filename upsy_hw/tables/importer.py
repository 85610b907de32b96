"""A lab's table becomes sessions: one for each group, subject and session that it names."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from pandas import DataFrame

from upsy_hw import __version__
from upsy_hw.config.files import replacing
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.record import (
    InterfaceInfo,
    ItemEnded,
    Manifest,
    ProcedureInfo,
    SessionEnded,
    SubjectInfo,
)
from upsy_hw.model.time import to_ns
from upsy_hw.records.names import FolderNames
from upsy_hw.records.writer import RecordWriter, refuse_existing
from upsy_hw.tables.column import MISSING, Column, Floats, either_number, fold, place_text
from upsy_hw.tables.sheet import TOTALS, Reading, Table, heading_key, read_frame, read_table
from upsy_hw.tables.trials import TASKS, Roles, Scoring, Trials

COMMON_ROLES = ("subject", "group", "session", "latency")
MAX_SESSIONS = 200_000
MAX_LATENCY_S = 1e6
LONGEST_USUAL_LATENCY_S = 60

Rows = NDArray[np.intp]
Labels = tuple[list[str], Rows]


class Request(Struct, frozen=True, kw_only=True):
    """All that `upsy import` was told. It is kept in each session's manifest."""

    task: str
    columns: dict[str, str] = {}
    where: tuple[str, ...] = ()
    group: str | None = None
    latency_unit: Literal["s", "ms"] | None = None
    scoring: Scoring = Scoring()
    reading: Reading = Reading()


def write_sessions(source: Path | DataFrame, request: Request, out: Path) -> list[str]:
    """Write the table's sessions under `out`, all or none, and give notes on how it was read."""
    refuse_existing(out)
    if not (kind := TASKS.get(request.task)):
        raise unknown("task to import", request.task, TASKS)
    known = (*COMMON_ROLES, *kind.roles)
    if stray := [role for role in request.columns if role not in known]:
        raise InputError(f"--column, for --task {request.task}: {unknown('role', stray[0], known)}")
    if isinstance(source, Path):
        expected = [*known, *filter(None, request.columns.values())]
        table, name = read_table(source, expected, request.reading), source.stem
        _refuse_missing_header(table, expected)
    else:
        table, name = read_frame(source, request.reading), out.resolve().name
    origin = _fingerprint(source) | {"request": msgspec.to_builtins(request)}
    table, notes = _select(table, request.where)
    roles = _cast(table, known, request)
    _refuse_totals(table)
    trials = kind.read(roles, request.scoring)
    if np.isnan(trials.scores).all():
        raise InputError(
            f"No row of {table.path} has an answer. Check --column, --where and --missing. If the "
            "answers are formulas, save the file from a spreadsheet, which works them out."
        )
    latencies_s = _latencies_s(roles, request.latency_unit, trials)
    notes += _set_aside_negative(latencies_s, table)
    if request.latency_unit is None and "latency" in roles:
        notes += _lost_decimals(table, roles.columns["latency"], latencies_s)
    defaults = {"group": request.group or "", "subject": name, "session": "1"}
    labels = [_labels(roles, role, default, len(table)) for role, default in defaults.items()]
    _refuse_remarks(table, labels[1], trials, named="subject" in roles)
    is_trial = ~np.isnan(trials.scores) | ~np.isnan(trials.difficulties)
    if not is_trial.all():
        notes.append(
            f"Rows with neither an item nor an answer, such as screens between trials, are left "
            f"out: {_rows_text(~is_trial, table)}."
        )
    sessions = _sessions(labels, np.flatnonzero(is_trial), table)
    if "subject" in roles:
        notes += _merged_spellings(roles["subject"], labels[1])
    else:
        notes.append(
            f'All rows were taken as one subject, "{name}". '
            "If there are several, give --column subject=NAME."
        )

    now = datetime.now().astimezone()
    names: dict[Path, FolderNames] = defaultdict(FolderNames)
    with replacing(out) as draft:
        for place, ((group, subject, session), rows) in enumerate(sessions):
            folder = draft
            for label in filter(None, (group, subject, session)):
                folder /= names[folder].of(label)
            manifest = Manifest(
                package=__version__,
                # Sessions are ordered by their start, so a tick apart keeps the table's order.
                started=(now + timedelta(microseconds=place)).isoformat(timespec="microseconds"),
                task=trials.task,
                subjects=[SubjectInfo(name=subject, group=group or None)],
                interfaces=[InterfaceInfo(via="import")],
                procedure=ProcedureInfo("import"),
                items=len(rows),
                origin={"import": origin | {"session": session, "line": int(table.lines[rows[0]])}},
            )
            with RecordWriter(folder, manifest) as writer:
                for outcome in _outcomes(trials, latencies_s, rows):
                    writer.write(outcome)
                writer.write(SessionEnded(0, "items"))
    return notes + trials.notes


def _fingerprint(source: Path | DataFrame) -> dict[str, Any]:
    if not isinstance(source, Path):
        text = source.to_csv().encode(errors="replace")
        return {"file": None, "sha256": sha256(text).hexdigest()}
    with source.open("rb") as file:
        return {"file": source.name, "sha256": file_digest(file, "sha256").hexdigest()}


def _refuse_missing_header(table: Table, expected: Sequence[str]) -> None:
    """A first row is data if it has numbers wherever the rows below do, or only their words."""
    if len({name for name in expected if name in table and either_number(name) is None}) > 1:
        return
    headings = {place: fold(text) for place, text in enumerate(table.header) if text}
    texts = list(headings.values())
    if len(texts) > 2 and any(texts == [str(n + first) for n in headings] for first in (0, 1)):
        return  # Columns that a program numbered.
    columns = {place: table.column(place) for place in headings}
    numeric = [headings[n] for n, column in columns.items() if column.numeric().mean() > 0.5]
    if numeric:
        is_data = all(text in MISSING or either_number(text) is not None for text in numeric)
    else:
        is_data = all(column.equals(headings[n]).any() for n, column in columns.items())
    if is_data:
        raise InputError(
            f"{table.path} has no header: its first row ({', '.join(table.header):.100}) looks "
            "like the rows below it. Add a line above it that names the columns."
        )


def _rows_text(rows: NDArray[np.bool_], table: Table) -> str:
    return f"{rows.sum():,} in all, the first on {place_text(table.path, table.lines[rows][0])}"


def _set_aside_negative(latencies_s: Floats, table: Table) -> list[str]:
    """An answer a moment before its cue, or a code such as −1, is an answer all the same."""
    if not (negative := latencies_s < 0).any():
        return []
    latencies_s[negative] = np.nan
    return [
        f"Latencies below 0 are set aside, and their answers kept: {_rows_text(negative, table)}."
    ]


def _select(table: Table, conditions: Sequence[str]) -> tuple[Table, list[str]]:
    keep, notes = np.ones(len(table), bool), []
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition}: write it as NAME=VALUE or NAME!=VALUE.")
        column = table.column(name.removesuffix("!").strip())
        equal = column.equals(value)
        if name.endswith("!"):
            keep &= ~equal
            notes += [] if equal.any() else [f"--where {condition} left out no row."]
        elif equal.any():
            keep &= equal
        else:
            problem = unknown("value", value, sorted(set(column.texts))[:30])
            raise InputError(f"--where {condition} matches no row of {table.path}. {problem}")
    if not keep.any():
        raise InputError(f"No row of {table.path} passes every --where. A row must pass them all.")
    return table.where(keep), notes


def _cast(table: Table, known: Sequence[str], request: Request) -> Roles:
    """Give columns their roles. One that is named as its role has it, unless it has another."""
    given = {role: name for role, name in request.columns.items() if name}
    if request.group is not None and "group" in given:
        raise InputError("--group and --column group= both name the groups. Keep one.")
    for name in given.values():
        table.column(name)
    taken = set(map(heading_key, given.values()))
    own = {
        role: role
        for role in known
        if role in table and role not in request.columns and heading_key(role) not in taken
    }
    if request.group is not None:
        own.pop("group", None)
    where = f"{table.path} has: {', '.join(filter(None, table.header)):.600}."
    return Roles(own | given, given.keys(), table.column, where)


def _refuse_totals(table: Table) -> None:
    first = table.column(0)
    totals = np.array([fold(text).rstrip(":") in TOTALS for text in first.texts])[first.codes]
    # A condition may be called `sum`; then it is the first cell of more rows than a total's.
    if totals[-1] and totals.sum() <= min(3, len(table) // 2):
        first.refuse(totals, "That looks like a row of totals. Leave it out with --where.")


def _refuse_remarks(table: Table, subjects: Labels, trials: Trials, *, named: bool) -> None:
    """A footnote in the first column must not become a subject, or an unanswered item."""
    _, codes = subjects
    itemless = np.isnan(trials.difficulties)
    if named:
        itemless &= ~np.isin(codes, codes[~itemless])
    first = table.column(0)
    first.refuse(
        itemless & ~first.missing(),
        "The row holds no item. If it is a remark, leave it out with --where.",
    )


def _latencies_s(roles: Roles, unit: str | None, trials: Trials) -> Floats:
    if "latency" not in roles:
        return np.full(len(trials.scores), np.nan)
    column = roles["latency"]
    latencies = np.where(np.isnan(trials.scores), np.nan, column.numbers())
    latencies_s = latencies / 1000 if unit == "ms" else latencies
    column.refuse(
        latencies_s > MAX_LATENCY_S,
        f"A latency is at most {MAX_LATENCY_S:,.0f} s. If it stands for none, give --missing.",
    )
    long = latencies > LONGEST_USUAL_LATENCY_S
    if unit is None and 2 * long.sum() > (~np.isnan(latencies)).sum():
        column.refuse(long, "These may be milliseconds. Give --latency-unit ms, or s.")
    return latencies_s


def _lost_decimals(table: Table, name: str, latencies_s: Floats) -> list[str]:
    """Between commas, a bare 0,8 is two cells, and its 8 may fill an empty column unnoticed."""
    place, known = table.place(name) + 1, ~np.isnan(latencies_s)
    if place == len(table.header) or (latencies_s[known] % 1).any():
        return []
    following = table.column(place)
    if not (following.numeric() & known).any():
        return []
    return [
        f'Every latency is in whole seconds, with numbers beside it in "{following.name}". '
        "If those are its decimals, write 0.8 for 0,8 and import again. If not, --latency-unit s "
        "drops this note."
    ]


def _labels(roles: Roles, role: str, default: str, rows: int) -> Labels:
    is_unused = role in roles and role not in roles.given and not any(roles[role].texts)
    if role not in roles or (is_unused and role != "subject"):
        return [default], np.zeros(rows, np.intp)
    column = roles[role]
    names, codes = column.names()
    column.refuse(
        codes < 0,
        f"Every row needs its {role}. Fill it in, leave the row out with --where, "
        f"or do without the column: --column {role}=",
    )
    return names, codes


def _merged_spellings(column: Column, subjects: Labels) -> list[str]:
    """`Rex` and `rex` are one dog, but the codes `aB` and `Ab` may be two people."""
    spellings = defaultdict(set)
    _, firsts = np.unique(column.codes, return_index=True)
    for text, subject in zip(column.texts, subjects[1][firsts], strict=True):
        spellings[subject].add(unicodedata.normalize("NFC", text))
    merged = [" and ".join(sorted(texts)) for texts in spellings.values() if len(texts) > 1]
    return [f"Taken as one subject each: {'; '.join(merged):.300}."] if merged else []


def _sessions(labels: list[Labels], rows: Rows, table: Table) -> list[tuple[list[str], Rows]]:
    """Each session's labels and rows, in the table's order."""
    order = rows[np.lexsort([codes[rows] for _, codes in labels])]
    changes = np.any([np.diff(codes[order]) for _, codes in labels], axis=0)
    if changes.sum() >= MAX_SESSIONS:
        raise InputError(
            f"{table.path} has more than the limit of {MAX_SESSIONS:,} sessions. "
            "Check the columns for subject and session, or split the file."
        )
    parts = sorted(np.split(order, np.flatnonzero(changes) + 1), key=lambda rows: rows[0])
    return [([names[codes[rows[0]]] for names, codes in labels], rows) for rows in parts]


def _outcomes(trials: Trials, latencies_s: Floats, rows: Rows) -> Iterator[ItemEnded]:
    columns = (rows, trials.scores[rows], trials.difficulties[rows], latencies_s[rows])
    for item, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        row, score, difficulty, latency_s = values
        answered = not math.isnan(score)
        yield ItemEnded(
            time_ns=0,
            item=item,
            status="answered" if answered else "missing",
            score=score if answered else 0.0,
            difficulty=difficulty,
            parameters=trials.parameters(row),
            action=trials.actions[row],
            latency_ns=None if math.isnan(latency_s) else to_ns(latency_s),
        )
