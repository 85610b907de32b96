"""Learning across days: how well each subject did on each day, and how much it did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import betaincinv

from upsy_hw.model.errors import InputError
from upsy_hw.records.details import day_of
from upsy_hw.records.items import Floats, ItemTable
from upsy_hw.records.pooling import GROUPINGS, shared, split
from upsy_hw.records.session import Session, have_score
from upsy_hw.reports import drawing
from upsy_hw.reports.drawing import COLOURS, GREY, Plot
from upsy_hw.reports.events.choosing import Chosen, Logs

MAX_STAGES = 12


class Day(NamedTuple):
    """One subject's sessions of one task and stage on one day."""

    number: int
    stage: str
    sessions: list[Session]


class Rates:
    """How often an event came in each session, and the session's seconds."""

    def __init__(self, logs: Logs, event: Chosen) -> None:
        self.words = event.words
        self.tallies = {
            log.session: (int(event.among(log).sum()), log.end_s - log.start_s) for log in logs.each
        }


def days_of(sessions: Sequence[Session]) -> dict[str, list[Day]]:
    """By subject, from its first day as 1. Unless all have a date, each session is a day."""
    are_dated = all(map(day_of, sessions))
    courses = {}
    for subject, own in split(sessions, GROUPINGS["subject"]).items():
        own.sort(key=lambda session: session.place_in_time)
        first = min(session.started.date() for session in own)
        numbers = {
            session: (session.started.date() - first).days + 1 if are_dated else place
            for place, session in enumerate(own, 1)
        }
        parts = split(own, lambda s: (numbers[s], s.stage or s.manifest.task.name))  # noqa: B023
        courses[subject] = [Day(*key, part) for key, part in parts.items()]
    return courses


def learning_across_days(sessions: Sequence[Session], counted: Rates | None = None) -> Plot:
    """The share correct; or, if an event is `counted`, its rate."""
    courses = days_of(sessions)
    figure = drawing.new_figure(4.0)
    above, below = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    are_many = len(courses) > len(COLOURS)
    labels = list(split(sessions, GROUPINGS["group" if are_many else "subject"]))
    handles = {}
    points: dict[str, list[tuple[int, float]]] = {}
    for subject, days in courses.items():
        label = GROUPINGS["group"](days[0].sessions[0]) if are_many else subject
        style = drawing.style_of(labels.index(label))
        look = {"color": style["color"], "alpha": 0.25, "linewidth": 0.8} if are_many else style
        values = np.array([_rate(day, counted) if counted else _share(day) for day in days])
        handles[label] = _draw_course(above, days, values[:, 0], look)
        _draw_course(below, days, values[:, 1], look)
        points.setdefault(label, []).extend(
            zip((d.number for d in days), values[:, 0], strict=True)
        )
        if not counted and not are_many:
            _draw_intervals(above, days, values, style["color"])
    if all(np.isnan(value) for own in points.values() for _, value in own):
        raise InputError(
            "These sessions have no item that is right or wrong. Name an event to count with --of."
        )
    if are_many:
        handles = {x: _draw_mean(above, points[x], labels.index(x)) for x in points}
    if len(courses) == 1:
        _name_stages(above, *courses.values())
    if len(courses) > 1:
        drawing.legend(above, handles)
    _name_axes(above, below, sessions, counted)
    what = f"How often {drawing.brief(counted.words)} came" if counted else "The share correct"
    bars = (
        "; a bold line is a group's mean"
        if are_many
        else ""
        if counted
        else ", with its 95% interval"
    )
    meaning = f"{what} on each day{bars}. A line breaks where the task or its stage changed."
    return Plot("days", "Learning across days", meaning, figure)


def _share(day: Day) -> tuple[float, float]:
    """Of the items that had a right answer, and how many they were. No answer is not right."""
    items = ItemTable(day.sessions)
    rows = items.counts & ~items.tie
    if not (rows.any() and have_score(day.sessions)):
        return np.nan, np.nan
    return float(items.correct[rows].mean()), int(rows.sum())


def _rate(day: Day, rates: Rates) -> tuple[float, float]:
    """In a minute, and the minutes."""
    known = [rates.tallies[each] for each in day.sessions if each in rates.tallies]
    count, minutes = sum(n for n, _ in known), sum(seconds for _, seconds in known) / 60
    return (count / minutes, minutes) if minutes else (np.nan, np.nan)


def _draw_course(axes: Axes, days: Sequence[Day], values: Floats, look: dict[str, Any]) -> Any:
    breaks = [n for n in range(1, len(days)) if days[n].stage != days[n - 1].stage]
    numbers = np.insert(np.array([day.number for day in days], float), breaks, np.nan)
    (line,) = axes.plot(numbers, np.insert(values, breaks, np.nan), **look)
    return line


def _draw_intervals(axes: Axes, days: Sequence[Day], values: Floats, colour: str) -> None:
    """Clopper and Pearson's."""
    share, items = values.T
    right = np.round(share * items)
    low = np.where(right == 0, 0, betaincinv(right, items - right + 1, 0.025))
    high = np.where(right == items, 1, betaincinv(right + 1, items - right, 0.975))
    axes.vlines([day.number for day in days], low, high, color=colour, linewidth=0.8, alpha=0.6)


def _draw_mean(axes: Axes, points: Sequence[tuple[int, float]], index: int) -> Any:
    numbers, values = np.array(points).T
    known = ~np.isnan(values)
    days, places = np.unique(numbers[known], return_inverse=True)
    means = np.bincount(places, values[known]) / np.bincount(places)
    (line,) = axes.plot(days, means, linewidth=2, **drawing.style_of(index))
    return line


def _name_stages(axes: Axes, days: Sequence[Day]) -> None:
    """As ticks along the top, where each begins."""
    firsts = [day for n, day in enumerate(days) if not n or day.stage != days[n - 1].stage]
    if not 1 < len(firsts) <= MAX_STAGES:
        axes.set_title(drawing.brief(days[0].sessions[0].subject, 90))
        return
    names: dict[float, list[str]] = {}
    for day in firsts:
        names.setdefault(day.number, []).append(drawing.brief(day.stage, 16))
    top = axes.secondary_xaxis("top")
    top.set_xticks(list(names), [", ".join(own) for own in names.values()], rotation=30, ha="left")
    top.spines["top"].set_visible(False)
    for number in names:
        axes.axvline(number, color="#dddddd", linewidth=0.7, zorder=0)


def _name_axes(
    above: Axes, below: Axes, sessions: Sequence[Session], counted: Rates | None
) -> None:
    if counted:
        above.set_ylabel(f"{drawing.brief(counted.words, 24)}, a minute")
        above.set_ylim(bottom=0)
    else:
        above.set(ylabel="Correct", ylim=(-0.03, 1.03))
        above.yaxis.set_major_formatter(PercentFormatter(1))
        if chance := shared(session.manifest.task.chance for session in sessions):
            above.axhline(chance, color=GREY, linewidth=0.7, linestyle="--", zorder=0)
    below.set_ylabel("Minutes" if counted else "Items")
    below.set_ylim(0, below.dataLim.y1 * 1.15)
    below.set_xlabel("Day, from each subject's first" if all(map(day_of, sessions)) else "Session")
    below.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
