"""The task and the physics in lock step: simulated time moves only while the task waits."""

import time
from collections.abc import Iterator, Sequence
from typing import assert_never

from upsy_hw.adapters.sim.simulation import Simulation
from upsy_hw.adapters.sim.world import STEP_NS
from upsy_hw.model.adapter import STEP_BUDGET_S, Source
from upsy_hw.model.events import Cancel, Command, Event, Onset, Paid, Pressed, Reached, Reward, Show


class SimAdapter:
    def __init__(self, simulation: Simulation) -> None:
        self.source = Source("simulated", "pixels", simulation.details())
        self._simulation = simulation
        self._world = simulation.world
        self._now_ns = 0
        """A deadline may fall between two steps of the physics, so this may be ahead of it."""
        self._presses: list[str] = []

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        events = [event for command in commands for event in self._carry_out(command)]
        world, give_up_s = self._world, time.monotonic() + STEP_BUDGET_S
        while not self._presses:
            if world.time_ns + STEP_NS > until_ns:
                self._now_ns = max(self._now_ns, until_ns)
                return [*events, Reached(self._now_ns)]
            if changes := self._simulation.step():
                self._presses = [button for button, closed in changes if closed]
            self._now_ns = world.time_ns
            if not self._presses and time.monotonic() > give_up_s:
                return events  # With no stamp, so that the machine's speed leaves no trace.
        button = self._presses.pop(0)
        if button in world.chamber.lit:
            world.chamber.light_lamps(())
        return [*events, Pressed(self._now_ns, button)]

    def close(self) -> None:
        self._simulation.close()

    def _carry_out(self, command: Command) -> Iterator[Event]:
        match command:
            case Show():
                self._simulation.note_item(command.item)
                self._world.chamber.show(command.panels, command.lit)
                yield Onset(self._now_ns, command.frame)
            case Reward():
                self._world.reward(command.amount)
                yield Paid(self._now_ns, command.id, "paid")
            case Cancel():
                pass  # Rewards take no time here.
            case _:
                assert_never(command)
