"""One connection to a board, from hello until it is lost: nothing dropped and nothing twice."""

from collections import defaultdict, deque
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from upsy_hw.adapters.serial import protocol
from upsy_hw.adapters.serial.clock import Clock
from upsy_hw.adapters.serial.greeting import Greeting, read_greeting
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.port import Port
from upsy_hw.adapters.serial.protocol import HEADER_BYTES, BoardCommand, ToBoard, ToHost, encode
from upsy_hw.adapters.serial.visit import Visit, no_answer
from upsy_hw.model.errors import InputError
from upsy_hw.model.time import to_ns

HEARTBEAT_NS = to_ns(0.2)
RETRY_NS = to_ns(0.05)
MAX_RETRIES = 40
"""Silence is counted in tries and not in seconds, so a pause of the host is not blamed on it."""
WINDOW_BYTES = 100
"""What may be unacknowledged. It leaves room for a lead-in and a probe in the board's 128 bytes."""
FRESH_NS = to_ns(0.01)
"""A board that was heard this lately is not in its bootloader, which takes longer to start."""
MAX_PAUSE_NS = to_ns(600)
"""Well short of half the wrap of the board's clock, past which its ticks are ambiguous."""

_ASLEEP = "the computer slept or stood still"
_EVENTS = {kind.value: kind for kind in ToHost if kind >= ToHost.PRESSED}
_EVENT_BYTES = dict.fromkeys(_EVENTS, protocol.EVENT_BODY.size)
_EVENT_BYTES[ToHost.MOVED] += protocol.MOVED_REST.size
_EVENT_BYTES[ToHost.SAMPLED] += protocol.SAMPLED_REST.size


class LinkLostError(OSError):
    """The board is gone, or has forgotten this connection."""


class BoardResetError(LinkLostError):
    """The board has started again."""


class Report(NamedTuple):
    """An event, or a STATUS, which vouches for all before it and has the held inputs as `part`."""

    kind: ToHost
    part: int
    elapsed_ns: int
    doubt_ns: float
    whole_pulses: int = 0
    """Of the train that a DONE or CUT ends."""
    cut_on_ns: int = 0
    """How long the pulse that a CUT fell in had been on."""
    rest: bytes = b""
    """What an axis's event says besides."""


