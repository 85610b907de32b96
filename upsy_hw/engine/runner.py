"""One interface in use: episodes and the gaps between them, on that interface's clock."""

import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from upsy_hw.engine.control import Control
from upsy_hw.engine.episode import Episode
from upsy_hw.engine.gate import RewardGate
from upsy_hw.engine.stage import TaskContext
from upsy_hw.model.adapter import Adapter
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Command, Fault, Note, Onset, Paid, Pressed, Reached, Reward, Show
from upsy_hw.model.record import ItemEnded, ItemStarted, Status
from upsy_hw.model.time import to_ns, to_s

DELIVERY_LIMIT_NS = to_ns(120)
"""How long a gap is stretched for a reward to be reported, before its fate is `unknown`."""
_GLANCE_NS = to_ns(0.05)


class EpisodeRunner:
    def __init__(
        self, adapter: Adapter, context: TaskContext, control: Control, gate: RewardGate
    ) -> None:
        self.now_ns = 0
        """The latest time that the source has spoken for."""
        self.faults_in_a_row = 0
        self._adapter = adapter
        self._context = context
        self._control = control
        self._gate = gate
        self._outbox: list[Command] = []
        self._inbox: deque[Onset | Pressed | Reached | Fault] = deque()
        self._owed: dict[int, Reward] = {}
        self._recovering = False
        self._rewards = 0.0
        self._next_frame = 0
        self._item = 0

    def play(self, index: int, content: Any, time_limit_ns: int) -> ItemEnded:
        """One episode. A fault that ends the session comes back as a void item."""
        started = ItemStarted(self.now_ns, index, content, time_limit_ns, self._next_frame)
        self._control.log(started)
        self._item, self._rewards = index, 0.0
        episode = Episode(self._context, started)
        try:
            outcome = episode.outcome(self._run(episode))
        except FaultError as error:
            self.fail(error)
            outcome = episode.outcome("void")
        outcome.rewards = self._rewards
        return outcome

    def rest(self, until_ns: int) -> None:
        """Go dark until then, and on while the source recovers or the session is paused."""
        control = self._control
        seats = range(self._context.needs.seats)
        self._send([Show(self._next_frame + seat, self._item, seat=seat) for seat in seats])
        while True:
            caught_up = self._pass_time(self.now_ns if control.ending else until_ns)
            if control.ending:
                break
            if caught_up and self.now_ns >= until_ns:
                if not control.paused:
                    break
                if self._adapter.source.clock != "wall":
                    time.sleep(to_s(_GLANCE_NS))  # A clock that jumps would race through a pause.
                until_ns = self.now_ns + _GLANCE_NS
        if self._owed:
            self._await_deliveries()
        control.log(Reached(self.now_ns))

    def fail(self, error: FaultError) -> None:
        self._control.end("fault", str(error))
        self._control.log(Fault(self.now_ns, str(error), fatal=True))

    def write_off(self) -> None:
        """Record that nobody knows what became of the rewards still unreported."""
        for reward in self._owed.values():
            self._control.log(Paid(self.now_ns, reward.id, "unknown", reward.seat))
        self._owed.clear()

    def _run(self, episode: Episode) -> Status | None:
        control, inbox = self._control, self._inbox
        self._send(episode.start())
        while not episode.done:
            if not inbox:
                if control.ending:
                    return "stopped"
                if control.paused:
                    return "void"
                self._exchange(episode.deadline_ns)
                continue
            event, deadline_ns = inbox[0], episode.deadline_ns
            if isinstance(event, Fault):
                self._log_fault(event)
                inbox.popleft()
                return "void"
            if isinstance(event, Reached) and event.time_ns <= deadline_ns:
                inbox.popleft()
                if event.time_ns < deadline_ns:
                    continue
            elif event.time_ns > deadline_ns:
                event = Reached(deadline_ns)  # The later event stays, for what follows.
            else:
                inbox.popleft()
            control.log(event)
            if commands := episode.step(event):
                self._send(commands)
        self.faults_in_a_row = 0
        return None

    def _send(self, commands: Iterable[Command]) -> None:
        for command in commands:
            if isinstance(command, Show):
                self._next_frame = command.frame + 1
                self._control.log(command)
                self._outbox.append(command)
            elif reward := self._gate.admit(command, self.now_ns):
                self._owed[reward.id] = reward
                self._rewards += reward.amount if reward.seat == 0 else 0
                self._outbox.append(reward)

    def _exchange(self, until_ns: int) -> None:
        commands, self._outbox = self._outbox, []
        for event in self._adapter.step(commands, until_ns):
            if isinstance(event, Paid):
                self._owed.pop(event.id, None)
                self._control.log(event)
            elif isinstance(event, Note):
                self._control.log(event)
            else:
                self._inbox.append(event)
                if event.time_ns > self.now_ns:
                    self.now_ns = event.time_ns
        if self._control.supervisors:
            self._control.consult(self.now_ns, lambda amount: self._send([Reward(0, amount)]))

    def _pass_time(self, until_ns: int) -> bool:
        """One step outside an episode. True if the source is sound and has no more to tell."""
        self._exchange(until_ns)
        event = None
        while self._inbox:
            event = self._inbox.popleft()
            if isinstance(event, Fault):
                self._log_fault(event)
            elif not isinstance(event, Reached):
                self._control.log(event)
        caught_up = isinstance(event, Reached)
        self._recovering &= not caught_up
        return caught_up

    def _await_deliveries(self) -> None:
        """No item starts while a reward is still being given for the last."""
        give_up_ns = self.now_ns + DELIVERY_LIMIT_NS
        while True:
            caught_up = self._pass_time(self.now_ns + _GLANCE_NS)
            settled = caught_up and (not self._owed or self.now_ns >= give_up_ns)
            if settled or (self._control.ending and self._recovering):
                return self.write_off()

    def _log_fault(self, fault: Fault) -> None:
        if fault.fatal:
            raise FaultError(fault.reason)
        self._recovering = True
        self.faults_in_a_row += 1
        self._control.log(fault)
