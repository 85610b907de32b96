"""Which rows of a table are one session: those of one group, subject, session and day."""

import unicodedata
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError
from upsy_hw.records.session import encode
from upsy_hw.tables.column import Column
from upsy_hw.tables.dates import Start, read_dates
from upsy_hw.tables.table import Table
from upsy_hw.tables.trials.roles import Roles

MAX_SESSIONS = 200_000
LONGEST_SESSION_S = 12 * 3600

Rows = NDArray[np.intp]
Labels = tuple[list[str], Rows]


class Names(NamedTuple):
    group: str
    subject: str
    session: str


class Part(NamedTuple):
    """One session's rows, in the table's order."""

    names: Names
    start: Start | None
    rows: Rows


def split_sessions(
    roles: Roles, defaults: Names, date_format: str | None
) -> tuple[list[Part], list[str]]:
    """`defaults` stand in for the roles that no column has."""
    group, subject, session = (labels_of(roles, *pair) for pair in defaults._asdict().items())
    notes = _merged_spellings(roles["subject"], subject) if "subject" in roles else []
    dates: list[datetime] = []
    if "date" in roles:
        column = roles["date"]
        try:
            dates = read_dates(column, date_format)
        except InputError as error:
            # The user may not have had the column in mind, and the scores do not need it.
            if "date" in roles.given or date_format:
                raise
            notes.append(f"The sessions are left without dates. {error}")
    if dates:
        session = _by_day(subject, session if "session" in roles else None, dates, column.codes)
    return [
        Part(
            Names(*(names[codes[rows[0]]] for names, codes in (group, subject, session))),
            Start.earliest([dates[n] for n in np.unique(column.codes[rows])]) if dates else None,
            rows,
        )
        for rows in _alike([group, subject, session], roles.table)
    ], notes


def _by_day(subject: Labels, session: Labels | None, dates: list[datetime], codes: Rows) -> Labels:
    """A session is a day, or a label within one. Only a label with times can pass midnight."""
    days = np.array([date.date().isoformat() for date in dates], object)[codes]
    if session is None:
        return encode(days.tolist())
    keys = list(zip(subject[1].tolist(), session[1].tolist(), strict=True))
    spans: dict[tuple[int, int], set[datetime]] = defaultdict(set)
    for key, code in set(zip(keys, codes.tolist(), strict=True)):
        spans[key].add(dates[code].replace(tzinfo=None))
    if all((max(own) - min(own)).total_seconds() < LONGEST_SESSION_S for own in spans.values()):
        return session
    return encode((days + " " + np.array(session[0], object)[session[1]]).tolist())


def labels_of(roles: Roles, role: str, default: str) -> Labels:
    is_unused = role in roles and role not in roles.given and not any(roles[role].texts)
    if role not in roles or (is_unused and role != "subject"):
        return [default], np.zeros(len(roles.table), np.intp)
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


def _alike(labels: list[Labels], table: Table) -> list[Rows]:
    """The rows that have the same labels, in the order in which the table comes to them."""
    order = np.lexsort([codes for _, codes in labels])
    changes = np.any([np.diff(codes[order]) for _, codes in labels], axis=0)
    if changes.sum() >= MAX_SESSIONS:
        raise InputError(
            f"{table.path} has more than the limit of {MAX_SESSIONS:,} sessions. "
            "Check the columns for subject and session, or split the file."
        )
    return sorted(np.split(order, np.flatnonzero(changes) + 1), key=lambda rows: rows[0])
