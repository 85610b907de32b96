"""A log's trials, as a table like any other, and its entries among the items that they become."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import isnan

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray

from upsy_hw.model.record import Entry, ItemEnded, ItemStarted, SessionEnded
from upsy_hw.model.time import to_ns
from upsy_hw.tables.logs.log import Entries, Log, LogTrials, Places, trials_from
from upsy_hw.tables.request import Request
from upsy_hw.tables.table import heading_key

TRIAL_TYPE = "trial_type"
"""The column with the state or event that began each trial."""


def find_trials(log: Log, request: Request) -> LogTrials | None:
    """Those that `--trial` marks, or else the rig's own."""
    entries, options = log.entries, request.log
    trials = log.trials
    if options.trial:
        firsts = entries.places_of(options.trial)
        began = np.array(entries.names, object)[entries.codes[firsts]]
        trials = trials_from(entries, firsts, {TRIAL_TYPE: began})
    if trials is None or not len(trials.firsts):
        return None
    columns = dict(trials.columns)
    if options.correct:
        columns = {name: each for name, each in columns.items() if heading_key(name) != "correct"}
        columns["correct"] = _have(trials, entries, options.correct)
    return with_moments(trials._replace(columns=columns), entries, entries.moments, request)


def with_moments(
    trials: LogTrials, entries: Entries, names: Iterable[str], request: Request
) -> LogTrials:
    """With a column for each of these states and events that is asked for. All are too many."""
    asked = heading_key(" ".join([*request.columns.values(), *request.where, *request.query]))
    asked += heading_key(" ".join(request.derive.values()))
    taken = set(map(heading_key, trials.columns))
    wanted = [name for name in names if (key := heading_key(name)) in asked and key not in taken]
    more = {name: _have(trials, entries, [name]) for name in wanted}
    return trials._replace(columns=trials.columns | more)


def _have(trials: LogTrials, entries: Entries, names: Iterable[str]) -> NDArray[np.bool_]:
    """Which trials have any of these states and events."""
    places = entries.places_of(set(names))
    return np.searchsorted(places, trials.ends) > np.searchsorted(places, trials.firsts)


def as_frame(trials: LogTrials) -> pd.DataFrame:
    return pd.DataFrame({"start_s": trials.starts_s} | trials.columns)


def interleaved(
    entries: Entries,
    own: Places,
    trials: LogTrials,
    rows: Places,
    items: Iterable[ItemEnded],
    end_s: float,
) -> Iterator[Entry]:
    """A session's record: the entries at the places `own`, and the items of the trials `rows`."""
    logged, done = entries.logged(own), 0
    firsts, ends = (np.searchsorted(own, edge[rows]) for edge in (trials.firsts, trials.ends))
    began = trials.columns.get(TRIAL_TYPE)
    for row, first, end, item in zip(rows, firsts, ends, items, strict=True):
        start_s, stop_s = trials.starts_s.item(row), trials.stops_s.item(row)
        notes = item.notes if began is None else item.notes | {TRIAL_TYPE: str(began[row])}
        yield from islice(logged, first - done)
        if not isnan(start_s):
            yield ItemStarted(to_ns(start_s), item.item, None)
        yield from islice(logged, end - first)
        done = end
        yield structs.replace(item, time_ns=0 if isnan(start_s) else to_ns(stop_s), notes=notes)
    yield from logged
    last_s = np.fmax.reduce(
        [end_s, entries.times_s[own].max(initial=0), *trials.stops_s[rows[-1:]]]
    )
    yield SessionEnded(to_ns(last_s), "items")


def shares(entries: Entries, trials: LogTrials, sessions: list[Places]) -> list[Places]:
    """Each session's entries, where a log's trials are of several: those up to another's trial."""
    if len(sessions) == 1:
        return [np.arange(len(entries))]
    rows = np.concatenate(sessions)
    order = np.argsort(rows)
    owners = np.repeat(np.arange(len(sessions)), list(map(len, sessions)))[order]
    latest = np.searchsorted(trials.firsts[rows[order]], np.arange(len(entries)), "right") - 1
    owner = owners[latest.clip(0)]
    sizes = np.bincount(owner, minlength=len(sessions))
    return np.split(np.argsort(owner, kind="stable"), np.cumsum(sizes)[:-1])