class Link:
    """Says hello, sets the board up and starts its clock, all in the course of `exchange`."""

    def __init__(self, port: Port, layout: Layout, silent_ns: int = 0) -> None:
        self.greeting: Greeting | None = None
        self.clock: Clock | None = None
        """None until the board is ready."""
        self.resent = self.spikes = 0
        self._port, self._image = port, layout.board.image
        self._active_ns = port.now_ns()
        self._fresh_until_ns = 0
        self._token = self._active_ns // 1000 % (2**32 - 1) + 1
        self._decoder = protocol.Decoder()
        self._damaged_at_board = 0
        self._unconfirmed = deque(layout.set_up())
        self._first_number = self._in_flight = self._resend_ns = 0
        self._next_event = 0
        self._owes_ack = False
        self._onsets_ns: defaultdict[int, list[int]] = defaultdict(list)
        self._probes: dict[int, int] = {}
        self._probe = self._tries = 0
        self._ask_ns = self._active_ns + silent_ns
        self._awaits_answer = False

    @property
    def damaged(self) -> int:
        """Packets that either end threw away."""
        return self._decoder.damaged + self._damaged_at_board

    def send(self, order: BoardCommand) -> None:
        self._unconfirmed.append(order)

    def transmit(self) -> None:
        """Write whatever is due: commands, resends, the heartbeat or an acknowledgement."""
        now_ns = self._port.now_ns()
        if now_ns - self._active_ns > MAX_PAUSE_NS:
            raise LinkLostError(_ASLEEP)
        self._active_ns = now_ns
        data = self._commands(now_ns) if self.greeting and self._unconfirmed else b""
        if now_ns >= self._ask_ns:
            data += self._ask(now_ns)
        if self._owes_ack and not data:
            data = encode(ToBoard.ACK, 0, self._next_event)
        if data:
            self._owes_ack = False
            self._write(data)

    def exchange(self, until_ns: int, ask_ns: int | None = None) -> list[Report]:
        """Transmit, then wait for news until `until_ns`. Have the time asked for at `ask_ns`."""
        if ask_ns is not None and not self._awaits_answer:
            self._ask_ns = min(self._ask_ns, ask_ns)
        self.transmit()
        wake_ns = min(until_ns, self._ask_ns, self._resend_ns if self._in_flight else until_ns)
        if packets := self._decoder.feed(self._port.read(wake_ns)):
            self._fresh_until_ns = self._port.now_ns() + FRESH_NS
        return [report for packet in packets if (report := self._receive(packet))]

    def close(self) -> None:
        """Turn everything off now. If this goes unheard, the heartbeat's end does it."""
        with suppress(OSError):
            for _ in range(4):
                self._write(b"\0" + encode(ToBoard.HELLO, 0, 0, bytes(4)))
                until_ns = self._port.now_ns() + RETRY_NS
                while self._port.now_ns() < until_ns:
                    packets = self._decoder.feed(self._port.read(until_ns))
                    if any(packet[0] == ToHost.GREETING for packet in packets):
                        return

    def _write(self, data: bytes) -> None:
        port = self._port
        is_fresh = port.now_ns() < self._fresh_until_ns
        port.write(data if is_fresh else protocol.lead_in(port.baud) + data)

    def _commands(self, now_ns: int) -> bytes:
        data = b""
        if self._in_flight and now_ns >= self._resend_ns:
            self.resent += self._in_flight
            self._in_flight, data = 0, b"\0"  # The zero ends any noise at the board.
        if not self._in_flight:
            self._resend_ns = now_ns + RETRY_NS
        room = WINDOW_BYTES
        for place, (kind, body) in enumerate(islice(self._unconfirmed, WINDOW_BYTES)):
            room -= HEADER_BYTES + len(body) + 4
            if room < 0:
                break
            if place == self._in_flight:
                data += encode(kind, (self._first_number + place) % 256, self._next_event, body)
                self._in_flight += 1
        return data

    def _ask(self, now_ns: int) -> bytes:
        self._tries += 1
        if self._tries > MAX_RETRIES:
            raise LinkLostError("it does not answer")
        self._ask_ns, self._awaits_answer = now_ns + RETRY_NS, True
        if not self.greeting:
            return b"\0" + encode(ToBoard.HELLO, 0, 0, self._token.to_bytes(4, "little"))
        self._probe = self._probe % 255 + 1
        self._probes[self._probe] = now_ns
        return encode(ToBoard.PROBE, 0, self._next_event, bytes([self._probe]))

    def _receive(self, packet: bytes) -> Report | None:
        kind, number, ack, body = packet[0], packet[1], packet[2], packet[HEADER_BYTES:]
        if kind == ToHost.GREETING:
            self._greeted(body)
        elif not self.greeting:
            pass  # It was meant for an earlier connection.
        elif len(body) == _EVENT_BYTES.get(kind):
            self._confirm(ack)
            report = self._event(_EVENTS[kind], number, *protocol.EVENT_BODY.unpack_from(body))
            rest = body[protocol.EVENT_BODY.size :]
            return report._replace(rest=rest) if report and rest else report
        elif kind == ToHost.STATUS and len(body) == protocol.STATUS_BODY.size:
            self._confirm(ack)
            return self._status(number, *protocol.STATUS_BODY.unpack(body))
        else:
            self._decoder.damaged += 1
        return None

    def _greeted(self, body: bytes) -> None:
        try:
            if not (greeted := read_greeting(body, self._port.name, self._image)):
                return
            greeting, token, seal = greeted
            if seal != self._port.seal:
                raise LinkLostError("another board is at its port")
        except (InputError, LinkLostError):
            self._port.rule_out()
            raise
        if self.greeting and token != self._token:
            if greeting.boots != self.greeting.boots:
                raise BoardResetError(f"it was reset ({greeting.reset_cause})")
            raise LinkLostError("another program took it" if token else _ASLEEP)
        if not self.greeting:
            self._ask_ns = 0  # Any greeting shows that the bootloader is done.
            if token == self._token:
                self.greeting, self._tries = greeting, 0

    def _confirm(self, ack: int) -> None:
        confirmed = (ack - self._first_number) % 256
        if 0 < confirmed <= self._in_flight:
            for _ in range(confirmed):
                self._unconfirmed.popleft()
            self._first_number, self._in_flight = ack, self._in_flight - confirmed
            self._resend_ns = self._port.now_ns() + RETRY_NS
            self._tries = 0
            if not self.clock and not self._unconfirmed:
                self._ask_ns = 0

    def _event(self, kind: ToHost, number: int, index: int, ticks: int) -> Report | None:
        self._owes_ack = True
        if number != self._next_event:
            return None
        self._next_event = (number + 1) % 256
        if kind is ToHost.REJECTED:
            raise InputError(
                f"The board at {self._port.name} rejected command {index:#04x} for this rig. "
                "Run upsy rig check, then upsy rig flash."
            )
        if not self.clock or kind is ToHost.SPIKED:
            return None
        self._check_awake(ticks)
        report = self._report(
            kind, index & ~protocol.IN_PULSE if kind is ToHost.CUT else index, ticks
        )
        if kind is ToHost.PULSED:
            self._onsets_ns[report.part].append(report.elapsed_ns)
        elif kind in (ToHost.DONE, ToHost.CUT):
            onsets_ns = self._onsets_ns.pop(report.part, [])
            cut_on_ns = (
                report.elapsed_ns - onsets_ns.pop()
                if index & protocol.IN_PULSE and onsets_ns
                else 0
            )
            return report._replace(whole_pulses=len(onsets_ns), cut_on_ns=cut_on_ns)
        return report

    def _status(
        self, events: int, probe: int, ticks: int, held: int, damaged: int, spikes: int
    ) -> Report | None:
        self._check_awake(ticks)
        self._damaged_at_board, self.spikes = damaged, spikes
        sent_ns = self._probes.pop(probe, None)
        complete = events == self._next_event
        if sent_ns is not None:
            if complete and not self.clock and not self._unconfirmed:
                self.clock = Clock(ticks)
            if self.clock:
                self.clock.observe(sent_ns, ticks, self._port.now_ns())
                self._tries = 0
                if complete:
                    self._ask_ns, self._awaits_answer = sent_ns + HEARTBEAT_NS, False
        return self._report(ToHost.STATUS, held, ticks) if complete and self.clock else None

    def _check_awake(self, ticks: int) -> None:
        if self.clock and self.clock.outruns(ticks, self._port.now_ns()):
            raise LinkLostError(_ASLEEP)

    def _report(self, kind: ToHost, index: int, ticks: int) -> Report:
        assert self.clock
        return Report(kind, index, self.clock.advance(ticks), self.clock.doubt_ns)


def establish(port: Port, layout: Layout) -> Link:
    """Wait until the board at a port just opened is set up, if it is this rig's."""
    Visit(port, layout.rig).admit()
    link = Link(port, layout)
    try:
        while not link.clock:
            link.exchange(port.now_ns() + HEARTBEAT_NS)
    except OSError as error:
        raise no_answer(port) from error
    return link
