"""A quadrature encoder and a voltage, as the emulated box puts them on the chip's pins."""

from collections.abc import Callable

from upsy_hw.adapters.emulator.chip import Chip
from upsy_hw.hardware.wiring import ANALOGUE_PINS, BoardType, pin_name
from upsy_hw.model.rig import Axis
from upsy_hw.model.time import to_ns

EDGE_NS = to_ns(60e-6)
"""The emulated wheel turns no faster than one edge in this time."""
SUPPLY_MV, TOP_COUNT = 5000, 1023


class AxisDriver:
    """Goes to `target` count by count. `moved` is told each count."""

    def __init__(
        self, chip: Chip, board: BoardType, axis: Axis, moved: Callable[[int], None]
    ) -> None:
        self.target = self._count = self._free_ns = 0
        self._chip, self._axis, self._moved = chip, axis, moved
        self._pins = [board.pins[pin_name(pin)] for pin in axis.pins]
        self._drive()

    @property
    def wake_ns(self) -> int | None:
        return None if self._count == self.target else self._free_ns

    def advance(self, now_ns: int) -> None:
        if self._count == self.target or now_ns < self._free_ns:
            return
        if self._axis.kind == "wheel":
            self._count += 1 if self.target > self._count else -1
            self._free_ns = now_ns + EDGE_NS
        else:
            self._count = self.target
        self._drive()
        self._moved(self._count)

    def _drive(self) -> None:
        count, axis = self._count, self._axis
        if axis.kind == "wheel":
            # A leads B while the count rises.
            self._chip.drive(self._pins[0], count % 4 in (1, 2))
            self._chip.drive(self._pins[1], count % 4 in (2, 3))
        else:
            level = min(max(axis.zero_count + count, 0), TOP_COUNT)
            channel = ANALOGUE_PINS.index(pin_name(axis.pins[0]))
            self._chip.apply(channel, -(-level * SUPPLY_MV // TOP_COUNT))
