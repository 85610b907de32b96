"""Each subject's days, and what it did on each."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import count
from math import inf, nan
from typing import NamedTuple

import numpy as np

from upsy_hw.records.details import dated, day_of
from upsy_hw.records.events import Events, events_of, has_one_clock
from upsy_hw.records.items import ItemTable
from upsy_hw.records.pooling import GROUPINGS, split
from upsy_hw.records.session import Session, have_score
from upsy_hw.reports.events.choosing import Chosen

_DAY_S = 86_400


class Stretch(NamedTuple):
    """A session, or one day of a session that ran for several."""

    session: Session
    date: date
    rows: slice = slice(None)
    from_s: float = -inf
    until_s: float = inf


class Day(NamedTuple):
    """What one subject did on one day, in one task and stage."""

    number: int
    stage: str
    stretches: list[Stretch]

    def share_correct(self) -> tuple[float, float]:
        """Of the items that had a right answer, and how many they were. No answer is not right."""
        right = given = 0
        for stretch in self.stretches:
            if have_score([stretch.session]):
                items = ItemTable([stretch.session])
                counted = (items.counts & ~items.tie)[stretch.rows]
                right += int((items.correct[stretch.rows] & counted).sum())
                given += int(counted.sum())
        return (right / given, given) if given else (nan, nan)

    def rate(self, event: Chosen, logs: Mapping[Session, Events]) -> tuple[float, float]:
        """In a minute, and the minutes."""
        events, seconds = 0, 0.0
        for session, _, _, from_s, until_s in self.stretches:
            if log := logs.get(session):
                times_s = log.time_s[event.among(log)]
                events += int(((from_s <= times_s) & (times_s < until_s)).sum())
                seconds += min(until_s, log.end_s) - max(from_s, log.start_s)
        return (60 * events / seconds, seconds / 60) if seconds else (nan, nan)


def are_dated(sessions: Sequence[Session]) -> bool:
    return all(map(day_of, sessions))


def days_of(sessions: Sequence[Session]) -> dict[str, list[Day]]:
    """By subject, from its first day as 1. Unless all have a date, each session is a day."""
    by_date, courses = are_dated(sessions), {}
    for subject, own in split(sessions, GROUPINGS["subject"]).items():
        own.sort(key=lambda session: session.place_in_time)
        if by_date:
            stretches = [stretch for session in own for stretch in _by_day(session)]
            first = min(stretch.date for stretch in stretches)
            numbers = [(stretch.date - first).days + 1 for stretch in stretches]
        else:
            stretches = [Stretch(session, session.started.date()) for session in own]
            places = dict(zip(dict.fromkeys(session.location for session in own), count(1)))
            numbers = [places[session.location] for session in own]
        days: dict[tuple[int, str], list[Stretch]] = {}
        for number, stretch in zip(numbers, stretches, strict=True):
            stage = stretch.session.stage or stretch.session.manifest.task.name
            days.setdefault((number, stage), []).append(stretch)
        in_order = sorted(days, key=lambda key: key[0])
        courses[subject] = [Day(*key, days[key]) for key in in_order]
    return courses


def _by_day(session: Session) -> Iterator[Stretch]:
    """A session in a home cage is cut at each midnight. One of less than a day is left whole."""
    start = session.started
    is_long = session.duration_s > _DAY_S and dated(session) == "time" and not session.is_part
    log = events_of(session) if is_long and has_one_clock(session) else None
    if not log or log.end_s - log.start_s <= _DAY_S:
        yield Stretch(session, start.date())
        return
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
    midnight_s = log.start_s - (start - midnight).total_seconds()
    starts_s = np.fmax.accumulate(np.array([item.start_s for item in log.details], float))
    # Only days with an event are taken, since a wrong stamp may lie years away.
    for number in np.unique((log.time_s - midnight_s) // _DAY_S).tolist():
        bounds_s = midnight_s + number * _DAY_S, midnight_s + (number + 1) * _DAY_S
        rows = slice(*np.searchsorted(np.nan_to_num(starts_s, nan=log.start_s), bounds_s))
        yield Stretch(session, start.date() + timedelta(number), rows, *bounds_s)
