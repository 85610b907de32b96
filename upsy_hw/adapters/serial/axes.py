"""A wheel or an analogue input: the board's counts as positions in the axis's own unit."""

import math
from collections.abc import Iterator

from upsy_hw.adapters.serial.layout import batch_of
from upsy_hw.adapters.serial.protocol import (
    AXIS_BITS,
    MOVED_REST,
    SAMPLED_REST,
    WATCH_BODY,
    BoardCommand,
    ToBoard,
)
from upsy_hw.hardware.wiring import WHEEL_PINS, pin_name
from upsy_hw.model.events import Moved, Trace, Watch
from upsy_hw.model.rig import Axis, Rig

_FAR = 2**31 - 1
_TAGS = 256 >> AXIS_BITS
_ROUNDING = 1e-6


class AxisReader:
    def __init__(self, name: str, index: int, axis: Axis) -> None:
        self._name, self._index, self._axis = name, index, axis
        self._sign = -1 if pin_name(axis.pins[0]) == WHEEL_PINS[1] else 1
        self._zero = self._latest = axis.zero_count
        self._watch: Watch | None = None
        self._tag = 0

    def watch(self, watch: Watch) -> BoardCommand:
        self._watch, self._tag = watch, (self._tag + 1) % _TAGS
        origin = 0 if watch.relative else self._zero
        bounds = self._bound(watch.low, -1, origin), self._bound(watch.high, 1, origin)
        low, high = bounds[:: self._sign]
        return ToBoard.WATCH, WATCH_BODY.pack(self._tagged, watch.relative, low, high)

    def moved(self, tagged: int, rest: bytes, time_ns: int, uncertainty_ns: int) -> Iterator[Moved]:
        """Nothing, if the report is not of this axis's latest watch."""
        if (watch := self._watch) and tagged == self._tagged:
            (count,) = MOVED_REST.unpack(rest)
            position = self._position(count, 0 if watch.relative else self._zero)
            if self._axis.kind == "analogue":
                uncertainty_ns += 1_000_000  # It crossed at some time since the last conversion.
            yield Moved(time_ns, self._name, position, watch.cue, uncertainty_ns)

    def sampled(self, rest: bytes, last_ns: int) -> Trace:
        first, *offsets = SAMPLED_REST.unpack(rest)
        period_ns = self._axis.period_ms * 1_000_000
        counts = [first + offset for offset in (0, *offsets)][: batch_of(self._axis)]
        counts = counts[-1 - last_ns // period_ns :]  # The session has no time before its start.
        self._latest = counts[-1]
        positions = tuple(self._position(count, self._zero) for count in counts)
        return Trace(last_ns - period_ns * (len(counts) - 1), self._name, period_ns, positions)

    def lose(self) -> None:
        """A board counts a wheel from 0 again, so its position goes on from the last one known."""
        self._watch = None
        if self._axis.kind == "wheel":
            self._zero, self._latest = self._zero - self._latest, 0

    @property
    def _tagged(self) -> int:
        return self._tag << AXIS_BITS | self._index

    def _position(self, count: int, origin: int) -> float:
        return float(f"{self._sign * (count - origin) * self._axis.per_count:.10g}")

    def _bound(self, level: float | None, side: int, origin: int) -> int:
        """The first count that is at the level or beyond it on that side."""
        counts = _FAR if level is None else side * level / self._axis.per_count
        beyond = math.ceil(min(max(counts, -_FAR), _FAR) - _ROUNDING)
        return min(max(origin + self._sign * side * beyond, -_FAR), _FAR)


def readers_of(rig: Rig) -> dict[str, AxisReader]:
    return {name: AxisReader(name, i, axis) for i, (name, axis) in enumerate(rig.axes.items())}
