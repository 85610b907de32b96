"""A task's ideal agent with a known noise and bias, for the analyses to recover."""

from random import Random
from statistics import NormalDist
from typing import Annotated, Any

from msgspec import Meta

from upsy_hw.agents.reference import Recipe
from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import TaskClass
from upsy_hw.tasks.responders import Judge
from upsy_hw.tasks.turns import Probability

Signed = Annotated[float, Meta(ge=-1000, le=1000)]


class Detector(Recipe, frozen=True):
    """The observer of signal detection theory, with equal variances."""

    d_prime: Signed = 2.0
    c: Signed = 0.0

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        judge = _judge(task, self.latency_s, task.traits().signal, "detector", "a signal")
        judge.decide = lambda evidence: random.gauss(evidence * self.d_prime / 2, 1) > self.c
        return judge


class Psychometric(Recipe, frozen=True):
    """Chooses `right` with the probability that the psychometric function gives."""

    bias: Signed = 0.0
    sigma: Annotated[float, Meta(gt=0, le=1000)] = 0.3
    lapse_left: Probability = 0.0
    lapse_right: Probability = 0.0

    def __post_init__(self) -> None:
        if self.lapse_left + self.lapse_right > 1:
            raise ValueError("lapse_left and lapse_right add up to more than 1")

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        judge = _judge(task, self.latency_s, task.traits().stimulus, "psychometric", "a signed cue")
        curve, span = NormalDist(self.bias, self.sigma), 1 - self.lapse_left - self.lapse_right
        judge.decide = lambda cue: random.random() < self.lapse_left + span * curve.cdf(cue)
        return judge


def _judge(task: TaskClass[Any], latency_s: float, column: str | None, name: str, of: str) -> Judge:
    if column and isinstance(judge := task.ideal(latency_s), Judge):
        return judge
    raise InputError(
        f"The agent {name} needs a task whose ideal agent reads {of} as one number, "
        f"and {task.name} is not one."
    )
