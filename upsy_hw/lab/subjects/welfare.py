"""A subject's limits, held through a session."""

import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from upsy_hw.lab.subjects.history import History, now
from upsy_hw.lab.subjects.ledger import Ledger
from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Paid, Pressed, Reward
from upsy_hw.model.record import Entry, ItemEnded, ItemStarted, Manifest, OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_ns

ROUNDING = 1e-9
"""Thirty drops of 0.1 add up to a hair over 3, and must still fit a limit of 3."""


def weight_problem(subject: Subject, history: History) -> str | None:
    least_g, weighed = subject.limits.min_weight_g, history.weight
    if not least_g or (weighed and weighed.weight_g >= least_g):
        return None
    if weighed is None:
        return f"{subject.name} has not been weighed, and must weigh at least {least_g:g} g."
    return (
        f"{subject.name} weighed {weighed.weight_g:g} g on {weighed.time:%Y-%m-%d}, "
        f"under the least allowed of {least_g:g} g."
    )


class Welfare(Supervisor):
    def __init__(self, subject: Subject, ledger: Ledger, seat: int = 0) -> None:
        self.subject = subject
        self.ledger = ledger
        self._seat = seat
        self._session = ""
        self._unsettled: dict[int, tuple[date, float]] = {}
        self._least_reward: float | None = None
        self._in_item = self._paused = self._stopped = False
        self._wall_zero_ns: int | None = None
        self._active_ns: int | None = None
        """When the subject last pressed. None until the next look at the clock."""

    def admit(self, history: History, least_reward: float) -> None:
        """Refuse a session that could not be held within the limits."""
        name, limits, unit = self.subject.name, self.subject.limits, self.ledger.dose.unit
        if limits.caps_reward and limits.unit != unit:
            raise InputError(
                f"The reward limits of {name} are in {limits.unit}, but this rig's dispenser "
                f"counts {unit}. Use the subject's own --rig, or give the limits again in {unit} "
                f"with: upsy subject set"
            )
        if problem := weight_problem(self.subject, history):
            raise InputError(f"{problem} No session can start until a weight reaches that.")
        if problem := self.forbids(least_reward, self._seat):
            raise InputError(f"{problem} No session can start now.")

    def begin(self, folder: Path, manifest: Manifest) -> None:
        self._session = str(folder.resolve())
        # A source's clock stands still while its link is down, but the subject's day goes on.
        if any(used.source and used.source.clock == "wall" for used in manifest.interfaces):
            self._wall_zero_ns = time.monotonic_ns()

    def forbids(self, amount: float, seat: int) -> str | None:
        if seat != self._seat or amount <= 0:
            return None
        limits, dose = self.subject.limits, self.ledger.dose
        for had, limit, period in (
            (self.ledger.on(now().date()), limits.reward_per_day, "today"),
            (self.ledger.in_session, limits.reward_per_session, "in this session"),
        ):
            if limit is not None and had + amount * dose.size > limit * (1 + ROUNDING):
                return f"{self.subject.name} has had {had:g} of {limit:g} {dose.unit} {period}."
        return None

    def watch(self, entry: Entry) -> None:
        match entry:
            case Reward(seat=self._seat) if entry.amount > 0:
                today = now().date()
                self.ledger.write(today, entry.amount, self._session)
                self._unsettled[entry.id] = today, entry.amount
                self._least_reward = min(entry.amount, self._least_reward or entry.amount)
            case Paid(seat=self._seat) if entry.id in self._unsettled:
                day, amount = self._unsettled.pop(entry.id)
                if entry.fate == "refused":
                    self.ledger.write(day, -amount, self._session)
                elif entry.fate != "paid":  # A jammed pellet may yet fall, so it still counts.
                    self.ledger.write(day, 0, self._session, doubtful=amount)
                self.ledger.secure(day)
            case Pressed(seat=self._seat):
                self._active_ns = None
            case ItemStarted() | ItemEnded():
                self._in_item = isinstance(entry, ItemStarted)
            case OperatorAct(act="pause" | "resume"):
                self._paused = entry.act == "pause"

    def intervene(self, time_ns: int) -> Iterator[OperatorAct]:
        if not self._stopped and (reason := self._reason_to_stop(time_ns)):
            self._stopped = True
            yield OperatorAct(time_ns, "stop", text=reason, by="welfare")

    def _reason_to_stop(self, time_ns: int) -> str | None:
        name, limits = self.subject.name, self.subject.limits
        if self._wall_zero_ns is not None:
            time_ns = time.monotonic_ns() - self._wall_zero_ns
        if self._active_ns is None or self._paused:
            self._active_ns = time_ns
        if limits.minutes and time_ns >= to_ns(60 * limits.minutes):
            return f"{name} has reached the longest session allowed, {limits.minutes:g} min."
        if limits.idle_minutes and time_ns - self._active_ns >= to_ns(60 * limits.idle_minutes):
            return f"{name} has pressed nothing for {limits.idle_minutes:g} min."
        # Stop before an item whose right answer could not be paid.
        if self._least_reward and not self._in_item and not self._unsettled:
            return self.forbids(self._least_reward, self._seat)
        return None
