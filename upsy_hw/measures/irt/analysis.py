"""What `upsy irt` reports: items, abilities, information, and checks on all three."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from upsy_hw.measures.ability import reliability
from upsy_hw.measures.ability.curve import Scale
from upsy_hw.measures.ability.posterior import expected_gains
from upsy_hw.measures.estimate import Estimate, Findings, Floats, Mask
from upsy_hw.measures.intervals import correlation
from upsy_hw.measures.irt import model as irt
from upsy_hw.measures.irt.matrix import MAX_CELLS, ResponseMatrix
from upsy_hw.model.errors import InputError

MIN_SUBJECTS = 5
MAX_REPLAYED = 2000


def analyse(
    matrix: ResponseMatrix,
    model: irt.Model,
    *,
    guessing: float | None = None,
    target_error: float | None = None,
) -> dict[str, Any]:
    """The result is also a bank for `adaptive`. `target_error` adds a trial of such a test."""
    rights, wrongs = matrix.counts @ matrix.right, matrix.counts @ matrix.wrong
    varied = (rights > 0) & (wrongs > 0)
    usable = replace(matrix, right=matrix.right[:, varied], wrong=matrix.wrong[:, varied])
    answered = (usable.right + usable.wrong).sum(axis=1) > 0
    subjects = int(matrix.counts[answered].sum())
    _refuse_too_few(model, subjects, int(varied.sum()), sessions=matrix.task is not None)
    fit = irt.calibrate(usable.right, usable.wrong, usable.counts, model, guessing)

    values = np.full((6, len(varied)), np.nan)
    values[:, varied] = np.vstack([fit.a, fit.b, fit.c, fit.errors])
    items = [
        item
        | {"answers": int(right + wrong), "correct": int(right)}
        | dict(zip(("a", "b", "c", "a_se", "b_se", "c_se"), map(_or_none, column), strict=True))
        for item, right, wrong, column in zip(matrix.items, rights, wrongs, values.T, strict=True)
    ]
    task, findings = matrix.task, Findings()
    if task and task.traits.ordered:
        h = Scale.of(task).direction * np.array([item["difficulty"] for item in items])[varied]
        findings.attempt("theory", lambda: _theory_against_fit(h, fit))
    return {
        "format": irt.BANK_VERSION,
        "model": model,
        "task": task and task.name,
        "chance": task and task.traits.chance,
        "subjects": subjects,
        "items": items,
        "log_likelihood": fit.log_likelihood,
        "aic": 2 * fit.parameters - 2 * fit.log_likelihood,
        "bic": float(np.log(subjects)) * fit.parameters - 2 * fit.log_likelihood,
        "converged": fit.converged,
        "abilities": _abilities(matrix, fit, answered),
        "information": _information(fit, (rights + wrongs)[varied] / subjects),
        "theory": findings.estimates.get("theory"),
        "reliability": _reliability(matrix),
        "adaptive": replay_adaptively(usable, fit, target_error) if target_error else None,
        "why": findings.why,
    }


def _abilities(
    matrix: ResponseMatrix, fit: irt.Calibration, answered: Mask
) -> list[dict[str, Any]]:
    """With no answer, θ would be the population's mean, which says nothing of the subject."""
    theta, error = np.where(answered, [fit.theta, fit.theta_error], np.nan)
    return [
        {"subject": name, "theta": _or_none(value), "se": _or_none(se), "count": int(count)}
        for name, value, se, count in zip(matrix.subjects, theta, error, matrix.counts, strict=True)
    ]


def _information(fit: irt.Calibration, answers_each: Floats) -> list[dict[str, float]]:
    """Of every item once, and of each as often as the average subject answered it."""
    theta = np.linspace(-4, 4, 33)
    each = irt.information(theta, fit.a, fit.b, fit.c)
    rows = np.column_stack([theta, each.sum(axis=1), each @ answers_each]).tolist()
    return [dict(zip(("theta", "information", "as_taken"), row, strict=True)) for row in rows]


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _refuse_too_few(model: str, subjects: int, items: int, *, sessions: bool) -> None:
    if subjects < MIN_SUBJECTS:
        advice = "Add subjects" + ", or count each session as one with --each-session" * sessions
        raise InputError(f"IRT needs {MIN_SUBJECTS} subjects, and there are {subjects}. {advice}.")
    if items < (needed := 2 if model == "1pl" else 3):
        raise InputError(
            f"The {model} model needs {needed} items that were got both right and wrong, and "
            f"there are {items}. Give a row to each subject and a 0/1 column to each item."
        )


def _theory_against_fit(h: Floats, fit: irt.Calibration) -> Estimate:
    """By ranks, since b has no bound and need not be linear in h."""
    sound = fit.a > 0
    found = correlation(rankdata(h[sound]), rankdata(fit.b[sound]), "items")
    found["method"] = found["method"].replace("Pearson's r", "Spearman's ρ")
    return found


def _reliability(matrix: ResponseMatrix) -> dict[str, Any] | None:
    """Only where all met the same items once. `upsy measure` has it for drawn items."""
    given = matrix.right + matrix.wrong
    if given.max() > 1:
        return None
    table = np.where(given > 0, matrix.right, np.nan)[:, given.any(axis=0)]
    if matrix.counts.sum() * table.shape[1] > MAX_CELLS:
        return None
    found = reliability.of_table(np.repeat(table, matrix.counts.astype(int), axis=0))
    return {**found.estimates, "why": found.why}


def replay_adaptively(
    matrix: ResponseMatrix, fit: irt.Calibration, target: float
) -> dict[str, Any]:
    """Give each subject its own answers again, best item first, until θ's error is `target`."""
    rows = np.flatnonzero((matrix.counts > 0) & (matrix.right + matrix.wrong).any(axis=1))
    rows = rows[:: 1 + (len(rows) - 1) // MAX_REPLAYED]
    right, wrong, counts = matrix.right[rows], matrix.wrong[rows], matrix.counts[rows]
    theta = np.linspace(-5, 5, 101)
    chance = irt.success(theta, fit.a, fit.b, fit.c)
    belief = np.tile(np.exp(-(theta**2) / 2), (len(rows), 1))
    left, used = right + wrong > 0, np.zeros(len(rows))
    while True:
        belief /= belief.sum(axis=1, keepdims=True)
        precise = belief @ theta**2 - (belief @ theta) ** 2 <= target**2
        going = np.flatnonzero(left.any(axis=1) & ~precise)
        if not len(going):
            break
        gains = expected_gains(belief[going], theta, chance)
        item = np.where(left[going], gains, -1).argmax(axis=1)
        hits, misses = right[going, item, None], wrong[going, item, None]
        log_likelihood = hits * np.log(chance.T[item]) + misses * np.log1p(-chance.T[item])
        belief[going] *= np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
        left[going, item] = False
        used[going] += (hits + misses).ravel()
    return {
        "target_se": target,
        "reached": float(np.average(precise, weights=counts)),
        "mean_items": float(np.average(used, weights=counts)),
        "mean_items_in_full": float(np.average((right + wrong).sum(axis=1), weights=counts)),
        "rms_difference": float(
            np.sqrt(np.average((belief @ theta - fit.theta[rows]) ** 2, weights=counts))
        ),
    }
