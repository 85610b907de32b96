"""`--query` and `--derive`: the user's pandas expressions over a table's columns.

Only what the user typed is evaluated. A column reaches pandas as data under a name of our own, so
neither its heading nor its cells can become part of an expression.
"""

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.tables.column import Column, fold
from upsy_hw.tables.table import Table

_TOKEN = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`(?P<quoted>[^`]*)`"""
    r"|(?<![\w.])(?P<bare>[^\W\d][\w.]*)(?P<after>\s*(?:\(|=(?!=)))?"
)
_BEFORE_TEXT = re.compile(r"""\s*(\.str\b|([=!]=|(not\s+)?in\b|\.isin\s*\()[\s\[(]*["'])""")
_AFTER_TEXT = re.compile(r"""["']\s*[=!]=\s*$""")

Mask = NDArray[np.bool_]


class _Result(NamedTuple):
    values: Any
    lacking: Mask
    """The rows with a missing cell that the expression does not provide for."""
    notes: list[str]


class _Texts:
    """One spelling for each text, in all of an expression's columns and quotes."""

    def __init__(self, expression: str) -> None:
        # `.str` works on the letters themselves, so it must have them as they were written.
        self._is_exact = bool(re.search(r"\.str\.", expression))
        quotes = filter(None, (token["text"] for token in _TOKEN.finditer(expression)))
        self._quoted = list(map(ast.literal_eval, quotes))
        self._first: dict[str, str] = {fold(text): text for text in reversed(self._quoted)}
        self._in_cells: dict[str, set[str]] = defaultdict(set)

    def of(self, column: Column) -> Any:
        """A word such as `none` is missing, unless the expression names it."""
        texts = np.array(list(map(self._of_cell, column.texts)), object)[column.codes]
        texts[column.missing() & ~column.spelt(self._quoted)] = None
        return pd.Series(texts, dtype=object)

    def _of_cell(self, text: str) -> str:
        if self._is_exact:
            return text
        self._in_cells[key := fold(text)].add(text)
        return self._first.setdefault(key, text)

    def respelt(self, token: re.Match[str]) -> str:
        key = token["text"] and fold(ast.literal_eval(token["text"]))
        return repr(self._first[key]) if key in self._in_cells else token[0]

    def notes(self, option: str) -> list[str]:
        alike = [sorted(texts) for texts in self._in_cells.values() if len(texts) > 1]
        merged = "; ".join(map(" and ".join, alike))
        advice = "To tell them apart, add .str.strip() to a column."
        return [f"{option} takes as one text each: {merged:.200}. {advice}"] if alike else []


def columns_in(expression: str, table: Table) -> set[int]:
    """The places of the table's columns that an expression names."""
    return set(_with_own_names(expression, table)[1].values())


def derive(table: Table, name: str, expression: str) -> tuple[Table, list[str]]:
    """The table with this column, in place of any that has its name."""
    option = f"--derive {name}={expression}"
    values, lacking, notes = _evaluate(expression, table, option)
    if pd.api.types.is_bool_dtype(values) and lacking.any():
        notes.append(
            f"{option} gives true or false even where a cell is missing: "
            f"{table.rows_text(lacking)}. If those rows have no answer, leave them out with "
            "--query."
        )
    return table.with_column(name, values), notes


def passing(table: Table, expression: str) -> tuple[Mask, list[str]]:
    """The rows for which an expression is true."""
    option = f"--query {expression}"
    values, lacking, notes = _evaluate(expression, table, option)
    if not pd.api.types.is_bool_dtype(values):
        raise InputError(f'{option} is not true or false for each row. Write a test: "x > 0".')
    keep = values.to_numpy(bool, na_value=False)
    for fate, rows in (("leaves out", lacking & ~keep), ("keeps", lacking & keep)):
        if rows.any():
            notes.append(f"{option} {fate} rows where a cell is missing: {table.rows_text(rows)}.")
    return keep, notes


def _evaluate(expression: str, table: Table, option: str) -> _Result:
    text, places = _with_own_names(expression, table)
    for token in _TOKEN.finditer(text):
        if token["quoted"] is not None:
            table.place(token["quoted"])  # It names the column that the table lacks.
    with _explained(option, table):
        texts = _Texts(text)
    columns = {}
    for name, place in places.items():
        column = table.column(place)
        columns[name] = texts.of(column) if name.startswith("text") else _typed(column, texts)
    with _explained(option, table):
        text = _TOKEN.sub(texts.respelt, text)
        values = pd.eval(text, engine="python", resolvers=[columns], local_dict={}, global_dict={})
        values = pd.Series(values, index=range(len(table))).infer_objects()
    lacking = np.zeros(len(table), bool)
    for name, place in places.items():
        if not re.search(rf"_{place}\.(is|not|fill)(na|null)\b", text):
            lacking |= columns[name].isna().to_numpy()
    return _Result(values, lacking, texts.notes(option))


@contextmanager
def _explained(option: str, table: Table) -> Iterator[None]:
    try:
        yield
    except pd.errors.UndefinedVariableError as error:
        name = str(error).split("'")[1]
        hint = "put quotes around a text, and `backticks` around a name with spaces"
        problem = unknown("column", name, filter(None, table.header), hint)
        raise InputError(f"{option}, on {table.path}: {problem}") from error
    except Exception as error:  # Whatever a method that the user called may raise.
        reason = re.sub(r"(?:column|text)_(\d+)", lambda n: table.header[int(n[1])], str(error))
        raise InputError(
            f"{option} cannot be worked out ({reason:.200}). Write it as for pandas' `eval`, with "
            "== to compare, quotes around a text, and `backticks` around a name with spaces."
        ) from error


def _with_own_names(expression: str, table: Table) -> tuple[str, dict[str, int]]:
    """Also each new name's column. One that is compared with a text is text, even if it has 7."""
    places = {}

    def own_name(name: str, start: int, end: int) -> str:
        is_text = _BEFORE_TEXT.match(expression, end) or _AFTER_TEXT.search(expression, 0, start)
        place = table.place(name)
        places[own := f"{'text' if is_text else 'column'}_{place}"] = place
        return own

    def replace(token: re.Match[str]) -> str:
        if (name := token["quoted"]) is not None:
            return own_name(name, *token.span()) if name in table else token[0]
        if token["text"] or keyword.iskeyword(token["bare"]):
            return token[0]
        # PsychoPy's headings have dots in them, and so has a call such as `rt.abs()`.
        parts = token["bare"].split(".")
        for end in range(len(parts) - bool(token["after"]), 0, -1):
            if (name := ".".join(parts[:end])) in table:
                start = token.start()
                return own_name(name, start, start + len(name)) + token[0][len(name) :]
        return token[0]

    return _TOKEN.sub(replace, expression), places


def _typed(column: Column, texts: _Texts) -> Any:
    """Numbers, truths or texts."""
    if column.is_mostly_numeric():
        numbers = column.numbers()
        is_whole = (numbers % 1 == 0).all() and (np.abs(numbers) < 2**31).all()
        return pd.Series(numbers.astype(np.int64) if is_whole else numbers)
    if (column.missing() | column.spelt(["true", "false"])).all():
        truths = pd.Series(column.truths())
        return truths.astype("boolean" if truths.hasnans else bool)
    return texts.of(column)
