"""A table whose cells are all text, whatever it was read from."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.tables.column import Column, Spelling, fold, place_text, widened


class Table:
    """The rows below the header, as text. `lines` has each row's line in the file."""

    def __init__(
        self, path: Path | str, header: list[str], cells: Any, spellings: list[Spelling]
    ) -> None:
        self.path = path
        self.header = header
        self._cells = cells
        self._spellings = spellings
        self.lines = cells.index.to_numpy()

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return heading_key(name) in map(heading_key, self.header)

    def column(self, name: str | int) -> Column:
        """A column by its place, or by its name in any letter case and spacing."""
        place = name if isinstance(name, int) else self.place(name)
        cells = self._cells[place].cat
        texts = [text.strip() for text in cells.categories]
        title = self.header[place] or str(place + 1)
        codes, spelling = cells.codes.to_numpy(), self._spellings[place]
        return Column(self.path, title, texts, codes, self.lines, spelling)

    def place(self, name: str) -> int:
        alike = [n for n, text in enumerate(self.header) if heading_key(text) == heading_key(name)]
        places = [n for n in alike if self.header[n] == name] or alike
        if not places:
            raise InputError(f"{self.path}: {unknown('column', name, filter(None, self.header))}")
        if len(places) > 1:
            raise InputError(f'{self.path} has {len(places)} columns named "{name}". Rename one.')
        return places[0]

    def where(self, keep: Any) -> "Table":
        """The rows for which `keep` is true, or those at the places that it lists."""
        return Table(self.path, self.header, self._cells.iloc[keep], self._spellings)

    def only(self, places: Collection[int]) -> "Table":
        """The columns at these places."""
        kept = sorted(places)
        cells = self._cells[kept].set_axis(range(len(kept)), axis=1)
        return Table(
            self.path, [self.header[n] for n in kept], cells, [self._spellings[n] for n in kept]
        )

    def with_column(self, name: str, values: Any) -> "Table":
        """With these values as a last column, or in place of the one of that name."""
        place = self.place(name) if name in self else len(self.header)
        cells, header, spellings = self._cells.copy(deep=False), [*self.header], [*self._spellings]
        cells[place] = as_text(pd.Series(values)).array
        header[place : place + 1] = [name]
        spellings[place : place + 1] = [Spelling(".", ".", (), spellings[0].missing_if_unread)]
        return Table(self.path, header, cells, spellings)

    def with_missing(self, name: str, tokens: Sequence[str]) -> "Table":
        """With more words for no value in one column."""
        place, spellings = self.place(name), [*self._spellings]
        missing = (*(spellings[place].missing or ()), *tokens)
        spellings[place] = structs.replace(spellings[place], missing=missing)
        return Table(self.path, self.header, self._cells, spellings)

    def with_missing_if_unread(self, tokens: tuple[str, ...]) -> "Table":
        """With these in place of the user's words for no value, in every column."""
        spellings = [
            structs.replace(each, missing=(), missing_if_unread=tokens) for each in self._spellings
        ]
        return Table(self.path, self.header, self._cells, spellings)

    def has_only_first_cell(self) -> NDArray[np.bool_]:
        others = self._cells.iloc[:, 1:]
        return rows_equal(others, [""] * others.shape[1]) & (len(self.header) > 2)

    def rows_text(self, rows: NDArray[np.bool_]) -> str:
        return f"{rows.sum():,} in all, the first on {place_text(self.path, self.lines[rows][0])}"


def heading_key(name: str) -> str:
    """What the spellings of one column's name have in common."""
    return fold(name).replace("_", "").replace("-", "").replace(" ", "")


def as_text(column: Any) -> Any:
    """A Series as a table holds it. Each distinct value is written once."""
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if pd.api.types.is_float_dtype(column):
        column = pd.Series(widened(column.to_numpy(na_value=np.nan)))
    if column.dtype == object:  # It may hold lists, or both 1 and True.
        column = column.astype(str).where(column.notna())
    codes, values = pd.factorize(column)
    places, texts = pd.factorize(np.array([*values.astype(str), ""], object))
    return pd.Series(pd.Categorical.from_codes(places[codes], pd.Index(texts, dtype=object)))


def rows_equal(cells: Any, texts: Sequence[str]) -> NDArray[np.bool_]:
    equal = np.ones(len(cells), bool)
    for (_, column), text in zip(cells.items(), texts, strict=True):
        matches = np.asarray(column.cat.categories.str.strip() == text)
        equal &= matches[column.cat.codes.to_numpy()]
        if not equal.any():
            break
    return equal
