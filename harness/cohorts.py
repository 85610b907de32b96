"""Sessions held in memory, so that thousands of comparisons need no disk."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.stats import ttest_ind

from upsy_hw.measures.compare.difference import difference
from upsy_hw.measures.compare.groups import make_groups, pair_up
from upsy_hw.model.record import (
    InterfaceInfo,
    ItemEnded,
    Manifest,
    ProcedureInfo,
    SubjectInfo,
    TaskInfo,
)

TASK = TaskInfo(name="table", settings={}, score_range=(-1, 1), difficulty_range=(0, 1))
CASES = {
    "10 and 10 subjects": ({"subjects": 10}, {"subjects": 10}),
    "4 and 16 subjects": ({"subjects": 4, "items": 100}, {"subjects": 16, "items": 15}),
    "unlike items": (
        {"subjects": 8, "mix": (0.5, 0.3, 0.1, 0.1)},
        {"subjects": 8, "mix": (0.1, 0.1, 0.3, 0.5)},
    ),
}


def session(name, levels, right):
    manifest = Manifest(
        package="",
        started="",
        task=TASK,
        subjects=[SubjectInfo(name=name)],
        interfaces=[InterfaceInfo(via="import")],
        procedure=ProcedureInfo("import"),
    )
    pairs = enumerate(zip(np.asarray(levels).tolist(), np.asarray(right).tolist(), strict=True))
    outcomes = [ItemEnded(0, n, "answered", 2.0 * hit - 1, level) for n, (level, hit) in pairs]
    return SimpleNamespace(folder=Path(name), manifest=manifest, outcomes=outcomes, end=None)


def cohort(random, prefix, subjects, *, items=40, shift=0.0, mix=(0.25, 0.25, 0.25, 0.25)):
    """Subjects who differ widely, on four difficulties."""
    sessions = []
    for number, ability in enumerate(random.normal(1.8 + shift, 0.7, subjects)):
        levels = random.choice([0.0, 0.25, 0.5, 0.75], items, p=mix)
        right = random.random(items) < 1 / (1 + np.exp(2.5 * levels - ability))
        sessions.append(session(f"{prefix}{number}", levels, right))
    return sessions


def rates(case, shift, runs):
    """How often `compare`, and Student's t on subjects' means, find two groups different.

    Subjects' abilities are normal on the logit scale, with an sd of 0.7; `shift` is between the
    groups. Each subject gets 40 items of four difficulties, unless its case says otherwise.
    """
    found = np.zeros(2)
    for seed in range(runs):
        random = np.random.default_rng(seed)
        first, second = CASES[case]
        named = {"a": cohort(random, "a", **first), "b": cohort(random, "b", shift=shift, **second)}
        a, b = make_groups(named, "omit", [])
        ours = difference(a.scores, b.scores, pair_up(a, b)).mean.p_value()
        means = [
            np.bincount(s.subject, s.value) / np.bincount(s.subject) for s in (a.scores, b.scores)
        ]
        found += np.array([ours, ttest_ind(*means).pvalue]) < 0.05
    return (found / runs).tolist()
