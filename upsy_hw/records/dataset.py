"""The sessions that an analysis is given: each once, in order of time, with its subject settled."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import structs

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import encoder
from upsy_hw.records.folder import Record, find_folders
from upsy_hw.records.identity import identify, some
from upsy_hw.records.names import name_key
from upsy_hw.records.session import Session

MIN_TELLING_ITEMS = 10
"""So many distinct latencies, or right and also wrong answers, never recur by chance."""


@dataclass(frozen=True)
class Dataset:
    sessions: list[Session]
    naming_notes: list[str]
    """Which names were taken as one subject, and which as several."""
    reading_notes: list[str] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    """Each folder that was left out, with the reason."""
    paths: list[Path] = field(default_factory=list)
    """Those from which it was loaded."""

    @classmethod
    def of(cls, sessions: Iterable[Session]) -> Self:
        """Put sessions in order and settle their subjects. None is taken for a copy."""
        if isinstance(sessions, cls):
            return sessions
        return cls(*identify(sorted(sessions, key=lambda session: session.place_in_time)))

    def paired(self) -> Self:
        """The same sessions, on the user's word that one name is one individual throughout."""
        sessions, notes = identify(self.sessions, paired=True)
        return replace(self, sessions=sessions, naming_notes=notes)

    @property
    def notes(self) -> list[str]:
        """What every analysis of these sessions must tell its user."""
        return self.reading_notes + self.naming_notes

    def __iter__(self) -> Iterator[Session]:
        return iter(self.sessions)

    def under(self, path: Path) -> list[Session]:
        """The sessions at or below a path."""
        top = path.resolve()
        return [each for each in self.sessions if each.folder.resolve().is_relative_to(top)]


def load(paths: Iterable[Path]) -> Dataset:
    """The sessions at or below these paths. It is an error only if none can be read."""
    given, sessions, damaged = list(paths), [], {}
    for folder in find_folders(given):
        try:
            sessions.append(Session.read(Record(folder)))
        except InputError as error:
            damaged[folder] = str(error)
    if not sessions:
        raise InputError("\n".join(damaged.values()) or "Give a folder of sessions.")
    originals = _originals_of_copies(sessions)
    dataset = Dataset.of(session for session in sessions if session not in originals)
    copies = {
        copy.folder: f"{copy.folder} is the same session as {original.folder}"
        for copy, original in originals.items()
    }
    notes = [f"Left out: {reason}" for reason in damaged.values()]
    if copies:
        notes.append(f"Copies are counted once: {some(list(copies.values()))}.")
    return replace(dataset, reading_notes=notes, skipped=damaged | copies, paths=given)


def _originals_of_copies(sessions: Sequence[Session]) -> dict[Session, Session]:
    """A copy made while its session ran is the shorter, so the longest is the original."""
    seen: dict[Hashable, Session] = {}
    originals = {}
    for session in sorted(sessions, key=lambda each: (-len(each), each.end is None)):
        marks = _marks_of_import(session) if session.is_imported else [_mark_of_run(session)]
        known = (seen[mark] for mark in marks if mark in seen)
        original = next((other for other in known if _begins(other, session)), None)
        if original is None:
            seen |= dict.fromkeys(marks, session)
        else:
            originals[session] = original
    return originals


def _mark_of_run(session: Session) -> Hashable:
    """The whole manifest, but for the task's long source, which its hash stands for."""
    task = structs.replace(session.manifest.task, source="")
    return blake2b(encoder.encode(structs.replace(session.manifest, task=task))).digest()


def _marks_of_import(session: Session) -> list[Hashable]:
    """One file under any name; or, once it is saved again or added to, one telling series."""
    source, task = session.manifest.origin["import"], session.manifest.task
    group = name_key(session.group or "")
    content = blake2b(session.columns["score"].tobytes() + session.columns["latency_s"].tobytes())
    alike = task.name, group, source.get("session"), content.digest()
    marks: list[Hashable] = [(*alike, source.get("sha256"), source.get("line"))]
    right = int(np.count_nonzero(session.columns["score"] > 0))
    latencies = len(np.unique(session.columns["latency_s"]))
    if max(latencies, min(right, len(session) - right)) >= MIN_TELLING_ITEMS:
        marks.append((*alike, name_key(session.name)))
    return marks


def _begins(longer: Session, shorter: Session) -> bool:
    """Whether the one's items are the first of the other's."""
    return all(
        np.array_equal(values, longer.columns[name][: len(shorter)], equal_nan=True)
        for name, values in shorter.columns.items()
    )
