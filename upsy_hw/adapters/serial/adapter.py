"""A board as a source of events, through resets and pulled cables."""

import time
from collections import deque
from collections.abc import Sequence

from upsy_hw.adapters.serial.clock import Clock
from upsy_hw.adapters.serial.link import Link, LinkLostError, establish
from upsy_hw.adapters.serial.port import Port
from upsy_hw.adapters.serial.translator import BoardTranslator
from upsy_hw.model.adapter import STEP_BUDGET_S, Source
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import (
    Command,
    Event,
    Fault,
    Moved,
    Note,
    Paid,
    Play,
    Pressed,
    Pulse,
    Reached,
    Released,
    Reward,
)
from upsy_hw.model.rig import Rig
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns

HEALTH_INTERVAL_NS = to_ns(5)
REOPEN_INTERVAL_NS = to_ns(0.25)
MAX_LAG_NS = to_ns(0.02)
"""How far a task's time may trail the board's. It would catch up by cutting waits short."""
LATE_NS = to_ns(2)
"""A reward that came later than this would reinforce whatever the subject is doing by then."""
_TOO_LATE = "It would have come late, as the computer slept or stood still."
_ENDS_STEP = Pressed, Moved, Fault
_WAKE_NS = to_ns(STEP_BUDGET_S)


