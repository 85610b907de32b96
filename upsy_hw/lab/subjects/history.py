"""What has happened to a subject across days: weights, sessions and places in training."""

from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from upsy_hw.lab.subjects.profile import Subject, add_subject, find_subject
from upsy_hw.lab.subjects.tally import Tally
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Message
from upsy_hw.model.record import Entry, ItemEnded, Manifest, SessionEnded
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_s
from upsy_hw.records import journal
from upsy_hw.records.folder import Record

HISTORY = "history.jsonl"


def now() -> datetime:
    return datetime.now().astimezone()


class Happening(Message, kw_only=True):
    time: Annotated[datetime, Meta(tz=True)] = field(default_factory=now)


class Weighed(Happening):
    weight_g: Annotated[float, Meta(gt=0)]


class Placed(Happening):
    """The operator put the subject at a stage."""

    schedule: str
    stage: str


class Began(Happening):
    folder: str
    task: str
    schedule: str | None = None
    stage: str | None = None
    directory: str = ""
    options: dict[str, Any] = {}
    """With `directory`, what it takes to run such a session again."""


class Ended(Happening):
    ended: str
    minutes: float
    tally: Tally


class PastSession(Struct):
    began: Began
    end: Ended | None = None
    """None if the session is running, or was killed."""

    @property
    def tally(self) -> Tally:
        if self.end:
            return self.end.tally
        tally = Tally()
        try:
            for outcome in Record(Path(self.began.folder)).outcomes:
                tally.add(outcome)
        except InputError:
            pass  # Its record has been moved, and training goes on without it.
        return tally


class History:
    def __init__(self, subject: Subject) -> None:
        self.weights: list[Weighed] = []
        self.training: list[PastSession | Placed] = []
        self.sessions: list[PastSession] = []
        for entry in journal.read(subject.folder / HISTORY, Weighed | Placed | Began | Ended):
            if isinstance(entry, Weighed):
                self.weights.append(entry)
            elif isinstance(entry, Placed):
                self.training.append(entry)
            elif isinstance(entry, Began):
                self.sessions.append(PastSession(entry))
                self.training.append(self.sessions[-1])
            elif self.sessions:
                self.sessions[-1].end = entry

    @property
    def weight(self) -> Weighed | None:
        return max(reversed(self.weights), key=lambda weighed: weighed.time, default=None)


def remember(subject: Subject, happening: Happening) -> None:
    with closing(journal.Writer(subject.folder / HISTORY)) as writer:
        writer.append(happening)


class Historian(Supervisor):
    """Puts a session into its subject's history."""

    def __init__(self, subject: Subject, options: dict[str, Any] | None) -> None:
        """`options` is None for a partner, whose own session and schedule this is not."""
        self._subject = subject
        self._options = options
        self._tally = Tally()

    def begin(self, folder: Path, manifest: Manifest) -> None:
        if not find_subject(self._subject.name):
            add_subject(self._subject.name, {})
        place = {} if self._options is None else manifest.origin.get("schedule", {})
        began = Began(
            str(folder.resolve()),
            manifest.task.name,
            place.get("name"),
            place.get("stage"),
            str(Path.cwd()),
            self._options or {},
        )
        remember(self._subject, began)

    def watch(self, entry: Entry) -> None:
        if isinstance(entry, ItemEnded):
            self._tally.add(entry)
        elif isinstance(entry, SessionEnded):
            remember(self._subject, Ended(entry.ended, to_s(entry.time_ns) / 60, self._tally))
