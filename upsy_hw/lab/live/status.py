"""A running session at a glance, kept up to date from its log for all who watch."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from upsy_hw.lab.subjects.ledger import Dose
from upsy_hw.lab.subjects.tally import Tally
from upsy_hw.lab.subjects.welfare import Welfare
from upsy_hw.model.events import Fault, Lights, Note, Paid, Pressed, Reached, Reward, Show
from upsy_hw.model.record import Entry, ItemEnded, ItemStarted, Manifest, OperatorAct, SessionEnded
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_s

STATUS_VERSION = 1
RECENT_ITEMS = 120
RECENT_MESSAGES = 20
CURVE_BINS = 5


class Remark(Struct, frozen=True):
    time_s: float
    kind: Literal["alert", "fault", "operator"]
    text: str


class Status(Struct, kw_only=True):
    version: int = STATUS_VERSION
    station: str
    state: Literal["waiting", "running", "paused", "ended", "lost"] = "waiting"
    session: str = ""
    started: str = ""
    subject: str = ""
    task: str = ""
    stage: str | None = None
    via: str = ""
    time_s: float = 0.0
    planned_items: int | None = None
    tally: Tally = field(default_factory=Tally)
    recent: list[bool] = []
    """Whether each of the latest items was correct."""
    curve: list[Tally] = field(default_factory=lambda: [Tally() for _ in range(CURVE_BINS)])
    """By equal parts of the difficulty scale, easiest first."""
    unit: str = ""
    reward: float = 0.0
    reward_today: float | None = None
    reward_per_session: float | None = None
    reward_per_day: float | None = None
    link_up: bool = True
    link: dict[str, Any] = {}
    faults: int = 0
    alerts: int = 0
    remarks: list[Remark] = []
    ended: str | None = None
    reason: str = ""
    panels: dict[str, Lights] = {}
    lit: tuple[str, ...] = ()


def remark_on(entry: Entry) -> Remark | None:
    match entry:
        case Note(topic="alert"):
            return Remark(to_s(entry.time_ns), "alert", str(entry.data.get("text", "")))
        case Fault():
            return Remark(to_s(entry.time_ns), "fault", entry.reason)
        case OperatorAct(by="operator"):
            text = entry.text if entry.act == "note" else entry.act.capitalize()
            return Remark(to_s(entry.time_ns), "operator", text)
    return None


class Monitor(Supervisor):
    """Keeps `status`, of the first seat. It comes before the supervisors that read it."""

    def __init__(self, station: str, dose: Dose, welfare: Welfare | None) -> None:
        self.status = Status(station=station, unit=dose.unit)
        self._dose = dose
        self._welfare = welfare
        self._difficulty_range: tuple[float, float] | None = None
        self._unsettled: dict[int, float] = {}

    def begin(self, folder: Path, manifest: Manifest) -> None:
        status = self.status
        status.session, status.started = str(folder.resolve()), manifest.started
        status.subject, status.task = manifest.subjects[0].name, manifest.task.name
        status.stage = manifest.origin.get("schedule", {}).get("stage")
        status.via, status.planned_items = manifest.interfaces[0].via, manifest.items
        self._difficulty_range = manifest.task.difficulty_range
        if self._welfare:
            status.reward_per_session = self._welfare.subject.limits.reward_per_session
            status.reward_per_day = self._welfare.subject.limits.reward_per_day
        self._give(0)

    def watch(self, entry: Entry) -> None:
        status = self.status
        if remark := remark_on(entry):
            status.remarks = [*status.remarks, remark][-RECENT_MESSAGES:]
            status.faults += remark.kind == "fault"
            status.alerts += remark.kind == "alert"
        match entry:
            case Show(seat=0):
                status.panels, status.lit = entry.panels, entry.lit
            case Pressed(seat=0) if entry.button in status.lit:
                status.lit = ()
            case Reward(seat=0) if entry.amount > 0:
                self._unsettled[entry.id] = entry.amount
                self._give(entry.amount)
            case Paid(seat=0):
                amount = self._unsettled.pop(entry.id, 0)
                self._give(-amount if entry.fate == "refused" else 0)
            case Fault():
                status.link_up = False
            case Reached() | ItemStarted() | Note(topic="page" | "board"):
                status.link_up = True
            case Note(topic="link"):
                status.link = entry.data
            case ItemEnded():
                self._count(entry)
            case OperatorAct(act="pause" | "resume"):
                status.state = "paused" if entry.act == "pause" else "running"
            case SessionEnded():
                status.state, status.ended, status.reason = "ended", entry.ended, entry.reason
                status.time_s, status.panels, status.lit = to_s(entry.time_ns), {}, ()

    def intervene(self, time_ns: int) -> tuple[()]:
        self.status.time_s = to_s(time_ns)
        if self.status.state == "waiting" and time_ns > 0:
            self.status.state = "running"
        return ()

    def _give(self, amount: float) -> None:
        self.status.reward += amount * self._dose.size
        if self._welfare:
            self.status.reward_today = self._welfare.ledger.in_day

    def _count(self, outcome: ItemEnded) -> None:
        if not self.status.tally.add(outcome):
            return
        self.status.recent = [*self.status.recent, outcome.score > 0][-RECENT_ITEMS:]
        if self._difficulty_range is None:
            scaled = 1 - 2.0 ** -max(outcome.difficulty, 0)
        else:
            low, high = self._difficulty_range
            scaled = (outcome.difficulty - low) / (high - low or 1)
        self.status.curve[min(max(int(scaled * CURVE_BINS), 0), CURVE_BINS - 1)].add(outcome)
