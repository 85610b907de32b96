"""The items that best tell two populations apart: the paper's reading of Turing tests and CAPTCHAs.

Items are generated and seldom recur, so what is chosen is a kind of item: a task class and a band
of difficulty. Half of each population chooses the kinds and fits the rule. The other half, which
has had no say in either, gives the error rate.
"""

from collections.abc import Mapping, Sequence
from math import log, sqrt
from random import Random
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtri
from scipy.stats import binomtest

from upsy_hw.measures.estimate import Floats, Indices, estimate
from upsy_hw.measures.items import Items
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import stream
from upsy_hw.records.pooling import by_class, by_settings
from upsy_hw.records.session import Session, have_score

FEWEST_SUBJECTS = 4
FEWEST_ITEMS = 5
MOST_BANDS = 10


class Half(NamedTuple):
    """Half of a population's subjects, or of its sessions."""

    by_class: dict[str, Items]
    units: Indices
    """Who is in it, as `unit` numbers them."""
    by_subject: bool

    def unit(self, items: Items) -> Indices:
        return items.subject if self.by_subject else items.session.astype(np.intp)

    def within(self, task: str, band: tuple[float, float]) -> Items:
        items = self.by_class[task]
        return items.where((band[0] <= items.difficulty) & (items.difficulty <= band[1]))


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

    def evidence(self, items: Items) -> Floats:
        """Each item's log likelihood ratio for the first population."""
        p, q = self.pass_rates
        return np.where(items.score > self.pass_mark, log(p / q), log((1 - p) / (1 - q)))


def discriminate(
    first: Sequence[Session], second: Sequence[Session], *, best: int = 3, seed: int = 0
) -> dict[str, Any]:
    if set(first) & set(second):
        raise InputError("Some sessions are in both populations. Give two separate folders.")
    first, second = by_settings(first), by_settings(second)
    classes = {label: own for label, own in by_class([*first, *second]).items() if have_score(own)}
    many = all(len({own.subject for own in side}) >= FEWEST_SUBJECTS for side in (first, second))
    (ours, our_fresh), (theirs, their_fresh) = (
        _halves(side, classes, stream(seed, "fresh", number), by_subject=many)
        for number, side in enumerate((first, second))
    )
    if not (kinds := _kinds(ours, theirs)):
        raise InputError(
            f"No kind of item was given to both populations at least {FEWEST_ITEMS} times. "
            "Give them the same task class with the same settings, as --yoke does."
        )
    kinds = sorted(kinds, key=lambda kind: -kind.promise)[:best]
    return {
        "unit": "subject" if many else "session",
        "kinds": [kind._asdict() for kind in kinds],
        **_try_out(kinds, our_fresh, their_fresh),
    }


def _halves(
    sessions: Sequence[Session],
    classes: Mapping[str, Sequence[Session]],
    random: Random,
    *,
    by_subject: bool,
) -> list[Half]:
    too_few = InputError(
        "Each population needs at least 2 sessions, so that some are fresh for the test. A copy "
        "does not count. Run more sessions."
    )
    if not sessions:
        raise too_few
    items = Items.of(sessions)
    unit = items.subject if by_subject else items.session
    if len(units := np.unique(unit).tolist()) < 2:
        raise too_few
    random.shuffle(units)
    label_of = {session: label for label, own in classes.items() for session in own}
    labels = items.of_sessions(map(label_of.get, items.sessions))
    return [
        Half(
            {label: items.where(np.isin(unit, own) & (labels == label)) for label in classes},
            np.array(own),
            by_subject,
        )
        for own in (units[::2], units[1::2])
    ]


def _kinds(first: Half, second: Half) -> list[Kind]:
    kinds = []
    for task in first.by_class:
        met = np.concatenate([half.by_class[task].difficulty for half in (first, second)])
        for band in _bands(met):
            one, other = first.within(task, band).score, second.within(task, band).score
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


def _try_out(kinds: Sequence[Kind], first: Half, second: Half) -> dict[str, Any]:
    """One who met none of the kinds, or whose evidence is even, counts as misjudged."""
    (ours, our_items), (theirs, their_items) = _weigh_up(kinds, first), _weigh_up(kinds, second)
    wrong, sizes = [int(np.sum(ours <= 0)), int(np.sum(theirs >= 0))], [len(ours), len(theirs)]
    # Each population counts for half, so calling everyone the commoner kind gains nothing.
    rates = [binomtest(errors, size) for errors, size in zip(wrong, sizes, strict=True)]
    low, high = np.mean([rate.proportion_ci() for rate in rates], axis=0)
    value = np.mean([rate.statistic for rate in rates])
    lengths = np.concatenate([our_items, their_items])
    return {
        "error_rate": estimate(value, (low, high), "mean of two Clopper-Pearson intervals"),
        "wrong": wrong,
        "fresh": sizes,
        "unmet": int(np.sum(lengths == 0)),
        "items_each": float(lengths.mean()),
    }


def _weigh_up(kinds: Sequence[Kind], half: Half) -> tuple[Floats, Indices]:
    """Each one's evidence for the first population, and the number of items that it rests on."""
    parts = [(kind, half.within(kind.task, kind.difficulty)) for kind in kinds]
    unit = np.concatenate([half.unit(items) for _, items in parts])
    evidence = np.concatenate([kind.evidence(items) for kind, items in parts])
    size = half.units.max() + 1
    totals = np.bincount(unit, evidence, size).astype(float)
    return totals[half.units], np.bincount(unit, minlength=size)[half.units]
