"""Sessions held in memory, so that thousands of comparisons need no disk."""

from functools import partial

import numpy as np
from msgspec import structs
from scipy.stats import ttest_ind

from harness.subjects import Sitting, Subject, sit
from upsy_hw.measures.compare.difference import difference
from upsy_hw.measures.compare.groups import make_groups
from upsy_hw.measures.compare.mix import SCORE, choose_mix
from upsy_hw.model.record import (
    InterfaceInfo,
    ItemEnded,
    Manifest,
    ProcedureInfo,
    SessionEnded,
    SubjectInfo,
    TaskInfo,
)
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.number import Number

TABLE = TaskInfo(
    name="table",
    settings={},
    score_range=(-1, 1),
    difficulty_range=(0, 1),
    traits=Traits(any_task=True),
)
TIMED = structs.replace(TABLE, name="timed", timed=True, score_range=(-5, 5), traits=Traits())


def scored_session(name, task, levels, scores):
    manifest = Manifest(
        package="",
        started="2000-01-01T00:00:00+00:00",
        task=task,
        subjects=[SubjectInfo(name=name)],
        interfaces=[InterfaceInfo(via="direct")],
        procedure=ProcedureInfo("fixed"),
    )
    pairs = zip(np.asarray(levels, float).tolist(), np.asarray(scores).tolist(), strict=True)
    outcomes = [ItemEnded(0, n, "answered", score, h) for n, (h, score) in enumerate(pairs)]
    return Sitting.of(manifest, outcomes, SessionEnded(0, "items"))


def session(name, levels, right):
    return scored_session(name, TABLE, levels, 2.0 * np.asarray(right) - 1)


def cohort(random, prefix, subjects, *, items=40, shift=0.0, mix=(0.25, 0.25, 0.25, 0.25)):
    """Subjects who differ widely, on four difficulties."""
    sessions = []
    for number, ability in enumerate(random.normal(1.8 + shift, 0.7, subjects)):
        levels = random.choice([0.0, 0.25, 0.5, 0.75], items, p=mix)
        right = random.random(items) < 1 / (1 + np.exp(2.5 * levels - ability))
        sessions.append(session(f"{prefix}{number}", levels, right))
    return sessions


def counters(random, prefix, subjects, *, procedure, most=6, items=60, sd=0.4, shift=0.0):
    """Weber subjects at a real procedure, with up to `most` lights a side."""
    task = Number(m=most, n=most)
    return [
        sit(task, Subject(w), procedure, items, int(random.integers(2**31)), f"{prefix}{number}")
        for number, w in enumerate(0.35 * random.lognormal(-shift, sd, subjects))
    ]


def reactors(random, prefix, subjects, *, items=10, sd=0.3, shift=0.0):
    """Each item is the reward a second over a minute, from signals that come at random."""
    sessions = []
    for number, latency_s in enumerate(random.lognormal(-shift, sd, subjects)):
        scores = random.poisson(9, items) * (5 - latency_s) * 0.5 / 60
        sessions.append(scored_session(f"{prefix}{number}", TIMED, [0.2] * items, scores))
    return sessions


def _two(make, first, second, **both):
    return partial(make, **first, **both), partial(make, **second, **both)


_ADAPTIVE, _FIXED = {"procedure": "adaptive"}, {"procedure": "fixed"}
CASES = {
    "10 and 10 subjects": _two(cohort, {}, {}, subjects=10),
    "4 and 16 subjects": _two(cohort, {"subjects": 4, "items": 100}, {"subjects": 16, "items": 15}),
    "unlike items": _two(
        cohort, {"mix": (0.5, 0.3, 0.1, 0.1)}, {"mix": (0.1, 0.1, 0.3, 0.5)}, subjects=8
    ),
    "a timed class, 6 subjects each": _two(reactors, {}, {"items": 4}, subjects=6),
    "a timed class, 1 subject each": _two(reactors, {}, {}, subjects=1, sd=0),
}
ADAPTIVE_CASES = {
    "adaptive and fixed, 6 subjects each": _two(counters, _ADAPTIVE, _FIXED, subjects=6),
    "adaptive and fixed, 1 subject each": _two(
        counters, _ADAPTIVE, _FIXED, subjects=1, sd=0, items=200
    ),
    "staircase and fixed, 6 subjects each": _two(
        counters, {"procedure": "staircase"}, _FIXED, subjects=6
    ),
    "adaptive and fixed, on unlike classes": _two(
        counters, _ADAPTIVE, _FIXED | {"most": 4}, subjects=6
    ),
}
"""These run the real procedures, and so take longer."""


def rates(case, shift, runs, first_seed=0):
    """How often `compare`, and Student's t on subjects' plain means, find two groups different.

    `shift` is between the groups' abilities. In a `cohort` those are normal on the logit scale,
    with an sd of 0.7. With one subject a group, the t test is on the items.
    """
    found = np.zeros(2)
    for seed in range(first_seed, first_seed + runs):
        random = np.random.default_rng(seed)
        first, second = (CASES | ADAPTIVE_CASES)[case]
        named = {"a": first(random, "a"), "b": second(random, "b", shift=shift)}
        a, b = groups = make_groups(named, "omit")
        ours = difference(a.weighed, b.weighed, SCORE, choose_mix(groups)).mean.p_value()
        found += np.array([ours, ttest_ind(*map(_plain_means, named.values())).pvalue]) < 0.05
    return (found / runs).tolist()


def _plain_means(sessions):
    scores = [[outcome.score for outcome in one.outcomes] for one in sessions]
    return list(map(np.mean, scores)) if len(scores) > 1 else scores[0]
