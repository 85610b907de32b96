"""Items from a user's table, with a row an item and a column for each of its parameters."""

from pathlib import Path
from typing import Any

from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Choice, Plan
from upsy_hw.model.task import stream
from upsy_hw.procedures.given import Given
from upsy_hw.procedures.ladder import item_with
from upsy_hw.tables.column import Column
from upsy_hw.tables.sheet import read_table
from upsy_hw.tables.table import heading_key

MAX_ITEMS = 100_000


def from_table(path: Path, plan: Plan) -> Given:
    """Every row is made into an item now, so that a bad one stops nothing halfway."""
    example = plan.task.parameters(plan.task.sample(stream(plan.seed, "example")))
    table = read_table(path, example)
    if len(table) > MAX_ITEMS:
        raise InputError(f"{path} is past the limit of {MAX_ITEMS:,} items. Split it into parts.")
    if example and all(name in table for name in example):
        columns = {name: _values(table.column(name), like) for name, like in example.items()}
    else:
        spelling = {heading_key(name): name for name in example}
        columns = {
            spelling.get(heading_key(name), name.casefold()): _values(table.column(place), None)
            for place, name in enumerate(table.header)
            if name
        }
    choices = []
    for index, line in enumerate(table.lines):
        row = {name: values[index] for name, values in columns.items()}
        item = item_with(row, plan, index, f"{path}, line {line}")
        choices.append(Choice(item, plan.time_limit_s))
    procedure = Given(choices)
    procedure.default_items = len(choices)
    return procedure


def _values(column: Column, like: object) -> list[Any]:
    """As the type of the example, if there is one, and otherwise as they look."""
    if isinstance(like, bool | int | float):
        column.refuse(column.missing(), "An item needs all its parameters. Fill it in.")
    if isinstance(like, bool):
        return [bool(value) for value in column.truths()]
    if isinstance(like, int | float) or (like is None and column.numeric().all()):
        return [int(value) if value.is_integer() else value for value in column.numbers().tolist()]
    return [column.texts[code] for code in column.codes]
