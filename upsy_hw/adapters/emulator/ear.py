"""What the speaker is playing, as told by the edges of its pin alone."""

from collections.abc import Callable
from typing import NamedTuple

from upsy_hw.model.time import NS_PER_S, to_ns

SILENCE_NS = to_ns(0.0025)
_SLOWEST_NS = to_ns(0.012)
"""Longer than half a period of the lowest tone."""
_LISTEN_NS = to_ns(0.002)
"""Edges that stay evenly spaced for this long are a tone."""
_JITTER_NS = 800
"""The emulator moves a pin only between two instructions."""
_NOISE_BREAKS = 8
_SAME_PITCH = 0.001


class Sounding(NamedTuple):
    hz: float | None
    """None for noise."""


class Ear:
    """Tells `heard` when each sound began, once it knows which it is, and None at silence."""

    def __init__(self, heard: Callable[[int, Sounding | None], None]) -> None:
        self._heard = heard
        self._sounding: Sounding | None = None
        self._on = False
        self._last_ns: int | None = None
        self._unsure_since_ns: int | None = None
        self._even_since_ns = self._even = self._interval_ns = self._breaks = self._edges = 0
        self._listened_ns = 0
        self._pitches: list[float] = []

    @property
    def wake_ns(self) -> int | None:
        """When to `listen` next. The chip does not stop for the edges in mid-sound."""
        silent_ns = self._silent_ns()
        if silent_ns is None or self._unsure_since_ns is None:
            return silent_ns
        return min(silent_ns, self._listened_ns + _LISTEN_NS // 4)

    def _silent_ns(self) -> int | None:
        """When it would take the speaker for silent."""
        if self._last_ns is None:
            return None
        if self._unsure_since_ns is not None and (self._on or self._edges > 1):
            return self._last_ns + _SLOWEST_NS
        is_tone = self._unsure_since_ns is None and self._sounding and self._sounding.hz
        return self._last_ns + max(SILENCE_NS, 3 * self._interval_ns // 2 if is_tone else 0)

    def is_sure(self, time_ns: int) -> bool:
        """Whether it knows yet what was playing then."""
        return self._last_ns is None or (self._unsure_since_ns is None and self._last_ns >= time_ns)

    def edge(self, time_ns: int, on: bool) -> None:
        if on == self._on:
            return
        last_ns, self._last_ns, self._on = self._last_ns, time_ns, on
        self._edges += 1
        if last_ns is None:
            self._begin(time_ns)
            self._even = self._interval_ns = 0
            return
        interval_ns, is_tone = time_ns - last_ns, self._sounding and self._sounding.hz
        if abs(interval_ns - self._interval_ns) > _JITTER_NS:
            self._even_since_ns, self._even = last_ns, 0
            self._breaks += 1
            if is_tone and self._unsure_since_ns is None:
                self._begin(time_ns)
        self._interval_ns = interval_ns
        self._even += 1
        if is_tone and self._unsure_since_ns is None:
            return
        if self._even > 1 and time_ns - self._even_since_ns >= _LISTEN_NS:
            self._decide(self._pitch(time_ns))
        elif self._breaks >= _NOISE_BREAKS and self._unsure_since_ns is not None:
            self._decide(None)

    def listen(self, now_ns: int) -> None:
        last_ns, silent_ns, self._listened_ns = self._last_ns, self._silent_ns(), now_ns
        if last_ns is None or silent_ns is None or now_ns < silent_ns:
            return
        if self._unsure_since_ns is not None and (self._edges > 1 or not self._sounding):
            self._decide(None)  # Too short for a pitch, it was a click.
        self._last_ns = self._unsure_since_ns = self._sounding = None
        self._heard(last_ns, None)

    def _begin(self, time_ns: int) -> None:
        self._unsure_since_ns, self._breaks, self._edges = time_ns, 0, 1

    def _pitch(self, time_ns: int) -> float:
        """One tone is always given one pitch, so that an agent can know it again."""
        hz = self._even * NS_PER_S / 2 / (time_ns - self._even_since_ns)
        for known in self._pitches:
            if abs(hz / known - 1) < _SAME_PITCH:
                return known
        self._pitches.append(float(f"{hz:.4g}"))
        return self._pitches[-1]

    def _decide(self, hz: float | None) -> None:
        since_ns, self._unsure_since_ns = self._unsure_since_ns, None
        self._sounding = Sounding(hz)
        self._heard(self._even_since_ns if since_ns is None else since_ns, self._sounding)
