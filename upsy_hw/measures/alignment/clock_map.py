"""From matched pulses to a map between two clocks, and how well it does."""

from typing import NamedTuple

import numpy as np

from upsy_hw.records.items import Floats

_WORTH_BENDING = 0.8
"""A map with more bends is taken only if it cuts the error to this share."""


class ClockMap(NamedTuple):
    """Straight between its knots, and at the mean rate beyond them."""

    knots: Floats
    mapped_knots: Floats
    slope: float

    def __call__(self, times: Floats) -> Floats:
        within = np.clip(times, self.knots[0], self.knots[-1])
        mapped: Floats = np.interp(within, self.knots, self.mapped_knots)
        return mapped + (times - within) * self.slope

    def inverse(self) -> "ClockMap":
        return ClockMap(self.mapped_knots, self.knots, 1 / self.slope)


def fit_clock(theirs: Floats, ours_s: Floats) -> tuple[ClockMap, Floats]:
    """The map, and its error at each pulse when that pulse had no part in making it.

    One line averages out rough stamps, and a knot at every pulse follows a clock that wanders.
    The errors decide between these and what lies between.
    """
    size, errors_s = len(theirs), _held_out_errors(theirs, ours_s, len(theirs))
    for smaller in (2**power for power in reversed(range((size // 4).bit_length()))):
        own_s = _held_out_errors(theirs, ours_s, smaller)
        if rms(own_s) < _WORTH_BENDING * rms(errors_s) - 1e-9:
            size, errors_s = smaller, own_s
    return _through_means(theirs, ours_s, size), errors_s


def rms(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _held_out_errors(theirs: Floats, ours_s: Floats, size: int) -> Floats:
    """The even pulses are mapped by the odd ones, and the reverse."""
    errors_s = np.empty(len(theirs))
    for half in (0, 1):
        clock = _through_means(theirs[1 - half :: 2], ours_s[1 - half :: 2], size)
        errors_s[half::2] = clock(theirs[half::2]) - ours_s[half::2]
    return errors_s


def _through_means(theirs: Floats, ours_s: Floats, size: int) -> ClockMap:
    """With a knot at the mean of every `size` pulses or so."""
    part = np.arange(len(theirs)) * max(len(theirs) // size, 1) // len(theirs)
    since = theirs - theirs[0]  # A sum of Unix times would lose their last digits.
    knots, mapped = (np.bincount(part, own) / np.bincount(part) for own in (since, ours_s))
    centred = since - since.mean()
    slope = (centred * (ours_s - ours_s.mean())).sum() / (centred * centred).sum()
    return ClockMap(knots + theirs[0], mapped, float(slope))
