"""Whose sessions they are: which names are one subject, and which are known to be."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from upsy_hw.model.record import UNNAMED, SubjectInfo
from upsy_hw.records.names import name_key
from upsy_hw.records.pooling import by_class, split
from upsy_hw.records.session import Session

MAX_NAMED = 10
"""Of the copies, spellings and the like that one note lists."""


def identify(
    sessions: Sequence[Session], paths: Sequence[Path] = (), *, paired: bool = False
) -> tuple[list[Session], list[str]]:
    """The sessions with their subjects settled, and notes on the names that needed settling.

    One name is one subject, unless it is in several groups and not known to be one individual's.
    `paths` are those that the sessions were loaded from, which can stand for groups.
    """
    settled, merged, parted, spread = {}, [], [], []
    numbered = _numbered_apart(sessions, paths)
    for key, namesakes in split(sessions, lambda session: name_key(_written(session))).items():
        name = Counter(map(_written, namesakes)).most_common(1)[0][0]
        is_one = paired or _is_one_individual(namesakes)
        groups = split(namesakes, lambda each: name_key(numbered.get(each, each.group or "")))
        if is_one:
            groups = {"": namesakes}
        if len(groups) > 1:
            parted.append(name)
        for group, own in groups.items():
            label = numbered.get(own[0]) or own[0].group or "no group"
            subject = f"{name} ({label})" if len(groups) > 1 else name
            if len(spellings := set(map(_written, own))) > 1:
                merged.append(" and ".join(sorted(spellings)))
            if not is_one and len(set(map(_table_of, own))) > 1:
                spread.append(subject)
            for session in own:
                who = (key,) if is_one else (key, group, _source_of(session))
                settled[session] = replace(session, subject=subject, name=name, individual=who)
    notes = [f"Taken as one subject each: {some(merged)}."] if merged else []
    if parted:
        notes.append(
            f"A name in several {'folders' if numbered else 'groups'} is taken as a different "
            f"subject in each, since nothing says that it is one individual ({len(parted)} in "
            f'all, such as "{parted[0]}"). If each is, give --paired.'
        )
    if spread:
        notes.append(
            f"A name from several sources is measured as one subject ({len(spread)} in all, such "
            f'as "{spread[0]}"). If they are not, import each table with a --group of its own.'
        )
    return [settled[session] for session in sessions], notes


def _numbered_apart(sessions: Sequence[Session], paths: Sequence[Path]) -> dict[Session, str]:
    """The path of each numbered subject's session, where several paths count subjects from 1.

    Such paths stand for the groups that their tables do not name, as they do in a comparison.
    They hold the same subjects if they are of one file or of unlike tasks, or if their sessions
    go on from each other. So do tables under one path: to split a subject overstates the evidence.
    """
    bare = [s for s in sessions if s.is_imported and not s.group and _written(s).isdecimal()]
    if not bare or len(paths) < 2:
        return {}
    tops = {path.resolve(): str(path) for path in paths}

    def path_of(session: Session) -> str:
        folder = session.folder.resolve()
        return next((tops[top] for top in (folder, *folder.parents) if top in tops), "")

    counting = {
        path: own
        for path, own in split(bare, path_of).items()
        if {"1", "2"} <= {_written(session).lstrip("0") for session in own}
    }

    def recurs(key: str) -> bool:
        """Whether the imports under two of the paths have a value in common."""
        each = [{s.manifest.origin["import"].get(key) for s in own} for own in counting.values()]
        return len(set().union(*each)) < sum(map(len, each))

    numbered = {session: path for path, own in counting.items() for session in own}
    is_apart = recurs("session") and not recurs("sha256") and len(by_class(list(numbered))) == 1
    return numbered if is_apart else {}


def _is_one_individual(namesakes: Sequence[Session]) -> bool:
    """A lab registers each name once, and a program under its own name is the same anywhere.

    Any other name may be a number that each group, or each table, counts from 1.
    """
    if any(session.is_imported for session in namesakes):
        return False
    subjects = [session.manifest.subjects[0] for session in namesakes]
    return any(each.registered for each in subjects) or all(map(_is_named_program, subjects))


def _is_named_program(subject: SubjectInfo) -> bool:
    """After its agent, to which a study adds the seed."""
    return subject.agent in (subject.name, subject.name.rpartition(" #")[0])


def _written(session: Session) -> str:
    return session.manifest.subjects[0].name


def _table_of(session: Session) -> Hashable:
    """Rows that `--where` picks from one file may be another set of animals."""
    if not session.is_imported:
        return None
    source = session.manifest.origin["import"]
    # A rig writes a file a session, and the logs of one import go by one set of names.
    return source.get("imported" if source.get("format") else "sha256"), session.import_filters


def _source_of(session: Session) -> Hashable:
    """That within which a name is one individual's: a table, a group, or only the session."""
    if session.is_imported:
        return _table_of(session)
    subject = session.manifest.subjects[0]
    return subject.agent if subject.group and subject.name != UNNAMED else session.folder


def some(texts: Sequence[str]) -> str:
    others = len(texts) - MAX_NAMED
    return "; ".join(texts[:MAX_NAMED]) + (f"; and {others} more" if others > 0 else "")
