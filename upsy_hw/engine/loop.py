"""A cognitive test as Definition 15 gives it: choose, evaluate, update, until it must stop."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from msgspec import Struct

from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.control import Control
from upsy_hw.engine.retuning import apply_change, checked_change, typed_change
from upsy_hw.engine.runner import MAX_FAULTS_IN_A_ROW, EpisodeRunner
from upsy_hw.model.errors import FaultError, InputError, describe, task_fault
from upsy_hw.model.events import REFUSAL_TOPIC, Note
from upsy_hw.model.procedure import Choice, Procedure, as_correction
from upsy_hw.model.record import Ending, SessionEnded, SettingsChanged

MAX_ITEMS_AT_ONE_INSTANT = 1000


class Length(Struct, frozen=True):
    """A session stops at whichever comes first. Void items are made up for."""

    items: int | None
    duration_ns: int | None
    gap_ns: int
    time_limit_given: bool = True
    """If not, an item's limit grows with the class's default when a setting is changed."""


class Loop:
    def __init__(
        self,
        context: TaskContext,
        procedure: Procedure,
        runners: Sequence[EpisodeRunner],
        control: Control,
        length: Length,
    ) -> None:
        self._context = context
        self._procedure = procedure
        self._runners = runners
        self._runner = runners[0]
        self._control = control
        self._length = length
        self._given = 0
        self._first_limit_s = context.task.default_time_limit_s
        self._more_time_s = 0.0
        self._correction: Choice | None = None
        self._elapsed_ns = self._items_at_this_instant = 0

    def run(self) -> None:
        """Give the test, and log how it ended whatever happens."""
        control = self._control
        try:
            self._runner.rest(0)
            for index in count():
                if ending := control.ending or self._length_reached() or self._give(index):
                    control.finish(ending)
                    break
        except FaultError as error:
            self._runner.fail(error)
        except Exception as error:
            control.end("fault", describe(error))
            raise
        finally:
            self._close()

    def _length_reached(self) -> Ending | None:
        if self._given == self._length.items:
            return "items"
        duration_ns = self._length.duration_ns
        return "minutes" if duration_ns and self._elapsed_ns >= duration_ns else None

    def _give(self, index: int) -> Ending | None:
        if self._control.asked_settings:
            self._change_settings()
        correction = self._correction
        try:
            choice = correction or self._procedure.choose(index)
        except Exception as error:
            raise task_fault(self._context.task.name, error) from error
        if isinstance(choice, str):
            return choice
        if choice.settings:
            self._apply(typed_change(self._context.task, choice.settings))
        runner = self._runners[choice.interface]
        if runner is not self._runner:
            self._runner = runner
            runner.rest(runner.now_ns)  # Its clock may have run on since it was last used.
        time_limit_ns = self._time_limit_ns(choice.time_limit_s + self._more_time_s)
        if self._context.has_stimuli or runner.attendance.is_away:
            runner.prepare(index, choice.content, time_limit_ns)
            if self._control.ending:
                return self._control.ending
        start_ns, attended_ns = runner.now_ns, runner.attendance.attended_ns(runner.now_ns)

        outcome = runner.play(index, choice.content, time_limit_ns, choice.scored)
        outcome.weight, outcome.scored = choice.weight, choice.scored and outcome.scored
        outcome.interface, outcome.chosen = choice.interface, choice.chosen
        self._control.log(outcome)
        if not correction:
            self._procedure.observe(outcome)
        if outcome.given:
            repeats = runner.repeats and choice.repeatable
            self._correction = as_correction(choice) if repeats else None
        self._given += outcome.status != "void"

        if runner.faults_in_a_row >= MAX_FAULTS_IN_A_ROW:
            raise FaultError(f"{MAX_FAULTS_IN_A_ROW} faults came in a row. See the log for causes.")
        if self._control.ending != "fault":
            runner.rest(outcome.time_ns + self._length.gap_ns)
        if runner.attendance.is_away:  # The gap will be over before the next item.
            self._count_time(outcome.time_ns - start_ns + self._length.gap_ns)
        else:
            self._count_time(runner.attendance.attended_ns(runner.now_ns) - attended_ns)
        return None

    def _change_settings(self) -> None:
        control, now_ns = self._control, self._runner.now_ns
        while control.asked_settings:
            try:
                settings = checked_change(self._context, control.asked_settings.pop(0))
            except InputError as error:
                control.log(Note(now_ns, REFUSAL_TOPIC, {"act": "set", "text": str(error)}))
            else:
                self._apply(settings)

    def _apply(self, settings: dict[str, Any]) -> None:
        apply_change(self._context, settings)
        self._control.log(SettingsChanged(self._runner.now_ns, settings))
        if not self._length.time_limit_given:
            self._more_time_s = max(
                self._context.task.default_time_limit_s - self._first_limit_s, 0
            )

    def _count_time(self, passed_ns: int) -> None:
        self._elapsed_ns += passed_ns
        self._items_at_this_instant = 0 if passed_ns else self._items_at_this_instant + 1
        if self._length.items is None and self._items_at_this_instant >= MAX_ITEMS_AT_ONE_INSTANT:
            raise FaultError(
                f"{MAX_ITEMS_AT_ONE_INSTANT:,} items in a row took no time, so the minutes would "
                "never pass. Give --items, a --gap, or the agent a latency."
            )

    def _time_limit_ns(self, time_limit_s: float) -> int:
        """An item that is timed, or has no score, is shortened to fit. Any other may finish."""
        limit_ns = max(round(time_limit_s * self._context.ns_per_task_s), 1)
        is_open_ended = self._context.task.timed or not self._context.traits.has_score
        if is_open_ended and self._length.duration_ns:
            return min(limit_ns, self._length.duration_ns - self._elapsed_ns)
        return limit_ns

    def _close(self) -> None:
        control = self._control
        self._runner.close()  # The others have rested, so they owe nothing.
        indicators = self._procedure.indicators()
        if control.warnings:
            indicators = indicators | {"warnings": list(control.warnings.values())}
        ending = control.ending or "stopped"
        control.log(SessionEnded(self._runner.now_ns, ending, control.reason, indicators))
