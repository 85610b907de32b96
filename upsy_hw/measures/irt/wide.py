"""A user's table with a row for each subject, and a 0/1 column for each item."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.irt.matrix import ResponseMatrix, refuse_size
from upsy_hw.model.errors import InputError
from upsy_hw.tables.column import MISSING, TRUTH, Column, fold
from upsy_hw.tables.sheet import TOTALS, Reading, read_table
from upsy_hw.tables.table import Table, heading_key

SUBJECT_HEADINGS = ("", "subject", "id", "person", "participant", "respondent", "name")
MAX_FOOTER_ROWS = 100


class WideTable(NamedTuple):
    matrix: ResponseMatrix
    name_columns: list[str]
    """The headings of those that hold names, not answers."""
    footer: dict[int, str]
    """By line, the rows below the last subject, which were left out."""


def read_wide(
    path: Path, *, count: str | None = None, ignore: Sequence[str] = (), missing: Sequence[str] = ()
) -> WideTable:
    """Every column is an item, but for the subjects' names, `count` and those ignored."""
    expected = [*filter(None, (*SUBJECT_HEADINGS, count)), *ignore]
    table = read_table(path, expected, Reading(missing=tuple(missing)))
    if len(table.header) > 2 and all(fold(n) in ("0", "1", "", "na") for n in table.header[1:]):
        raise InputError(f"{path} starts with answers. Add a row that names the items.")
    footer = _footer(table)
    table = table.where(~np.isin(table.lines, list(footer)))
    aside = {table.column(name).name for name in (*ignore, *filter(None, [count]))}
    columns = [
        table.column(name or place)
        for place, name in enumerate(table.header)
        if name not in aside and (name or not table.column(place).missing().all())
    ]
    naming = [c for n, c in enumerate(columns) if _names_subjects(c, first=n == 0)]
    columns = [column for column in columns if column not in naming]
    refuse_size(len(table), len(columns))
    subjects = [f"line {line}" for line in table.lines]
    if naming:
        names, codes = naming[0].texts, naming[0].codes
        subjects = [names[code] or line for code, line in zip(codes, subjects, strict=True)]
    answers = np.array([_truths(column) for column in columns]).reshape(-1, len(table)).T
    matrix = ResponseMatrix(
        subjects,
        [{"name": column.name} for column in columns],
        (answers == 1).astype(float),
        (answers == 0).astype(float),
        _counts(table.column(count)) if count else np.ones(len(table)),
    )
    return WideTable(matrix, [column.name for column in naming], footer)


def _footer(table: Table) -> dict[int, str]:
    """The last rows, for as long as they are totals or a remark with no answer in it."""
    # The first row stays, so that a table of nothing but remarks is refused for what it has.
    last = table.where(np.arange(len(table)) >= max(len(table) - MAX_FOOTER_ROWS, 1))
    columns = [last.column(place) for place in range(len(table.header))]
    footer = {}
    for row in reversed(range(len(last))):
        cells = [text for column in columns if (text := column.texts[column.codes[row]])]
        if not cells or not _is_footer(cells, len(columns)):
            break
        footer[int(last.lines[row])] = cells[0]
    return dict(sorted(footer.items()))


def _is_footer(filled: Sequence[str], width: int) -> bool:
    if heading_key(filled[0]).rstrip(":") in map(heading_key, TOTALS):
        return True
    is_answer = any(fold(text) in TRUTH or fold(text) in MISSING for text in filled)
    return not is_answer and 2 * len(filled) <= width


def _names_subjects(column: Column, *, first: bool) -> bool:
    """By its heading, or by having too many values for a slip of the pen.

    Only in the first column are those taken for names if they are numbers.
    """
    others = [text for text in column.texts if fold(text) not in ("0", "1")]
    distinct = len(others) > max(2, 0.5 * len(column.codes))
    return heading_key(column.name) in SUBJECT_HEADINGS or (
        distinct and (first or not column.numeric().any())
    )


def _truths(column: Column) -> Floats:
    try:
        return column.truths()
    except InputError as error:
        raise InputError(
            f"{error} If the column is not an item, give it as --ignore, or as --count if it "
            "says how many subjects a row stands for."
        ) from error


def _counts(column: Column) -> Floats:
    counts = column.numbers()
    whole = (counts >= 0) & (counts <= 1e9) & (counts == np.floor(counts))
    column.refuse(~whole, "Expected a whole number of subjects, up to a billion.")
    return counts
