"""An agent called as a function, on a virtual clock that jumps to the next event."""

from collections.abc import Sequence
from typing import assert_never

from upsy_hw.model.adapter import Channels, Setup, Source
from upsy_hw.model.agent import Agent, Mind
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Cancel, Command, Event, Onset, Paid, Pressed, Reached, Reward, Show
from upsy_hw.model.time import to_ns

REPEAT_NS = to_ns(0.1)
"""The least time between presses at one frame. Without it, pressing on could stop the clock."""


class DirectAdapter:
    source = Source("virtual", "symbols")

    def __init__(self, agent: Agent, channels: Channels) -> None:
        self._mind = Mind(agent, channels.buttons)
        self._channels = channels
        self._panels = self._dark = channels.fill(Show(0, 0))
        self._lit: tuple[str, ...] = ()
        self._item = 0
        self._now_ns = self._ready_ns = 0
        self._just_pressed = False

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        now_ns, reward = self._now_ns, 0.0
        events: list[Event] = []
        for command in commands:
            match command:
                case Show():
                    self._panels = self._channels.fill(command) if command.panels else self._dark
                    self._lit, self._item, self._ready_ns = command.lit, command.item, now_ns
                    events.append(Onset(now_ns, command.frame))
                case Reward():
                    reward += command.amount
                    events.append(Paid(now_ns, command.id, "paid"))
                case Cancel():
                    pass  # Rewards take no time here.
                case _:
                    assert_never(command)
        # A press and the task's reply to it fall at one instant, so they make one observation.
        if commands or self._just_pressed:
            self._just_pressed = False
            self._mind.see(now_ns, self._panels, self._lit, reward, self._item)
        events.append(self._advance(max(until_ns, now_ns)))
        return events

    def _advance(self, until_ns: int) -> Pressed | Reached:
        pending = self._mind.pending
        if pending is None or (due_ns := max(pending[0], self._ready_ns)) > until_ns:
            self._now_ns = until_ns
            return Reached(until_ns)
        self._now_ns, self._ready_ns = due_ns, due_ns + REPEAT_NS
        self._mind.pending, self._just_pressed = None, True
        if pending[1] in self._lit:
            self._lit = ()
        return Pressed(due_ns, pending[1])

    def close(self) -> None:
        pass


def connect(setup: Setup) -> DirectAdapter:
    if setup.agent is None:
        raise InputError(
            "No one is there to take the test. Name a program with --agent (such as ideal), or "
            "an interface for a living subject with --via serial or --via browser."
        )
    return DirectAdapter(setup.agent, setup.channels)
