"""Users' tables as they save them: CSV, TSV or xlsx, with whatever stands above the header."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.tables.column import Spelling, either_number, fold
from upsy_hw.tables.table import Table, as_text, heading_key, rows_equal

MAX_ROWS = 5_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 250_000_000
MAX_BYTES = 2_000_000_000
"""Of a text file, or of a workbook once unzipped."""
HEAD_ROWS = 100
"""The header must be among the first so many rows."""
SEPARATORS = ",;\t|"
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
"""What the first cell says in a row that sums up the others."""
_ON_ENCODING = "Save it as UTF-8, or give `upsy import` its --encoding, such as cp1252 or utf-16."


class Reading(Struct, frozen=True, kw_only=True):
    """What a user may have to say about a file, where the file itself leaves it open."""

    encoding: str = "utf-8-sig"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] = ()


def read_table(path: Path, expected: Collection[str] = (), reading: Reading | None = None) -> Table:
    """Read a table. Names that are `expected` in its header help to find it, and its sheet.

    A command that has no --missing gives no `reading`, and then no message advises that option.
    """
    missing = reading.missing if reading else None
    reading = reading or Reading()
    wanted = {heading_key(name) for name in expected}
    try:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        _refuse_size(path, path.stat().st_size, MAX_BYTES, "bytes")
        if path.suffix.lower() in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path} is in a format that is not read. Save it as xlsx or CSV.")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            cells, separator = _read_workbook(path, wanted, reading.sheet), ""
        else:
            cells, separator = _read_text(path, wanted, reading.encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    header, body = [text.strip() for text in cells.iloc[0]], cells.iloc[1:]
    # Files that were joined end to end repeat their header.
    body = body[~rows_equal(body, header) & ~rows_equal(body, [""] * len(header))]
    if body.empty:
        raise InputError(f"{path} has no rows below its header, on line {cells.index[0]}.")
    usual_mark = "," if separator == ";" else "."
    return Table(path, header, body, [Spelling(reading.decimal, usual_mark, missing)] * len(header))


def read_frame(frame: object, reading: Reading, name: str = "The DataFrame") -> Table:
    """A DataFrame's values as text, so that they are read as a file's are. Rows count from 0."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A {type(frame).__name__} is not a table. Give a DataFrame, or a path.")
    named = [key for key in frame.index.names if key is not None and key not in frame.columns]
    plain = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    if plain.empty:
        raise InputError("The DataFrame is empty.")
    cells = pd.DataFrame({n: as_text(column) for n, (_, column) in enumerate(plain.items())})
    header = [str(key).strip() for key in plain.columns]
    # Numbers are written with a point, so --decimal can speak only of the cells that were text.
    has_floats = any(map(pd.api.types.is_float_dtype, plain.dtypes))
    if reading.decimal == "," and has_floats:
        raise InputError("The DataFrame already holds numbers. Leave out `decimal`.")
    spelling = Spelling("." if has_floats else reading.decimal, ".", reading.missing)
    return Table(name, header, cells, [spelling] * len(header))


def _refuse_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"{path} is past the limit of {limit:,} {unit}. Split it into parts.")


