"""Time as a subject lives it, which goes on while the computer sleeps."""

import time

from upsy_hw.model.time import to_ns

_LEAST_SLEEP_NS = to_ns(0.5)


class Stopwatch:
    """The monotonic clock may stop in sleep, and the calendar's may be set back. This does neither.

    A calendar that is set forward looks like sleep, which ends a session early and never late.
    """

    def __init__(self) -> None:
        self._elapsed_ns = 0
        self._monotonic_ns, self._calendar_ns = time.monotonic_ns(), time.time_ns()

    def elapsed_ns(self) -> int:
        monotonic_ns, calendar_ns = time.monotonic_ns(), time.time_ns()
        awake_ns, passed_ns = monotonic_ns - self._monotonic_ns, calendar_ns - self._calendar_ns
        self._elapsed_ns += passed_ns if passed_ns - awake_ns > _LEAST_SLEEP_NS else awake_ns
        self._monotonic_ns, self._calendar_ns = monotonic_ns, calendar_ns
        return self._elapsed_ns
