"""An agent that works from the pixels, and has a psychometric function of the user's choosing."""

from random import Random
from typing import Annotated, Any

from msgspec import Meta

from upsy_hw.agents.reference import Recipe
from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import TaskClass
from upsy_hw.tasks.signed import Flaws, Judge, SignedTask
from upsy_hw.tasks.turns import Probability

_USUAL_NOISE = 0.1


class Observer(Recipe, frozen=True):
    """Measures a signed stimulus in the pictures, and adds noise, a bias and lapses."""

    noise: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    """A standard deviation in the task's unit. By default, a tenth of the full strength."""
    bias: Annotated[float, Meta(ge=-1e6, le=1e6)] = 0.0
    """The stimulus at which both sides are as likely. Above 0, it favours the left."""
    lapse: Probability = 0.0
    """The share of answers that are a coin toss, which adds half of itself to the next two."""
    lapse_left: Probability = 0.0
    lapse_right: Probability = 0.0

    def __post_init__(self) -> None:
        if self.lapse + self.lapse_left + self.lapse_right > 1:
            raise ValueError("the lapses add up to more than 1")

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        if not isinstance(task, SignedTask):
            raise InputError(
                f"The agent observer judges a picture's signed strength, which {task.name} lacks."
            )
        noise = _USUAL_NOISE * task.full if self.noise is None else self.noise
        lapses = (self.lapse / 2 + own for own in (self.lapse_left, self.lapse_right))
        return Judge(task, self.latency_s, Flaws(noise, self.bias, *lapses), random)
