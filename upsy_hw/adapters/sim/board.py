"""Hardware in the loop: the firmware's pins light the chamber, and the robot closes its inputs."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack

from upsy_hw.adapters.emulator import connect_subject
from upsy_hw.adapters.emulator.subject import Subject
from upsy_hw.adapters.sim.simulation import Simulation
from upsy_hw.adapters.sim.world import STEP_NS
from upsy_hw.model.adapter import Setup
from upsy_hw.model.events import Command, Event, Lights, Show
from upsy_hw.stimuli.presentation import Heard


class _AtThePins(Subject):
    """The chamber as the emulator's subject. Nothing but the pins reaches it."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._world = simulation.world
        self._held: set[str] = set()

    @property
    def wake_ns(self) -> int:
        return self._world.time_ns + STEP_NS

    def see(
        self, time_ns: int, panels: Mapping[str, Lights], lit: tuple[str, ...], reward: float
    ) -> None:
        self._world.chamber.show(panels, lit)
        if reward:
            self._world.reward(reward)

    def hear(self, sounds: tuple[Heard, ...]) -> None:
        self._simulation.hear(sounds)

    def touch(self, time_ns: int) -> Collection[str]:
        self._held ^= {edge.button for edge in self._simulation.step()}
        return tuple(self._held)


class BoardAdapter:
    def __init__(self, setup: Setup, simulation: Simulation) -> None:
        self._simulation = simulation
        with ExitStack() as stack:
            stack.callback(simulation.close)
            subject = _AtThePins(simulation)
            self._board = connect_subject(setup, subject, "pixels", simulation.details())
            stack.callback(self._board.close)
            self.close = stack.pop_all().close
        self.source = self._board.source

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        for command in commands:
            if isinstance(command, Show):
                self._simulation.note_item(command.item)
        return self._board.step(commands, until_ns)
