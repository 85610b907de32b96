"""A wheel that a person turns by dragging, or with the arrow keys."""

from collections.abc import Iterator

from upsy_hw.model.events import Moved, Trace, Watch
from upsy_hw.model.rig import Axis
from upsy_hw.model.time import to_ns

TURN = 360.0
"""In the axis's unit, which for a wheel is usually degrees."""
NOTCH = 10.0
_LONGEST_TRACE_NS = to_ns(1)


class Wheel:
    def __init__(self, name: str, axis: Axis) -> None:
        self._name = name
        self._period_ns = to_ns(1 / axis.sample_hz)
        self._position = self._origin = 0.0
        self._watch: Watch | None = None
        self._samples: list[float] = []
        self._first_ns = 0

    def watch(self, watch: Watch, now_ns: int) -> Iterator[Moved]:
        self._watch, self._origin = watch, self._position if watch.relative else 0.0
        return self._check(now_ns)

    def notch(self, sign: int) -> float:
        """How far a key turns it: to the bound that is watched on that side, if there is one."""
        watch = self._watch
        bound = (watch.high if sign > 0 else watch.low) if watch else None
        return sign * NOTCH if bound is None else self._origin + bound - self._position

    def turn(self, by: float, now_ns: int) -> Iterator[Moved | Trace]:
        yield from self.traces(now_ns)
        if not self._samples:
            self._first_ns = now_ns - self._period_ns
        still = (now_ns - self._first_ns) // self._period_ns - len(self._samples)
        self._samples += [round(self._position, 2)] * still
        self._position += by
        yield from self._check(now_ns)

    def traces(self, now_ns: int, *, at_once: bool = False) -> Iterator[Trace]:
        """It is sampled only while it turns."""
        if self._samples and (at_once or now_ns >= self._first_ns + _LONGEST_TRACE_NS):
            positions, self._samples = (*self._samples, round(self._position, 2)), []
            yield Trace(self._first_ns, self._name, self._period_ns, positions)

    def _check(self, now_ns: int) -> Iterator[Moved]:
        watch, here = self._watch, round(self._position - self._origin, 4)
        if watch and (
            (watch.low is not None and here <= round(watch.low, 4))
            or (watch.high is not None and here >= round(watch.high, 4))
        ):
            self._watch = None
            yield Moved(now_ns, self._name, here, watch.cue)
