"""Whoever is in the emulated box: it sees the lights and closes the contacts."""

from collections.abc import Collection, Mapping
from typing import Protocol

from upsy_hw.model.agent import Agent, is_between_items
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Lights
from upsy_hw.model.mind import Mind
from upsy_hw.model.needs import Needs
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns

HOLD_NS = to_ns(0.02)
BLINK_NS = to_ns(0.01)
"""A press and a reply that comes within this make one observation, as they do in `direct`."""


class Subject(Protocol):
    @property
    def wake_ns(self) -> int | None:
        """When `touch` is next to be called, if ever."""

    def see(
        self, time_ns: int, panels: Mapping[str, Lights], lit: tuple[str, ...], reward: float
    ) -> None:
        """A whole frame, decoded from the pins, and the reward sensed since the last one."""

    def touch(self, time_ns: int) -> Collection[str]:
        """The buttons that are held down from now on."""


class Finger:
    """An agent with one finger, which it lifts for long enough that each press counts."""

    def __init__(self, agent: Agent, rig: Rig) -> None:
        self._mind = Mind(agent, Channels.of(Needs(), rig))
        slowest_ms = max((button.debounce_ms for button in rig.buttons.values()), default=0)
        self._lift_ns = to_ns((slowest_ms + 2) / 1000)
        self._panels: Mapping[str, Lights] = {n: (0,) * size for n, size in rig.lights().items()}
        self._lit: tuple[str, ...] = ()
        self._reward = 0.0
        self._changed_ns = self._ready_ns = 0
        self._held: tuple[str, ...] = ()
        self._look_ns: int | None = None
        self._release_ns = 0

    @property
    def wake_ns(self) -> int | None:
        if self._look_ns is not None:
            return self._look_ns
        if self._held:
            return self._release_ns
        return max(self._mind.pending[0], self._ready_ns) if self._mind.pending else None

    def see(
        self, time_ns: int, panels: Mapping[str, Lights], lit: tuple[str, ...], reward: float
    ) -> None:
        self._changed_ns, self._panels, self._lit = time_ns, panels, lit
        self._reward += reward
        # A dark frame may be a gap, however short, and the mind counts items by those.
        if self._look_ns is None or is_between_items(panels, lit):
            self._look()

    def touch(self, time_ns: int) -> Collection[str]:
        if self._look_ns is not None:
            self._look()
        elif self._held:
            self._held, self._ready_ns = (), time_ns + self._lift_ns
        elif self._mind.pending:
            self._held, self._mind.pending = (self._mind.pending[1].button,), None
            self._changed_ns = time_ns
            self._look_ns, self._release_ns = time_ns + BLINK_NS, time_ns + HOLD_NS
        return self._held

    def _look(self) -> None:
        reward, self._reward, self._look_ns = self._reward, 0.0, None
        self._mind.see(self._changed_ns, self._panels, self._lit, reward)
