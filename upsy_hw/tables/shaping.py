"""From the table as it was saved to one with a row for each trial that is wanted."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.tables.column import TRUTH, Column, fold
from upsy_hw.tables.expressions import columns_in, derive, passing
from upsy_hw.tables.missing import mark_named, named_tokens
from upsy_hw.tables.request import Request
from upsy_hw.tables.screens import screens
from upsy_hw.tables.sheet import MAX_ROWS, TOTALS
from upsy_hw.tables.table import Table, heading_key


class NoRowsError(InputError):
    """No row passes `--where` and `--query`, as may well happen in one log of many."""


def select(table: Table, request: Request, roles: Sequence[str]) -> tuple[Table, list[str]]:
    """Leave out screens and unwanted rows, and add the derived columns. `roles` are the task's."""
    notes: list[str] = []
    derived = set(map(heading_key, request.derive))
    tokens = named_tokens(request)
    of_new = [each for each in tokens if each[0] not in table and heading_key(each[0]) in derived]
    table = mark_named(table, [each for each in tokens if each not in of_new], notes)
    used = _sources(table, request, [request.columns.get(role, role) for role in roles])
    if (is_screen := screens(table, used)).any() and not is_screen.all():
        notes.append(f"Screens that are not trials are set aside: {table.rows_text(is_screen)}.")
        table = table.where(~is_screen)
    later = [each for each in request.where if heading_key(_split(each)[0]) in derived]
    table = _where(table, [each for each in request.where if each not in later], notes)
    for name, expression in request.derive.items():
        table, said = derive(table, name, expression)
        own = [each for each in of_new if heading_key(each[0]) == heading_key(name)]
        notes += said
        table = mark_named(table, own, notes)
    table = _where(table, later, notes)
    for expression in request.query:
        keep, said = passing(table, expression)
        notes += said
        if not keep.any():
            raise NoRowsError(
                f"No row of {table.path} passes --query {expression}. Check its texts, which must "
                "be spelt as in the file."
            )
        notes += [f"--query {expression} left out no row."] if keep.all() else []
        table = table.where(keep)
    _refuse_totals(table)
    return table, notes


def _sources(table: Table, request: Request, names: Collection[str]) -> set[int]:
    """The file's own columns behind these, some of which may be derived."""
    places = {table.place(name) for name in names if name and name in table}
    if set(map(heading_key, names)) & set(map(heading_key, request.derive)):
        for expression in request.derive.values():
            places |= columns_in(expression, table)
    return places


def _split(condition: str) -> tuple[str, bool, str]:
    """The column, whether it must be equal, and to what."""
    name, equals, value = condition.partition("=")
    if not equals:
        raise InputError(f"--where {condition}: write it as NAME=VALUE or NAME!=VALUE.")
    return name.removesuffix("!").strip(), not name.endswith("!"), value


def _where(table: Table, conditions: Sequence[str], notes: list[str]) -> Table:
    keep = np.ones(len(table), bool)
    for condition in conditions:
        name, is_wanted, value = _split(condition)
        column = table.column(name)
        equal = column.equals(value)
        if not is_wanted:
            keep &= ~equal
            notes += [] if equal.any() else [f"--where {condition} left out no row."]
        elif equal.any():
            keep &= equal
        else:
            problem = unknown("value", value, sorted(set(column.texts))[:30])
            raise NoRowsError(f"--where {condition} matches no row of {table.path}. {problem}")
    if not keep.any():
        raise NoRowsError(f"No row of {table.path} passes every --where. A row must pass them all.")
    return table.where(keep) if conditions else table


def _refuse_totals(table: Table) -> None:
    first = table.column(0)
    totals = np.array([fold(text).rstrip(":") in TOTALS for text in first.texts])[first.codes]
    # A condition may be called `sum`; then it is the first cell of more rows than a total's.
    if totals[-1] and totals.sum() <= min(3, len(table) // 2):
        first.refuse(totals, "That looks like a row of totals. Leave it out with --where.")


def lengthen(table: Table, pattern: str, others: Collection[str]) -> tuple[Table, list[str]]:
    """A row for each cell of the columns that match, but for `others`, which have roles.

    The last two columns are new. They have each cell's heading, and the cell.
    """
    try:
        search = re.compile(pattern, re.IGNORECASE).search
    except re.error as error:
        raise InputError(
            f"--wide {pattern} is not a regular expression: {error}. Put \\ before a bracket."
        ) from error
    taken = set(map(table.place, others))
    places = [n for n, name in enumerate(table.header) if search(name) and name and n not in taken]
    if not places:
        raise InputError(
            f"--wide {pattern} matches no column of {table.path}, which has: "
            f"{', '.join(filter(None, table.header)):.600}."
        )
    _refuse_rows(table, len(table) * len(places))
    columns = [table.column(place) for place in places]
    cells = np.column_stack(list(map(_cells, columns))).ravel()
    names = np.array([column.name for column in columns], object)
    long = table.only(taken | {0}).where(np.repeat(np.arange(len(table)), len(places)))
    long = long.with_column(f"--wide {pattern}", np.tile(names, len(table)))
    long = long.with_column(f"{names[0]} ... {names[-1]}", cells)
    notes = [f"--wide took {len(places)} columns as trials: {', '.join(names):.300}."]
    if (empty := cells == "").any() and not empty.all():
        notes.append(f"Empty cells are trials that were not given: {long.rows_text(empty)}.")
        long = long.where(~empty)
    return long, notes


def _cells(column: Column) -> NDArray[np.object_]:
    """Its own words for no value are replaced, since they mean nothing in another column."""
    cells = np.array(column.texts, object)[column.codes]
    return np.where(column.missing() & (cells != ""), "NA", cells)


def has_counts(table: Table, correct: str, missing: Sequence[str]) -> bool:
    """Whether a column has numbers other than those of right and wrong."""
    table = table.with_missing(correct, missing)
    column = table.where(~table.column(correct).missing()).column(correct)
    return (
        bool(column.texts)
        and column.is_mostly_numeric()
        and any(fold(text).isdigit() and fold(text) not in TRUTH for text in column.texts)
    )


def spread_counts(table: Table, correct: str, count: str) -> Table:
    """A row for each trial. Their order is unknown, so the right ones are spread evenly."""
    hit_column, total_column = table.column(correct), table.column(count)
    hits, totals = hit_column.numbers(), total_column.numbers()
    for column, values in ((hit_column, hits), (total_column, totals)):
        column.refuse((values < 0) | (values % 1 > 0), "Expected a whole number of trials.")
    total_column.refuse(np.isnan(totals) & ~np.isnan(hits), "It needs the number of trials.")
    hit_column.refuse(np.isnan(hits) & (totals > 0), "It needs the number that were correct.")
    hit_column.refuse(hits > totals, f'That is more than its "{count}". Give counts, not percent.')
    if not np.nansum(totals):
        raise InputError(f'{table.path}: the column "{count}" counts no trial.')
    _refuse_rows(table, np.nansum(totals))
    sizes = np.nan_to_num(totals).astype(np.intp)
    rows = np.repeat(np.arange(len(table)), sizes)
    places = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]
    is_right = (places * hits[rows]) % totals[rows] < hits[rows]
    return table.where(rows).with_column(correct, is_right)


def _refuse_rows(table: Table, rows: float) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{table.path} has more than the limit of {MAX_ROWS:,} trials. Split it.")
