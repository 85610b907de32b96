"""A session's commands as the board's, and the board's reports as the session's events."""

from collections import deque
from collections.abc import Iterator
from typing import assert_never

from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import LinkLostError, Report
from upsy_hw.adapters.serial.payer import Payer
from upsy_hw.adapters.serial.protocol import BoardCommand, ToHost
from upsy_hw.model.events import (
    Cancel,
    Command,
    Event,
    Fault,
    Note,
    Onset,
    Pressed,
    Reached,
    Reward,
    Show,
    alert,
    alert_cleared,
)
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns

STAMP_UNCERTAINTY_NS = 50_000
"""Reached only by an edge that must wait for another input's interrupt and its reflex."""


class BoardTranslator:
    """Does no I/O, and outlives a lost link."""

    def __init__(self, rig: Rig) -> None:
        self.layout = Layout(rig)
        assert rig.board
        self._rig = rig
        self._stuck_ns = to_ns(rig.board.stuck_s)
        self._payers = {name: Payer(name, rig) for name in ("reward", rig.penalty) if name}
        self._frame: Show | None = None
        self._frame_is_due = self._cancel_is_due = False
        self._awaiting_onset: deque[int] = deque()
        self._doubt_at_onset_ns = 0.0
        self._held_since_ns: dict[int, int] = {}
        self._stuck: set[int] = set()

    def accept(self, command: Command, time_ns: int) -> list[Event]:
        """Gives the fates that need no word from the board."""
        match command:
            case Show():
                self._frame, self._frame_is_due = command, True
            case Reward():
                output = "reward" if command.amount > 0 else self._rig.penalty
                assert output, "a task that gives penalties is refused a rig without them"
                self._payers[output].take(command)
            case Cancel():
                self._cancel_is_due = True
                return self._cancel(time_ns)
            case _:
                assert_never(command)
        return []

    def orders(self) -> Iterator[BoardCommand]:
        """What to send now."""
        if self._cancel_is_due:
            self._cancel_is_due = False
            yield self.layout.cancel(*self._payers)
        for payer in self._payers.values():
            if pulses := payer.next_train():
                yield self.layout.pulse(payer.output, pulses)
        if self._frame and self._frame_is_due:
            self._frame_is_due = False
            self._awaiting_onset.append(self._frame.frame)
            yield self.layout.show(self._frame)

    def hear(self, report: Report, time_ns: int) -> Iterator[Event]:
        match report.kind:
            case ToHost.PRESSED:
                yield self._pressed(report, time_ns)
            case ToHost.SHOWN:
                self._doubt_at_onset_ns = report.doubt_ns
                yield Onset(time_ns, self._awaiting_onset.popleft(), STAMP_UNCERTAINTY_NS)
            case ToHost.STATUS:
                yield from self._stuck_inputs(report.part, time_ns)
                yield Reached(time_ns)
            case ToHost.LAPSED:
                reason = "The board heard nothing for 0.75 s and turned all off."
                yield from self._cancel(time_ns, reason)  # Or the next would start at once.
                yield Fault(time_ns, reason)
            case ToHost.OVERFLOWED:
                raise LinkLostError("its queue of events overflowed")
            case _:
                yield from self._output_changed(report, time_ns)

    def show_again(self) -> None:
        self._frame_is_due = True

    def lose(self, time_ns: int) -> Iterator[Event]:
        self._awaiting_onset.clear()
        self._doubt_at_onset_ns = 0.0
        for payer in self._payers.values():
            yield from payer.lose(time_ns, "The board was lost.")

    def _cancel(self, time_ns: int, reason: str = "") -> list[Event]:
        return [paid for payer in self._payers.values() for paid in payer.cancel(time_ns, reason)]

    def _pressed(self, report: Report, time_ns: int) -> Pressed | Note:
        name = self.layout.inputs[report.part]
        self._held_since_ns[report.part] = time_ns
        if name in self._rig.buttons:
            drift_ns = round(report.doubt_ns - self._doubt_at_onset_ns)
            return Pressed(time_ns, name, STAMP_UNCERTAINTY_NS + drift_ns)
        if name == self._rig.dispenser.drop_sensor:
            self._payers["reward"].drops += 1
        return Note(time_ns, "sensor", {"name": name})

    def _output_changed(self, report: Report, time_ns: int) -> Iterator[Event]:
        name = self.layout.outputs[report.part]
        if name in self._payers:
            yield from self._payers[name].hear(report, time_ns)
        elif report.kind is ToHost.PULSED:
            yield (
                Note(time_ns, "sync")
                if name == "sync"
                else Note(time_ns, "pulse", {"output": name})
            )
        elif report.kind is not ToHost.DONE:
            yield Note(time_ns, "pulse_missed", {"output": name})

    def _stuck_inputs(self, held: int, time_ns: int) -> Iterator[Note]:
        for index, name in enumerate(self.layout.inputs):
            if not held >> index & 1:
                self._held_since_ns.pop(index, None)
                if index in self._stuck:
                    self._stuck.remove(index)
                    yield alert_cleared(time_ns, f'"{name}" is free again.', f"stuck:{name}")
            elif index not in self._stuck:
                held_ns = time_ns - self._held_since_ns.setdefault(index, time_ns)
                if held_ns >= self._stuck_ns:
                    self._stuck.add(index)
                    text = f'"{name}" is stuck: held for {held_ns / 1e9:.0f} s.'
                    yield alert(time_ns, text, f"stuck:{name}")
