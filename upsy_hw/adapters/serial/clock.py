"""The board's ticks as true time.

A board's resonator may be 0.5% off. Each probe says that a tick fell between the probe's sending
and its answer's arrival, however slow the link was. Two probes far apart therefore bound the
rate from both sides, with no assumption about the delays.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from upsy_hw.adapters.serial.protocol import TICK_NS
from upsy_hw.model.time import to_ns

TOLERANCE = 0.005
_WRAP = 2**32
_BATCH_NS = to_ns(2)
_SLEEP_NS = to_ns(1)
_BATCHES = 150
"""Five minutes: long enough for a tight rate, short enough to follow the temperature."""


class Bound(NamedTuple):
    board_ns: int
    host_ns: int


class Clock:
    def __init__(self, ticks: int) -> None:
        self.rate = 1.0
        """The host's seconds in one of the board's."""
        self.rate_uncertainty = TOLERANCE
        self.doubt_ns = 0.0
        """Grows with time: an interval is wrong by no more than this grew during it."""
        self._ticks, self._board_ns, self._elapsed_ns = ticks, 0, 0.0
        self._recent: deque[tuple[int, float]] = deque(maxlen=8)
        self._sent: deque[Bound] = deque(maxlen=_BATCHES)
        self._received: deque[Bound] = deque(maxlen=_BATCHES)
        self._latest: Bound | None = None
        self._batch: list[tuple[Bound, Bound]] = []

    def advance(self, ticks: int) -> int:
        """Nanoseconds since the first tick. A better rate never moves a time already given."""
        step_ns = self._since_latest_ns(ticks)
        if step_ns < 0:  # A release is reported only once it is sure, after its stamp.
            return max(round(self._elapsed_ns + step_ns * self.rate), 0)
        self._ticks = ticks
        self._board_ns += step_ns
        self._elapsed_ns += step_ns * self.rate
        self.doubt_ns += step_ns * self.rate_uncertainty
        return round(self._elapsed_ns)

    def observe(self, sent_ns: int, ticks: int, received_ns: int) -> None:
        step_ns = self._since_latest_ns(ticks)
        offset_ns = (sent_ns + received_ns) / 2 - (self._elapsed_ns + step_ns * self.rate)
        self._recent.append((received_ns - sent_ns, offset_ns))
        board_ns = self._board_ns + step_ns
        self._latest = Bound(board_ns, sent_ns)
        self._batch.append((self._latest, Bound(board_ns, received_ns)))
        if board_ns - self._batch[0][0].board_ns >= min(_BATCH_NS, board_ns // 20):
            sent, received = zip(*self._batch, strict=True)
            self._sent.append(max(sent, key=self._lead_ns))
            self._received.append(min(received, key=self._lead_ns))
            self._batch.clear()
            self._estimate_rate()

    def outruns(self, ticks: int, host_ns: int) -> bool:
        """Whether the board has lived through more time than the host, whose clock then stopped."""
        if not self._latest:
            return False
        board_ns = self._board_ns + self._since_latest_ns(ticks) - self._latest.board_ns
        return board_ns * (1 - TOLERANCE) > host_ns - self._latest.host_ns + _SLEEP_NS

    @property
    def drift_ppm(self) -> tuple[float, float]:
        """By how much the board runs fast, and the uncertainty of that."""
        return (1 / self.rate - 1) * 1e6, self.rate_uncertainty * 1e6

    @property
    def cautious_rate(self) -> float:
        """The possible rate that is nearest to 1. To correct by it can never make things worse."""
        return min(max(1, self.rate - self.rate_uncertainty), self.rate + self.rate_uncertainty)

    @property
    def round_trip_ns(self) -> int:
        """The fastest of the latest few."""
        return min(self._recent)[0]

    def host_ns(self, elapsed_ns: int) -> int:
        return elapsed_ns + round(min(self._recent)[1])

    def _since_latest_ns(self, ticks: int) -> int:
        return ((ticks - self._ticks + _WRAP // 2) % _WRAP - _WRAP // 2) * TICK_NS

    def _lead_ns(self, bound: Bound) -> float:
        return bound.host_ns - bound.board_ns * self.rate

    def _estimate_rate(self) -> None:
        part = max(1, len(self._sent) // 5)
        sent, received = list(self._sent), list(self._received)
        low = max(1 - TOLERANCE, _tightest(max, received[:part], sent[-part:]))
        high = min(1 + TOLERANCE, _tightest(min, sent[:part], received[-part:]))
        # While the bounds are still wide, their middle is a worse guess than the nominal rate.
        if abs(high - low) < TOLERANCE:
            self.rate, self.rate_uncertainty = (low + high) / 2, abs(high - low) / 2


def _tightest(best: Callable[..., Bound], earlier: list[Bound], later: list[Bound]) -> float:
    """Any pair gives a true bound, so it is enough to choose each end in turn."""
    late = best(later, key=lambda bound: _slope(earlier[0], bound))
    return _slope(best(earlier, key=lambda bound: _slope(bound, late)), late)


def _slope(early: Bound, late: Bound) -> float:
    return (late.host_ns - early.host_ns) / max(late.board_ns - early.board_ns, TICK_NS)
