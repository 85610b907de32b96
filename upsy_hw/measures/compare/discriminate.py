"""The items that best tell two populations apart: the paper's reading of Turing tests and CAPTCHAs.

Items are generated and seldom recur, so what is chosen is a kind of item: a task class and a band
of difficulty. Half of each population chooses the kinds and fits the rule. The other half, which
has had no say in either, gives the error rate.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import log, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri
from scipy.stats import binomtest

from upsy_hw.measures.estimate import Floats, estimate
from upsy_hw.measures.items import GIVEN, subject_of
from upsy_hw.measures.sessions import by_class
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import stream
from upsy_hw.records.folder import Record

FEWEST_SUBJECTS = 4
FEWEST_ITEMS = 5
MOST_BANDS = 10

Taker = dict[str, Floats]
"""One subject or session: for each task class, a row of difficulty and score for each item."""


class Kind(NamedTuple):
    """Each pair has the first population's figure, then the second's."""

    task: str
    difficulty: tuple[float, float]
    scores: tuple[float, float]
    pass_mark: float
    """Halfway between the mean scores."""
    pass_rates: tuple[float, float]
    """With half an item added on each side of the mark, so that neither is 0 or 1."""
    separation: float
    """d′, from the pass rates."""
    items: int
    """In the population that had fewer."""

    @classmethod
    def fit(cls, task: str, band: tuple[float, float], one: Floats, other: Floats) -> Self:
        means = float(one.mean()), float(other.mean())
        mark = sum(means) / 2
        p, q = (float((np.sum(side > mark) + 0.5) / (len(side) + 1)) for side in (one, other))
        separation = float(ndtri(p) - ndtri(q))
        return cls(task, band, means, mark, (p, q), separation, min(len(one), len(other)))

    @property
    def promise(self) -> float:
        """The separation less about a standard error, so that a lucky few items do not win."""
        return abs(self.separation) - 2 / sqrt(self.items)

    def evidence(self, taker: Taker) -> Floats:
        """Each item's log likelihood ratio for the first population."""
        p, q = self.pass_rates
        passed = _scores([taker], self.task, self.difficulty) > self.pass_mark
        return np.where(passed, log(p / q), log((1 - p) / (1 - q)))


def discriminate(
    first: Sequence[Record], second: Sequence[Record], *, best: int = 3, seed: int = 0
) -> dict[str, Any]:
    if {record.folder.resolve() for record in first} & {r.folder.resolve() for r in second}:
        raise InputError("Some sessions are in both populations. Give two separate folders.")
    labels = {id(r): label for label, own in by_class([*first, *second]).items() for r in own}
    many = all(len(set(map(subject_of, side))) >= FEWEST_SUBJECTS for side in (first, second))
    sides = [_takers(side, labels, by_subject=many) for side in (first, second)]
    if min(map(len, sides)) < 2:
        raise InputError(
            "Each population needs at least 2 sessions, so that some are fresh for the test. "
            "Run more sessions."
        )
    for number, side in enumerate(sides):
        stream(seed, "fresh", number).shuffle(side)
    kinds = _kinds(sides[0][::2], sides[1][::2])
    if not kinds:
        raise InputError(
            f"No kind of item was given to both populations at least {FEWEST_ITEMS} times. "
            "Give them the same task class with the same settings, as --yoke does."
        )
    kinds = sorted(kinds, key=lambda kind: -kind.promise)[:best]
    return {
        "unit": "subject" if many else "session",
        "kinds": [kind._asdict() for kind in kinds],
        **_try_out(kinds, [side[1::2] for side in sides], many),
    }


def _takers(records: Sequence[Record], labels: Mapping[int, str], by_subject: bool) -> list[Taker]:
    rows: dict[object, dict[str, list[tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for record in records:
        for item in record.outcomes:
            if item.scored and item.status in GIVEN:
                taker = rows[subject_of(record) if by_subject else record.folder]
                taker[labels[id(record)]].append((item.difficulty, item.score))
    return [{task: np.array(items) for task, items in taker.items()} for taker in rows.values()]


def _scores(takers: Sequence[Taker], task: str, band: tuple[float, float]) -> Floats:
    rows = np.vstack([np.empty((0, 2)), *(taker[task] for taker in takers if task in taker)])
    return np.array(rows[(band[0] <= rows[:, 0]) & (rows[:, 0] <= band[1]), 1])


def _kinds(first: Sequence[Taker], second: Sequence[Taker]) -> list[Kind]:
    kinds = []
    for task in dict.fromkeys(task for taker in first for task in taker):
        rows = np.vstack([taker[task] for taker in (*first, *second) if task in taker])
        for band in _bands(rows[:, 0]):
            one, other = _scores(first, task, band), _scores(second, task, band)
            if min(len(one), len(other)) >= FEWEST_ITEMS:
                kinds.append(Kind.fit(task, band, one, other))
    return kinds


def _bands(difficulties: Floats) -> list[tuple[float, float]]:
    """Each level by itself, or where there are many, runs of levels with about equal numbers."""
    levels, counts = np.unique(difficulties, return_counts=True)
    band = np.arange(len(levels))
    if len(levels) > MOST_BANDS:
        band = (np.cumsum(counts) - counts) * MOST_BANDS // len(difficulties)
    return [(float(levels[band == n][0]), float(levels[band == n][-1])) for n in np.unique(band)]


def _try_out(kinds: Sequence[Kind], fresh: Sequence[Sequence[Taker]], many: bool) -> dict[str, Any]:
    """A taker who met none of the kinds, or whose evidence is even, counts as misjudged."""
    wrong: list[int] = []
    lengths: list[int] = []
    for sign, takers in zip((1, -1), fresh, strict=True):
        evidence = [np.concatenate([kind.evidence(taker) for kind in kinds]) for taker in takers]
        wrong.append(sum(bool(sign * items.sum() <= 0) for items in evidence))
        lengths += map(len, evidence)
    sizes = [len(takers) for takers in fresh]
    # Each population counts for half, so calling everyone the commoner kind gains nothing.
    rates = [binomtest(errors, size) for errors, size in zip(wrong, sizes, strict=True)]
    low, high = np.mean([rate.proportion_ci() for rate in rates], axis=0)
    value = np.mean([rate.statistic for rate in rates])
    notes = []
    if high >= 0.5:
        notes.append("The test is not shown to beat a coin, which errs half the time.")
    if unmet := lengths.count(0):
        notes.append(f"{unmet} of the fresh ones met none of these items, and count as misjudged.")
    if not many:
        notes.append(
            f"A population has fewer than {FEWEST_SUBJECTS} subjects, so the rate is for new "
            "sessions of these subjects, not for new subjects."
        )
    return {
        "error_rate": estimate(value, (low, high), "mean of two Clopper-Pearson intervals"),
        "wrong": wrong,
        "fresh": sizes,
        "items_each": float(np.mean(lengths)),
        "notes": notes,
    }
