"""Dates and times as people and programs write them."""

import re
from collections.abc import Sequence
from datetime import datetime, time
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from upsy_hw.records.source import Dated
from upsy_hw.tables.column import Column

_DAYS = (
    *(mark.join(order) for mark in "/-." for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
    *(mark.join(order) for mark in "/-." for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))),
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%y-%m-%d"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_PSYCHOPY = ("%Y_%b_%d_%H%M", "%Y-%m-%d_%Hh%M.%S.%f")
_ISO = "ISO 8601"
_LAYOUTS = (_ISO, *map("".join, product(_DAYS, _TIMES)), *_PSYCHOPY)
_YEARS = range(1900, 2200)


class Start(NamedTuple):
    """When a session really began, and whether more than its day is known."""

    at: datetime
    dated: Dated = "time"

    @classmethod
    def earliest(cls, times: Sequence[datetime]) -> Self:
        """A spreadsheet writes a bare day as its midnight."""
        first = min(times, key=lambda each: each.replace(tzinfo=None))
        return cls(first, "day" if all(each.time() == time() for each in times) else "time")


def read_dates(column: Column, layout: str | None) -> list[datetime]:
    """One for each of the column's distinct texts. `layout` is as for `strptime`."""
    column.refuse(column.missing(), "Every row needs its date. Fill it in, or use --where.")
    texts = [" ".join(text.split()) for text in column.texts]
    advice = 'Give --date-format, such as "%d/%m/%Y" or "%m/%d/%Y %H:%M".'
    # One slip should be named as such, and not be blamed on the rows that are right.
    samples = (texts[0], texts[len(texts) // 2], texts[-1])
    layouts = list(dict.fromkeys(each for text in samples for each in layouts_of(text)))
    readings = [[parse(t, each) for t in texts] for each in ([layout] if layout else layouts)]
    whole = [dates for dates in readings if None not in dates]
    if not whole:
        best = min(readings, key=lambda dates: dates.count(None), default=[None] * len(texts))
        unread = np.array([date is None for date in best])[column.codes]
        column.refuse(unread, f"Expected a date, written as in the other rows. {advice}")
    for other in whole[1:]:
        differs = np.array([ours != theirs for ours, theirs in zip(whole[0], other, strict=True)])
        column.refuse(differs[column.codes], f"It could be either of two days. {advice}")
    return [date for date in whole[0] if date]


def layouts_of(text: str) -> list[str]:
    """Each usual way in which a text can be read as a date."""
    return [layout for layout in _LAYOUTS if parse(text, layout)]


def parse(text: str, layout: str = _ISO) -> datetime | None:
    try:
        date = datetime.fromisoformat(text) if layout == _ISO else datetime.strptime(text, layout)
    except (ValueError, re.error):
        return None
    # `strptime` would take 201011, which may be 11 October 2020, for 1 January 2010.
    return date if date.year in _YEARS and not (layout == "%Y%m%d" and len(text) < 8) else None
