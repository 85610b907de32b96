"""The tables of items, events and sessions as DataFrames. Every export holds one of them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from upsy_hw.records.dataset import Dataset
from upsy_hw.records.events import EventRow, details_of, events_of
from upsy_hw.records.items import ItemTable
from upsy_hw.records.pooling import by_class
from upsy_hw.records.session import FATES, Session

EXPORT_VERSION = 1


class Field(NamedTuple):
    name: str
    type: str
    meaning: str


class Frame(NamedTuple):
    fields: list[Field]
    data: pd.DataFrame


_FATE_MEANINGS = {
    "paid": "were delivered",
    "refused": "were refused, or cut short",
    "jammed": "met a jammed dispenser",
    "unknown": "may or may not have been delivered",
}
_MEANINGS = {
    "subject": ("string", "The subject's name."),
    "group": ("string", "The subject's group, if it has one."),
    "session": ("string", "The session's folder."),
    "item": ("int64", "The item's place in its session, from 0."),
    "difficulty": ("double", "The item's difficulty, from its parameters alone."),
    "onset_s": ("double", "When the stimulus appeared, in seconds on the session's clock."),
    "action": ("string", "The button of the last answer."),
    "latency_s": ("double", "Seconds from onset to answer; the mean, if there were several."),
    "score": ("double", "The item's result. Chance scores 0, and above 0 counts as correct."),
    "rewards": ("double", "The sum of the rewards sent during the item, whatever their fate."),
    "status": (
        "string",
        "answered; unanswered (time ran out); missing (an imported row with no answer); "
        "void (spoiled by a fault); or stopped. Only the first two have a score.",
    ),
    "scored": ("bool", "False for correction trials and others that no estimate may use."),
    "weight": ("double", "The item's probability in its class over that of choosing it."),
    "task": ("string", "The task's name."),
    "via": ("string", "The interface."),
    "date": ("string", "The day on which the session began, where it ran. None for imports."),
    "stage": ("string", "The stage of the training schedule, if there was one."),
    "task_class": ("string", "The task, and what tells it from others here. Pool only within one."),
    **{
        f"rewards_{fate}": ("int64", f"How many rewards {meaning}.")
        for fate, meaning in _FATE_MEANINGS.items()
    },
    "time_s": ("double", "Seconds on the session's clock."),
    "kind": (
        "string",
        "item_started, item_ended, onset, pressed, reward, reward_ended, fault, note, "
        "operator_act, operator_note, welfare_act or session_ended.",
    ),
    "name": ("string", "The button, lit buttons, status, fate, act or text, by the kind."),
    "value": ("double", "The score, the frame's number, or the amount of reward, by the kind."),
    "started": ("string", "When the session began, in ISO 8601. None for imports."),
    "procedure": ("string", "What chose the items."),
    "seed": ("int64", "The seed from which the items were drawn."),
    "time_limit_s": ("double", "The time allowed for an item."),
    "time_scale": ("double", "The subject's seconds in one of the task's."),
    "agent": ("string", "The program that answered, if one did."),
    "adviser": ("string", "The program that advised the subject, if one did."),
    "items": ("int64", "Items given to the end, whether answered or timed out."),
    "correct": ("int64", "Items that scored above 0."),
    "wrong": ("int64", "Items that were answered, and were neither correct nor ties."),
    "ties": ("int64", "Items that were answered, and were neither right nor wrong."),
    "unanswered": ("int64", "Items that timed out, and imported rows with no answer."),
    "unscored": ("int64", "Items that enter no estimate, such as correction trials."),
    "void": ("int64", "Items that a fault spoiled."),
    "ended": ("string", "What ended the session. None if it is still running, or was killed."),
}


def item_frame(dataset: Dataset) -> Frame:
    items = ItemTable(dataset)
    sessions = _session_columns(items.sessions)
    details = [detail for session in items.sessions for detail in details_of(session)]
    vias = [[each.via for each in session.manifest.interfaces] for session in items.sessions]

    def repeated(*names: str) -> dict[str, Any]:
        return {name: np.array(sessions[name], object)[items.session] for name in names}

    first = repeated("subject", "group", "session") | {"item": items.item}
    last = {
        "difficulty": np.where(items.described, items.difficulty, np.nan),
        "onset_s": [detail.onset_s for detail in details],
        "action": items.action,
        "latency_s": items.latency_s,
        "score": np.where(items.given, items.score, np.nan),
        "rewards": [detail.rewards for detail in details],
        "status": items.status,
        "scored": items.scored,
        "weight": items.weight,
        **repeated("task"),
        "via": [vias[n][via] for n, via in zip(items.session, items.interface, strict=True)],
        **repeated("date", "stage", "task_class"),
        **{f"rewards_{fate}": [d.fates and d.fates[fate] for d in details] for fate in FATES},
    }
    return _frame(_described(first) | _parameters(items, {*first, *last}) | _described(last))


def event_frame(dataset: Dataset) -> Frame:
    rows = [row for session in ItemTable(dataset).sessions for row in events_of(session)]
    columns = {name: [row[n] for row in rows] for n, name in enumerate(EventRow._fields)}
    return _frame(_described(columns))


def session_frame(dataset: Dataset) -> Frame:
    items = ItemTable(dataset)
    sessions, columns = items.sessions, _session_columns(items.sessions)
    counts = {
        name: np.bincount(items.session[rows], minlength=len(sessions))
        for name, rows in items.counted().items()
    }
    fates = {
        f"rewards_{fate}": [None if each.is_imported else each.rewards[fate] for each in sessions]
        for fate in FATES
    }
    ended = [session.end and session.end.ended for session in sessions]
    return _frame(_described(columns | counts | fates | {"ended": ended}))


FRAMES: dict[str, Callable[[Dataset], Frame]] = {
    "items": item_frame,
    "events": event_frame,
    "sessions": session_frame,
}


def _session_columns(sessions: Sequence[Session]) -> dict[str, Any]:
    labels = {each: label for label, own in by_class(sessions).items() for each in own}

    def row(session: Session) -> dict[str, Any]:
        manifest, is_dated = session.manifest, not session.is_imported
        return {
            "subject": session.name,
            "group": session.group,
            "session": session.folder.as_posix(),
            "task": manifest.task.name,
            "task_class": labels[session],
            "via": "+".join(session.vias),
            "started": manifest.started if is_dated else None,
            "date": session.started.date().isoformat() if is_dated else None,
            "stage": session.stage,
            "procedure": manifest.procedure.name,
            "seed": manifest.seed,
            "time_limit_s": manifest.time_limit_s,
            "time_scale": manifest.time_scale,
            "agent": manifest.subjects[0].agent,
            "adviser": manifest.subjects[0].adviser,
        }

    rows = list(map(row, sessions))
    return {name: [each[name] for each in rows] for name in rows[0]}


def _described(columns: dict[str, Any]) -> dict[Field, Any]:
    return {Field(name, *_MEANINGS[name]): values for name, values in columns.items()}


def _parameters(items: ItemTable, taken: set[str]) -> dict[Field, Any]:
    names = dict.fromkeys(name for each in items.parameter_sets for name in each)
    columns = {}
    for name in names:
        values = np.fromiter((each.get(name) for each in items.parameter_sets), object)
        heading = name
        while heading in taken or (heading != name and heading in names):
            heading = f"item_{heading}"
        meaning = f'The item\'s parameter "{name}", as its task class defines it.'
        columns[Field(heading, _narrowest_type(values), meaning)] = values[items.parameter_set]
    return columns


def _narrowest_type(values: Iterable[Any]) -> str:
    # A whole number past 64 bits, such as a seed, is kept exactly as text.
    types = {str if type(v) is int and abs(v) >= 2**63 else type(v) for v in values} - {type(None)}
    held: dict[str, set[type]] = {"bool": {bool}, "int64": {int}, "double": {int, float}}
    return next((name for name, kinds in held.items() if types <= kinds), "string")


def _frame(columns: dict[Field, Any]) -> Frame:
    data = {field.name: _series(values, field.type) for field, values in columns.items()}
    return Frame(list(columns), pd.DataFrame(data))


def _series(values: Any, kind: str) -> "pd.Series[Any]":
    """Of numpy's own types, unless whole numbers or truths have gaps."""
    if kind == "string":
        return pd.Series([None if value is None else str(value) for value in values], dtype=object)
    if kind == "double":
        return pd.Series(np.array(values, float))
    series = pd.Series(values, dtype="boolean" if kind == "bool" else "Int64")
    return series if series.hasnans else series.astype(kind)
