"""A rig's electronics around the emulated chip. All that it knows comes from the pins."""

import heapq
from collections.abc import Callable, Collection
from functools import partial
from itertools import count

from upsy_hw.adapters.emulator.axes import AxisDriver
from upsy_hw.adapters.emulator.chip import SERIAL, Chip
from upsy_hw.adapters.emulator.drivers import Chain, Matrices
from upsy_hw.adapters.emulator.ear import SILENCE_NS, Ear, Sounding
from upsy_hw.adapters.emulator.eeprom import remember
from upsy_hw.adapters.emulator.subject import Subject
from upsy_hw.adapters.serial.flash import image_path
from upsy_hw.hardware.wiring import LightMap, board_type, light_places, pin_name
from upsy_hw.model.rig import Dispenser, Output, Pin, Rig
from upsy_hw.model.time import to_ns

SETTLE_NS = to_ns(150e-6)
"""A frame is whole once the lights' pins have been still for this long."""
NOTICE_NS = to_ns(0.002)
"""A reward is sensed with the frame that follows within this, or else alone."""
DROP_NS = to_ns(0.005)

Trace = Callable[[int, str, int], None]
"""Is told the time, channel and level of each change."""


class Box:
    def __init__(
        self,
        rig: Rig,
        subject: Subject | None = None,
        trace: Trace | None = None,
        ppm: float = 0,
        board_id: str = "00000001",
    ) -> None:
        """The board is this rig's own. It has `board_id` unless the rig file gives one."""
        board = board_type(rig)
        self.chip = Chip(board.mcu, image_path(board), ppm)
        remember(self.chip, rig, board_id)
        self.subject = subject
        self.jammed = False
        """Whether pellets fail to pass the drop sensor."""
        self._rig, self._board = rig, board
        self._trace = trace or (lambda *_: None)
        self._agenda: list[tuple[int, int, Callable[[], object]]] = []
        self._order = count()
        self._held: Collection[str] = ()
        self._on: dict[str, bool] = dict.fromkeys(rig.pulsers(), False)
        self._reward = 0.0
        self._changed_ns = self._tone_edge_ns = 0
        self._look_ns: int | None = None
        self._plain = self._lights = self._seen = 0
        self._picture = picture = LightMap.of(rig)
        self._chain, self._matrices = Chain(picture.registers), Matrices(picture.matrices)
        self._chain_bit, self._matrix_bit = picture.bit("Q0"), picture.bit("M0")
        self._panels = {
            name: [picture.bit(place) for place in light_places(panel)]
            for name, panel in rig.panels.items()
        }
        self._lamps = {name: picture.bit(pin_name(b.lamp)) for name, b in rig.buttons.items()}
        self._channels = {bit: f"lamp.{name}" for name, bit in self._lamps.items()} | {
            bit: f"panel.{name}.{light}"
            for name, bits in self._panels.items()
            for light, bit in enumerate(bits)
        }
        self._ear = Ear(self._hear)
        self._sounding: Sounding | None = None
        self._sound_changed = False
        self._axes = {
            name: AxisDriver(self.chip, board, axis, partial(self._moved, name))
            for name, axis in rig.axes.items()
        }
        self._wire_up()

    def run(self, until_ns: int) -> bytes:
        """Run until then, or until the chip has sent some bytes."""
        chip, sent = self.chip, bytearray()
        while not sent and chip.now_ns < until_ns:
            wake_ns = self.wake_ns
            if wake_ns is None or wake_ns > chip.now_ns:
                for time_ns, pin, value in chip.run(min(until_ns, wake_ns or until_ns)):
                    if pin == SERIAL:
                        sent.append(value)
                    else:
                        self._edge(time_ns, pin, value)
            self._act(chip.now_ns)
        return bytes(sent)

    @property
    def wake_ns(self) -> int | None:
        """When something outside the chip next happens."""
        times = (
            self._look_ns,
            self._ear.wake_ns,
            *(axis.wake_ns for axis in self._axes.values()),
            self._agenda[0][0] if self._agenda else None,
            self.subject.wake_ns if self.subject else None,
        )
        return min((time_ns for time_ns in times if time_ns is not None), default=None)

    def at(self, time_ns: int, action: Callable[[], object]) -> None:
        heapq.heappush(self._agenda, (time_ns, next(self._order), action))

    def contact(self, name: str, active: bool) -> None:
        """Press or release a button, or break or clear a beam."""
        part = self._rig.inputs()[name]
        self.chip.drive(self._code(part.pin), active != part.active_low)
        self._trace(self.chip.now_ns, f"contact.{name}", int(active))

    def move(self, name: str, count: int) -> None:
        """Turn a wheel to this many edges from where it began, or set a level above its zero."""
        self._axes[name].target = count
        self._axes[name].advance(self.chip.now_ns)

    def _moved(self, name: str, count: int) -> None:
        self._trace(self.chip.now_ns, f"axis.{name}", count)

    def _code(self, pin: Pin | None) -> int:
        return self._board.pins[pin_name(pin)]

    def _wire_up(self) -> None:
        rig, chain, matrices = self._rig, self._chain, self._matrices
        shifting: list[tuple[Pin, Callable[[int], None]]] = []
        showing: list[tuple[Pin, Callable[[int], None]]] = [
            (place, partial(self._set_plain, bit)) for bit, place in enumerate(self._picture.plain)
        ]
        if rig.chain:
            shifting += [(rig.chain.data, chain.data), (rig.chain.clock, chain.clock)]
            showing += [(rig.chain.latch, chain.latch), (rig.chain.enable, chain.enable)]
        if rig.matrices:
            shifting += [(rig.matrices.data, matrices.data), (rig.matrices.clock, matrices.clock)]
            showing += [(rig.matrices.load, matrices.load)]
        self._shifting = {self._code(pin): drive for pin, drive in shifting}
        self._showing = {self._code(pin): drive for pin, drive in showing}
        self._pulsers = {self._code(p.pin): (name, p) for name, p in rig.pulsers().items()}
        self._speaker = self._code(rig.board_speaker.pin) if rig.board_speaker else -1
        self.chip.set_speaker(self._speaker)
        for part in rig.inputs().values():
            self.chip.drive(self._code(part.pin), part.active_low)

    def _edge(self, time_ns: int, pin: int, level: int) -> None:
        if pin == self._speaker:
            self._ear.edge(time_ns, level == 1)
        elif drive := self._shifting.get(pin):
            drive(level)
            self._look_ns = time_ns + SETTLE_NS
        elif drive := self._showing.get(pin):
            drive(level)
            self._look_ns = time_ns + SETTLE_NS
            self._update_lights(time_ns)
        elif pin in self._pulsers:
            name, pulser = self._pulsers[pin]
            # A floating pin is held off by its resistor.
            on = level == (0 if pulser.active_low else 1)
            if isinstance(pulser, Output) and pulser.frequency_hz:
                self._vibrate(name, time_ns, on)
            else:
                self._switch(name, time_ns, on)

    def _set_plain(self, bit: int, level: int) -> None:
        self._plain = self._plain & ~(1 << bit) | (level == 1) << bit

    def _update_lights(self, time_ns: int) -> None:
        lights = self._plain | self._chain.lights << self._chain_bit
        lights |= self._matrices.lights << self._matrix_bit
        changed, self._lights = lights ^ self._lights, lights
        while changed:
            bit = changed.bit_length() - 1
            changed ^= 1 << bit
            if channel := self._channels.get(bit):
                self._changed_ns = time_ns
                self._trace(time_ns, channel, lights >> bit & 1)

    def _vibrate(self, name: str, time_ns: int, on: bool) -> None:
        """A tone sounds from its first edge to its last."""

        def listen() -> None:
            if self.chip.now_ns < self._tone_edge_ns + SILENCE_NS:
                self.at(self._tone_edge_ns + SILENCE_NS, listen)
            else:
                self._switch(name, self._tone_edge_ns, False)

        self._tone_edge_ns = time_ns
        if on and not self._on[name]:
            self._switch(name, time_ns, True)
            self.at(time_ns + SILENCE_NS, listen)

    def _hear(self, time_ns: int, sounding: Sounding | None) -> None:
        if bool(sounding) != bool(self._sounding):
            self._trace(time_ns, "speaker", int(bool(sounding)))
        if sounding:
            self._trace(time_ns, "speaker.hz", round(sounding.hz or 0))
        self._sounding, self._sound_changed = sounding, True
        self._changed_ns = max(self._changed_ns, time_ns)
        self._look_ns = self._look_ns or time_ns + SETTLE_NS

    def _switch(self, name: str, time_ns: int, on: bool) -> None:
        rig = self._rig
        if on == self._on[name]:
            return
        self._on[name] = on
        self._trace(time_ns, name, int(on))
        if isinstance(part := rig.pulsers()[name], Dispenser) and on:
            self._sense(time_ns, part.reward_step)
            if (sensor := part.drop_sensor) and not self.jammed:
                self.at(time_ns + DROP_NS, partial(self.contact, sensor, True))
                self.at(time_ns + 2 * DROP_NS, partial(self.contact, sensor, False))
        # A house light also goes out after a host has tried the board, before anything is shown.
        elif name == rig.penalty and on != rig.outputs[name].steady and (on or self._changed_ns):
            self._sense(time_ns, -rig.reward_step)

    def _sense(self, time_ns: int, reward: float) -> None:
        self._reward += reward
        self._changed_ns = time_ns
        self._look_ns = time_ns + NOTICE_NS

    def _act(self, now_ns: int) -> None:
        while self._agenda and self._agenda[0][0] <= now_ns:
            heapq.heappop(self._agenda)[2]()
        subject = self.subject
        self._ear.listen(now_ns)
        if self._look_ns is not None and self._look_ns <= now_ns:
            # A frame and the sound that came with it make one observation.
            is_whole = self._ear.is_sure(self._changed_ns)
            self._look_ns = None if is_whole else now_ns + SETTLE_NS
            has_changed = self._lights != self._seen or self._reward or self._sound_changed
            if subject and is_whole and has_changed:
                self._show(subject)
        if subject and (wake_ns := subject.wake_ns) is not None and wake_ns <= now_ns:
            was, self._held = self._held, tuple(subject.touch(now_ns))
            for name in self._rig.inputs():
                if (name in was) != (name in self._held):
                    self.contact(name, name in self._held)
            for name, position in subject.positions.items() if self._axes else ():
                self._axes[name].target = round(position / self._rig.axes[name].per_count)
        for axis in self._axes.values():
            axis.advance(now_ns)

    def _show(self, subject: Subject) -> None:
        lights = self._seen = self._lights
        panels = {
            name: tuple(lights >> bit & 1 for bit in bits) for name, bits in self._panels.items()
        }
        lit = tuple(name for name, bit in self._lamps.items() if lights >> bit & 1)
        reward, self._reward = self._reward, 0.0
        if self._sound_changed:
            from upsy_hw.stimuli.presentation import Heard

            self._sound_changed = False
            subject.hear((Heard(self._sounding.hz),) if self._sounding else ())
        subject.see(self._changed_ns, panels, lit, reward)
