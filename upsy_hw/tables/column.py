"""One column of a user's table, and the ways in which people spell its values.

Each distinct text is read once, so a million rows cost little more than their spellings.
"""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError

MISSING = frozenset(("", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "none", "missing"))
NO_NAME = frozenset(("", "NA", "N/A", "#N/A", "<NA>", "NaN"))
"""Fewer, and in this letter case: a dog may be called Nan, and a treatment none."""
TRUTH = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "correct"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n", "incorrect", "wrong"), 0.0),
}

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_FULL_STOP = re.compile(r"(?<=\w)\.$")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LOOKALIKES = str.maketrans({"’": "'", "‘": "'", "−": "-", "\u200b": "", "\ufeff": ""})
_RAISED = str.maketrans({digit: f"^{digit}" for digit in "⁰¹²³⁴⁵⁶⁷⁸⁹"})
"""Otherwise 10², or 5 with the footnote ¹, would be normalised to 102 or 51."""

Floats = NDArray[np.float64]


def fold(text: str) -> str:
    """What all spellings of one value share, whatever their case, spacing or last `.0`."""
    normal = unicodedata.normalize("NFKC", text.translate(_RAISED))
    plain = " ".join(normal.translate(_LOOKALIKES).casefold().split())
    return whole[1] if (whole := _WHOLE.fullmatch(plain)) else _FULL_STOP.sub("", plain)


def place_text(source: Path | str, line: int) -> str:
    """A file has lines. A DataFrame, which has only a name here, has rows."""
    return f"{'line' if isinstance(source, Path) else 'row'} {line}"


class Spelling(Struct, frozen=True):
    decimal: str | None
    """The decimal mark, if the user gave it."""
    usual_decimal: str
    """The one that goes with the file's separator."""
    missing: tuple[str, ...] | None
    """The user's own words for no value, or None if the command takes none."""
    missing_if_unread: tuple[str, ...] = ()
    """Words that mean no value only where they can mean nothing else, as `err` among numbers."""


