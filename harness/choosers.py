"""Simulated subjects with a known bias, d′ or learning rate, and sessions of protocols in memory.

The models are written here from their definitions, and not taken from the package.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from math import exp

import numpy as np
from msgspec import structs
from scipy.special import ndtr

from harness.cohorts import scored_session
from upsy_hw.measures.bandit import Choices, fit_q_learning, stay_and_shift
from upsy_hw.measures.estimate import UnsupportedError, has_interval
from upsy_hw.measures.psychophysics.detection import fit_detection
from upsy_hw.measures.psychophysics.psychometric import fit_psychometric
from upsy_hw.model.record import ItemEnded, TaskInfo
from upsy_hw.model.traits import Traits

CONTRASTS = (-100, -25, -12.5, -6.25, 0, 6.25, 12.5, 25, 100)


@dataclass(frozen=True)
class Sider:
    items: int
    bias: float = 2.0
    sigma: float = 12.0
    lapse_left: float = 0.05
    lapse_right: float = 0.1

    def truths(self):
        return {name: value for name, value in vars(self).items() if name != "items"}

    def trials(self, random, stimuli=CONTRASTS):
        stimulus = random.choice(stimuli, self.items).astype(float)
        sees_right = stimulus + self.sigma * random.standard_normal(self.items) > self.bias
        lapse = random.random(self.items)
        return stimulus, (lapse < self.lapse_left) | (sees_right & (lapse < 1 - self.lapse_right))

    def run(self, random):
        return fit_psychometric(*self.trials(random), np.zeros(self.items, int))


@dataclass(frozen=True)
class Detector:
    items: int
    d_prime: float = 1.5
    c: float = -0.3
    signals: float = 0.5

    def truths(self):
        hits, alarms = ndtr(self.d_prime / 2 - self.c), ndtr(-self.d_prime / 2 - self.c)
        return {"hit_rate": hits, "false_alarm_rate": alarms, "d_prime": self.d_prime, "c": self.c}

    def trials(self, random):
        signal = random.random(self.items) < self.signals
        return signal, self.d_prime * (signal - 0.5) + random.standard_normal(self.items) > self.c

    def run(self, random):
        return fit_detection(*self.trials(random), np.zeros(self.items, int))


def play_bandit(random, items, choose, options=2):
    """The best option pays 80% and the others 20%, and which is best moves on every 40 items."""
    chosen, won = [], []
    for item, (luck, pick) in enumerate(random.random((items, 2)).tolist()):
        chosen.append(choose(chosen, won, pick))
        won.append(luck < (0.8 if chosen[-1] == item // 40 % options else 0.2))
    alone = np.zeros(items, int)
    return Choices(np.array(chosen), np.array(won), alone, alone, options)


@dataclass(frozen=True)
class Learner:
    items: int
    learning_rate: float = 0.3
    inverse_temperature: float = 5.0

    truths = Sider.truths

    def trials(self, random, options=2):
        values = [0.5] * options

        def choose(chosen, won, pick):
            if chosen:
                values[chosen[-1]] += self.learning_rate * (won[-1] - values[chosen[-1]])
            odds = [exp(self.inverse_temperature * value) for value in values]
            return sum(sum(odds[:n]) < pick * sum(odds) for n in range(1, options))

        return play_bandit(random, self.items, choose, options)

    def run(self, random):
        return fit_q_learning(self.trials(random))


@dataclass(frozen=True)
class Stayer:
    items: int
    win_stay: float = 0.85
    lose_shift: float = 0.4

    truths = Sider.truths

    def run(self, random):
        def choose(chosen, won, pick):
            if not chosen:
                return 0
            return chosen[-1] ^ (pick > self.win_stay if won[-1] else pick < self.lose_shift)

        return stay_and_shift(play_bandit(random, self.items, choose))


def recover(subject, runs, seed=0):
    """For each estimate: its coverage, the share of runs with no number, and its relative width.

    That width is the median interval over the central 95% of the estimates themselves.
    """
    random, found = np.random.default_rng(seed), defaultdict(list)
    for _ in range(runs):
        with suppress(UnsupportedError):
            for name, each in subject.run(random).items():
                if not isinstance(each, str) and has_interval(each):
                    found[name].append((each["value"], each["low"], each["high"]))
    figures = {}
    for name, truth in subject.truths().items():
        value, low, high = np.array(found[name]).T
        width = np.median(high - low) / np.ptp(np.quantile(value, (0.025, 0.975)))
        figures[name] = np.mean((low <= truth) & (truth <= high)), 1 - len(value) / runs, width
    return figures


def protocol_session(name, rows, **traits):
    """`rows` has, for each item, the fields of its `ItemEnded` that are not as usual."""
    task = TaskInfo(
        name="protocol",
        settings={},
        score_range=(-1, 1),
        difficulty_range=(0, 1),
        traits=Traits(**traits),
    )
    usual = ItemEnded(0, 0, "answered", 0.0, 0.0)
    outcomes = [structs.replace(usual, item=n, **row) for n, row in enumerate(rows)]
    return scored_session(name, task, [], []).altered(outcomes=outcomes)


def streaky_session(random, name, items=60, **traits):
    """Spells of mostly right and of mostly wrong answers, about 20 items long. Ψ is 0.3."""
    spell = np.cumsum(random.random(items) < 0.05)
    is_good = (random.random(items + 1) < 0.6)[spell]
    scores = np.where(random.random(items) < np.where(is_good, 0.95, 0.2), 1.0, -1.0)
    rows = [{"score": score, "remembers": True} for score in scores.tolist()]
    return protocol_session(name, rows, **traits)
