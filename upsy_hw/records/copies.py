"""Which sessions are the same one: a folder that was copied, or a table imported again."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from hashlib import blake2b
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from upsy_hw.model.record import encoder
from upsy_hw.records.names import name_key
from upsy_hw.records.session import STATUSES, Session

MIN_TELLING_ITEMS = 10
"""So many distinct latencies, or right and also wrong answers, never recur by chance."""


def originals_of_copies(sessions: Sequence[Session]) -> dict[Session, Session]:
    """For each session that is to be left out, the one that stands for it."""
    runs = [session for session in sessions if not session.is_imported]
    return _of_runs(runs) | _of_imports([session for session in sessions if session.is_imported])


def _of_runs(sessions: Sequence[Session]) -> dict[Session, Session]:
    """A copy made while its session ran is the shorter, so the longest is the original."""
    seen: dict[bytes, Session] = {}
    originals = {}
    for session in sorted(sessions, key=lambda each: (-len(each), each.end is None)):
        task = structs.replace(session.manifest.task, source="")  # Its hash stands for it.
        mark = blake2b(encoder.encode(structs.replace(session.manifest, task=task))).digest()
        if (first := seen.setdefault(mark, session)) is not session and _begins(first, session):
            originals[session] = first
    return originals


def _begins(longer: Session, shorter: Session) -> bool:
    """Whether the one's items are the first of the other's."""
    return all(
        np.array_equal(values, longer.columns[name][: len(shorter)], equal_nan=True)
        for name, values in shorter.columns.items()
    )


def _of_imports(sessions: Sequence[Session]) -> dict[Session, Session]:
    """A table is imported again to mend something, so the latest is kept, or one with a group."""
    seen: dict[tuple[str, Hashable], Session] = {}
    selections: dict[tuple[str, Hashable], list[Session]] = defaultdict(list)
    originals = {}
    for session in sorted(sessions, key=_precedence, reverse=True):
        group, marks = name_key(session.group or ""), _marks_of_import(session)
        reading = _reading(session)
        known = [seen[group, mark] for mark in marks if (group, mark) in seen]
        known += [other for other in selections[group, reading] if _are_nested(session, other)]
        if known:
            originals[session] = known[0]
            continue
        for within in {group, ""}:
            seen |= {(within, mark): session for mark in marks}
            selections[within, reading].append(session)
    return originals


def _precedence(session: Session) -> tuple[bool, datetime, int]:
    """Of two copies of a log in one import, the shorter was made while its rig still ran."""
    imported = session.manifest.origin["import"].get("imported")
    when = datetime.fromisoformat(imported) if imported else session.started
    return bool(session.group), when, session.end.time_ns if session.end else 0


def _reading(session: Session) -> Hashable:
    """What two imports of one subject's session share if they differ only in their `--where`."""
    source = session.manifest.origin["import"]
    columns = frozenset(source.get("request", {}).get("columns", {}).items())
    whose = name_key(session.name), source.get("session")
    return source.get("sha256"), session.manifest.task.name, columns, whose


def _are_nested(first: Session, second: Session) -> bool:
    """More conditions leave some of the rows that fewer do."""
    ours, theirs = set(first.import_filters), set(second.import_filters)
    return ours < theirs or theirs < ours


def _marks_of_import(session: Session) -> list[Hashable]:
    """The same answers from one file; or, once it is saved again or added to, a telling series."""
    source, name = session.manifest.origin["import"], name_key(session.name)
    if source.get("format"):
        return _marks_of_log(session, source)
    answered = session.columns["status"] == STATUSES.index("answered")
    scores, difficulties, latencies_s = (
        session.columns[column][answered] for column in ("score", "difficulty", "latency_s")
    )
    alike = session.manifest.task.name, source.get("session"), _digest(scores)
    marks: list[Hashable] = [
        (*alike, source.get("sha256"), source.get("line")),
        (*alike, source.get("sha256"), name, frozenset(session.import_filters)),
    ]
    right = int(np.count_nonzero(scores > 0))
    telling = max(len(np.unique(latencies_s)), min(right, len(scores) - right))
    if telling >= MIN_TELLING_ITEMS and session.manifest.task.traits.in_order:
        marks.append((*alike, name, _digest(difficulties), _digest(latencies_s)))
    return marks


def _marks_of_log(session: Session, source: dict[str, Any]) -> list[Hashable]:
    """A log is one session, however it was cut into trials and whatever its subject was called."""
    label, name = source.get("session"), name_key(session.name)
    # A file that has grown since is known by its start, and an undated one by its bytes.
    when = session.started if source.get("dated") == "time" else source.get("sha256")
    marks: list[Hashable] = [(source.get("sha256"), source.get("line"), label)]
    marks.append((when, label, name, source.get("about", {}).get("box")))
    return marks


def _digest(values: NDArray[Any]) -> bytes:
    return blake2b(values.tobytes()).digest()
