"""One item as a pure step: an event goes in, and commands come out. There is no I/O here."""

from math import isfinite
from typing import Any

from upsy_hw.engine.stage import EpisodeStage, TaskContext, Waiting
from upsy_hw.model.errors import FaultError, task_fault
from upsy_hw.model.events import Onset, Pressed, Reached, Show, TaskCommand
from upsy_hw.model.record import ItemEnded, ItemStarted, Status
from upsy_hw.model.task import Answer

MAX_STEPS_AT_ONE_INSTANT = 250_000
_ROUNDING = 1e-9


class _Seat:
    """What the subject at one seat has before it."""

    __slots__ = ("frame", "lit", "onset_ns")

    def __init__(self, frame: int, lit: tuple[str, ...], onset_ns: int | None) -> None:
        self.frame = frame
        self.lit = lit
        self.onset_ns = onset_ns


class Episode:
    """Call `start`, then `step` until `done`, then `outcome`.

    No event may be stamped after `deadline_ns`: when that time has come, pass `Reached` for it.
    """

    def __init__(self, context: TaskContext, started: ItemStarted) -> None:
        assert started.time_limit_ns is not None
        self._context = context
        self._started = started
        self._stage = EpisodeStage(context, started.item, started.time_ns, started.first_frame)
        self._play = context.task.play(self._stage, started.content)
        self._waiting: Waiting | None = None
        self._end_ns = self.deadline_ns = started.time_ns + started.time_limit_ns
        self._seats = [_Seat(-1, (), started.time_ns)] * context.needs.seats
        self._steps_now = 0
        self._action: str | None = None
        self._onset_ns: int | None = None
        self._latency_sum_ns = self._latencies = 0
        self.done = self._cut_off = False

    def start(self) -> list[TaskCommand]:
        return self._resume(None)

    def step(self, event: Onset | Pressed | Reached) -> list[TaskCommand]:
        if event.time_ns > self._stage.now_ns:
            self._stage.now_ns = event.time_ns
            self._steps_now = 0
        if isinstance(event, Pressed):
            return self._pressed(event)
        if isinstance(event, Onset):
            seat = self._seats[event.seat]
            if event.frame == seat.frame:
                seat.onset_ns = event.time_ns
                if self._action is None:
                    self._onset_ns = event.time_ns
        elif event.time_ns >= self._end_ns:
            self.done = self._cut_off = True
        elif event.time_ns >= self.deadline_ns:
            return self._resume(None)
        return []

    @property
    def score(self) -> float:
        """The result if the episode were cut off now (Definition 7)."""
        try:
            score = self._stage.score
            value = float(score(self._stage.time_s) if callable(score) else score)
        except Exception as error:
            raise task_fault(self._context.task.name, error) from error
        low, high = self._context.score_range
        if low <= value <= high:
            return value
        if low - _ROUNDING <= value <= high + _ROUNDING:
            return min(max(value, low), high)
        raise FaultError(
            f"The task {self._context.task.name} scored {value}, outside its range of {low} to "
            f"{high}. Bound the score, or widen its score_range."
        )

    def outcome(self, status: Status | None = None) -> ItemEnded:
        """End the episode here. Give a status only if it was spoiled or stopped."""
        task, content = self._context.task, self._started.content
        score = 0.0 if status == "void" else self.score
        try:
            self._play.close()
            difficulty, parameters = float(task.difficulty(content)), task.parameters(content)
            if not isinstance(parameters, dict):
                raise TypeError(f"its parameters are {parameters!r:.80}, not a dict")
            if not isfinite(difficulty):
                raise ValueError(f"its difficulty is {difficulty}")
        except Exception as error:
            raise task_fault(task.name, error) from error
        return ItemEnded(
            self._stage.now_ns,
            self._started.item,
            status or ("unanswered" if self._action is None else "answered"),
            score,
            difficulty,
            parameters,
            self._onset_ns,
            self._action,
            self._latency_sum_ns // self._latencies if self._latencies else None,
            cut_off=self._cut_off,
        )

    def _pressed(self, press: Pressed) -> list[TaskCommand]:
        seat, waiting = self._seats[press.seat], self._waiting
        if seat.onset_ns is None:
            return []  # It was made before the frame could be seen, so it is no answer to it.
        was_lit = press.button in seat.lit
        if was_lit:
            seat.lit = ()
        if waiting is None or press.button not in waiting.buttons:
            return []
        latency_ns = press.time_ns - seat.onset_ns
        if waiting.counts and press.seat == 0:
            self._action = press.button
            if was_lit:
                self._latency_sum_ns += latency_ns
                self._latencies += 1
        latency_s = latency_ns / self._context.ns_per_task_s
        return self._resume(
            Answer(press.button, self._stage.time_s, latency_s, was_lit, press.seat)
        )

    def _resume(self, answer: Answer | None) -> list[TaskCommand]:
        self._steps_now += 1
        try:
            if self._steps_now > MAX_STEPS_AT_ONE_INSTANT:
                raise RuntimeError("it goes on without any time passing; put a wait in its loop")
            self._suspend(self._play.send(answer))
        except StopIteration:
            self._waiting, self.done = None, True
        except (Exception, SystemExit) as error:
            raise task_fault(self._context.task.name, error) from error
        commands, self._stage.commands = self._stage.commands, []
        for command in commands:
            if isinstance(command, Show):
                self._seats[command.seat] = _Seat(command.frame, command.lit, None)
        return commands

    def _suspend(self, waiting: Any) -> None:
        if not isinstance(waiting, Waiting):
            raise TypeError("a task may await only its stage")
        self._waiting = waiting
        wake_ns = waiting.wake_ns
        self.deadline_ns = self._end_ns if wake_ns is None else min(wake_ns, self._end_ns)
