"""What tasks of many turns, and the agents that play them, have in common."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from upsy_hw.model.agent import Agent, Observation, Press

Seconds = Annotated[float, Meta(gt=0, le=3600)]
Probability = Annotated[float, Meta(ge=0, le=1)]

ROW = ("b1", "left", "b2", "b3", "middle", "b4", "b5", "right", "b6")
"""The buttons of the rig `box`, from left to right."""
FIVE = ROW[2:7]

_SAME_INSTANT_S = 1e-6
_PRESS_S = 10.0


class TurnTaker:
    """An agent that answers each lit prompt once, and knows which press earned which reward.

    A body may call `act` many times for one prompt: a camera's picture changes, or the last
    reward is sensed late and in pieces. So `choose` may be asked again, and should change nothing.
    A subclass keeps its history in `pressed` and `credit`, which follow what really happened.
    """

    def __init__(self, latency_s: float) -> None:
        self.latency_s = latency_s
        self._button: str | None = None
        self._prompt: Observation | None = None
        self._due_s = 0.0
        self._item = -1
        self._has_pressed = False

    def begin(self) -> None:
        """A new item starts."""

    def notice(self, seen: Observation) -> None:
        """Something is seen, with or without a prompt."""

    def choose(self, seen: Observation) -> str | None:
        """The answer to a frame with lit buttons, or None to wait."""
        raise NotImplementedError

    def pressed(self, prompt: Observation, button: str) -> None:
        """The answer was given."""

    def credit(self, reward: float) -> None:
        """All or part of the reward for the last answer given in this item."""

    def act(self, seen: Observation) -> Press | None:
        if self._prompt and self._button and self._was_answered(seen):
            self.pressed(self._prompt, self._button)
            self._prompt, self._has_pressed = None, True
        if seen.reward and self._has_pressed:
            self.credit(seen.reward)
        # A reward may still come in the dark gap, so an item begins with its first light.
        if seen.item != self._item and not seen.is_gap:
            self._item, self._prompt, self._has_pressed = seen.item, None, False
            self.begin()
        self.notice(seen)
        if not seen.lit:
            self._button = None
        elif seen.reward or not self._is_same_prompt(seen):
            self._button = self.choose(seen)
        if self._button is None:
            self._prompt = None
            return None
        if self._prompt is None:
            self._due_s = seen.time_s + self.latency_s
        self._prompt = seen
        return Press(self._button, max(self._due_s - seen.time_s, 0.0))

    def overrule(self, button: str, due_s: float) -> None:
        """Something else is to be pressed in this agent's name."""
        self._button, self._due_s = button, due_s

    def _is_same_prompt(self, seen: Observation) -> bool:
        prompt = self._prompt
        return prompt is not None and (prompt.lit, prompt.panels) == (seen.lit, seen.panels)

    def _was_answered(self, seen: Observation) -> bool:
        """A physical body sees the lamps go dark. A virtual one presses exactly when due."""
        return not seen.lit or abs(seen.time_s - self._due_s) < _SAME_INSTANT_S


def overrule(agent: Agent, press: Press | None, time_s: float) -> None:
    """Tell a member of a collective what is pressed in its name, so that it learns from that."""
    if isinstance(agent, TurnTaker) and press:
        agent.overrule(press.button, time_s + press.after_s)


def time_limit_s(usual_s: float, presses: int, waits_s: float) -> float:
    """The usual limit, or more where the settings make an item long, lest it be cut short."""
    return max(usual_s, presses * _PRESS_S + 2 * waits_s)


def one_light(index: int) -> tuple[int, ...]:
    return (0,) * index + (1,)


def first_light(lights: Sequence[int]) -> int:
    """Undoes `one_light`. A panel that was misread as dark gives 0."""
    return lights.index(1) if 1 in lights else 0
