"""An agent maps observations to presses, whatever body it is in."""

import math
from collections.abc import Collection, Mapping
from typing import Protocol

from msgspec import Struct

from upsy_hw.model.errors import FaultError, describe, unknown
from upsy_hw.model.events import Lights
from upsy_hw.model.time import NS_PER_S


class Observation(Struct, frozen=True):
    """All that a subject can sense at one instant.

    Attributes:
        time_s: Seconds since the session began.
        panels: Each panel's lights, row by row, with 1 for on.
        lit: The buttons whose lamps are on.
        reward: What came since the last observation. A penalty is negative.
        item: The item's number, from 0. In a body it is a count of the dark gaps.
    """

    time_s: float
    panels: Mapping[str, Lights]
    lit: tuple[str, ...]
    reward: float = 0.0
    item: int = 0


def is_between_items(panels: Mapping[str, Lights], lit: Collection[str]) -> bool:
    """How a subject, who is not told the item, knows a gap: nothing at all is presented."""
    return not lit and not any(map(any, panels.values()))


class Press(Struct, frozen=True):
    """An agent's answer. It is carried out unless a later answer replaces it first.

    Attributes:
        button: Which one to press.
        after_s: How long after the observation.
    """

    button: str
    after_s: float = 0.0


class Agent(Protocol):
    """A program that takes tests. Any object with an `act` method is one.

    Example:
        class Leftmost:
            def act(self, seen):
                return Press(seen.lit[0], after_s=0.3) if seen.lit else None

        upsy_hw.run("number", Leftmost(), items=20)
    """

    def act(self, seen: Observation) -> Press | None:
        """Called at each change and after the agent's own press. None is to wait."""


class Mind:
    """An agent as a body holds it: its answers checked, and the latest one kept pending."""

    def __init__(self, agent: Agent, buttons: Collection[str]) -> None:
        self._agent = agent
        self._buttons = buttons
        self._item = -1
        self._in_gap = True
        self.pending: tuple[int, str] | None = None
        """When to press, and which button. The body clears it on pressing."""

    def see(
        self,
        time_ns: int,
        panels: Mapping[str, Lights],
        lit: tuple[str, ...],
        reward: float = 0.0,
        item: int | None = None,
    ) -> None:
        """Hand over a whole frame. A body that is not told the item counts the gaps."""
        if item is None:
            item = self._count_gaps(is_between_items(panels, lit))
        try:
            answer = self._agent.act(Observation(time_ns / NS_PER_S, panels, lit, reward, item))
        except (Exception, SystemExit) as error:
            raise self._blame(f"raised {describe(error)}. Fix its act method.") from error
        self.pending = None if answer is None else self._schedule(answer, time_ns)

    def _count_gaps(self, in_gap: bool) -> int:
        if self._in_gap and not in_gap:
            self._item += 1
        self._in_gap = in_gap
        return max(self._item, 0)

    def _schedule(self, answer: object, time_ns: int) -> tuple[int, str]:
        if not isinstance(answer, Press):
            raise self._blame(f"returned {answer!r:.80}. Return a Press or None from act.")
        if not isinstance(answer.button, str) or answer.button not in self._buttons:
            problem = unknown("button", str(answer.button), self._buttons)
            raise self._blame(f"pressed a button that is not there. {problem}")
        try:
            if 0 <= answer.after_s < math.inf:
                return time_ns + round(answer.after_s * NS_PER_S), answer.button
        except (TypeError, ValueError, OverflowError):
            pass
        raise self._blame(f"gave after_s={answer.after_s!r:.80}. Use 0 or more seconds.")

    def _blame(self, problem: str) -> FaultError:
        return FaultError(f"The agent {type(self._agent).__name__} {problem}")