class Column:
    """`texts` are the distinct cells, and `codes` says which of them each row has."""

    def __init__(
        self,
        path: Path | str,
        name: str,
        texts: Sequence[str],
        codes: NDArray[Any],
        lines: NDArray[Any],
        spelling: Spelling,
    ) -> None:
        used, self.codes = np.unique(codes, return_inverse=True)
        self.texts = [texts[code] for code in used]
        self.name = name
        self._keys = [fold(text) for text in self.texts]
        self._path, self._lines, self._spelling = path, lines, spelling
        self._own_missing = frozenset(map(fold, spelling.missing or ()))
        self._missing = MISSING | self._own_missing

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        """Stop if any row is bad, naming the first one's value and line, and its frequency."""
        if not bad.any():
            return
        first = bad.argmax()
        text = self.texts[self.codes[first]]
        times = int((bad & self._each([other == text for other in self.texts])).sum())
        value = json.dumps(text[:80], ensure_ascii=False) if text else "an empty cell"
        often = "once" if times == 1 else f"{times} times"
        raise InputError(
            f'{self._path}: column "{self.name}" has {value} {often}, first on '
            f"{place_text(self._path, self._lines[first])}. {problem}"
        )

    def _each(self, values: Sequence[Any]) -> NDArray[Any]:
        return np.array(values)[self.codes]

    def missing(self) -> NDArray[np.bool_]:
        return self._each([key in self._missing for key in self._keys])

    def spelt(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        """Which rows have one of these texts, whatever its case and spacing."""
        keys = set(map(fold, texts))
        return self._each([key in keys for key in self._keys])

    def _read(self, meaning: Callable[[str], float | None], expected: str) -> Floats:
        excused = set(map(fold, self._spelling.missing_if_unread))
        values = [math.nan if key in self._missing else meaning(key) for key in self._keys]
        values = [
            math.nan if value is None and key in excused else value
            for key, value in zip(self._keys, values, strict=True)
        ]
        advice = "Correct it"
        if self._spelling.missing is not None:
            advice += " or, if it stands for no value, give it as --missing"
        unread = self._each([value is None for value in values])
        self.refuse(unread, f"Expected {expected}. {advice}.")
        return self._each(values)

    def choices(self, meanings: Mapping[str, float], expected: str) -> Floats:
        """Each row's meaning, looked up in lower case, or NaN where it is missing."""

        def meaning(key: str) -> float | None:
            number = _number(key, ".")
            return meanings.get(key if number is None else f"{number:.15g}")

        return self._read(meaning, expected)

    def truths(self) -> Floats:
        """1 for right, 0 for wrong and NaN for missing."""
        return self.choices(TRUTH, "1 or 0, true or false, yes or no, or correct or incorrect")

    def numbers(self) -> Floats:
        """Finite numbers, or NaN where missing."""
        return self._read(partial(_number, mark=self._decimal_mark()), "a number")

    def numeric(self) -> NDArray[np.bool_]:
        """Which rows look like numbers, with either decimal mark."""
        return self._each([either_number(key) is not None for key in self._keys])

    def is_mostly_numeric(self) -> bool:
        return bool(2 * self.numeric().sum() >= (~self.missing()).sum())

    def _decimal_mark(self) -> str:
        if self._spelling.decimal:
            return self._spelling.decimal
        numbers = {key for key in self._keys if either_number(key) is not None} - self._missing
        marked = {mark: {key for key in numbers if mark in key} for mark in ".,"}
        mark = max(marked, key=lambda mark: len(marked[mark]))
        # 1.250 beside 980 is a thousand and more, and beside 0.980 it is not.
        hundreds = any(len(key) == 3 and key.isdigit() for key in numbers)
        if all(marked.values()):
            doubtful = min(reversed(marked.values()), key=len)
        elif hundreds or mark != self._spelling.usual_decimal:
            doubtful = marked[mark] if all(map(_MAYBE_THOUSANDS.fullmatch, marked[mark])) else set()
        else:
            doubtful = set()
        self.refuse(
            self._each([key in doubtful for key in self._keys]),
            "Its mark may set off decimals or thousands. Save the column with one decimal mark and "
            'none for thousands, or give `upsy import` its --decimal, "." or ",".',
        )
        return mark

    def names(self, *, may_be_missing: bool = False) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct names, each in its commonest spelling, and each row's (−1 for none)."""
        tokens = self._own_missing if may_be_missing else ()
        places: dict[str, int] = {}
        names: list[str] = []
        place_of = [-1] * len(self.texts)
        for code in np.argsort(-np.bincount(self.codes), kind="stable"):
            text, key = self.texts[code], self._keys[code]
            if text not in NO_NAME and key not in tokens:
                if key not in places:
                    places[key] = len(names)
                    name = unicodedata.normalize("NFC", " ".join(text.split()))
                    names.append(key if _WHOLE.fullmatch(text) else name)
                place_of[code] = places[key]
        return names, self._each(place_of)

    def equals(self, value: str) -> NDArray[np.bool_]:
        """Which rows have this value, in any spelling."""
        wanted = fold(value)
        same = [key == wanted for key in self._keys]
        if value.strip() in NO_NAME:
            same = [hit or text in NO_NAME for hit, text in zip(same, self.texts, strict=True)]
        elif (number := either_number(wanted)) is not None:
            equal = [either_number(key) == number for key in self._keys]
            # 001 beside 1 is another subject, but 0.50 beside 0.5 is the same amount.
            same = same if any(same) and wanted.isdigit() else equal
        return self._each(same)


def _number(key: str, mark: str) -> float | None:
    thousands = "," if mark == "." else "."
    if thousands in key:
        if not re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{mark}\d*)?", key):
            return None
        key = key.replace(thousands, "")
    key = key.replace(mark, ".")
    return float(key) if _NUMBER.fullmatch(key) and math.isfinite(float(key)) else None


def widened(values: Any) -> Floats:
    """As 64-bit floats. A 32-bit 0.1 stays 0.1, where a cast would give 0.10000000149."""
    numbers = np.asarray(values)
    if numbers.dtype not in (np.float16, np.float32):
        return numbers.astype(float)
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.asarray(distinct.astype(str).astype(float)[places])


def either_number(key: str) -> float | None:
    return _number(key.replace(",", "."), ".")
