"""How many subjects and items it takes to find a difference, by simulating the comparison."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from scipy.special import betaincinv, ndtr

from upsy_hw.measures.ability.score import subject_scores
from upsy_hw.measures.behaviour import why_not_skill
from upsy_hw.measures.compare.inference import Mean
from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.intervals import ALPHA
from upsy_hw.measures.items import Items
from upsy_hw.model.errors import InputError
from upsy_hw.records.pooling import by_test
from upsy_hw.records.session import Session

MAX_SUBJECTS = 1000
_QUANTILES = np.linspace(-6, 6, 1201)


class Question(Struct, frozen=True, kw_only=True):
    """Two populations on a right-or-wrong task: one at `score`, the other `difference` away."""

    difference: Annotated[float, Meta(ge=-2, le=2)]
    score: Annotated[float, Meta(gt=-100, lt=1)] = 0.5
    sd: Annotated[float, Meta(ge=0, le=100)] = 0.15
    """Of subjects' true scores, in either population."""
    chance: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    correlation: Annotated[float, Meta(ge=0, le=1)] | None = None
    """Of the true scores within a pair. None for independent groups."""
    subjects: list[Annotated[int, Meta(ge=2, le=MAX_SUBJECTS)]] = []
    items: list[Annotated[int, Meta(ge=1, le=10_000_000)]] = []
    power: Annotated[float, Meta(gt=0, lt=1)] = 0.8
    runs: Annotated[int, Meta(ge=100, le=20_000)] = 2000
    seed: Annotated[int, Meta(ge=0)] = 1


def from_pilot(sessions: Sequence[Session]) -> dict[str, float]:
    """A pilot's mean, and the spread of its subjects less that which their items add."""
    if len(classes := by_test(sessions)) > 1:
        raise InputError(f"A pilot is of one task class, and this has {'; '.join(classes)}.")
    items = Items.of(sessions)
    if habit := why_not_skill(items):
        raise InputError(f"The pilot has no score: {habit}, and give --score and --sd.")
    if items.design.dependent or items.task.traits.signal:
        raise InputError(
            f"The score of {items.task.name} is no plain mean of independent items, as this "
            "simulation needs. Give --score and --sd."
        )
    wrong, right = items.bounds
    decided = np.isclose(items.score, wrong) | np.isclose(items.score, right)
    if right != 1 or not (decided | (items.score == 0)).all():
        raise InputError(f"{items.task.name} is not scored right or wrong. Give --score and --sd.")
    items = items.where(decided & (items.weight > 0))
    total, squares = (np.bincount(items.subject, items.weight**power) for power in (1, 2))
    # An adaptive test's items are worth fewer than their number.
    counts = total**2 / np.maximum(squares, 1e-300)
    enough = counts > 1
    if enough.sum() < 3:
        raise InputError("A pilot needs at least 3 subjects. Give --score and --sd instead.")
    means = subject_scores(items)[np.flatnonzero(enough)]
    noise = np.mean((right - means) * (means - wrong) / (counts[enough] - 1))
    return {
        "score": float(means.mean()),
        "sd": float(np.sqrt(max(means.var(ddof=1) - noise, 0))),
        "chance": wrong / (wrong - 1),
    }


def analyse(question: Question) -> dict[str, Any]:
    """The power of each design asked for, and the fewest subjects that reach the target."""
    subjects = sorted(set(question.subjects)) or [4, 6, 8, 12, 16, 24, 32, 48]
    items = sorted(set(question.items)) or [25, 50, 100, 200, 400]
    simulation = _Simulation(question)
    return {
        "designs": [
            {"subjects": count, "items": length, "power": simulation.power(count, length)}
            for count in subjects
            for length in items
        ],
        "needed": [{"items": length, "subjects": simulation.fewest(length)} for length in items],
    }


class _Simulation:
    def __init__(self, question: Question) -> None:
        self._question = question
        scores = question.score, question.score + question.difference
        self._accuracies = [self._population(score) for score in scores]

    def _population(self, score: float) -> Floats:
        """True accuracies are beta distributed. These are they, at the normal's quantiles."""
        chance = self._question.chance
        mean, sd = chance + score * (1 - chance), self._question.sd * (1 - chance)
        if sd**2 >= mean * (1 - mean):
            raise InputError(
                f"No population has a mean score of {score:g} with an sd of "
                f"{self._question.sd:g}, since scores are bounded. Change --score, --sd or the "
                "size or sign of --difference."
            )
        if sd < 1e-4:
            return np.full(len(_QUANTILES), mean)
        size = mean * (1 - mean) / sd**2 - 1
        accuracies: Floats = betaincinv(mean * size, (1 - mean) * size, ndtr(_QUANTILES))
        return accuracies

    def power(self, subjects: int, items: int) -> float:
        question = self._question
        random = np.random.default_rng([question.seed, subjects, items])
        rho = question.correlation or 0
        ours, own = random.standard_normal((2, question.runs, subjects))
        theirs = rho * ours + np.sqrt(1 - rho**2) * own
        first, second = (
            random.binomial(items, np.interp(normal, _QUANTILES, accuracies)) / items
            for normal, accuracies in zip((ours, theirs), self._accuracies, strict=True)
        )
        if question.correlation is None:
            mean = Mean.of(first).minus(Mean.of(second))
        else:
            mean = Mean.of(first - second)
        return float(np.mean((mean.p_value() < ALPHA) & mean.varies))

    def fewest(self, items: int) -> int | None:
        """Subjects a group, by doubling and then halving; None if the limit is too few."""
        too_few, enough = 1, 2
        while self.power(enough, items) < self._question.power:
            if enough == MAX_SUBJECTS:
                return None
            too_few, enough = enough, min(2 * enough, MAX_SUBJECTS)
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            if self.power(middle, items) < self._question.power:
                too_few = middle
            else:
                enough = middle
        return enough
