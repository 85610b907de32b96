"""A result as sentences and tables, which read the same in a terminal and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from html import escape
from io import StringIO
from typing import NamedTuple

WIDTH = 120


class Table(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    title: str = ""


Block = str | Table
"""All of it is shown as plain text, whatever markup it seems to hold."""


class Displayed(ABC):
    """Shows as its blocks when it is printed, or is a notebook cell's value."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """The sentences and tables, as the command prints them."""

    def __repr__(self) -> str:
        return as_text(self._blocks()).rstrip()

    def _repr_html_(self) -> str:
        return as_html(self._blocks())


def as_text(blocks: Iterable[Block], width: int = WIDTH) -> str:
    return "".join(
        f"{block}\n" if isinstance(block, str) else _table_as_text(block, width)
        for block in blocks
        if block
    )


def _table_as_text(table: Table, width: int) -> str:
    import rich.box
    import rich.table
    from rich.console import Console
    from rich.text import Text

    drawn = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, title=Text(table.title), title_justify="left", show_edge=False
    )
    for name in table.header:
        drawn.add_column(Text(name), overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(_cell(cell)) for cell in row))
    text = StringIO()
    Console(file=text, width=width, color_system=None, force_jupyter=False).print(drawn)
    return text.getvalue()


def as_html(blocks: Iterable[Block]) -> str:
    parts = [
        f"<p>{escape(block)}</p>" if isinstance(block, str) else _table_as_html(block)
        for block in blocks
        if block
    ]
    # The classes keep a notebook from reading a name with a dollar sign as mathematics.
    opening = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
    return "\n".join([opening, *parts, "</div>"])


def _table_as_html(table: Table) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        texts = map(_cell, cells)
        each = (f'<{tag} style="{_style(text)}">{escape(text)}</{tag}>' for text in texts)
        return f"<tr>{''.join(each)}</tr>"

    caption = f"<caption>{escape(table.title)}</caption>" if table.title else ""
    body = "".join(row("td", cells) for cells in table.rows)
    head = f"{caption}<thead>{row('th', table.header)}</thead>"
    return f'<table style="margin-bottom:1em">{head}<tbody>{body}</tbody></table>'


def _style(text: str) -> str:
    """An estimate is not broken within its interval, though it may be before it."""
    unbroken = ";white-space:pre" if text.endswith("]") else ""
    return f"text-align:left;padding:.2em .6em{unbroken}"


def _cell(value: object) -> str:
    return "" if value is None else str(value)
