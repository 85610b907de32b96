"""Which events a word such as `lick`, `sound` or `released:left` stands for."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.records.events import NO_ITEM, Events, Label, events_of, has_one_clock
from upsy_hw.records.items import Mask
from upsy_hw.records.session import Session

MAX_LISTED = 40
_RESPONSES = ("pressed", "event", "moved")
_FIRST_MEANT = (*_RESPONSES, "state", "picture", "sound", "train", "note")
"""A name without its kind is of the first of these that has it."""
_NO_RESPONSE = re.compile(r"(?i:_off$|_out$|timer|sync|reward|pellet)|Out$|Low$|^Tup$|^BNC")
"""In other rigs' logs: the ends of responses, and what the rig itself did."""
_WORDS = {
    "pressed": "press",
    "released": "release",
    "item_started": "item's start",
    "item_ended": "item's end",
}


class Chosen(NamedTuple):
    """A kind of event, and perhaps one name. Only the first seat's are meant."""

    kind: str
    name: str | None = None

    def __str__(self) -> str:
        return self.kind if self.name is None else f"{self.kind}:{self.name}"

    @property
    def words(self) -> str:
        """For a figure. The commonest kinds go without saying."""
        if self.name is None:
            return _WORDS.get(self.kind, self.kind.replace("_", " "))
        is_plain = self.kind in ("pressed", "event", "state", "note")
        return self.name if is_plain else f"{self.kind.replace('_', ' ')} {self.name}"

    def among(self, log: Events) -> Mask:
        if self == STIMULUS:
            return _stimuli(log)
        kind = "reward" if self.kind == "penalty" else self.kind
        fits = [
            label.kind == kind and not label.seat and self.name in (None, *_names(label))
            for label in log.labels
        ]
        rows: Mask = log.spread(fits, bool)
        if kind == "reward":
            rows &= log.value > 0 if self.kind == "reward" else log.value < 0
        return rows


STIMULUS = Chosen("stimulus")
"""Each item's first sound or picture. Where items have none, it is the item's start."""
PRESSES = Chosen("pressed")


def _names(label: Label) -> tuple[str | None, ...]:
    """A reward is known by its giver, and also by its dispenser."""
    return (label.name, label.detail) if label.kind == "reward" else (label.name,)


def _stimuli(log: Events) -> Mask:
    rows = (Chosen("sound").among(log) | Chosen("picture").among(log)) & (log.item != NO_ITEM)
    # A sound that few items have, such as a noise after an error, is not their stimulus.
    if 2 * len(np.unique(log.item[rows])) < len(log.session):
        return Chosen("item_started").among(log)
    places = np.flatnonzero(rows)
    firsts = np.zeros(len(log), bool)
    firsts[places[np.unique(log.item[places], return_index=True)[1]]] = True
    return firsts


class Logs:
    """The events of some sessions, and how many there are of each name."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self.each = [events_of(session) for session in sessions if has_one_clock(session)]
        if not self.each:
            raise InputError(
                "These sessions have no events on one clock. An imported table has no times, and "
                "a session that offered several interfaces has a clock for each."
            )
        self.counts: Counter[Chosen] = Counter()
        for log in self.each:
            counts = np.bincount(log.label, minlength=len(log.labels)).tolist()
            for label, count in zip(log.labels, counts, strict=True):
                if count and not label.seat:
                    self.counts.update({Chosen(label.kind, name): count for name in _names(label)})
        self._kinds = {chosen.kind for chosen in self.counts}

    def find(self, word: str) -> Chosen | None:
        """None if no such event is in these sessions."""
        if word in self._kinds or (word == "penalty" and "reward" in self._kinds):
            return Chosen(word)
        named = [chosen for chosen in self.counts if chosen.name]
        exact = [each for each in named if word in (each.name, str(each))]
        folded = word.strip().casefold()
        alike = [each for each in named if folded in (f"{each.name}".lower(), str(each).lower())]
        if found := exact or alike:
            return min(found, key=lambda each: (*_FIRST_MEANT, each.kind).index(each.kind))
        if folded not in ("item", "stimulus") or "item_started" not in self._kinds:
            return None
        has_stimuli = folded == "stimulus" and self._kinds & {"sound", "picture"}
        return STIMULUS if has_stimuli else Chosen("item_started")

    def choose(self, word: str) -> Chosen:
        if chosen := self.find(word):
            return chosen
        named = [each for each, _ in self.counts.most_common() if each.kind in _FIRST_MEANT]
        names = dict.fromkeys(each.name for each in named if each.name)
        known = [*list(names)[:MAX_LISTED], *sorted(self._kinds)]
        if word in ("item", "stimulus"):
            raise InputError(
                f"These sessions have no items. Give --around one of: {', '.join(known)}."
            )
        raise unknown("event", word, known, "see them all with: upsy export --table events")

    def responses(self, most: int) -> list[Chosen]:
        """The commonest things that the subject did."""
        for kind in (*_RESPONSES, "state"):
            if found := [each for each, _ in self.counts.most_common() if each.kind == kind]:
                own = [each for each in found if not _NO_RESPONSE.search(each.name or "")]
                return (own if kind == "event" and own else found)[:most]
        return []

    def reward(self) -> Chosen | None:
        """Another rig's log calls it what its lab chose to."""
        return next(filter(None, map(self.find, ("reward", "pellet"))), None)
