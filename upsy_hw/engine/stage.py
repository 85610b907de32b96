"""The stage that a task is handed. It collects commands, and suspends the task on a `Waiting`."""

import math
from collections.abc import Awaitable, Iterable, Iterator
from functools import cached_property, lru_cache
from random import Random
from typing import Any, cast

from upsy_hw.engine.display import SeatDisplay
from upsy_hw.engine.waiting import Waiting
from upsy_hw.model.errors import unknown
from upsy_hw.model.events import Lights, Reward, Show, TaskCommand
from upsy_hw.model.task import Answer, Cue, Needs, Score, TaskClass, stream
from upsy_hw.model.time import NS_PER_S

MAX_COMMANDS_AT_ONCE = 1000
_ONSET_POLL_NS = 1_000_000
_LEVELS = frozenset((0, 1))


class TaskContext:
    """What all episodes of a session share."""

    def __init__(self, task: TaskClass[Any], seed: int, time_scale: float = 1.0) -> None:
        self.task = task
        self.seed = seed
        self.ns_per_task_s = NS_PER_S * time_scale
        self.needs: Needs = task.needs()
        self.seats = range(self.needs.seats)
        self.lights = self.needs.lights()
        self.buttons = frozenset(self.needs.buttons)
        self.score_range = task.score_range()


class _AtOnce:
    def __await__(self) -> Iterator[None]:
        return iter(())


_AT_ONCE = cast("Awaitable[None]", _AtOnce())


@lru_cache(maxsize=1024)
def _as_lights(levels: tuple[Any, ...]) -> Lights | None:
    return tuple(map(int, levels)) if _LEVELS.issuperset(levels) else None


class EpisodeStage:
    """A `Stage` that holds a task to the channels that it said it needs."""

    def __init__(
        self,
        context: TaskContext,
        index: int,
        start_ns: int,
        first_frame: int,
        display: type[SeatDisplay] = SeatDisplay,
    ) -> None:
        self.displays = [display() for _ in context.seats]
        self.score: Score = 0.0
        self.commands: list[TaskCommand] = []
        self.start_ns = self.now_ns = start_ns
        self.next_frame = first_frame
        self._context = context
        self._index = index

    @property
    def time_s(self) -> float:
        return (self.now_ns - self.start_ns) / self._context.ns_per_task_s

    @cached_property
    def random(self) -> Random:
        return stream(self._context.seed, "episode", self._index)

    def show(
        self, *, buttons: Iterable[str] = (), seat: int = 0, **panels: Iterable[int]
    ) -> Awaitable[Cue]:
        frame = {name: self._panel(name, lights) for name, lights in panels.items()}
        cue = Cue(Show(self.next_frame, self._index, frame, self._known(buttons), seat))
        self._command(cue.show)
        self.displays[seat].coming.append(cue)
        self.next_frame += 1
        return cue

    def press(
        self,
        *buttons: str,
        counts: bool = True,
        since: Cue | None = None,
        latency_if_dark: bool = True,
    ) -> Awaitable[Answer]:
        awaited = self._known(buttons) or self._context.needs.buttons
        cue = None if since is None else self._own(since)
        waiting: Awaitable[Any] = Waiting(awaited, None, counts, cue, latency_if_dark)
        return waiting

    def press_within(
        self,
        seconds: float,
        *buttons: str,
        counts: bool = True,
        since: Cue | None = None,
        latency_if_dark: bool = True,
    ) -> Awaitable[Answer | None]:
        awaited = self._known(buttons) or self._context.needs.buttons
        cue = None if since is None else self._own(since)
        return Waiting(awaited, self.now_ns + self._span_ns(seconds), counts, cue, latency_if_dark)

    def wait(self, seconds: float, *, since: Cue | None = None) -> Awaitable[None]:
        span_ns = self._span_ns(seconds)
        if since is not None:
            return self._wait_since(self._own(since), span_ns)
        return cast("Awaitable[None]", Waiting((), self.now_ns + span_ns))

    def reward(self, amount: float, seat: int = 0) -> Awaitable[None]:
        if not math.isfinite(amount):
            raise ValueError(f"a reward of {amount} cannot be given")
        if amount < 0 and not self._context.needs.penalties:
            raise ValueError("a negative reward needs penalties=True in the task's Needs")
        if amount:
            self._command(Reward(0, float(amount), seat))  # The gate gives it its id.
        return _AT_ONCE

    def _command(self, command: TaskCommand) -> None:
        if command.seat not in self._context.seats:
            raise ValueError(f"seat {command.seat} is not in the task's Needs")
        if len(self.commands) == MAX_COMMANDS_AT_ONCE:
            raise ValueError(f"{MAX_COMMANDS_AT_ONCE} commands came with no wait between them")
        self.commands.append(command)

    def _panel(self, name: str, given: Iterable[int]) -> Lights:
        size = self._context.lights.get(name)
        if size is None:
            raise unknown("panel", name, self._context.lights, "add it to the task's Needs")
        lights = _as_lights(tuple(getattr(given, "flat", given)))  # A numpy grid, row by row.
        if lights is None:
            raise ValueError(f'panel "{name}" has a light that is neither 0 nor 1')
        if 0 < size < len(lights):
            raise ValueError(f'panel "{name}" got {len(lights)} lights, but Needs says {size}')
        return lights

    def _known(self, buttons: Iterable[str]) -> tuple[str, ...]:
        names = (buttons,) if isinstance(buttons, str) else tuple(buttons)
        if not self._context.buttons.issuperset(names):
            stray = next(name for name in names if name not in self._context.buttons)
            raise unknown(
                "button", stray, self._context.needs.buttons, "add it to the task's Needs"
            )
        return names

    def _span_ns(self, seconds: float) -> int:
        if not 0 <= seconds < math.inf:
            raise ValueError(f"cannot wait for {seconds} seconds")
        return round(seconds * self._context.ns_per_task_s)

    def _own(self, cue: object) -> Cue:
        if not isinstance(cue, Cue):
            raise TypeError(f"since= takes what `await stage.show(...)` gave, not {cue!r:.60}")
        if cue.show.item != self._index:
            raise ValueError("since= got a cue of another item")
        return cue

    async def _wait_since(self, cue: Cue, span_ns: int) -> None:
        # An onset that is still to come is not before now, so a whole span cannot be too long.
        if cue.onset_ns is None:
            await Waiting((), self.now_ns + span_ns)
        while cue.onset_ns is None:
            await Waiting((), self.now_ns + max(span_ns, _ONSET_POLL_NS))
        if cue.onset_ns + span_ns > self.now_ns:
            await Waiting((), cue.onset_ns + span_ns)
