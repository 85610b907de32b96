"""What every command shares: results on standard output, all else on standard error."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from upsy_hw.reports.display import Block

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


def option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


def print_json(value: Any) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value, enc_hook=str)).decode())


def show(blocks: Iterable["Block"]) -> None:
    from upsy_hw.reports.display import WIDTH, as_text

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH
    print(as_text(blocks, width), end="")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from upsy_hw.reports.display import Table

    show([Table(header, rows, title)])


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Users' tasks and agents may print, even from C; standard output is for the result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
