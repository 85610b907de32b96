"""Which sessions make each group, and which of a group's items are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from upsy_hw.measures.compare.table import Compared
from upsy_hw.measures.interfaces import best_interface
from upsy_hw.measures.items import Items
from upsy_hw.model.errors import unknown
from upsy_hw.records.dataset import Dataset
from upsy_hw.records.pooling import GROUPINGS, by_test
from upsy_hw.records.session import Session

Rule = Literal["omit", "count"]
"""What becomes of an item with no answer, in every group alike."""


def find_groups(dataset: Dataset, by: str, task: str | None) -> dict[str, list[Session]]:
    """In the order of the paths given.

    Sessions that name no group are grouped by their path or, under one path, by who and how.
    """
    if by not in (known := [*GROUPINGS, "path"]):
        raise unknown("grouping", by, known)
    tasks = sorted({session.manifest.task.name for session in dataset})
    if task is not None and task not in tasks:
        raise unknown("task", task, tasks)
    groups: dict[str, list[Session]] = {}
    for session, name in _paths_of_sessions(dataset).items():
        if by == "group" and not session.group and len(dataset.paths) < 2:
            mind = session.manifest.subjects[0].agent or session.name
            name = f"{mind} via {GROUPINGS['via'](session)}"
        elif by != "path" and (by != "group" or session.group):
            name = GROUPINGS[by](session)
        if task in (None, session.manifest.task.name):
            groups.setdefault(name, []).append(session)
    return groups


def _paths_of_sessions(dataset: Dataset) -> dict[Session, str]:
    """A name for the path under which each was found."""
    short = [path.resolve().name for path in dataset.paths]
    names = short if len(set(short)) == len(short) else map(str, dataset.paths)
    found = {
        session: name
        for name, path in zip(names, dataset.paths, strict=True)
        for session in sorted(dataset.under(path), key=_folder)
    }
    return found | {session: str(session.folder) for session in dataset if session not in found}


def _folder(session: Session) -> Path:
    return session.folder


def keep_apart(named: Mapping[str, Sequence[Session]]) -> dict[str, dict[str, list[Session]]]:
    """Each group's parts by name: itself, or one for each class that `measure` would make."""
    parts = {}
    for name, sessions in named.items():
        classes = by_test(sessions)
        parts[name] = {
            f"{name}, {label}" if len(classes) > 1 else name: own for label, own in classes.items()
        }
    return parts


@dataclass(frozen=True)
class Group:
    name: str
    sessions: Sequence[Session]
    measured: Items
    """The items that `measure` takes."""
    via: str | None
    """The best interface, where several were offered. Only its items are here."""
    shown: Compared
    """The scored rows, with an answer or not."""
    rule: Rule

    @property
    def subjects(self) -> int:
        return len(self.measured.names)

    @property
    def is_weighted(self) -> bool:
        """Whether a procedure chose its items for it."""
        return bool((self.counted.weight != 1).any())

    @property
    def is_timed(self) -> bool:
        return self.measured.task.timed

    @property
    def interface(self) -> int | None:
        """The place of `via` among those offered."""
        return self.sessions[0].vias.index(self.via) if self.via in self.sessions[0].vias else None

    @cached_property
    def unanswered(self) -> int:
        """In a timed class, doing nothing is an answer."""
        return 0 if self.is_timed else int((~self.shown.answered).sum())

    @cached_property
    def counted(self) -> Compared:
        """The rows that the rule for unanswered items keeps."""
        shown = self.shown
        if self.rule == "count":
            return shown.where(shown.described)
        return shown.where(shown.counts & (shown.answered | self.is_timed))

    @cached_property
    def weighed(self) -> Compared:
        """Those of them that stand for the class. A procedure gives the others no weight."""
        return self.counted.where(self.counted.weight > 0)


def make_groups(named: Mapping[str, Sequence[Session]], rule: Rule) -> list[Group]:
    """The sessions under each name must be of one class."""
    table = Compared(list(named.values()))
    scored = table.where(table.scored & (table.given | table.missing))
    groups = []
    for number, (name, sessions) in enumerate(named.items()):
        measured, chosen = best_interface(Items.of(sessions))
        shown, via = scored.where(scored.group == number), chosen.get("via")
        if via is not None:
            best = [each["via"] for each in chosen["interfaces"]].index(via)
            shown = shown.where(shown.interface == best)
        groups.append(Group(name, sessions, measured, via, shown, rule))
    return groups
