"""Reference, control and learning agents, and users' own."""

from random import Random
from typing import Any, cast

from upsy_hw.agents.blind import Alternate, Fast, Nothing, OneSide
from upsy_hw.agents.impaired import Blurred, Fading, Limited
from upsy_hw.agents.learners import Frequency, QLearning, Rote, WinStay
from upsy_hw.agents.reference import Chance, Ideal, Recipe, Weber
from upsy_hw.agents.vote import Assembly, Vote
from upsy_hw.config.settings import configure, split_spec
from upsy_hw.config.usercode import construct, is_file_spec, load_object
from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.task import TaskClass, stream

RECIPES: dict[str, type[Recipe]] = {
    "random": Chance,
    "ideal": Ideal,
    "weber": Weber,
    "q-learning": QLearning,
    "frequency": Frequency,
    "win-stay": WinStay,
    "rote": Rote,
    "fading": Fading,
    "blurred": Blurred,
    "limited": Limited,
    "one-side": OneSide,
    "alternate": Alternate,
    "fast": Fast,
    "nothing": Nothing,
}


def make_agent(spec: str | Agent, task: TaskClass[Any], seed: int, seat: int = 0) -> Agent:
    """An agent from `NAME[:KEY=VALUE,...]` or `file.py:Class[,KEY=VALUE]`, or the one given.

    A user's class is handed its own seeded stream if it takes an argument named `random`.
    """
    if not isinstance(spec, str):
        return _checked(spec)
    return _from_spec(spec, task, stream(seed, "agent", seat))


def _from_spec(spec: str, task: TaskClass[Any], random: Random) -> Agent:
    name, settings = split_spec(spec)
    if is_file_spec(name):
        return _checked(construct(load_object(name), settings, name, random=random))
    if name == "vote":
        specs = configure(Vote, settings, "agent vote").members()
        members = [_from_spec(member, task, Random(random.getrandbits(64))) for member in specs]
        return Assembly(members, random)
    if name not in RECIPES:
        raise unknown("agent", name, [*RECIPES, "vote"], "give your own as file.py:Class")
    return configure(RECIPES[name], settings, f"agent {name}").make(task, random)


def _checked(agent: object) -> Agent:
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class. Give an instance: {agent.__name__}().")
    if not callable(getattr(agent, "act", None)):
        raise InputError(f"{type(agent).__name__} is not an agent. Give it a method act(seen).")
    return cast("Agent", agent)
