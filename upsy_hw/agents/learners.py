"""General learners. They are told nothing of the task, and see only frames and rewards."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from math import exp
from random import Random
from typing import Annotated, Any

from msgspec import Meta

from upsy_hw.agents.probing import HOLD_S
from upsy_hw.agents.reference import Recipe
from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.task import TaskClass
from upsy_hw.tasks.turns import Gambler, Probability, TurnTaker, offered

Values = dict[str, float]
_FAINTEST_TRACE = 1e-3


class Learning(Recipe, frozen=True):
    carry: bool = False
    """Whether what was learnt is kept for the next item."""


class QLearning(Learning, frozen=True):
    """Watkins's Q(λ), with each frame a state. The defaults are those published for good-evil."""

    alpha: Probability = 0.05
    gamma: Annotated[float, Meta(ge=0, lt=1)] = 0.35
    trace: Probability = 0.0
    epsilon: Probability = 0.0
    # Published as 2 with 1 added to each reward, which adds 1 / (1 − gamma) to each value.
    initial: Annotated[float, Meta(ge=-1e6, le=1e6)] = 0.46

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        return _holding(QLearner(self, random), task)


class Frequency(Learning, frozen=True):
    """Presses the button whose presses have paid best on average, whatever it sees."""

    epsilon: Probability = 0.05

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        return _holding(Tallier(self, random), task)


class WinStay(Learning, frozen=True):
    """Win-stay lose-shift: repeats a press that was rewarded, and otherwise tries another."""

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        return _holding(Shifter(self, random), task)


class Rote(Recipe, frozen=True):
    """Remembers for ever what each press at each exact frame paid, and generalises nothing."""

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        # A slight hope makes it try each button until one pays.
        return QLearning(self.latency_s, True, alpha=1, gamma=0, initial=0.01).make(task, random)


class Softmax(Recipe, frozen=True):
    """The learner that is fitted to a bandit's choices. It carries its values from item to item."""

    learning_rate: Probability = 0.3
    inverse_temperature: Annotated[float, Meta(ge=0, le=500)] = 5.0

    def make(self, task: TaskClass[Any], random: Random) -> Agent:
        return _holding(Valuer(self, random), task)


def _holding(learner: TurnTaker, task: TaskClass[Any]) -> Agent:
    learner.hold_s = HOLD_S if task.needs().releases else None
    return learner


def _best(values: Mapping[str, float], epsilon: float, random: Random) -> str:
    """The best button, with ties and a share `epsilon` of choices left to chance.

    Bodies list lit buttons in different orders; sorting lets one seed choose alike in all.
    """
    if random.random() < epsilon:
        return random.choice(sorted(values))
    top = max(values.values())
    tied = [button for button, value in values.items() if value == top]
    return tied[0] if len(tied) == 1 else random.choice(sorted(tied))


class QLearner(TurnTaker):
    """A step is learnt from at the next press, when all its reward is sure to have come."""

    def __init__(self, settings: QLearning, random: Random) -> None:
        super().__init__(settings.latency_s)
        self._settings = settings
        self._random = random
        self._table: dict[Hashable, Values] = {}
        self._traces: list[tuple[Values, str, float]] = []
        self._reward = 0.0

    def begin(self) -> None:
        self._learn(future=0.0)
        self._traces.clear()
        if not self._settings.carry:
            self._table.clear()

    def choose(self, seen: Observation) -> str:
        return _best(self._values(seen), self._settings.epsilon, self._random)

    def pressed(self, prompt: Observation, button: str) -> None:
        values = self._values(prompt)
        top = max(values.values())
        greedy = values.get(button) == top
        self._learn(future=top)
        decay = self._settings.gamma * self._settings.trace * greedy
        self._traces = [
            (row, action, weight * decay)
            for row, action, weight in self._traces
            if weight * decay > _FAINTEST_TRACE
        ]
        if button in values:
            self._traces.append((values, button, 1.0))

    def credit(self, reward: float) -> None:
        self._reward += reward

    def _learn(self, future: float) -> None:
        reward, self._reward = self._reward, 0.0
        if self._traces:
            values, button, _ = self._traces[-1]
            step = self._settings.alpha * (reward + self._settings.gamma * future - values[button])
            for row, action, weight in self._traces:
                row[action] += step * weight

    def _values(self, seen: Observation) -> Values:
        pictures = [(name, hash(pixels.tobytes())) for name, pixels in seen.pictures.items()]
        state = (seen.lit, *seen.panels.values(), *pictures)
        if (values := self._table.get(state)) is None:
            values = self._table[state] = dict.fromkeys(offered(seen), self._settings.initial)
        return values


class Tallier(TurnTaker):
    def __init__(self, settings: Frequency, random: Random) -> None:
        super().__init__(settings.latency_s)
        self._settings = settings
        self._random = random
        self._paid: Values = {}
        self._presses: dict[str, int] = {}
        self._last: str | None = None

    def begin(self) -> None:
        if not self._settings.carry:
            self._paid, self._presses, self._last = {}, {}, None

    def choose(self, seen: Observation) -> str:
        means = {
            name: self._paid.get(name, 0) / self._presses.get(name, 1) for name in offered(seen)
        }
        return _best(means, self._settings.epsilon, self._random)

    def pressed(self, prompt: Observation, button: str) -> None:
        self._last = button
        self._presses[button] = self._presses.get(button, 0) + 1

    def credit(self, reward: float) -> None:
        if self._last:
            self._paid[self._last] = self._paid.get(self._last, 0) + reward


class Shifter(TurnTaker):
    def __init__(self, settings: WinStay, random: Random) -> None:
        super().__init__(settings.latency_s)
        self._carry = settings.carry
        self._random = random
        self._last: str | None = None
        self._paid = 0.0

    def begin(self) -> None:
        if not self._carry:
            self._last = None

    def choose(self, seen: Observation) -> str:
        buttons = offered(seen)
        if self._paid > 0 and self._last in buttons:
            return self._last
        return self._random.choice(sorted(n for n in buttons if n != self._last) or buttons)

    def pressed(self, prompt: Observation, button: str) -> None:
        self._last, self._paid = button, 0.0

    def credit(self, reward: float) -> None:
        self._paid += reward


class Valuer(Gambler):
    """The chosen button's value moves toward 1 after a win, and toward 0 after a loss."""

    def __init__(self, settings: Softmax, random: Random) -> None:
        super().__init__(settings.latency_s)
        self._settings = settings
        self._random = random
        self._values: Values = defaultdict(lambda: 0.5)

    def learn(self, button: str, won: bool) -> None:
        self._values[button] += self._settings.learning_rate * (won - self._values[button])

    def pick(self, buttons: list[str]) -> str:
        weights = [exp(self._settings.inverse_temperature * self._values[b]) for b in buttons]
        return self._random.choices(buttons, weights)[0]
