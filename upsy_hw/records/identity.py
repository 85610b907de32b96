"""Whose sessions they are: which names are one subject, and which are known to be."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

from upsy_hw.model.record import UNNAMED, SubjectInfo
from upsy_hw.records.names import name_key
from upsy_hw.records.pooling import split
from upsy_hw.records.session import Session

MAX_NAMED = 10
"""Of the copies, spellings and the like that one note lists."""


def identify(
    sessions: Sequence[Session], *, paired: bool = False
) -> tuple[list[Session], list[str]]:
    """The sessions with their subjects settled, and notes on the names that needed settling.

    One name is one subject, unless it is in several groups and not known to be one individual's.
    """
    settled, merged, parted, spread = {}, [], [], []
    for key, namesakes in split(sessions, lambda session: name_key(_written(session))).items():
        name = Counter(map(_written, namesakes)).most_common(1)[0][0]
        is_one = paired or _is_one_individual(namesakes)
        groups = {None: namesakes} if is_one else split(namesakes, _group_key)
        if len(groups) > 1:
            parted.append(name)
        for group, own in groups.items():
            subject = f"{name} ({own[0].group or 'no group'})" if len(groups) > 1 else name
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
            "A name in several groups is taken as a different subject in each, since nothing "
            f'says that it is one individual ({len(parted)} in all, such as "{parted[0]}"). '
            "If each is, give --paired."
        )
    if spread:
        notes.append(
            f"A name from several sources is measured as one subject ({len(spread)} in all, such "
            f'as "{spread[0]}"). If they are not, import each table with a --group of its own.'
        )
    return [settled[session] for session in sessions], notes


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


def _group_key(session: Session) -> str | None:
    return name_key(session.group) if session.group else None


def _table_of(session: Session) -> Hashable:
    """Rows that `--where` picks from one file may be another set of animals."""
    if not session.is_imported:
        return None
    source = session.manifest.origin["import"]
    return source.get("sha256"), tuple(source.get("request", {}).get("where", ()))


def _source_of(session: Session) -> Hashable:
    """That within which a name is one individual's: a table, a group, or only the session."""
    if session.is_imported:
        return _table_of(session)
    subject = session.manifest.subjects[0]
    return subject.agent if subject.group and subject.name != UNNAMED else session.folder


def some(texts: Sequence[str]) -> str:
    others = len(texts) - MAX_NAMED
    return "; ".join(texts[:MAX_NAMED]) + (f"; and {others} more" if others > 0 else "")
