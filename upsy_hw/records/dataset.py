"""The sessions that an analysis is given: each once, in order of time, with its subject settled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from upsy_hw.model.errors import InputError
from upsy_hw.records.copies import originals_of_copies
from upsy_hw.records.folder import Record, find_folders
from upsy_hw.records.identity import identify, some
from upsy_hw.records.session import Session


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
    def of(cls, sessions: Iterable[Session], paths: Sequence[Path] = ()) -> Self:
        """Put sessions in order and settle their subjects. None is taken for a copy."""
        if isinstance(sessions, cls):
            return sessions
        in_order = sorted(sessions, key=lambda session: session.place_in_time)
        return cls(*identify(in_order, paths), paths=list(paths))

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
    originals = originals_of_copies(sessions)
    dataset = Dataset.of((session for session in sessions if session not in originals), given)
    copies = {
        copy.folder: f"{copy.folder} is the same session as {original.folder}"
        for copy, original in originals.items()
    }
    notes = [f"Left out: {reason}" for reason in damaged.values()]
    if copies:
        notes.append(f"Copies are counted once: {some(list(copies.values()))}.")
    return replace(dataset, reading_notes=notes, skipped=damaged | copies)
