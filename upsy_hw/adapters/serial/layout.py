"""A rig file and its frames as the board's commands."""

import struct
from collections.abc import Iterator
from itertools import compress

from upsy_hw.adapters.serial.protocol import ACTIVE_LOW, TICK_NS, BoardCommand, ToBoard, Trigger
from upsy_hw.hardware.wiring import LightMap, board_type, light_places, pin_name
from upsy_hw.model.events import Show
from upsy_hw.model.rig import Output, Pin, Pulser, Reflex, Rig

_TONE_TIMER_HZ = 250_000


class Layout:
    def __init__(self, rig: Rig) -> None:
        self.board = board_type(rig)
        self.inputs = list(rig.inputs())
        self.outputs = list(rig.pulsers())
        self.rig = rig
        self._picture = picture = LightMap.of(rig)
        self._size_bytes = picture.size_bytes
        self._lights = {
            name: [1 << picture.bit(place) for place in light_places(panel)]
            for name, panel in rig.panels.items()
        }
        self._lamps = {
            name: 1 << picture.bit(pin_name(button.lamp)) for name, button in rig.buttons.items()
        }

    def show(self, frame: Show) -> BoardCommand:
        lit = picture = 0
        for name in frame.lit:
            lit |= 1 << self.inputs.index(name)
            picture |= self._lamps[name]
        for name, lights in frame.panels.items():
            picture |= sum(compress(self._lights[name], lights))
        return ToBoard.SHOW, (picture << 16 | lit).to_bytes(2 + self._size_bytes, "little")

    def pulse(self, output: str, pulses: int) -> BoardCommand:
        return ToBoard.PULSE, bytes([self.outputs.index(output), pulses])

    def cancel(self, *outputs: str) -> BoardCommand:
        """Ends these outputs' trains at once. Each that had one reports a CUT."""
        return ToBoard.CANCEL, bytes([sum(1 << self.outputs.index(name) for name in set(outputs))])

    def set_up(self) -> Iterator[BoardCommand]:
        rig, picture, code = self.rig, self._picture, self._code
        for pulser in rig.pulsers().values():
            yield self._add_output(pulser)
        for place in picture.plain:
            yield ToBoard.ADD_LIGHT, bytes([code(place)])
        if chain := rig.chain:
            pins = code(chain.data), code(chain.clock), code(chain.latch), code(chain.enable, True)
            yield ToBoard.SET_CHAIN, bytes([*pins, picture.registers])
        if matrices := rig.matrices:
            bus = code(matrices.data), code(matrices.clock), code(matrices.load)
            yield ToBoard.SET_MATRICES, bytes([*bus, picture.matrices, matrices.intensity])
        yield ToBoard.SET_LAMPS, sum(self._lamps.values()).to_bytes(self._size_bytes, "little")
        for reflex in rig.reflexes:
            fields = self._trigger(reflex), self.outputs.index(reflex.output), reflex.pulses
            yield ToBoard.ADD_REFLEX, struct.pack("<BBBI", *fields, _ticks(reflex.delay_ms))
        for part in rig.inputs().values():
            yield ToBoard.ADD_INPUT, bytes([code(part.pin, part.active_low), part.debounce_ms])

    def _code(self, pin: Pin | None, active_low: bool = False) -> int:
        return self.board.pins[pin_name(pin)] | (ACTIVE_LOW if active_low else 0)

    def _add_output(self, pulser: Pulser) -> BoardCommand:
        frequency_hz = pulser.frequency_hz if isinstance(pulser, Output) else None
        return ToBoard.ADD_OUTPUT, struct.pack(
            "<BIIHB?",
            self._code(pulser.pin, pulser.active_low),
            _ticks(pulser.pulse_ms),
            _ticks(pulser.gap_ms),
            pulser.max_pulses_per_minute,
            round(_TONE_TIMER_HZ / 2 / frequency_hz) if frequency_hz else 0,
            isinstance(pulser, Output) and pulser.steady,
        )

    def _trigger(self, reflex: Reflex) -> int:
        if reflex.on == "prompt":
            return Trigger.PROMPT
        if reflex.on == "reward":
            return Trigger.PULSE + self.outputs.index("reward")
        kind = Trigger.LIT_PRESS if reflex.when_lit else Trigger.PRESS
        return kind + self.inputs.index(reflex.on)


def _ticks(milliseconds: float) -> int:
    return round(milliseconds * 1e6 / TICK_NS)
