"""How long after its stamped onset a frame really lights the display, by a photodiode."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from msgspec import Struct

from upsy_hw.adapters.browser.interface import Page
from upsy_hw.model.adapter import Adapter, Setup
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Command, Event, Fault, Note, Onset, Reached, Show
from upsy_hw.model.needs import Needs
from upsy_hw.model.rig import PHOTODIODE, Rig
from upsy_hw.model.time import to_ns

FLASHES = 20
PATIENCE_S = 300.0
_PAUSE_S = (0.15, 0.2)
"""Uneven, so that the frames fall at every phase of the display's refresh."""
_LONGEST_DELAY_NS = to_ns(1)


class Delay(Struct, frozen=True):
    delays_ms: tuple[float, ...]
    """Of each change from black to white that the photodiode saw."""
    missed: int
    flickers: bool
    """Whether it saw more changes than there were, as from a backlight dimmed in pulses."""

    @property
    def passed(self) -> bool:
        return not self.missed and not self.flickers

    def __str__(self) -> str:
        if self.missed:
            return (
                f"The photodiode missed {self.missed} of {self.missed + len(self.delays_ms)} "
                "flashes. Put it on the page's bottom left corner, and check its threshold, its "
                "wires and its active_low."
            )
        if self.flickers:
            return "The photodiode saw the display flicker. Turn the display's brightness fully up."
        return (
            f"The display lights {median(self.delays_ms):.1f} ms after a stamped onset "
            f"({min(self.delays_ms):.1f} to {max(self.delays_ms):.1f} ms in "
            f"{len(self.delays_ms)} flashes)."
        )


def measure_delay(rig: Rig, port: str, page: Page | None = None, flashes: int = FLASHES) -> Delay:
    """Print a page's address, wait for it to be started, and flash its corner patch.

    It goes the way of a session, so the delay is that by which a session's onsets are early.
    """
    with TemporaryDirectory() as folder:
        channels = Channels.of(Needs(), rig)
        setup = Setup(
            channels=channels, rig=rig, agent=None, seed=0, folder=Path(folder), port=port
        )
        with closing((page or Page()).connect(setup)) as adapter:
            return _flash(_Listener(adapter), flashes)


class _Listener:
    def __init__(self, adapter: Adapter) -> None:
        self.now_ns = 0
        self._adapter = adapter

    def hear(self, commands: Sequence[Command], span_ns: int) -> Iterator[Event]:
        until_ns, give_up = self.now_ns + span_ns, time.monotonic() + PATIENCE_S
        while time.monotonic() < give_up:
            events, commands = self._adapter.step(commands, until_ns), ()
            for event in events:
                if isinstance(event, Fault):
                    raise FaultError(f"The display's delay was not measured. {event.reason}")
                if isinstance(event, Reached):
                    self.now_ns = event.time_ns
            yield from events
            if self.now_ns >= until_ns:
                return
        raise FaultError("The page was not started. Open its address on the box's screen.")


def _flash(listener: _Listener, flashes: int) -> Delay:
    """The patch is black in the first frame, and changes with each."""
    random, delays_ms, flickers = Random(0), [], False
    list(listener.hear([Show(0, 0)], _LONGEST_DELAY_NS))
    for frame in range(1, 2 * flashes + 1):
        is_white = frame % 2 == 1
        events = list(listener.hear([Show(frame, 0)], to_ns(random.uniform(*_PAUSE_S))))
        give_up_ns = listener.now_ns + _LONGEST_DELAY_NS
        while not _edges_ns(events, is_white) and listener.now_ns < give_up_ns:
            events += listener.hear((), to_ns(_PAUSE_S[0]))
        onsets_ns = [event.time_ns for event in events if isinstance(event, Onset)]
        edges_ns = _edges_ns(events, is_white)
        flickers |= len(edges_ns) > 1
        if is_white and onsets_ns and edges_ns:
            delays_ms.append((edges_ns[0] - onsets_ns[0]) / 1e6)
        elif is_white and len(delays_ms) == 0 and frame > 4:
            return Delay((), frame // 2 + 1, flickers)
    return Delay(tuple(delays_ms), flashes - len(delays_ms), flickers)


def _edges_ns(events: Sequence[Event], on: bool) -> list[int]:
    notes = (event for event in events if isinstance(event, Note) and event.topic == PHOTODIODE)
    return [note.time_ns for note in notes if note.data["on"] == on]
