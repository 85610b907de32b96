"""Another recorder's times: a column of a table, a number a line, or a .npy file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.records.items import Floats
from upsy_hw.tables.column import MISSING, Column, Spelling, either_number, fold
from upsy_hw.tables.sheet import read_table
from upsy_hw.tables.table import Table, heading_key

_USUAL_NAMES = ("time", "times", "time_s", "time_ms", "timestamp", "timestamps", "sample", "frame")


class Times(NamedTuple):
    values: Floats
    """In the file's order and unit, and NaN where a cell is empty."""
    table: Table | None = None
    """What they are a column of."""

    def beside(self, name: str, others: Floats) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """The file's header and rows, with one more column."""
        added = [None if np.isnan(value) else value for value in others.tolist()]
        if self.table is None:
            return ["time", name], zip(self.values.tolist(), added, strict=True)
        if name in self.table:
            raise InputError(f'{self.table.path} already has a column "{name}". Rename it.')
        cells = (_cells(self.table.column(n)) for n in range(len(self.table.header)))
        return [*self.table.header, name], zip(*cells, added, strict=True)


def read_times(path: Path, column: str | None, flag: str = "--column") -> Times:
    """`flag` is the option that names the column."""
    if path.suffix.lower() == ".npy":
        return Times(_read_array(path))
    table = read_table(path, [column] if column else _USUAL_NAMES)
    if all(_is_no_name(text) for text in table.header if text):
        return Times(_read_bare(path, table))
    if not column and len(table.header) > 1:
        usual = set(map(heading_key, _USUAL_NAMES))
        likely = [name for name in table.header if heading_key(name) in usual]
        if len(likely) != 1:
            names = ", ".join(filter(None, table.header))
            raise InputError(f"Say with {flag} which column of {path} has the times: {names:.500}.")
        column = likely[0]
    return Times(table.column(column or 0).numbers(), table)


def _is_no_name(text: str) -> bool:
    """A first time that is missing or mistyped must not pass for a header, and be lost."""
    key = fold(text)
    is_number = either_number(key) is not None
    return is_number or key in MISSING or bool(re.search(r"\d[.,]\d|^-?inf$|^#.*[!?]$", key))


def _read_bare(path: Path, table: Table) -> Floats:
    """What was taken for its header is its first time."""
    others = range(1, len(table.header))
    if any(table.header[n] or any(table.column(n).texts) for n in others):
        raise InputError(
            f"{path} has no header, and more than one cell a line. Give it one number a line, with "
            "a point for decimals, or a header that names each column."
        )
    rest = table.column(0)
    codes, lines = np.append(0, rest.codes + 1), np.append(1, table.lines)
    texts = [table.header[0], *rest.texts]
    return Column(path, "1", texts, codes, lines, Spelling(None, ".", None)).numbers()


def _read_array(path: Path) -> Floats:
    try:
        return as_times(np.lib.format.open_memmap(path, "r"), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a whole array of numbers. Save it again.") from error


def as_times(values: Any, whose: str) -> Floats:
    times = np.atleast_1d(np.asarray(values).squeeze())
    if times.ndim != 1 or times.dtype.kind not in "iuf" or np.isinf(times).any():
        raise InputError(f"{whose} must be one list of finite numbers.")
    return np.array(times, float)


def _cells(column: Column) -> list[Any]:
    """As they were written. A number below 0 is no text, or it would be marked as a formula."""
    numbers = (
        either_number(text) if text.startswith(("-", "+")) else None for text in column.texts
    )
    distinct = [text if n is None else n for text, n in zip(column.texts, numbers, strict=True)]
    return [distinct[code] for code in column.codes]
