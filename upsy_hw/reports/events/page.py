"""Which plots of events a task class gets in a report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from matplotlib.figure import Figure

from upsy_hw.model.errors import InputError
from upsy_hw.model.traits import EventPlot
from upsy_hw.records.events import has_one_clock
from upsy_hw.records.pooling import GROUPINGS, split
from upsy_hw.records.session import Session, have_score
from upsy_hw.reports.drawing import Plot, house_style
from upsy_hw.reports.events.choosing import PRESSES, Logs
from upsy_hw.reports.events.cumulative import cumulative_record
from upsy_hw.reports.events.days import are_dated, days_of
from upsy_hw.reports.events.learning import share_by_day
from upsy_hw.reports.events.raster import MAX_PANELS, raster

MAX_SUBJECTS = 8
MAX_SESSIONS = 3
"""Of each subject: its latest. A report does not read every log again."""


def report_figures(sessions: Sequence[Session]) -> list[tuple[str, str, Figure]]:
    """For sessions of one class: each plot's title, its caption and its figure."""
    with house_style():
        return [*_of_events(sessions), *_of_days(sessions)]


def _of_events(sessions: Sequence[Session]) -> Iterator[tuple[str, str, Figure]]:
    # A session whose settings were changed comes as several, which share one log.
    clocked = list({each.location: each for each in sessions if has_one_clock(each)}.values())
    wanted = sessions[0].manifest.task.traits.plots
    if not wanted and sessions[0].is_imported:
        wanted = (EventPlot("cumulative"), EventPlot("raster"))
    if not (clocked and wanted):
        return
    subjects = list(split(clocked, GROUPINGS["subject"]).values())[:MAX_SUBJECTS]
    shown = list(chain.from_iterable(own[-MAX_SESSIONS:] for own in subjects))
    part = f" It shows {len(shown)} of {len(clocked)} sessions." * (len(shown) < len(clocked))
    logs = Logs(list(map(_whole, shown)))
    for asked in wanted:
        with suppress(InputError):  # A subject may never have done what the plot is of.
            plot = _draw(logs, asked)
            yield plot.title, plot.meaning + part, plot.figure


def _whole(session: Session) -> Session:
    if not session.is_part:
        return session
    return replace(Session.read(session.record()), subject=session.subject, name=session.name)


def _draw(logs: Logs, asked: EventPlot) -> Plot:
    events = list(filter(None, map(logs.find, asked.events)))[:MAX_PANELS]
    if not asked.events:
        is_imported = logs.each[0].session.is_imported
        events = logs.responses(2 if asked.kind == "raster" else 4) if is_imported else [PRESSES]
    if not events:
        raise InputError("There is nothing to draw.")
    if asked.kind == "cumulative":
        return cumulative_record(logs, events, logs.reward())
    return raster(logs, events, logs.choose(asked.around), asked.window_s, asked.by)


def _of_days(sessions: Sequence[Session]) -> Iterator[tuple[str, str, Figure]]:
    courses = days_of(sessions).values()
    # Sessions with no dates may be blocks or conditions, and two of them show no course.
    least = 2 if are_dated(sessions) else 3
    if have_score(sessions) and any(len({day.number for day in x}) >= least for x in courses):
        with suppress(InputError):
            plot = share_by_day(sessions)
            yield plot.title, plot.meaning, plot.figure
