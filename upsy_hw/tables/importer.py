"""A lab's table, or its rigs' logs, become sessions."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from pandas import DataFrame

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import SessionEnded
from upsy_hw.records.writer import refuse_existing
from upsy_hw.tables.column import MISSING, either_number, fold
from upsy_hw.tables.drafts import Draft, manifest_of, new_source, source_file, write_drafts
from upsy_hw.tables.grouping import Names
from upsy_hw.tables.items import COMMON_ROLES, no_answers, read_items
from upsy_hw.tables.logs.formats import suggestion
from upsy_hw.tables.logs.importer import LogImport
from upsy_hw.tables.request import LogOptions, Request
from upsy_hw.tables.sheet import read_frame, read_table
from upsy_hw.tables.table import Table
from upsy_hw.tables.trials import task_of


def write_sessions(source: Path | DataFrame, request: Request, out: Path) -> list[str]:
    """Write the sessions under `out`, all or none, and give notes on how they were read."""
    refuse_existing(out)
    now = datetime.now().astimezone()
    if request.log.format is not None:
        if not isinstance(source, Path):
            raise InputError("`format` is for a rig's log. Leave it out for a DataFrame.")
        logs = LogImport(source, request, now)
        write_drafts(logs.drafts(), out)
        return logs.notes
    try:
        drafts, notes = _table_drafts(source, request, out, now)
    except InputError as error:
        # Only now, since the table that a rig wrote may well be read as a plain one.
        if isinstance(source, Path) and source.exists() and (hint := suggestion(source)):
            raise InputError(f"{source} cannot be read as a table of trials. {hint}") from error
        raise
    write_drafts(drafts, out)
    return notes


def _table_drafts(
    source: Path | DataFrame, request: Request, out: Path, now: datetime
) -> tuple[Iterator[Draft], list[str]]:
    if request.log != LogOptions():
        given = ", ".join(f"--{name}" for name in msgspec.to_builtins(request.log))
        raise InputError(f"{given}: only a rig's log takes that, with its --format.")
    if isinstance(source, Path) and source.is_dir():
        raise InputError(f"{source} is a folder. Give one table, or for logs their --format.")
    kind = task_of(request)
    if isinstance(source, Path):
        expected = [*COMMON_ROLES, *kind.roles, *filter(None, request.columns.values())]
        table, name = read_table(source, expected, request.reading), source.stem
        _refuse_missing_header(table, expected)
        origin = source_file(source, request, now)
    else:
        table, name = read_frame(source, request.reading), out.resolve().name
        digest = sha256(source.to_csv().encode(errors="replace")).hexdigest()
        origin = new_source(None, digest, request, now)
    items = read_items(
        table, kind, request, Names(request.group or "", request.subject or name, "1")
    )
    if np.isnan(items.trials.scores).all():
        raise no_answers(table)
    notes = items.notes
    if "subject" not in items.roles and not request.subject:
        notes.append(
            f'All rows were taken as one subject, "{name}". '
            "If there are several, give --column subject=NAME."
        )
    lines = items.roles.table.lines
    drafts = (
        Draft(
            part.names,
            manifest_of(part, items.trials.task, origin, int(lines[part.rows[0]])),
            chain(items.outcomes(part.rows), [SessionEnded(0, "items")]),
        )
        for part in items.parts
    )
    return drafts, notes + items.trials.notes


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
