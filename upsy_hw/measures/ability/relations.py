"""Relations among abilities, which hold for the population measured and no other (section 7.1)."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from upsy_hw.measures.ability.score import ability, subject_scores
from upsy_hw.measures.behaviour import why_not_skill
from upsy_hw.measures.estimate import Estimate, Findings, Floats, UnsupportedError, estimate
from upsy_hw.measures.intervals import correlation, z_quantile
from upsy_hw.measures.items import Items

MAX_PROFILES = 200


def relate(classes: Mapping[str, Items], findings: Findings) -> dict[str, Any]:
    """Each subject's profile over the task classes that have a score, and how they go together."""
    classes = {label: items for label, items in classes.items() if not why_not_skill(items)}
    by_class = [dict(zip(i.names, subject_scores(i), strict=True)) for i in classes.values()]
    subjects = sorted({name for scores in by_class for name in scores})
    table = np.array([[scores.get(name, np.nan) for scores in by_class] for name in subjects])
    table = table.reshape(len(subjects), len(classes))
    seen = np.sum(~np.isnan(table), axis=1)
    widely = [name for name, count in zip(subjects, seen, strict=True) if count > 1]

    correlations = []
    for (i, first), (j, second) in combinations(enumerate(classes), 2):
        pair = table[~np.isnan(table[:, i] + table[:, j])][:, [i, j]]
        if len(pair) >= 4:
            name = f"correlation of {first} with {second}"
            if found := findings.attempt(name, partial(correlation, pair[:, 0], pair[:, 1])):
                correlations.append({"tasks": [first, second], "subjects": len(pair), **found})
    components = []
    try:
        components = principal_components(table, list(classes))
    except UnsupportedError as reason:
        findings.refuse("principal components", reason=str(reason))
    if len(widely) > MAX_PROFILES:
        findings.doubts.append("too_many_profiles")
    return {
        "profiles": {name: _profile(name, classes) for name in widely[:MAX_PROFILES]},
        "correlations": correlations,
        "components": components,
    }


def _profile(subject: str, classes: Mapping[str, Items]) -> dict[str, Estimate]:
    profile = {}
    for label, items in classes.items():
        if subject in items.names:
            with suppress(UnsupportedError):
                profile[label] = ability(items.where(items.subject == items.names.index(subject)))
    return profile


def principal_components(table: Floats, names: list[str]) -> list[dict[str, Any]]:
    """Of the correlations among columns, over the subjects (rows) that have them all."""
    whole = table[~np.isnan(table).any(axis=1)]
    subjects, count = whole.shape
    if count < 2:
        raise UnsupportedError("it takes 2 task classes that have a score")
    if subjects <= max(count, 3):
        raise UnsupportedError(f"it takes {max(count, 3) + 1} subjects seen in every task class")
    if (flat := np.ptp(whole, axis=0) < 1e-12).any():
        raise UnsupportedError(f"the subjects do not differ on {names[flat.argmax()]}")
    matrix = np.corrcoef(whole, rowvar=False)
    variances, vectors = np.linalg.eigh(matrix)
    standard = (whole - whole.mean(axis=0)) / whole.std(axis=0)
    components = []
    for variance, vector in zip(np.maximum(variances[::-1], 0), vectors.T[::-1], strict=True):
        # Each subject's influence on the eigenvalue gives its error, without assuming normality.
        influence = (standard @ vector) ** 2 - variance * (standard**2 @ vector**2)
        half = z_quantile() * influence.std() / np.sqrt(max(subjects - 3, 1))
        interval = max(variance - half, 0) / count, min((variance + half) / count, 1)
        loadings = vector * np.sqrt(variance) * (1 if vector.sum() >= 0 else -1)
        components.append(
            {
                "share": estimate(variance / count, interval, "share of variance, delta method"),
                "loadings": dict(zip(names, loadings.tolist(), strict=True)),
            }
        )
    return components