def _find_header(head: Sequence[Sequence[str]], wanted: set[str]) -> tuple[int, int]:
    """The header's place among the first rows, and how many of the wanted names it has."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    # A title or a note fills few cells. A header fills all, but perhaps the one above row names.
    usual = _commonest([count for count in filled if count] or [0])
    first_full = next((n for n, count in enumerate(filled) if count >= max(usual - 1, 2)), 0)
    named = [len(wanted.intersection(map(heading_key, row))) for row in head] or [0]
    best = named.index(max(named))
    # A row of data may hold `left` or `correct`, but then it holds numbers too.
    if best > first_full and any(fold(cell).isdigit() for cell in head[best]):
        best = first_full
    best = best if named[best] else first_full
    return best, named[best]


def _from_header(path: Path, cells: Any, place: int) -> Any:
    """Drop what stands above the header, unless it is data, as where a sort moved the header."""
    rows = cells.head(place + HEAD_ROWS).to_numpy().tolist()
    shapes = [tuple(map(_cell_kind, row)) for row in rows]
    of_data = {shape for shape in shapes[place + 1 :] if "numeric" in shape and any(shape[1:])}
    for line, shape in zip(cells.index, shapes[:place], strict=False):
        # `Year,2024` above a table of two columns is a note, whatever it looks like.
        if shape in of_data and (shape[0] == "numeric" or any(shape[2:])):
            raise InputError(
                f"{path}, line {line} looks like data, but is above the header on line "
                f"{cells.index[place]}. Move the header to the top, or delete that line."
            )
    return cells.iloc[place:]


def _cell_kind(cell: str) -> str:
    return cell.strip() and ("text" if either_number(fold(cell)) is None else "numeric")


def _commonest(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda pair: pair[::-1])[0]


def _read_text(path: Path, wanted: set[str], encoding: str) -> tuple[Any, str]:
    """The cells from the header down, and the separator."""
    start, lines = _scan(path, encoding)
    try:
        heads = {
            mark: list(islice(csv.reader(io.StringIO(start), delimiter=mark), HEAD_ROWS))
            for mark in SEPARATORS
        }
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}. Look for an unclosed quote.") from error
    separator = max(SEPARATORS, key=lambda mark: _fitness(heads[mark], wanted))
    head = heads[separator]
    place, _ = _find_header(head, wanted)
    width, widest = len(head[place]), max(map(len, head))
    _refuse_size(path, widest, MAX_COLUMNS, "columns")
    _refuse_size(path, widest * lines, MAX_CELLS, "cells")
    try:
        with path.open(encoding=encoding) as file:
            cells = pd.read_csv(
                file,
                sep=separator,
                header=None,
                names=range(widest + 1),
                dtype=object,  # Read as categories, 01 may become the number 1.
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            ).astype("category")
    except pd.errors.ParserError as error:
        raise InputError(
            f"{path} is not a regular table ({str(error).split('error: ')[-1].strip()}). "
            "Look for an unclosed quote, or a separator inside a value."
        ) from error
    cells.index = _line_numbers(cells)
    _refuse_swallowed_rows(path, cells, separator, width)
    cells = _from_header(path, cells, place)
    spare = cells.iloc[:, width:]
    if not (fits := rows_equal(spare, [""] * spare.shape[1])).all():
        raise InputError(
            f"{path}, line {cells.index[fits.argmin()]} has more cells than the {width} of the "
            f"header on line {cells.index[0]}. Name every column, and put quotes around values "
            f"that hold {separator!r}."
        )
    return cells.iloc[:, :width], separator


def _refuse_swallowed_rows(path: Path, cells: Any, separator: str, width: int) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
    for _, column in cells.items():
        texts = column.cat.categories
        for text in texts[texts.str.contains("\n", regex=False)]:
            if any(line.count(separator) >= max(width - 1, 2) for line in text.split("\n")[1:]):
                raise InputError(
                    f"{path}, line {(column == text).idxmax()} opens a quote that takes in the "
                    "rows below it. Remove the quote or, if it is meant, the cell's line breaks."
                )


@contextmanager
def decoding(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        name = encoding.upper().removesuffix("-SIG")
        raise InputError(f"{path} is not {name} text. {_ON_ENCODING}") from error
    except LookupError as error:
        raise InputError(f'Unknown encoding "{encoding}". Try cp1252 or utf-16.') from error


def _scan(path: Path, encoding: str) -> tuple[str, int]:
    """Check that a file is text of a size that can be read, and give its start and its lines."""
    start, lines = "", 0
    with decoding(path, encoding), path.open(encoding=encoding) as file:
        while block := file.read(1_000_000):
            if "\0" in block:
                line = lines + block.count("\n", 0, block.index("\0")) + 1
                raise InputError(
                    f"{path}, line {line} has a NUL, so it is not text. {_ON_ENCODING}"
                )
            start = start or block
            lines += block.count("\n")
            _refuse_size(path, lines - HEAD_ROWS, MAX_ROWS, "rows")
    if not start.strip():
        raise InputError(f"{path} is empty.")
    return start, lines


def _fitness(head: list[list[str]], wanted: set[str]) -> tuple[int, bool, int]:
    """The right separator shows the wanted names, and cuts the header as it cuts the rows."""
    place, named = _find_header(head, wanted)
    usual = _commonest([len(row) for row in head if row])
    return named, usual > 1 and len(head[place]) == usual, usual


def _line_numbers(cells: Any) -> Any:
    """A quoted cell may span lines, and so push down the rows that follow it."""
    spans = np.ones(len(cells), np.int64)
    for _, column in cells.items():
        breaks = np.asarray(column.cat.categories.str.count("\n"))
        if breaks.any():
            spans += breaks[column.cat.codes.to_numpy()]
    return np.cumsum(spans) - spans + 1


def _read_workbook(path: Path, wanted: set[str], sheet: str | None) -> Any:
    """The cells from the header down, on the one sheet that holds the table."""
    try:
        with zipfile.ZipFile(path) as archive:
            unzipped = sum(member.file_size for member in archive.infolist())
        _refuse_size(path, unzipped, MAX_BYTES, "bytes, once unzipped")
        with path.open("rb") as file, pd.ExcelFile(file, engine="openpyxl") as book:
            for page in book.book.worksheets:
                _refuse_size(path, (page.max_row or 0) * (page.max_column or 0), MAX_CELLS, "cells")
            sheet = _choose_sheet(path, book, wanted, sheet)
            cells = _sheet_text(book, sheet)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets its parsers' errors through, of many kinds.
        raise InputError(
            f"{path} is not a whole xlsx workbook ({error}). Save it again."
        ) from error
    if cells.empty:
        raise InputError(f'{path}: the sheet "{sheet}" is empty.')
    cells.index += 1
    place, _ = _find_header(cells.head(HEAD_ROWS).to_numpy().tolist(), wanted)
    return _from_header(path, cells, place).astype("category")


def _choose_sheet(path: Path, book: Any, wanted: set[str], sheet: str | None) -> str:
    names: list[str] = book.sheet_names
    if sheet is not None:
        if sheet not in names:
            raise InputError(f"{path}: {unknown('sheet', sheet, names)}")
        return sheet
    heads = {name: _sheet_text(book, name, HEAD_ROWS).to_numpy().tolist() for name in names}
    named = {name: _find_header(head, wanted)[1] for name, head in heads.items() if head}
    # A sheet that lacks a column or two may still hold trials, which must not be passed over.
    most = max(named.values(), default=0)
    best = [name for name, count in named.items() if count == most or 2 * count > most]
    if len(best) > 1:
        raise InputError(
            f"{path} has several sheets that could be the table: {', '.join(best)}. "
            "Save one by itself, or give `upsy import` its --sheet."
        )
    return (best or names)[0]


def _sheet_text(book: Any, sheet: str, rows: int | None = None) -> Any:
    cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)
    # pandas gives NaN for #REF! and its kin, which must not pass for a missing answer.
    return cells.map(lambda cell: "#ERROR" if pd.isna(cell) else str(cell))
