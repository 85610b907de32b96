"""A task class as rungs of difficulty, from each of which items can be drawn."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Mapping
from itertools import accumulate
from random import Random
from typing import Any

from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Choice, Plan
from upsy_hw.model.task import TaskClass, stream

MIN_POOL, MAX_POOL = 256, 1024
"""A class that cannot list its items is sampled first: four sessions' worth, within these."""
MAX_SAMPLED_RUNGS = 12


class Ladder:
    """Rungs from easy to hard. An item from a rung follows the class's own distribution there."""

    def __init__(self, plan: Plan, max_rungs: int) -> None:
        self._plan, task = plan, plan.task
        self._direction = -1 if task.traits().easier == "higher" else 1
        support = task.support()
        self._listed = support is not None
        if support is None:
            random = stream(plan.seed, "pool")
            size = min(max(4 * (plan.items or 0), MIN_POOL), MAX_POOL)
            support = [(task.sample(random), 1.0) for _ in range(size)]
        kinds = [(task.difficulty(item), item, mass) for item, mass in support if mass > 0]
        difficulties = [self._direction * difficulty for difficulty, _, _ in kinds]
        self._tops = (
            _even_steps(difficulties, max_rungs)
            if self._listed
            else _equal_shares(difficulties, min(max_rungs, MAX_SAMPLED_RUNGS))
        )
        self._items: list[list[Any]] = [[] for _ in self._tops]
        masses: list[list[float]] = [[] for _ in self._tops]
        moments = [0.0] * len(self._tops)
        for difficulty, item, mass in kinds:
            rung = self._rung_of(difficulty)
            self._items[rung].append(item)
            masses[rung].append(mass)
            moments[rung] += mass * difficulty
        self._cumulative = [list(accumulate(own)) for own in masses]
        self._fresh = [deque(own, MAX_POOL) for own in self._items]
        self._used: list[deque[Any]] = [deque(maxlen=MAX_POOL) for _ in self._items]
        totals = [own[-1] for own in self._cumulative]
        self._probability = [total / sum(totals) for total in totals]
        self.difficulty = [moment / total for moment, total in zip(moments, totals, strict=True)]
        sided = [any(map(task.correct_side, own)) for own in self._items]
        self.top = max((n for n, has in enumerate(sided) if has), default=len(self) - 1)
        """The hardest rung on which the answer matters: one of ties alone would be a trap."""

    def __len__(self) -> int:
        return len(self._tops)

    def require_steps(self, procedure: str) -> None:
        if type(self._plan.task).difficulty is TaskClass.difficulty:
            raise InputError(
                f"--procedure {procedure} adapts the difficulty, and {self._plan.task.name} has "
                "none. Use fixed."
            )
        if len(self) < 2:
            raise InputError(
                f"--procedure {procedure} adapts the difficulty, but all items of "
                f"{self._plan.task.name} have the same. Use fixed or anytime."
            )

    def _rung_of(self, difficulty: float) -> int:
        return min(bisect_left(self._tops, self._direction * difficulty), len(self._tops) - 1)

    def choose(self, index: int, rung: int, explore: float) -> Choice:
        """An item of this rung or, with probability `explore`, of the whole class.

        The weight is what makes a mean of scores estimate Ψ all the same.
        """
        plan, task = self._plan, self._plan.task
        if len(self) == 1:
            return Choice(task.sample(stream(plan.seed, "item", index)), plan.time_limit_s)
        random = stream(plan.seed, "choice", index)
        drawn = random.random() < explore
        item = task.sample(stream(plan.seed, "item", index)) if drawn else self._draw(rung, random)
        if not (self._listed and explore):
            return mixed(item, plan, drawn, explore)
        own = self._rung_of(task.difficulty(item))
        probability = explore * self._probability[own] + (1 - explore) * (own == rung)
        chosen = {"drawn": drawn, "probability": probability, "max_weight": 1 / explore}
        return Choice(item, plan.time_limit_s, self._probability[own] / probability, chosen=chosen)

    def _draw(self, rung: int, random: Random) -> Any:
        task = self._plan.task
        if self._listed:
            kind = random.choices(self._items[rung], cum_weights=self._cumulative[rung])[0]
            if type(task).item_from is TaskClass.item_from:
                return kind
            return task.item_from(task.parameters(kind), random)
        # A subject is waiting and samplers can be slow, so the oldest item may have to come again.
        if not self._fresh[rung]:
            item = task.sample(random)
            self._fresh[self._rung_of(task.difficulty(item))].append(item)
        item = (self._fresh[rung] or self._used[rung]).popleft()
        self._used[rung].append(item)
        return item


def mixed(item: Any, plan: Plan, drawn: bool, explore: float) -> Choice:
    """Where items' probabilities are unknown, those drawn from the class alone stand for it."""
    chosen = {
        "drawn": drawn,
        "probability": explore if drawn else 1 - explore,
        "max_weight": 1 / (explore or 1),
    }
    return Choice(item, plan.time_limit_s, 1 / explore if drawn else 0.0, chosen=chosen)


def item_with(parameters: Mapping[str, Any], plan: Plan, index: int, place: str) -> Any:
    """An item with parameters that a user gave at `place`."""
    task, problem = plan.task, "they would be changed"
    try:
        item = task.item_from(parameters, stream(plan.seed, "item", index))
        if all(parameters.get(key, got) == got for key, got in task.parameters(item).items()):
            return item
    except KeyError as error:
        usual = task.parameters(task.sample(stream(plan.seed, "example")))
        raise InputError(f"{place}: {task.name} needs values for {', '.join(usual)}.") from error
    except (ValueError, TypeError, ArithmeticError, InputError) as error:
        problem = str(error).rstrip(".")
    values = ", ".join(f"{key}={value}" for key, value in parameters.items())
    raise InputError(
        f"{place}: {task.name} has no item with {values:.200} ({problem}). "
        "Change the values, or the task's settings."
    )


def _even_steps(difficulties: list[float], max_rungs: int) -> list[float]:
    """The hardest difficulty on each rung, where rungs are equally wide."""
    distinct = sorted(set(difficulties))
    if len(distinct) <= max_rungs:
        return distinct
    step = (distinct[-1] - distinct[0]) / (max_rungs - 1)
    return list({round((each - distinct[0]) / step): each for each in distinct}.values())


def _equal_shares(difficulties: list[float], max_rungs: int) -> list[float]:
    """The hardest difficulty on each rung, where rungs are about equally likely."""
    tops, easier = {}, 0
    for difficulty, count in sorted(Counter(difficulties).items()):
        tops[int((easier + count / 2) * max_rungs / len(difficulties))] = difficulty
        easier += count
    return list(tops.values())