class SerialAdapter:
    """The board is spoken to only within `step`, so a stalled session turns its outputs off."""

    def __init__(
        self, rig: Rig, port: Port, seed: int = 0, channels: Channels | None = None
    ) -> None:
        self._rig, self._port = rig, port
        self._awaited = channels.inputs if channels and channels.releases else ()
        try:
            self._translator = BoardTranslator(rig, self._awaited)
            # Whether the board takes this rig is found out before anything is recorded.
            trial = establish(port, self._translator.layout)
        except BaseException:
            port.close()
            raise
        trial.close()
        assert trial.greeting
        details = {"port": port.name, "firmware": trial.greeting._asdict()}
        self.source = Source(port.clock, "senses", details, accepts=("cancel",))
        self._random = stream(seed, "sync")
        self._link: Link | None = None
        self._ready = self._started = self._interrupted = False
        self._heard: deque[Event] = deque()
        self._origin_ns = self._heard_ns = self._told_ns = 0
        self._heard_at_host_ns: int | None = None
        self._sync_ns = self._health_ns = self._reopen_ns = self._give_up_ns = 0
        self._loss = "it does not answer"

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        stop_s = time.monotonic() + STEP_BUDGET_S
        if not self._started:
            self._begin()
        events: list[Event] = []
        for command in commands:
            for event in self._accept(command):
                if isinstance(event, Fault):
                    self._heard.appendleft(event)  # It ends the step, so it comes last.
                else:
                    events.append(event)
        if self._interrupted:
            self._translator.show_again()
        reached: list[Event] = []
        self._attend(until_ns, wait=not self._heard)
        while True:
            while self._heard:
                event = self._heard[0]
                if event.time_ns > until_ns or (
                    event.time_ns == until_ns and isinstance(event, Reached)
                ):
                    self._told_ns = max(until_ns, self._told_ns, event.time_ns - MAX_LAG_NS)
                    return self._answer([*events, Reached(self._told_ns)])
                self._told_ns = max(self._told_ns, self._heard.popleft().time_ns)
                if isinstance(event, Reached):
                    reached = [event]
                    continue
                events.append(event)
                reached = []
                if isinstance(event, _ENDS_STEP) or (
                    isinstance(event, Released) and event.button in self._awaited
                ):
                    return self._answer(events)
            # What is recorded now will not delay the answer to the next press.
            if (events and self._port.clock == "wall") or time.monotonic() >= stop_s:
                return self._answer(events + reached)
            self._attend(until_ns, wait=True)

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._port.close()

    def _accept(self, command: Command) -> list[Event]:
        if isinstance(command, Reward) and self._lag_ns() > LATE_NS:
            return [Paid(self._told_ns, command.id, "refused", reason=_TOO_LATE)]
        if isinstance(command, Play | Pulse):
            if self._heard_at_host_ns is not None and not self._ready:
                return []  # The loss of the board has spoiled its item, or is about to.
            if self._lag_ns() > LATE_NS:
                return [Fault(self._told_ns, f"A sound or a train was left out. {_TOO_LATE}")]
        return self._translator.accept(command, self._told_ns)

    def _lag_ns(self) -> int:
        """How long ago the latest event that the task knows of took place."""
        if not (self._ready and self._link and self._link.clock):
            return 0
        return self._port.now_ns() - self._link.clock.host_ns(self._told_ns - self._origin_ns)

    def _answer(self, events: list[Event]) -> list[Event]:
        self._interrupted = bool(events) and isinstance(events[-1], Fault)
        return events

    def _begin(self) -> None:
        self._started, self._link = True, Link(self._port, self._translator.layout)
        self._allow_recovery()

    def _allow_recovery(self) -> None:
        assert self._rig.board
        self._give_up_ns = self._port.now_ns() + to_ns(self._rig.board.recover_s)

    def _attend(self, until_ns: int, wait: bool) -> None:
        try:
            if not self._link:
                self._reopen()
            elif not self._ready:
                self._link.exchange(self._port.now_ns() + _WAKE_NS)
                if self._link.clock:
                    self._resume(self._link, self._link.clock)
            else:
                self._converse(self._link, until_ns, wait)
        except (OSError, InputError) as error:
            self._lose(error)

    def _converse(self, link: Link, until_ns: int, wait: bool) -> None:
        assert link.clock
        for order in self._translator.orders(link.clock.cautious_rate):
            link.send(order)
        now_ns = self._port.now_ns()
        wake_ns = now_ns + _WAKE_NS
        if self._rig.sync:
            if now_ns >= self._sync_ns:
                link.send(self._translator.layout.pulse("sync", 1))
                self._plan_sync()
            wake_ns = min(wake_ns, self._sync_ns)
        if not wait:
            link.transmit()
            return
        for report in link.exchange(wake_ns, link.clock.host_ns(until_ns - self._origin_ns)):
            time_ns = self._origin_ns + report.elapsed_ns
            self._heard_ns = max(self._heard_ns, time_ns)
            self._heard.extend(self._translator.hear(report, time_ns))
        if self._heard_ns >= self._health_ns:
            self._note_health(link, link.clock)

    def _plan_sync(self) -> None:
        if sync := self._rig.sync:
            # Uneven intervals let another recorder match its pulses to ours from any stretch.
            interval_s = sync.mean_interval_s * self._random.uniform(0.2, 1.8)
            self._sync_ns = self._port.now_ns() + to_ns(interval_s)

    def _note_health(self, link: Link, clock: Clock) -> None:
        host_ns = clock.host_ns(self._heard_ns - self._origin_ns)
        if self._port.clock == "wall":
            host_ns += time.time_ns() - self._port.now_ns()
        ppm, doubt_ppm = clock.drift_ppm
        health = {
            "round_trip_ms": round(clock.round_trip_ns / 1e6, 3),
            "resent": link.resent,
            "damaged": link.damaged,
            "clock_ppm": round(ppm, 1),
            "clock_uncertainty_ppm": round(doubt_ppm, 1),
            "host_time_s": round(host_ns / 1e9, 4),
        }
        self._heard.append(Note(self._heard_ns, "link", health))
        self._health_ns = self._heard_ns + HEALTH_INTERVAL_NS

    def _resume(self, link: Link, clock: Clock) -> None:
        """The session's time goes on by the host's clock for as long as the board was away."""
        assert link.greeting
        if self._heard_at_host_ns is not None:
            self._heard_ns += max(0, clock.host_ns(0) - self._heard_at_host_ns)
            self._heard.append(Note(self._heard_ns, "board", link.greeting._asdict()))
            self._heard.append(Reached(self._heard_ns))
        self._origin_ns, self._ready = self._heard_ns, True
        self._note_health(link, clock)
        self._plan_sync()

    def _lose(self, error: Exception) -> None:
        link, self._link = self._link, None
        self._reopen_ns = self._port.now_ns() + REOPEN_INTERVAL_NS
        if self._ready:
            assert link and link.clock
            self._ready, self._loss = False, _reason(error)
            self._heard_at_host_ns = link.clock.host_ns(self._heard_ns - self._origin_ns)
            self._allow_recovery()
            self._heard.extend(self._translator.lose(self._heard_ns))
            self._heard.append(Fault(self._heard_ns, f"The board was lost: {self._loss}."))

    def _reopen(self) -> None:
        assert self._rig.board
        if self._port.now_ns() >= self._give_up_ns:
            reason = (
                f"The board at {self._port.name} was lost ({self._loss}) and not found again in "
                f"{self._rig.board.recover_s:g} s. Check its cable and its power."
            )
            self._heard.extend(self._translator.lose(self._heard_ns))
            self._heard.append(Fault(self._heard_ns, reason, fatal=True))
            return
        self._port.sleep(self._reopen_ns)
        self._port.reopen()
        self._link = Link(self._port, self._translator.layout, self._port.bootloader_ns)


def _reason(error: Exception) -> str:
    is_ours = isinstance(error, LinkLostError | InputError)
    return str(error).rstrip(".") if is_ours else "its port closed"
