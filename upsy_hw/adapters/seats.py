"""Several subjects, each at an interface with its own clock, as one source."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from operator import attrgetter

from msgspec.structs import replace

from upsy_hw.model.adapter import STEP_BUDGET_S, Adapter
from upsy_hw.model.events import Command, Event, Fault, Reached, Response
from upsy_hw.model.time import to_ns

SLICE_NS = to_ns(0.02)
"""No clock can be turned back, so all advance together by this much. Stamps stay exact, but the
task's reply to a press can come up to one slice late."""
_RECOVERING = -1


class Seats:
    def __init__(self, adapters: Sequence[Adapter]) -> None:
        sources = [adapter.source for adapter in adapters]
        first = next((source for source in sources if source.clock == "wall"), sources[0])
        accepts = sorted({kind for source in sources for kind in source.accepts})
        self.source = replace(first, accepts=tuple(accepts))
        self._adapters = adapters
        self._reached_ns = [0] * len(adapters)
        self._held: list[Event] = []

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        give_up = time.monotonic() + STEP_BUDGET_S
        seats = range(len(self._adapters))
        for seat in seats:
            own = [replace(command, seat=0) for command in commands if command.seat == seat]
            if own := self._adapters[seat].source.known(own):
                self._step_seat(seat, own, self._reached_ns[seat])
        while not self._has_news(until_ns) and time.monotonic() < give_up:
            sound = [time_ns for time_ns in self._reached_ns if time_ns != _RECOVERING]
            target_ns = min(min(sound, default=0) + SLICE_NS, until_ns)
            for seat in seats:
                # One that is ahead is stepped too, or its board would miss its heartbeat.
                self._step_seat(seat, (), target_ns)
        return self._release()

    def _step_seat(self, seat: int, commands: Sequence[Command], until_ns: int) -> None:
        for event in self._adapters[seat].step(commands, max(until_ns, 0)):
            if isinstance(event, Reached):
                self._reached_ns[seat] = event.time_ns
                continue
            self._held.append(replace(event, seat=seat))
            if isinstance(event, Fault):
                self._reached_ns[seat] = _RECOVERING

    def _has_news(self, until_ns: int) -> bool:
        common_ns = min(self._reached_ns)
        return common_ns >= max(until_ns, 0) or any(
            isinstance(event, Fault) or (isinstance(event, Response) and event.time_ns <= common_ns)
            for event in self._held
        )

    def _release(self) -> list[Event]:
        """All that no seat can still precede; after a fault, order no longer matters."""
        common_ns = min(self._reached_ns)
        held = sorted(self._held, key=attrgetter("time_ns"))
        if common_ns == _RECOVERING:
            self._held = []
            return held
        self._held = [event for event in held if event.time_ns > common_ns]
        return [*held[: len(held) - len(self._held)], Reached(common_ns)]

    def close(self) -> None:
        with ExitStack() as stack:
            for adapter in self._adapters:
                stack.callback(adapter.close)
