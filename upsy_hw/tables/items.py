"""A table becomes items: its columns get their roles, and its rows their sessions."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.record import ItemEnded
from upsy_hw.model.time import to_ns
from upsy_hw.tables import shaping
from upsy_hw.tables.column import Floats
from upsy_hw.tables.grouping import Names, Part, Rows, split_sessions
from upsy_hw.tables.latencies import read_latencies
from upsy_hw.tables.missing import bare_tokens, mark_bare
from upsy_hw.tables.request import Request, Scoring
from upsy_hw.tables.table import Table, heading_key
from upsy_hw.tables.trials import ImportedTask
from upsy_hw.tables.trials.roles import Roles, Trials, yeses

COMMON_ROLES = ("subject", "group", "session", "latency", "date", "correction")


class Items(NamedTuple):
    roles: Roles
    trials: Trials
    latencies_s: Floats
    scored: NDArray[np.bool_]
    parts: list[Part]
    notes: list[str]

    def outcomes(self, rows: Rows) -> Iterator[ItemEnded]:
        """These rows as one session's items, with no times."""
        trials = self.trials
        columns = (trials.scores, trials.difficulties, self.latencies_s, self.scored)
        values = zip(rows.tolist(), *(column[rows].tolist() for column in columns), strict=True)
        for item, (row, score, difficulty, latency_s, scored) in enumerate(values):
            answered = not math.isnan(score)
            yield ItemEnded(
                time_ns=0,
                item=item,
                status="answered" if answered else "missing",
                score=score if answered else 0.0,
                difficulty=difficulty,
                parameters=trials.parameters(row),
                action=None if trials.actions is None else trials.actions[row],
                latency_ns=None if math.isnan(latency_s) else to_ns(latency_s),
                rewards=0.0 if trials.rewards is None else float(trials.rewards[row]),
                scored=scored,
                notes=trials.cells(row),
            )


def read_items(table: Table, kind: ImportedTask, request: Request, defaults: Names) -> Items:
    known = (*COMMON_ROLES, *kind.roles)
    if stray := [role for role, name in request.columns.items() if name and role not in known]:
        raise InputError(f"--column, for this --task: {unknown('role', stray[0], known)}")
    table = table.with_missing_if_unread(bare_tokens(request))
    table, notes = shaping.select(table, request, kind.roles)
    roles = _a_row_a_trial(_cast(table, known, request), kind, request, notes)
    trials = kind.read(roles, request.scoring)
    _refuse_remarks(roles, trials)
    if (itemless := np.isnan(trials.scores) & np.isnan(trials.difficulties)).any():
        if itemless.all():
            raise no_answers(table)
        notes.append(
            "Rows with neither an item nor an answer, such as screens between trials, are left "
            f"out: {roles.table.rows_text(itemless)}."
        )
        roles = Roles(roles.columns, roles.given, roles.table.where(~itemless))
        trials = kind.read(roles, request.scoring)
    latencies_s, on_latencies = read_latencies(roles, request, trials.scores)
    parts, on_sessions = split_sessions(roles, defaults, request.date_format)
    scored = _first_tries(roles, request.scoring)
    return Items(roles, trials, latencies_s, scored, parts, notes + on_latencies + on_sessions)


def no_answers(table: Table) -> InputError:
    return InputError(
        f"No row of {table.path} has an answer. Check --column, --where and --missing. If the "
        "answers are formulas, save the file from a spreadsheet, which works them out."
    )


def _cast(table: Table, known: tuple[str, ...], request: Request) -> Roles:
    """Give columns their roles. One that is named as its role has it, unless it has another."""
    given = {role: name for role, name in request.columns.items() if name}
    for name in given.values():
        table.column(name)
    taken = set(map(heading_key, given.values()))
    own = {
        role: role
        for role in known
        if role in table and role not in request.columns and heading_key(role) not in taken
    }
    for role, label in (("group", request.group), ("subject", request.subject)):
        if label is not None:
            if role in given:
                raise InputError(f"--{role} and --column {role}= both name the {role}s. Keep one.")
            own.pop(role, None)
    columns = own | given
    # Beside answers that are right or wrong, a column of that name counts something else.
    if "count" in own and not (
        "correct" in columns and shaping.has_counts(table, columns["correct"], bare_tokens(request))
    ):
        del columns["count"]
    return Roles(columns, given.keys(), table)


def _a_row_a_trial(roles: Roles, kind: ImportedTask, request: Request, notes: list[str]) -> Roles:
    table, columns, wide = roles.table, dict(roles.columns), request.wide
    if wide is not None:
        if "correct" in roles.given:
            raise InputError("--wide and --column correct= both name the answers. Keep one.")
        columns.pop("correct", None)
        table, said = shaping.lengthen(table, wide, columns.values())
        columns |= {"item": table.header[-2], "correct": table.header[-1]}
        notes += said
    if (wide is not None or "count" in columns) and "latency" in columns:
        del columns["latency"]
        notes.append("Latencies are left out, since each is that of several trials.")
    roles = Roles(columns, roles.given, table)
    roles = mark_bare(roles, kind.answer(roles), request, notes)
    if "count" not in columns:
        return roles
    table = shaping.spread_counts(roles.table, roles["correct"].name, columns["count"])
    return Roles(columns, roles.given, table)


def _refuse_remarks(roles: Roles, trials: Trials) -> None:
    """A footnote in the first column must not become a subject, or an unanswered item."""
    first, unanswered = roles.table.column(0), np.isnan(trials.scores)
    itemless = np.isnan(trials.difficulties)
    if not trials.task.traits.has_difficulty and unanswered.any():
        itemless |= unanswered & ~first.numeric() & roles.table.has_only_first_cell()
    if not itemless.any() or itemless.all():
        return
    if "subject" in roles:
        _, subjects = roles["subject"].names()
        itemless &= ~np.isin(subjects, subjects[~itemless])
    first.refuse(
        itemless & ~first.missing(),
        "The row holds no item. If it is a remark, leave it out with --where.",
    )


def _first_tries(roles: Roles, scoring: Scoring) -> NDArray[np.bool_]:
    """Which rows are not correction trials. An empty cell marks none."""
    if "correction" not in roles:
        return np.ones(len(roles.table), bool)
    scored: NDArray[np.bool_] = yeses(roles["correction"], scoring) != 1
    return scored
