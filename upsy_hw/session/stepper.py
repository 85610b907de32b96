"""Items played at a learner's own pace, with no record and no score. Gymnasium is built on it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, assert_never

from msgspec import structs

from upsy_hw.adapters.direct import DirectAdapter
from upsy_hw.adapters.hands import Hands
from upsy_hw.agents import make_agent
from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure
from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.episode import Episode
from upsy_hw.engine.gate import deliverable
from upsy_hw.engine.rehearsal import stimuli_in
from upsy_hw.engine.supply import Supply
from upsy_hw.engine.watchdog import Watchdog
from upsy_hw.model.agent import Action, Move, Release
from upsy_hw.model.events import (
    Command,
    Lights,
    Onset,
    Play,
    Pressed,
    Pulse,
    Reached,
    Response,
    Reward,
    Show,
    Silence,
    Started,
    TaskCommand,
    Watch,
)
from upsy_hw.model.record import ItemStarted
from upsy_hw.model.stimuli import Audio, Picture
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns
from upsy_hw.session.seating import seat_subjects
from upsy_hw.stimuli.presentation import Heard, Presentation
from upsy_hw.tasks import load_task


class EpisodeStepper:
    """The learner has seat 0. An agent takes the other, if the task has two.

    Each item begins at time 0, in the dark and in silence, with nothing held.
    """

    def __init__(
        self,
        task: Any,
        settings: Mapping[str, Any],
        time_limit_s: float | None,
        partner: Any,
        rig: str | Path | None = None,
        via: str = "direct",
    ) -> None:
        self._task = load_task(task, settings)
        wish = {"task": task, "time_limit_s": time_limit_s, "partner": partner, "via": via}
        options = configure(Options, wish | {"rig": rig and str(rig)}, self._task.name)
        self._watchdog = Watchdog(self._task)
        with self._watchdog:
            self._seats = seats = seat_subjects(options, self._task, 0)
        self._partner_spec = partner or "ideal"
        self.channels = seats[0].channels
        self.rig = seats[0].rig_file.rig if seats[0].rig_file else None
        self.limit_ns = to_ns(options.time_limit_s or self._task.default_time_limit_s)
        self._rigs = [seat.rig_file.rig if seat.rig_file else None for seat in seats]
        self._context = TaskContext(self._task, 0)
        self._supply = Supply(self._context)
        self.presentation = Presentation(self.channels)
        self._only_taps = not (self.channels.axes or self.channels.releases)
        self._hands = Hands((), releases=False)
        self._dispensed = dict.fromkeys(self.channels.dispensers, 0.0)
        self._pulsed = dict.fromkeys(self.channels.outputs, 0)
        self._has_stimuli = self._context.has_stimuli
        if self._has_stimuli:
            self._supply_files(map(self._context.files.describe, self._context.needs.files))

    def begin_session(self, seed: int) -> None:
        self._context.seed, self._context.memory = seed, {}
        self.index = 0
        self._begin(repeats=False)

    def begin_next_item(self) -> None:
        self.index += 1
        self._begin(self._episode.done and self._episode.repeats)

    def _begin(self, repeats: bool) -> None:
        seed, index, channels = self.seed, self.index, self.channels
        self.now_ns = self._sound_began_ns = 0
        self.panels: Mapping[str, Lights] = {}
        self.lit: tuple[str, ...] = ()
        self.timed_out = False
        self._reward = 0.0
        if not self._only_taps:
            self._hands = Hands(channels.axes, channels.releases)
        if self._has_stimuli:
            self.presentation.take(Show(0, index), 0)
            self.presentation.take(Silence(), 0)
        self._partner = None
        self._for_partner: list[Command] = []
        if len(self._seats) > 1:
            agent = make_agent(self._partner_spec, self._task, seed + index, 1)
            self._partner = DirectAdapter(agent, self._seats[1].channels)
            self._supply.forget(())  # This adapter is new, and has no files.
        with self._watchdog:
            if not repeats:
                self._item = self._task.sample(stream(seed, "item", index))
            started = ItemStarted(0, index, self._item, self.limit_ns, scored=not repeats)
            self._episode = Episode(self._context, started)
            self._carry_out(self._episode.start())

    @property
    def seed(self) -> int:
        return self._context.seed

    @property
    def done(self) -> bool:
        return self._episode.done

    @property
    def end_reason(self) -> str | None:
        """Why the task ended the session, if it did."""
        return self._episode.end_reason

    @property
    def held(self) -> tuple[str, ...]:
        return self._hands.held

    @property
    def pictures(self) -> Mapping[str, Any]:
        return self.presentation.pictures(self.now_ns)

    @property
    def sounding(self) -> tuple[tuple[Heard, ...], int]:
        """What is playing, and for how many nanoseconds it has been."""
        return self.presentation.sounds(self.now_ns), self.now_ns - self._sound_began_ns

    def wait(self, until_ns: int, until_change: bool = False) -> bool:
        """Let time pass, and say whether the wait was cut short by a change at the seat."""
        episode = self._episode
        while not episode.done and (self.now_ns < until_ns or episode.deadline_ns <= self.now_ns):
            event = self._next_event(min(until_ns, episode.deadline_ns))
            self.now_ns = event.time_ns
            self.timed_out = isinstance(event, Reached) and event.time_ns >= self.limit_ns
            if self._step(event) and until_change:
                return True
        return False

    def act(self, action: Action) -> None:
        """Now, whatever its `after_s`. A touch on a screen must have its place."""
        if isinstance(action, Move):
            self._hands.move(action, self.now_ns)
            return
        for released in self._hands.let_go(action, self.now_ns):
            self._step(released)
        if isinstance(action, Release) or self.done:
            return
        button = action.button
        self._hands.hold(action, self.now_ns)
        if button in self.lit:
            self.lit = ()
        self._step(Pressed(self.now_ns, button, at=action.at))

    def take_reward(self) -> float:
        reward, self._reward = self._reward, 0.0
        return reward

    def take_dispensed(self) -> dict[str, float]:
        """At each named dispenser, since the last call."""
        dispensed, self._dispensed = self._dispensed, dict.fromkeys(self._dispensed, 0.0)
        return dispensed

    def take_pulsed(self) -> dict[str, int]:
        """How many pulses each output was asked for, since the last call."""
        pulsed, self._pulsed = self._pulsed, dict.fromkeys(self._pulsed, 0)
        return pulsed

    def _step(self, event: Response | Reached) -> bool:
        if self._episode.done:
            return False
        with self._watchdog:
            return self._carry_out(self._episode.step(event))

    def _next_event(self, until_ns: int) -> Response | Reached:
        if self._only_taps and not self._partner:
            return Reached(until_ns)
        own_ns = self._hands.due_ns(self.now_ns)
        time_ns = int(min(own_ns, until_ns))
        if self._partner and (response := self._partners_response(self._partner, time_ns)):
            return response
        arrived = self._hands.arrive(time_ns) if own_ns == time_ns else ()
        return next((each for each in arrived if isinstance(each, Response)), Reached(time_ns))

    def _partners_response(self, partner: DirectAdapter, until_ns: int) -> Response | None:
        while True:
            commands, self._for_partner = self._for_partner, []
            for event in partner.step(commands, until_ns):
                if isinstance(event, Reached):
                    return None
                if isinstance(event, Response):
                    return structs.replace(event, seat=1)

    def _supply_files(self, stimuli: Iterable[Picture | Audio]) -> list[Command]:
        """Gives those that are for a partner."""
        parts = self._supply.files_for(stimuli)
        for part in parts:
            if not part.seat:
                self.presentation.take(part, 0)
        return [part for part in parts if part.seat]

    def _carry_out(self, commands: list[TaskCommand]) -> bool:
        if self._has_stimuli:
            self._for_partner += self._supply_files(stimuli_in(commands))
        changed = False
        for command in commands:
            if isinstance(command, Show):
                self._episode.step(Onset(self.now_ns, command.frame, seat=command.seat))
            elif isinstance(command, Reward):
                rig = self._rigs[command.seat]
                command.amount = deliverable(command.amount, rig, at=command.at)
                if not command.amount:
                    continue
            elif isinstance(command, Play | Pulse):
                self._episode.step(Started(self.now_ns, command.cue, seat=command.seat))
            if command.seat:
                self._for_partner.append(command)
            else:
                changed |= self._present(command)
        return changed

    def _present(self, command: TaskCommand) -> bool:
        """Whether the learner can sense it."""
        match command:
            case Show():
                self.panels, self.lit = command.panels, command.lit
                if self._has_stimuli:
                    self.presentation.take(command, self.now_ns)
            case Reward(amount=amount, at=at):
                self._reward += amount
                if at:
                    self._dispensed[at] += amount
            case Play():
                self.presentation.take(command, self.now_ns)
                self._sound_began_ns = self.now_ns
            case Pulse(output=output, pulses=pulses):
                self._pulsed[output] += pulses
                return False
            case Watch():
                self._hands.watch(command, self.now_ns)
                return False
            case _:
                assert_never(command)
        return True
