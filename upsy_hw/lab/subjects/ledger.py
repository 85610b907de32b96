"""The rewards that a subject has had, a file a day. Each is written down before it is sent."""

from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.records import journal


class Dose(Struct, frozen=True):
    """What a reward of 1 is at one dispenser."""

    size: float
    unit: str


class Given(Struct, frozen=True, omit_defaults=True):
    """A negative `reward` takes back one that the rig refused."""

    reward: float
    size: float
    unit: str
    session: str
    doubtful: float = 0
    """So much of an earlier line's reward may never have reached the subject."""


def given_on(subject: Subject, day: date) -> list[Given]:
    return journal.read(_path(subject, day), Given)


def totals(entries: list[Given]) -> dict[str, float]:
    units = dict.fromkeys(given.unit for given in entries)
    return {u: round(sum(g.reward * g.size for g in entries if g.unit == u), 6) for u in units}


def doubtful_totals(entries: list[Given]) -> dict[str, float]:
    return totals([replace(given, reward=given.doubtful) for given in entries if given.doubtful])


class Ledger:
    """One session's view of the ledger. It holds the subject's claim, so none other writes."""

    def __init__(self, subject: Subject, dose: Dose) -> None:
        self.dose = dose
        self.in_session = 0.0
        self._subject = subject
        self._by_day: dict[date, float] = {}
        self._writers: dict[date, journal.Writer] = {}
        self._syncer = ThreadPoolExecutor(1, "ledger-sync")
        self._sync: Future[None] | None = None

    def on(self, day: date) -> float:
        """The day's total in this dispenser's unit. A reward in another counts as one here."""
        if day not in self._by_day:
            self._by_day[day] = sum(
                given.reward * (given.size if given.unit == self.dose.unit else self.dose.size)
                for given in given_on(self._subject, day)
            )
        return self._by_day[day]

    def write(self, day: date, reward: float, session: str, doubtful: float = 0) -> None:
        self._by_day[day] = self.on(day) + reward * self.dose.size
        self.in_session += reward * self.dose.size
        if day not in self._writers:
            self._writers[day] = journal.Writer(_path(self._subject, day))
        self._writers[day].append(Given(reward, self.dose.size, self.dose.unit, session, doubtful))

    def secure(self, day: date) -> None:
        """Have the day's lines reach the disk, against a power cut, without waiting for that."""
        if not self._sync or self._sync.running() or self._sync.done():  # Else one is waiting.
            self._sync = self._syncer.submit(self._writers[day].sync)

    def close(self) -> None:
        self._syncer.shutdown()
        for writer in self._writers.values():
            writer.close()


def _path(subject: Subject, day: date) -> Path:
    return subject.folder / "rewards" / f"{day}.jsonl"
