"""What `upsy irt` reports: items, abilities, information, and checks on all three."""

from dataclasses import replace
from typing import Any

import numpy as np

from upsy_hw.measures.ability import reliability
from upsy_hw.measures.ability.posterior import expected_gains
from upsy_hw.measures.estimate import Estimate, Findings, Floats
from upsy_hw.measures.intervals import correlation
from upsy_hw.measures.irt import model as irt
from upsy_hw.measures.irt.answers import MAX_CELLS, Answers
from upsy_hw.model.errors import InputError

MIN_SUBJECTS = 5
MAX_REPLAYED = 2000
SUBJECTS_FOR_STABLE_FIT = {"1pl": 50, "2pl": 200, "3pl": 1000}
"""Rules of thumb, below which the output carries a warning."""


def analyse(
    answers: Answers,
    model: irt.Model,
    *,
    guessing: float | None = None,
    target_error: float | None = None,
) -> dict[str, Any]:
    """The result is also a bank for `adaptive`. `target_error` adds a trial of such a test."""
    rights, wrongs = answers.counts @ answers.right, answers.counts @ answers.wrong
    varied = (rights > 0) & (wrongs > 0)
    usable = replace(answers, right=answers.right[:, varied], wrong=answers.wrong[:, varied])
    present = (usable.right + usable.wrong).any(axis=1) & (answers.counts > 0)
    subjects = int(answers.counts[present].sum())
    _refuse_too_few(model, subjects, int(varied.sum()), sessions=answers.task is not None)
    fit = irt.calibrate(usable.right, usable.wrong, usable.counts, model, guessing)

    values = np.full((6, len(varied)), np.nan)
    values[:, varied] = np.vstack([fit.a, fit.b, fit.c, fit.errors])
    items = [
        item
        | {"answers": int(right + wrong), "correct": int(right)}
        | dict(zip(("a", "b", "c", "a_se", "b_se", "c_se"), map(_or_none, column), strict=True))
        for item, right, wrong, column in zip(answers.items, rights, wrongs, values.T, strict=True)
    ]
    notes = answers.notes + _warnings(items, fit, model, subjects)
    if answers.task == "number" and not fit.c.any():
        notes.append("A guess is right half the time here, and c is 0. Give --guessing 0.5.")
    findings = Findings()
    if answers.scale:
        h = answers.scale.direction * np.array([item["difficulty"] for item in items])[varied]
        findings.attempt("theory", lambda: _theory_against_fit(h, fit))
    theta = np.linspace(-4, 4, 33)
    total = irt.information(theta, fit.a, fit.b, fit.c).sum(axis=1)
    return {
        "format": irt.BANK_VERSION,
        "model": model,
        "task": answers.task,
        "subjects": subjects,
        "items": items,
        "log_likelihood": fit.log_likelihood,
        "aic": 2 * fit.parameters - 2 * fit.log_likelihood,
        "bic": float(np.log(subjects)) * fit.parameters - 2 * fit.log_likelihood,
        "abilities": [
            {"subject": name, "theta": value, "se": error}
            for name, value, error in zip(
                answers.subjects, fit.theta.tolist(), fit.theta_error.tolist(), strict=True
            )
        ],
        "information": [
            {"theta": at, "information": amount}
            for at, amount in zip(theta.tolist(), total.tolist(), strict=True)
        ],
        "theory": findings.estimates.get("theory"),
        "reliability": _reliability(answers),
        "adaptive": replay_adaptively(usable, fit, target_error) if target_error else None,
        "notes": notes + findings.reasons(),
    }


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
    found = correlation(_ranks(h[sound]), _ranks(fit.b[sound]), "items")
    found["method"] = found["method"].replace("Pearson's r", "Spearman's ρ")
    return found


def _ranks(values: Floats) -> Floats:
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(ties) - ties / 2)[place]
    return ranks


def _reliability(answers: Answers) -> dict[str, Any] | None:
    """Only where all met the same items once. `upsy measure` has it for drawn items."""
    given = answers.right + answers.wrong
    if given.max() > 1:
        return None
    table = np.where(given > 0, answers.right, np.nan)[:, given.any(axis=0)]
    if answers.counts.sum() * table.shape[1] > MAX_CELLS:
        return None
    return reliability.of_table(np.repeat(table, answers.counts.astype(int), axis=0))


def _warnings(
    items: list[dict[str, Any]], fit: irt.Calibration, model: str, subjects: int
) -> list[str]:
    fitted = [item for item in items if item["a"] is not None]
    kinds = {
        "were always right, always wrong or never answered, and have no parameters": [
            item for item in items if item["a"] is None
        ],
        "fall with ability; check how they are keyed": [i for i in fitted if i["a"] < 0],
        "hardly change over the subjects' range, so their b means little": [
            item for item in fitted if abs(item["b"]) > 6
        ],
        f"have a slope at the limit of {irt.MAX_SLOPE:g}, so it is only a bound": [
            item for item in fitted if abs(item["a"]) > irt.MAX_SLOPE - 1e-6
        ],
    }
    notes = [
        f"{len(own)} of the items {what}: "
        f"{', '.join(item['name'] for item in own[:8])}{' and others' * (len(own) > 8)}."
        for what, own in kinds.items()
        if own
    ]
    if subjects < SUBJECTS_FOR_STABLE_FIT[model]:
        notes.append(f"{subjects} subjects are few for a {model} model; mind the standard errors.")
    if np.isnan(fit.errors).all():
        notes.append("No standard errors: the answers are too few to fix so many parameters.")
    if not fit.converged:
        notes.append("The fit did not converge. Try a simpler model.")
    return notes


def replay_adaptively(answers: Answers, fit: irt.Calibration, target: float) -> dict[str, Any]:
    """Give each subject its own answers again, best item first, until θ's error is `target`."""
    rows = np.flatnonzero(answers.counts)
    rows = rows[:: 1 + (len(rows) - 1) // MAX_REPLAYED]
    right, wrong, counts = answers.right[rows], answers.wrong[rows], answers.counts[rows]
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
