"""`--missing`: a lab's own words for no value, and the columns in which they mean that."""

from collections.abc import Sequence

import numpy as np

from upsy_hw.tables.column import fold
from upsy_hw.tables.request import Request
from upsy_hw.tables.table import Table
from upsy_hw.tables.trials.roles import Roles, is_answer

_SIZES = ("difficulty", "left", "right", "smaller", "larger", "count")
"""Roles that a row with no trial in it may fill with the token too."""


def bare_tokens(request: Request) -> tuple[str, ...]:
    """Those that were given with no column."""
    return tuple(each for each in request.reading.missing if each.find("=") < 1)


def named_tokens(request: Request) -> list[tuple[str, str]]:
    """Each column and token of a `COLUMN=TOKEN`."""
    pairs = (each.partition("=") for each in request.reading.missing if each.find("=") > 0)
    return [(name.strip(), token) for name, _, token in pairs]


def mark_named(table: Table, pairs: Sequence[tuple[str, str]], notes: list[str]) -> Table:
    for name, token in pairs:
        table = _mark(table, f"{name}={token}", token, [name], notes)
    return table


def mark_bare(roles: Roles, answer: str, request: Request, notes: list[str]) -> Roles:
    """A bare token is for the role `answer` and the latency. Elsewhere it may well be a value."""
    table, columns, tokens = roles.table, roles.columns, bare_tokens(request)
    if not tokens:
        return roles
    unanswered = np.zeros(len(table), bool)
    if answer in roles:
        column = roles[answer]
        unanswered = column.missing() | column.spelt(tokens)
        for token in tokens:
            column.refuse(
                column.spelt([token]) & is_answer(answer, fold(token), request.scoring),
                f"That is an answer, which --missing {token} would discard. Name the column in "
                f"which it stands for no value: --missing COLUMN={token}.",
            )
    for token in tokens:
        marked = [role for role in (answer, "latency") if role in roles] + [
            role
            for role in _SIZES
            if role in roles and unanswered[roles[role].spelt([token])].all()
        ]
        table = _mark(table, token, token, [columns[role] for role in marked], notes)
    return Roles(columns, roles.given, table)


def _mark(table: Table, option: str, token: str, names: Sequence[str], notes: list[str]) -> Table:
    found = []
    for name in names:
        if (rows := table.column(name).spelt([token])).any():
            found.append(f'"{name}" ({table.rows_text(rows)})')
        table = table.with_missing(name, [token])
    if found:
        notes.append(f"--missing {option} marks cells of {' and '.join(found)}.")
    else:
        where = "cell" if option != token else "answer or latency"
        notes.append(f"--missing {option} marks no {where} in {table.path}.")
    return table
