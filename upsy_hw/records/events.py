"""The table of events, and what a log says of an item beyond its outcome.

Both are read from the log when they are asked for, since no estimate needs them.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, assert_never

from upsy_hw.model.events import Cancel, Fault, Note, Onset, Paid, Pressed, Reached, Reward, Show
from upsy_hw.model.record import Entry, ItemEnded, ItemStarted, OperatorAct, SessionEnded
from upsy_hw.model.time import to_s
from upsy_hw.records.session import Session, count_fates


class EventRow(NamedTuple):
    subject: str
    session: str
    item: int | None
    time_s: float
    kind: str
    name: str | None
    value: float | None


def events_of(session: Session) -> Iterator[EventRow]:
    """In the log's order. An imported table has no clock, and so no events."""
    if session.is_imported:
        return
    names = [session.name, *(subject.name for subject in session.manifest.subjects[1:])]
    folder, reader = session.folder.as_posix(), _EventReader()
    for entry in session.record().entries():
        if event := reader.read(entry):
            seat = getattr(entry, "seat", 0)
            item, kind, name, value = event
            subject = names[seat] if seat in range(len(names)) else f"seat {seat}"
            yield EventRow(subject, folder, item, to_s(reader.time_ns), kind, name, value)


class _EventReader:
    """A command has no time of its own, and an event may refer to an earlier command."""

    def __init__(self) -> None:
        self.time_ns = 0
        self._item: int | None = None
        self._lit: dict[tuple[int, int], str | None] = {}
        self._rewards: dict[int, tuple[int | None, float]] = {}

    def read(self, entry: Entry) -> tuple[int | None, str, str | None, float | None] | None:
        """The item, kind, name and value, if the entry is an event in the table."""
        self.time_ns = getattr(entry, "time_ns", self.time_ns)
        match entry:
            case ItemStarted():
                self._item = entry.item
                return entry.item, "item_started", None, None
            case ItemEnded():
                self._item = None
                return entry.item, "item_ended", entry.status, entry.score if entry.given else None
            case Show():
                self._lit[entry.seat, entry.frame] = "+".join(entry.lit) or None
                return None
            case Onset():
                lit = self._lit.pop((entry.seat, entry.frame), None)
                return self._item, "onset", lit, entry.frame
            case Pressed():
                return self._item, "pressed", entry.button, None
            case Reward():
                self._rewards[entry.id] = self._item, entry.amount
                return self._item, "reward", entry.by, entry.amount
            case Paid():
                item, amount = self._rewards.pop(entry.id, (self._item, None))
                given = {"paid": amount, "unknown": None}.get(entry.fate, entry.given)
                return item, "reward_ended", entry.fate, given
            case Fault():
                return self._item, "fault", entry.reason, None
            case Note():
                return self._item, "note", entry.topic, None
            case OperatorAct(act="note"):
                return self._item, "operator_note", entry.text, None
            case OperatorAct():
                return self._item, f"{entry.by}_act", entry.act, entry.amount or None
            case SessionEnded():
                return None, "session_ended", entry.ended, None
            case Reached() | Cancel():
                return None
            case _:
                assert_never(entry)


class ItemDetail(NamedTuple):
    """None stands for what an imported table does not say."""

    start_s: float | None = None
    stop_s: float | None = None
    onset_s: float | None = None
    rewards: float | None = None
    fates: dict[str, int] | None = None


def details_of(session: Session) -> list[ItemDetail]:
    """One for each of the session's rows."""
    if session.is_imported:
        return [ItemDetail()] * len(session)
    ended: list[tuple[int, ItemEnded]] = []
    of_row: dict[int | None, list[Reward | Paid]] = defaultdict(list)
    row_of_reward: dict[int, int | None] = {}
    row, start_ns = None, 0
    for entry in session.record().select(ItemStarted, ItemEnded, Reward, Paid):
        match entry:
            case ItemStarted():
                row, start_ns = len(ended), entry.time_ns
            case ItemEnded():
                row = None
                ended.append((start_ns, entry))
            case Reward() | Paid():
                of_row[row_of_reward.setdefault(entry.id, row)].append(entry)
    details = [
        ItemDetail(
            to_s(start_ns),
            to_s(end.time_ns),
            None if end.onset_ns is None else to_s(end.onset_ns),
            end.rewards,
            count_fates(of_row[row]),
        )
        for row, (start_ns, end) in enumerate(ended)
    ]
    # A session that is still running has more items by now than when it was loaded.
    return (details + [ItemDetail()] * len(session))[: len(session)]
