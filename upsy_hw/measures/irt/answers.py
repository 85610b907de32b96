"""Subjects by items, as item response theory takes them, from a table or from sessions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from upsy_hw.measures.ability.curve import Scale
from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.items import GIVEN, subject_of
from upsy_hw.measures.sessions import by_class, share_a_curve
from upsy_hw.model.errors import InputError
from upsy_hw.records.folder import Record
from upsy_hw.tables.column import Column, fold
from upsy_hw.tables.sheet import Table, heading_key

MAX_ITEMS = 2000
MAX_CELLS = 20_000_000
SUBJECT_HEADINGS = ("", "subject", "id", "person", "participant", "respondent", "name")


@dataclass(frozen=True)
class Answers:
    """`right` and `wrong` count each subject's answers (rows) to each item (columns)."""

    subjects: list[str]
    items: list[dict[str, Any]]
    """A `name` each and, from sessions, the `parameters` and the theory's `difficulty`."""
    right: Floats
    wrong: Floats
    counts: Floats
    """How many subjects each row stands for."""
    task: str | None = None
    scale: Scale | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_sessions(cls, records: Sequence[Record], *, each_session: bool = False) -> Self:
        """Items with the same parameters count as one. A tie is neither right nor wrong."""
        if len(classes := by_class(records)) > 1 and not share_a_curve(records):
            raise InputError(
                f"These sessions are of several task classes: {', '.join(classes)}. "
                "Give those of one."
            )
        rows: dict[str, int] = {}
        columns: dict[str, int] = {}
        items: list[dict[str, Any]] = []
        cells = []
        for record in records:
            who = str(record.folder) if each_session else subject_of(record)
            for o in record.outcomes:
                if o.scored and o.status in GIVEN and (o.score or o.status == "unanswered"):
                    named = o.parameters or {"difficulty": o.difficulty}
                    name = " ".join(f"{key}={value}" for key, value in named.items())
                    if columns.setdefault(name, len(columns)) == len(items):
                        item = {"parameters": o.parameters, "difficulty": o.difficulty}
                        items.append({"name": name, **item})
                    cells.append((rows.setdefault(who, len(rows)), columns[name], o.score > 0))
        _refuse_size(len(rows), len(items))
        tally = np.zeros((len(rows), len(items), 2))
        np.add.at(tally, tuple(np.array(cells, int).reshape(-1, 3).T), 1)
        order = sorted(range(len(items)), key=lambda n: (items[n]["difficulty"], items[n]["name"]))
        task = records[0].manifest.task
        scale = None if task.settings.get("ordered") is False else Scale.of(task)
        right, wrong = tally[:, order, 1], tally[:, order, 0]
        items = [items[n] for n in order]
        return cls(list(rows), items, right, wrong, np.ones(len(rows)), task.name, scale)

    @classmethod
    def of_table(cls, table: Table, *, count: str | None, ignore: Sequence[str]) -> Self:
        """Every column is an item, but for the subjects' names, `count` and those ignored."""
        if all(fold(name) in ("0", "1", "", "na") for name in table.header[1:]) and (
            len(table.header) > 2
        ):
            raise InputError(f"{table.path} starts with answers. Add a row that names the items.")
        aside = {table.column(name).name for name in (*ignore, *filter(None, [count]))}
        columns = [
            table.column(name or place)
            for place, name in enumerate(table.header)
            if name not in aside and (name or not table.column(place).missing().all())
        ]
        naming = [c for n, c in enumerate(columns) if _names_subjects(c, first=n == 0)]
        columns = [column for column in columns if column not in naming]
        _refuse_size(len(table), len(columns))
        subjects = [f"line {line}" for line in table.lines]
        if naming:
            subjects = [naming[0].texts[code] for code in naming[0].codes]
        answers = np.array([_truths(column) for column in columns]).reshape(-1, len(table)).T
        return cls(
            subjects,
            [{"name": column.name} for column in columns],
            (answers == 1).astype(float),
            (answers == 0).astype(float),
            _counts(table.column(count)) if count else np.ones(len(table)),
            notes=[
                f'The column "{column.name}" is read as names, not answers.' for column in naming
            ],
        )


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


def _refuse_size(subjects: int, items: int) -> None:
    if items > MAX_ITEMS or subjects * items > MAX_CELLS:
        raise InputError(
            f"{subjects:,} subjects by {items:,} distinct items is past the limit of "
            f"{MAX_ITEMS:,} items and {MAX_CELLS:,} cells. Give fewer."
        )
