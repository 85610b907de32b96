"""Who is paired with whom. A name alone pairs nobody, since many groups are numbered from 1."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Literal, NamedTuple, Self

import numpy as np

from upsy_hw.measures.compare.groups import Group
from upsy_hw.measures.compare.table import Compared
from upsy_hw.measures.estimate import Indices, Mask
from upsy_hw.records.names import name_key
from upsy_hw.records.session import Session

Basis = Literal["individual", "name", "yoke"]


class Pairs(NamedTuple):
    """The subjects at one place in `first` and `second` are a pair."""

    first: Indices
    second: Indices
    basis: Basis

    def where(self, keep: Mask) -> Self:
        return self._replace(first=self.first[keep], second=self.second[keep])

    def among(self, ours: Compared, theirs: Compared) -> tuple[Compared, Compared]:
        """The items of the subjects that have a pair."""
        return (
            ours.where(np.isin(ours.subject, self.first)),
            theirs.where(np.isin(theirs.subject, self.second)),
        )

    def same_trials(self, ours: Compared, theirs: Compared) -> tuple[Indices, Indices]:
        """The rows of either table that are trials which both of a pair met."""
        as_ours = np.full(len(theirs.names), len(theirs.names))
        as_ours[self.second] = self.first
        parts = (
            (ours.subject, ours.kind, ours.turn),
            (as_ours[theirs.subject], theirs.kind, theirs.turn),
        )
        shape = [max(a.max(initial=0), b.max(initial=0)) + 1 for a, b in zip(*parts, strict=True)]
        here, there = (np.ravel_multi_index(part, shape) for part in parts)
        _, rows, other_rows = np.intersect1d(here, there, return_indices=True)
        return rows, other_rows


def pair_up(first: Group, second: Group, *, by_name: bool = False) -> Pairs | None:
    """None unless at least half of the smaller group's subjects have a pair.

    Two subjects are a pair if they are known to be one individual, or got one leader's items.
    `by_name` is the user's word that one name is one individual.
    """
    pairs = _matches(first, second, _name if by_name else _individual)
    basis: Basis = "name" if by_name else "individual"
    yoked = _yoked(first, second)
    taken = set(pairs.values())
    yoked = {a: b for a, b in yoked.items() if a not in pairs and b not in taken}
    if len(yoked) > len(pairs):
        basis = "yoke"
    pairs |= yoked
    smaller = min(group.subjects for group in (first, second))
    if 2 * len(pairs) < smaller or (len(pairs) == 1 and smaller > 1):
        return None
    numbers = {name: number for number, name in enumerate(first.shown.names)}
    ours, theirs = np.array([(numbers[a], numbers[b]) for a, b in pairs.items()], np.intp).T
    return Pairs(ours, theirs, basis)


def count_namesakes(first: Group, second: Group) -> int:
    return len(_matches(first, second, _name))


def _name(session: Session) -> Hashable:
    return name_key(session.name)


def _individual(session: Session) -> Hashable:
    return session.individual


def _leader(session: Session) -> tuple[str, str]:
    """The group and name of the one whose items it got: itself, unless it was yoked."""
    leader = session.manifest.origin.get("yoke") or {"group": session.group}
    return name_key(leader["group"] or ""), name_key(leader.get("subject", session.name))


def _matches(first: Group, second: Group, key: Callable[[Session], Hashable]) -> dict[str, str]:
    """Subjects that have a key in common with each other, and with no one else."""
    ours, theirs = _sole_holders(first, key), _sole_holders(second, key)
    found = dict.fromkeys(
        (subject, theirs[mark]) for mark, subject in ours.items() if mark in theirs
    )
    here, there = Counter(a for a, _ in found), Counter(b for _, b in found)
    return {a: b for a, b in found if here[a] == there[b] == 1}


def _sole_holders(group: Group, key: Callable[[Session], Hashable]) -> Mapping[Hashable, str]:
    """Several followers of one leader, say, are a sample of their own, and none is its pair."""
    held = dict.fromkeys((key(session), session.subject) for session in group.sessions)
    holders = Counter(mark for mark, _ in held)
    return {mark: subject for mark, subject in held if holders[mark] == 1}


def _yoked(first: Group, second: Group) -> dict[str, str]:
    ours, theirs = _followers(first), _followers(second)
    return {
        a: b
        for a, b in _matches(first, second, _leader).items()
        if (leader := ours.get(a) or theirs.get(b))
        # With no group to it, the leader's name may be another table's number too.
        and (leader[0] or _begin_alike(_items_of(first, a), _items_of(second, b)))
    }


def _followers(group: Group) -> dict[str, tuple[str, str]]:
    return {own.subject: _leader(own) for own in group.sessions if "yoke" in own.manifest.origin}


def _items_of(group: Group, subject: str) -> Compared:
    shown = group.shown
    return shown.where((shown.subject == shown.names.index(subject)) & shown.described)


def _begin_alike(ours: Compared, theirs: Compared) -> bool:
    both = min(len(ours), len(theirs))
    return np.array_equal(ours.level[:both], theirs.level[:both])
