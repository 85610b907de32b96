"""The computer's clock for a living subject, whose time goes on while the computer sleeps."""

import sys
import time


def host_now_ns() -> int:
    """`monotonic` and `perf_counter` stand still in sleep on Linux and macOS. These do not."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
    return time.perf_counter_ns()
