"""Items played at a learner's own pace, with no record and no score. Gymnasium is built on it."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from upsy_hw.adapters.direct import DirectAdapter
from upsy_hw.agents import make_agent
from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure
from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.episode import Episode
from upsy_hw.engine.gate import deliverable
from upsy_hw.engine.watchdog import Watchdog
from upsy_hw.model.events import Lights, Onset, Pressed, Reached, Show, TaskCommand
from upsy_hw.model.record import ItemStarted
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns
from upsy_hw.session.seating import seat_subjects
from upsy_hw.tasks import load_task


class EpisodeStepper:
    """The learner has seat 0. An agent takes the other, if the task has two."""

    def __init__(
        self,
        task: Any,
        settings: Mapping[str, Any],
        time_limit_s: float | None,
        partner: Any,
        rig: str | None = None,
    ) -> None:
        self._task = load_task(task, settings)
        wish = {"task": task, "time_limit_s": time_limit_s, "partner": partner, "rig": rig}
        options = configure(Options, wish, self._task.name)
        self._watchdog = Watchdog(self._task)
        with self._watchdog:
            self._seats = seats = seat_subjects(options, self._task, 0)
        self._partner_spec = partner or "ideal"
        self.channels = seats[0].channels
        self.rig = seats[0].rig_file.rig if seats[0].rig_file else None
        self.limit_ns = to_ns(options.time_limit_s or self._task.default_time_limit_s)
        self._rigs = [seat.rig_file.rig if seat.rig_file else None for seat in seats]

    def begin(self, seed: int, index: int) -> None:
        self.now_ns = 0
        self.panels: Mapping[str, Lights] = {}
        self.lit: tuple[str, ...] = ()
        self.timed_out = False
        self._reward = 0.0
        self._partner = None
        self._for_partner: list[TaskCommand] = []
        if len(self._seats) > 1:
            agent = make_agent(self._partner_spec, self._task, seed + index, 1)
            self._partner = DirectAdapter(agent, self._seats[1].channels)
        with self._watchdog:
            item = self._task.sample(stream(seed, "item", index))
            self._episode = Episode(
                TaskContext(self._task, seed), ItemStarted(0, index, item, self.limit_ns)
            )
            self._carry_out(self._episode.start())

    @property
    def done(self) -> bool:
        return self._episode.done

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

    def press(self, button: str) -> None:
        if self.done:
            return
        if button in self.lit:
            self.lit = ()
        self._step(Pressed(self.now_ns, button))

    def take_reward(self) -> float:
        reward, self._reward = self._reward, 0.0
        return reward

    def _step(self, event: Pressed | Reached) -> bool:
        with self._watchdog:
            return self._carry_out(self._episode.step(event))

    def _next_event(self, until_ns: int) -> Pressed | Reached:
        if self._partner is None:
            return Reached(until_ns)
        commands, self._for_partner = self._for_partner, []
        last = self._partner.step(commands, until_ns)[-1]
        return structs.replace(last, seat=1) if isinstance(last, Pressed) else Reached(until_ns)

    def _carry_out(self, commands: list[TaskCommand]) -> bool:
        changed = False
        for command in commands:
            if isinstance(command, Show):
                self._episode.step(Onset(self.now_ns, command.frame, seat=command.seat))
            else:
                command.amount = deliverable(command.amount, self._rigs[command.seat])
                if not command.amount:
                    continue
            if command.seat:
                self._for_partner.append(command)
                continue
            changed = True
            if isinstance(command, Show):
                self.panels, self.lit = command.panels, command.lit
            else:
                self._reward += command.amount
        return changed
