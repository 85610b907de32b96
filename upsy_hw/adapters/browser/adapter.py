"""The page is the source: it stamps onsets and presses, and says how far its clock has got."""

import time
from collections.abc import Iterator, Sequence
from queue import Empty
from typing import assert_never

from aiohttp.web import WebSocketResponse

from upsy_hw.adapters.browser.interface import Page
from upsy_hw.adapters.browser.link import Arrival, PageLink, Report
from upsy_hw.adapters.browser.web import wall_of
from upsy_hw.hardware.host_clock import host_now_ns
from upsy_hw.model.adapter import STEP_BUDGET_S, Source
from upsy_hw.model.events import (
    Cancel,
    Command,
    Event,
    Fault,
    Note,
    Onset,
    Paid,
    Pressed,
    Reached,
    Reward,
    Show,
)
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns

NS_PER_MS = 1_000_000
SILENCE_NS = to_ns(5)
"""A page reports ten times a second. After this long without a word it counts as lost."""


class Browser:
    """The session's clock starts when the subject does, and runs on across reloads."""

    source = Source("wall", "senses")

    def __init__(self, link: PageLink, rig: Rig, settings: Page) -> None:
        self._link = link
        self._rig = rig
        self._settings = settings
        self._page: WebSocketResponse | None = None
        self._present = False
        self._zero_ns: int | None = None
        """The host's clock when the session's was 0."""
        self._offset_ns = 0
        """From the present page's clock to the session's."""
        self._now_ns = self._heard_ns = 0
        self._frame = Show(frame=-1, item=0)
        self._unseen: set[int] = set()
        self._unpaid: set[int] = set()

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        events = [event for command in commands for event in self._carry_out(command)]
        give_up = time.monotonic() + STEP_BUDGET_S
        if self._present:
            self._send("until", ms=(until_ns - self._offset_ns) / NS_PER_MS)
        while not (events and isinstance(events[-1], Pressed | Fault | Reached)):
            if (left_s := give_up - time.monotonic()) <= 0:
                break
            try:
                events += self._hear(self._link.arrivals.get(timeout=left_s))
            except Empty:
                if host_now_ns() - self._heard_ns > SILENCE_NS:
                    events += self._lose("The page stopped answering.")
        return events

    def close(self) -> None:
        self._send("end")
        self._link.close()

    def _carry_out(self, command: Command) -> Iterator[Event]:
        match command:
            case Show():
                self._frame = command
                self._unseen.add(command.frame)
                if self._present:
                    self._send_frame()
            case Reward() if self._present:
                self._unpaid.add(command.id)
                self._send("reward", id=command.id, amount=command.amount)
            case Reward():
                yield Paid(self._now_ns, command.id, "refused", reason="No page is open.")
            case Cancel():
                pass  # The page's reward is a sign, which it gives at once.
            case _:
                assert_never(command)

    def _hear(self, arrival: Arrival) -> Iterator[Event]:
        page, host_ns, report = arrival
        if report.type == "opened":
            yield from self._welcome(page)
        if page is not self._page:
            return
        if host_ns - self._heard_ns > SILENCE_NS:  # The page's clock may have stood still too.
            yield from self._lose("The computer slept, or the page stopped answering.")
        self._heard_ns = host_ns
        if report.type == "closed":
            self._page = None
            yield from self._lose("The connection to the page was lost.")
        elif report.type == "hidden":
            yield from self._lose("The page was hidden.")
        elif self._present:
            yield from self._translate(report, host_ns)
        elif report.type == "ready":
            yield from self._resume(report, host_ns)
        elif (
            report.type == "reached"
        ):  # It fell silent and is back, on a clock that may have slept.
            self._send("again")

    def _welcome(self, page: WebSocketResponse) -> Iterator[Event]:
        self._send("replaced")
        yield from self._lose("The page was opened again.")
        self._page = page
        started = self._settings.autostart or self._zero_ns is not None
        self._send("wall", wall=wall_of(self._rig), started=started, sound=self._settings.sound)

    def _lose(self, reason: str) -> Iterator[Event]:
        if self._present:
            self._present = False
            yield from (Paid(self._now_ns, id, "unknown") for id in sorted(self._unpaid))
            self._unpaid.clear()
            yield Fault(self._now_ns, reason)

    def _resume(self, report: Report, host_ns: int) -> Iterator[Event]:
        if self._zero_ns is None:
            self._zero_ns = host_ns
        self._now_ns = max(self._now_ns, host_ns - self._zero_ns)
        self._offset_ns = self._now_ns - round(report.ms * NS_PER_MS)
        self._present = True
        self._send_frame()
        yield Note(self._now_ns, "page", report.device)
        yield Reached(self._now_ns)

    def _translate(self, report: Report, host_ns: int) -> Iterator[Event]:
        assert self._zero_ns is not None
        stamp_ns = round(report.ms * NS_PER_MS) + self._offset_ns
        if stamp_ns > host_ns - self._zero_ns + SILENCE_NS:
            yield from self._lose("The page's clock jumped ahead.")
            return
        # An input event can wait in the browser while a later stamp goes out.
        self._now_ns = now_ns = max(self._now_ns, stamp_ns)
        uncertainty_ns = round(report.uncertainty_ms * NS_PER_MS) + now_ns - stamp_ns
        if report.type == "reached":
            yield Reached(now_ns)
        elif report.type == "onset" and report.frame in self._unseen:
            self._unseen = {frame for frame in self._unseen if frame > report.frame}
            yield Onset(now_ns, report.frame, uncertainty_ns)
        elif report.type == "pressed" and report.button in self._rig.buttons:
            yield Pressed(now_ns, report.button, uncertainty_ns)
        elif report.type == "paid" and report.id in self._unpaid:
            self._unpaid.remove(report.id)
            yield Paid(now_ns, report.id, "paid")

    def _send_frame(self) -> None:
        self._send("show", frame=self._frame.frame, panels=self._frame.panels, lit=self._frame.lit)

    def _send(self, kind: str, **fields: object) -> None:
        if self._page is not None:
            self._link.send(self._page, kind, **fields)
