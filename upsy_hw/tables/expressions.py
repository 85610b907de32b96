"""`--query` and `--derive`: the user's pandas expressions over a table's columns.

Only what the user typed is evaluated. A column reaches pandas as data under a name of our own, so
neither its heading nor its cells can become part of an expression.
"""

import keyword
import re
from typing import Any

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


def columns_in(expression: str, table: Table) -> set[int]:
    """The places of the table's columns that an expression names."""
    return _with_own_names(expression, table)[1]


def derive(table: Table, name: str, expression: str) -> tuple[Table, list[str]]:
    """The table with this column, in place of any that has its name."""
    option = f"--derive {name}={expression}"
    values = _evaluate(expression, table, option)
    notes = []
    if pd.api.types.is_bool_dtype(values) and not re.search(r"(is|not)(na|null)\b", expression):
        lacking = np.zeros(len(table), bool)
        for place in columns_in(expression, table):
            lacking |= table.column(place).missing()
        if lacking.any():
            notes.append(
                f"{option} gives true or false even where a cell is missing: "
                f"{table.rows_text(lacking)}. If those rows have no answer, leave them out with "
                "--query."
            )
    return table.with_column(name, values), notes


def passing(table: Table, expression: str) -> NDArray[np.bool_]:
    """The rows for which an expression is true."""
    values = _evaluate(expression, table, f"--query {expression}")
    if not pd.api.types.is_bool_dtype(values):
        raise InputError(
            f'--query {expression} is not true or false for each row. Write a test: "x > 0".'
        )
    keep: NDArray[np.bool_] = values.to_numpy(bool, na_value=False)
    return keep


def _evaluate(expression: str, table: Table, option: str) -> Any:
    text, places = _with_own_names(expression, table)
    for token in _TOKEN.finditer(text):
        if token["quoted"] is not None:
            table.place(token["quoted"])  # It names the column that the table lacks.
    columns = {f"column_{place}": _typed(table.column(place)) for place in places}
    try:
        values = pd.eval(text, engine="python", resolvers=[columns], local_dict={}, global_dict={})
        return pd.Series(values, index=range(len(table))).infer_objects()
    except pd.errors.UndefinedVariableError as error:
        name = str(error).split("'")[1]
        hint = "put quotes around a text, and `backticks` around a name with spaces"
        problem = unknown("column", name, filter(None, table.header), hint)
        raise InputError(f"{option}, on {table.path}: {problem}") from error
    except Exception as error:  # Whatever a method that the user called may raise.
        reason = re.sub(r"column_(\d+)", lambda n: table.header[int(n[1])], str(error))
        raise InputError(
            f"{option} cannot be worked out ({reason:.200}). Write it as for pandas' `eval`, with "
            "== to compare, quotes around a text, and `backticks` around a name with spaces."
        ) from error


def _with_own_names(expression: str, table: Table) -> tuple[str, set[int]]:
    places = set()

    def own_name(name: str) -> str:
        places.add(place := table.place(name))
        return f"column_{place}"

    def replace(token: re.Match[str]) -> str:
        if token["quoted"] is not None:
            return own_name(token["quoted"]) if token["quoted"] in table else token[0]
        if token["text"] or keyword.iskeyword(token["bare"]):
            return token[0]
        # PsychoPy's headings have dots in them, and so has a call such as `rt.abs()`.
        parts = token["bare"].split(".")
        for end in range(len(parts) - bool(token["after"]), 0, -1):
            if (name := ".".join(parts[:end])) in table:
                return own_name(name) + token[0][len(name) :]
        return token[0]

    return _TOKEN.sub(replace, expression), places


def _typed(column: Column) -> Any:
    """Numbers, truths or texts, each in one spelling."""
    if column.is_mostly_numeric():
        numbers = column.numbers()
        is_whole = (numbers % 1 == 0).all() and (np.abs(numbers) < 2**31).all()
        return pd.Series(numbers.astype(np.int64) if is_whole else numbers)
    names, codes = column.names(may_be_missing=True)
    if {fold(name) for name in names} <= {"true", "false"}:
        truths = pd.Series(column.truths())
        return truths.astype("boolean" if truths.hasnans else bool)
    return pd.Series(np.array([*names, None], object)[codes], dtype=object)
