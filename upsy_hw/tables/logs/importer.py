"""A log, or a folder of logs, becomes sessions. One file is in memory at a time."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.records.identity import some
from upsy_hw.records.names import name_key
from upsy_hw.records.source import Source
from upsy_hw.tables.drafts import Draft, manifest_of, source_file
from upsy_hw.tables.grouping import Names, Part
from upsy_hw.tables.items import Items, read_items
from upsy_hw.tables.logs.exported import restored
from upsy_hw.tables.logs.formats import FORMATS, check_format, files_at, suggestion
from upsy_hw.tables.logs.log import Log, LogTrials, NoLogError, trials_from
from upsy_hw.tables.logs.trials import as_frame, find_trials, interleaved, shares, with_moments
from upsy_hw.tables.request import LogOptions, Request
from upsy_hw.tables.shaping import NoRowsError
from upsy_hw.tables.sheet import read_frame
from upsy_hw.tables.table import Table, heading_key
from upsy_hw.tables.trials import ANY_TASK, UNJUDGED, ImportedTask, task_of
from upsy_hw.tables.trials.table import LOG_TASK

MAX_NOTES = 20


class _Span(NamedTuple):
    start: datetime
    length_s: float
    path: Path


class LogImport:
    """Its `notes` are whole once all of its `drafts` have been taken."""

    def __init__(self, top: Path, request: Request, now: datetime) -> None:
        self._top, self._request, self._now = top, request, now
        self._format = _checked_format(request)
        self._notes: dict[str, None] = {}
        self._moments: dict[str, None] = {}
        self._programs: dict[str, None] = {}
        self._spans: dict[str, list[_Span]] = defaultdict(list)
        self._task, self._has_trials = LOG_TASK, False
        self._idle: list[tuple[Log, Names, Source]] = []
        """Logs with no trial, which wait for the others' task so as to be of their class."""
        self._no_rows: NoRowsError | None = None

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        more = [f"And {len(notes) - MAX_NOTES} more notes."] if len(notes) > MAX_NOTES else []
        return notes[:MAX_NOTES] + more

    def drafts(self) -> Iterator[Draft]:
        files, others = files_at(self._top), []
        for path in files:
            try:
                yield from self._of_file(path)
            except NoLogError:
                if path == self._top:
                    raise
                others.append(str(path.relative_to(self._top)))
            except OSError as error:
                raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
        title = FORMATS[self._format].title
        if len(others) == len(files):
            raise InputError(f"{self._top} holds no {title} log. {suggestion(self._top)}".strip())
        self._check_whole()
        for log, names, source in self._idle:
            yield self._without_trials(log, names, source)
        said = [f"Files that hold no {title} log are left out: {some(others)}."] if others else []
        self._notes = dict.fromkeys(said) | self._notes

    def _of_file(self, path: Path) -> Iterator[Draft]:
        request = self._request
        check_format(path, self._format)
        if self._format == "nwb" and not request.task and (own := restored(path)):
            if request != Request(log=LogOptions(format="nwb")):
                raise InputError(
                    f"{path} was exported by upsy-hw, and comes back as it was. Give no option "
                    "but --format nwb, or give --task to read its trials as a table."
                )
            yield from own
            return
        logs = FORMATS[self._format].read(path, request)
        count = 0
        for count, log in enumerate(logs, 1):
            if count == 1:
                source = source_file(path, request, self._now)
            yield from self._of_log(path, log, structs.replace(source, about=log.about))
        if not count:
            raise InputError(f"{path} is cut off before the end of its first session.")

    def _of_log(self, path: Path, log: Log, source: Source) -> Iterator[Draft]:
        request = self._request
        names = self._names(path, log)
        self._moments |= dict.fromkeys(log.entries.moments)
        self._note(*log.notes)
        if program := log.about.get("program"):
            self._programs[program] = None
        if log.start and log.start.dated == "time" and len(log.entries):
            span = _Span(log.start.at.replace(tzinfo=None), np.ptp(log.entries.times_s), path)
            self._spans[name_key(names.subject)].append(span)
        trials = find_trials(log, request)
        if trials and (items := self._passing_items(path, log, trials, names)):
            yield from self._with_trials(log, trials, items, source)
        elif self._has_trials or not (_wants_trials(request) or log.chance):
            yield self._without_trials(log, names, source)
        else:
            self._idle.append((log, names, source))

    def _names(self, path: Path, log: Log) -> Names:
        if not (subject := self._request.subject or log.subject):
            self._note("A log that names no subject is named after its file. Give --subject.")
        session = path.stem
        if log.start and log.start.dated == "time":
            session = f"{log.start.at:%Y-%m-%d-%H%M%S}"
        return Names(self._request.group or "", subject or path.stem, session)

    def _passing_items(self, path: Path, log: Log, trials: LogTrials, names: Names) -> Items | None:
        """One day may well lack an event that the options name, or any trial that they keep."""
        try:
            try:
                return self._items(path, log, trials, names)
            except NoRowsError:
                raise
            except InputError:
                trials = with_moments(trials, log.entries, self._every_moment, self._request)
                return self._items(path, log, trials, names)
        except NoRowsError as error:
            self._no_rows = self._no_rows or error.with_traceback(None)
            self._note(f"No trial of {names.session} in {path.name} passes --where and --query.")
            return None

    @cached_property
    def _every_moment(self) -> list[str]:
        """Those of the logs to come too. That takes a second reading, so it waits for a need."""
        moments: dict[str, None] = {}
        for path in files_at(self._top):
            with suppress(NoLogError, OSError):
                check_format(path, self._format)
                for log in FORMATS[self._format].read(path, self._request):
                    moments |= dict.fromkeys(log.entries.moments)
        return list(moments)

    def _items(self, path: Path, log: Log, trials: LogTrials, names: Names) -> Items:
        reading = structs.replace(self._request.reading, decimal=None)
        table = read_frame(as_frame(trials), reading, f"the table of trials in {path}")
        kind, request = self._judging(log, table)
        # The log says when it began, and each of its trials is one item.
        request = structs.replace(request, columns={"date": "", "count": ""} | request.columns)
        return read_items(table, kind, request, names)

    def _with_trials(
        self, log: Log, trials: LogTrials, items: Items, source: Source
    ) -> Iterator[Draft]:
        self._note(*items.notes, *items.trials.notes)
        self._task, self._has_trials = items.trials.task, True
        sessions = [items.roles.table.lines[part.rows] for part in items.parts]
        own = shares(log.entries, trials, sessions)
        is_clocked = bool(len(log.entries)) or not np.isnan(trials.starts_s).all()
        source = structs.replace(source, clocked=is_clocked)
        last_row = max(rows[-1] for rows in sessions)
        for part, rows, places in zip(items.parts, sessions, own, strict=True):
            dated = part._replace(start=log.start or part.start)
            manifest = manifest_of(dated, self._task, source, log.line or int(rows[0]))
            outcomes = items.outcomes(part.rows)
            end_s = log.entries.end_s if rows[-1] == last_row else 0.0
            entries = interleaved(log.entries, places, trials, rows, outcomes, end_s)
            yield Draft(part.names, manifest, entries)

    def _judging(self, log: Log, table: Table) -> tuple[ImportedTask, Request]:
        """Without `--task`, trials are right or wrong if anything says which, and else neither."""
        request = self._request
        if request.task:
            kind = task_of(request)
        else:
            is_judged = "correct" in table or "correct" in map(heading_key, request.derive)
            kind = ANY_TASK if request.columns.get("correct", is_judged) else UNJUDGED
        if kind is ANY_TASK and request.scoring.chance is None:
            chance = None if request.log.trial or request.log.correct else log.chance
            if chance is None:
                self._note("With no --chance, the score is the share of trials that were correct.")
            scoring = structs.replace(request.scoring, chance=chance or 0.0)
            request = structs.replace(request, scoring=scoring)
        if kind is UNJUDGED:
            self._note("Nothing says which trials were correct. Give --correct, or --task.")
        return kind, request

    def _without_trials(self, log: Log, names: Names, source: Source) -> Draft:
        none = np.empty(0, np.intp)
        source = structs.replace(source, clocked=True)
        manifest = manifest_of(Part(names, log.start, none), self._task, source, log.line)
        trials, every = trials_from(log.entries, none, {}), np.arange(len(log.entries))
        entries = interleaved(log.entries, every, trials, none, (), log.entries.end_s)
        return Draft(names, manifest, entries)

    def _note(self, *notes: str) -> None:
        self._notes |= dict.fromkeys(notes)

    def _check_whole(self) -> None:
        """What shows only once every log has been read. One day may well lack a state."""
        options, moments = self._request.log, list(self._moments)
        for flag, names in (("--trial", options.trial), ("--correct", options.correct)):
            if stray := [name for name in names if name not in self._moments]:
                problem = unknown("state or event", stray[0], moments[:200])
                raise InputError(f"{flag}, for {self._top}: {problem}")
        if not self._has_trials and self._no_rows:
            raise self._no_rows
        if not self._has_trials and _wants_trials(self._request):
            raise InputError(
                f"{self._top} has no trials. Give --trial with a state or event that begins one, "
                f"from: {', '.join(moments):.600}."
            )
        if not self._has_trials and self._moments:
            self._note(
                "There are events but no trials. To have trials, give --trial with a state or "
                f"event that begins one, from: {', '.join(moments):.600}."
            )
        for subject, spans in self._spans.items():
            _refuse_overlap(subject, spans)
        if len(self._programs) > 1:
            self._note(
                f"The logs are of several programs, which are measured as one: "
                f"{some(list(self._programs))}. If they are other tasks, import each by itself."
            )


def _refuse_overlap(subject: str, spans: list[_Span]) -> None:
    """Two animals under one name, as two devices with one number give, must not be pooled."""
    for first, second in pairwise(sorted(spans)):
        later_s = (second.start - first.start).total_seconds()
        if later_s and first.length_s - later_s > max(min(first.length_s, second.length_s) / 2, 60):
            raise InputError(
                f'{first.path} and {second.path} both have the subject "{subject}", but ran at the '
                "same time. Import each animal's logs apart, with its --subject."
            )


def _wants_trials(request: Request) -> bool:
    on_rows = (request.columns, request.where, request.query, request.derive)
    return bool(request.task or request.log.trial or request.log.correct or any(on_rows))


def _checked_format(request: Request) -> str:
    options = request.log
    if (name := options.format or "") not in FORMATS:
        raise unknown("format", name, FORMATS)
    if name != "medpc" and (options.array or options.packed or options.tick or options.intervals):
        raise InputError("--array, --packed, --tick and --intervals are only for --format medpc.")
    if request.wide is not None or request.columns.get("count"):
        raise InputError("--wide and the role count are for tables, not logs. Leave them out.")
    if request.task:
        task_of(request)
    return name
