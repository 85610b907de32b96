"""A rig file and its frames as the board's commands."""

import struct
from collections.abc import Collection, Iterator
from itertools import compress

from upsy_hw.adapters.serial import protocol
from upsy_hw.adapters.serial.protocol import (
    ACTIVE_LOW,
    TICK_NS,
    BoardCommand,
    Role,
    ToBoard,
    Trigger,
)
from upsy_hw.hardware.wiring import ANALOGUE_PINS, LightMap, board_type, light_places, pin_name
from upsy_hw.model.events import Pulse, Show
from upsy_hw.model.rig import Axis, Dispenser, Output, Pin, Pulser, Reflex, Rig
from upsy_hw.model.stimuli import Audio, Noise, Tone
from upsy_hw.model.time import to_ns

SPEAKER = "speaker"
_BATCH_MS = 100
_TONE_TIMER_HZ = 250_000


class Layout:
    def __init__(self, rig: Rig, awaited: Collection[str] = ()) -> None:
        """The board reports the releases of the `awaited` inputs in the order of their stamps."""
        self.awaited = awaited
        self.board = board_type(rig)
        self.inputs = list(rig.inputs())
        self.outputs = [*rig.pulsers(), *([SPEAKER] if rig.board_speaker else [])]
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

    def train(self, train: Pulse, rate: float = 1) -> BoardCommand:
        """`rate` is the true seconds in one of the board's."""
        output = self.rig.outputs[train.output]
        width_ns, gap_ns = output.timing_ns(train.width_ns, train.gap_ns)
        return self._train(train.output, train.pulses, width_ns, gap_ns, output.max_on_s, rate)

    def sound(self, sound: Audio | None, rate: float = 1) -> BoardCommand:
        """A sound is one pulse, during which the speaker's pin vibrates."""
        assert self.rig.speaker and isinstance(sound, Tone | Noise | None)
        half_period = protocol.CYCLES_PER_S / 2 / sound.hz if isinstance(sound, Tone) else 0
        pulses, width_ns = (1, to_ns(sound.duration_s)) if sound else (0, 0)
        max_on_s = self.rig.speaker.max_on_s
        return self._train(SPEAKER, pulses, width_ns, 0, max_on_s, rate, round(half_period / rate))

    def cancel(self, *outputs: str) -> BoardCommand:
        """Ends these outputs' trains at once. Each that had one reports a CUT."""
        return ToBoard.CANCEL, bytes([sum(1 << self.outputs.index(name) for name in set(outputs))])

    def set_up(self) -> Iterator[BoardCommand]:
        rig, picture, code = self.rig, self._picture, self._code
        for pulser in rig.pulsers().values():
            yield self._add_output(pulser, _role(pulser))
        if speaker := rig.board_speaker:
            yield self._add_output(Pulser(pin=speaker.pin), Role.SPEAKER)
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
        for name, part in rig.inputs().items():
            pin = code(part.pin, part.active_low)
            yield ToBoard.ADD_INPUT, bytes([pin, part.debounce_ms, name in self.awaited])
        for axis in rig.axes.values():
            is_wheel = axis.kind == "wheel"
            channel = protocol.WHEEL if is_wheel else ANALOGUE_PINS.index(pin_name(axis.pins[0]))
            yield ToBoard.ADD_AXIS, struct.pack("<BHB", channel, axis.period_ms, batch_of(axis))

    def _train(
        self,
        output: str,
        pulses: int,
        width_ns: int,
        gap_ns: int,
        max_on_s: float,
        rate: float,
        half_period: int = 0,
    ) -> BoardCommand:
        # The period is rounded once, and not as two parts, since its error adds up along the train.
        width, period, limit = (
            round(span_ns / rate / TICK_NS)
            for span_ns in (width_ns, width_ns + gap_ns, to_ns(max_on_s))
        )
        width, gap = _timeable(width), _timeable(period - width)
        if pulses * (width_ns + gap_ns) - gap_ns <= to_ns(max_on_s):
            limit = max(limit, pulses * (width + gap) - gap)  # Rounding must not cut what fits.
        fields = self.outputs.index(output), pulses, width, gap, _timeable(limit), half_period
        return ToBoard.TRAIN, protocol.TRAIN_BODY.pack(*fields)

    def _code(self, pin: Pin | None, active_low: bool = False) -> int:
        return self.board.pins[pin_name(pin)] | (ACTIVE_LOW if active_low else 0)

    def _add_output(self, pulser: Pulser, role: Role) -> BoardCommand:
        frequency_hz = pulser.frequency_hz if isinstance(pulser, Output) else None
        return ToBoard.ADD_OUTPUT, struct.pack(
            "<BIIHBB",
            self._code(pulser.pin, pulser.active_low),
            _ticks(pulser.pulse_ms),
            _ticks(pulser.gap_ms),
            pulser.max_pulses_per_minute,
            round(_TONE_TIMER_HZ / 2 / frequency_hz) if frequency_hz else 0,
            role,
        )

    def _trigger(self, reflex: Reflex) -> int:
        if reflex.on == "prompt":
            return Trigger.PROMPT
        if reflex.on == "reward":
            return Trigger.REWARD
        if reflex.on in self.rig.reward_channels():
            return Trigger.PULSE + self.outputs.index(reflex.on)
        kind = Trigger.LIT_PRESS if reflex.when_lit else Trigger.PRESS
        return kind + self.inputs.index(reflex.on)


def batch_of(axis: Axis) -> int:
    """How many samples the board sends at once."""
    return min(max(_BATCH_MS // axis.period_ms, 1), protocol.MAX_BATCH)


def _role(pulser: Pulser) -> Role:
    if isinstance(pulser, Dispenser):
        return Role.DISPENSER
    return Role.STEADY if isinstance(pulser, Output) and pulser.steady else Role.PLAIN


def _timeable(ticks: int) -> int:
    return min(max(ticks, protocol.MIN_SPAN_TICKS), protocol.MAX_SPAN_TICKS)


def _ticks(milliseconds: float) -> int:
    return round(milliseconds * 1e6 / TICK_NS)
