"""Classical test theory: how much of the spread among subjects' scores is not noise."""

from functools import partial

import numpy as np
from scipy.special import chdtri, fdtri

from upsy_hw.measures.ability.score import subject_scores
from upsy_hw.measures.estimate import Estimate, Findings, Floats, UnsupportedError, estimate
from upsy_hw.measures.intervals import ALPHA, correlation
from upsy_hw.measures.items import Items

MIN_SUBJECTS = 4


def of_sessions(items: Items) -> Findings:
    """For subjects that each had their own draw of items."""
    findings = Findings()
    if items.design.dependent:
        findings.refuse("alpha", "sem", "split_half", reason="the items depend on each other")
    else:
        _within_sessions(items, findings)
    visit = items.session - items.session[np.searchsorted(items.subject, items.subject)]
    visits = subject_scores(items.where(visit == 0)), subject_scores(items.where(visit == 1))
    findings.attempt("test_retest", lambda: _paired(*visits, "subjects with two sessions"))
    return findings


def _within_sessions(items: Items, findings: Findings) -> None:
    scores, weights = subject_scores(items), items.balanced_weight
    total = np.bincount(items.subject, weights, len(scores))
    drawn = np.bincount(items.subject, weights > 0, len(scores))
    deviations = weights * (items.score - scores[items.subject])
    squares = np.bincount(items.subject, deviations**2, len(scores))
    usable = drawn > 1
    errors = squares[usable] / total[usable] ** 2 * drawn[usable] / (drawn[usable] - 1)
    # Satterthwaite's degrees of freedom, as subjects may have had very different numbers of items.
    degrees = errors.sum() ** 2 / max(np.sum(errors**2 / (drawn[usable] - 1)), 1e-300)
    _consistency(findings, scores[usable], errors.sum() / max(len(errors), 1), degrees)

    if not items.in_order:
        findings.refuse("split_half", reason="the table gave counts, which have no order")
        return
    odd = items.ordinal % 2 == 1
    halves = subject_scores(items.where(odd)), subject_scores(items.where(~odd))
    findings.attempt("split_half", partial(_split_half, *halves))


def of_table(answers: Floats) -> Findings:
    """For subjects (rows) that had the same items (columns). Rows with a gap are left out."""
    findings = Findings()
    whole = answers[~np.isnan(answers).any(axis=1)]
    subjects, count = whole.shape
    if subjects < MIN_SUBJECTS or count < 2:
        reason = f"fewer than {MIN_SUBJECTS} subjects answered every item"
        findings.refuse("alpha", "sem", "split_half", reason=reason)
    else:
        residuals = whole - whole.mean(axis=0) - whole.mean(axis=1)[:, None] + whole.mean()
        degrees = (subjects - 1) * (count - 1)
        _consistency(findings, whole.sum(axis=1), count * np.sum(residuals**2) / degrees, degrees)
        halves = whole[:, ::2].mean(axis=1), whole[:, 1::2].mean(axis=1)
        findings.attempt("split_half", partial(_split_half, *halves))
    return findings


def _consistency(findings: Findings, scores: Floats, error: float, degrees: float) -> None:
    """Alpha in Hoyt's form, 1 − error variance / score variance, and the error's square root."""
    if len(scores) < MIN_SUBJECTS or np.ptp(scores) < 1e-12 or error == 0:
        reason = f"it takes {MIN_SUBJECTS} subjects whose scores vary within and between them"
        findings.refuse("alpha", "sem", reason=reason)
        return
    tails = np.array([1 - ALPHA / 2, ALPHA / 2])
    noise = error / scores.var(ddof=1)
    low, high = 1 - noise * fdtri(len(scores) - 1, degrees, tails)
    findings.estimates["alpha"] = estimate(1 - noise, (low, high), "alpha, Feldt's interval")
    high, low = np.sqrt(error * degrees / chdtri(degrees, tails))
    method = "standard error of measurement, χ² interval"
    findings.estimates["sem"] = estimate(np.sqrt(error), (low, high), method)


def _paired(first: Floats, second: Floats, of: str) -> Estimate:
    both = ~np.isnan(first + second)
    return correlation(first[both], second[both], of)


def _split_half(odd: Floats, even: Floats) -> Estimate:
    half = _paired(odd, even, "subjects")
    if half["value"] <= 0:
        raise UnsupportedError("odd and even items do not correlate positively")
    value, low, high = (2 * r / (1 + r) for r in (half["value"], half["low"], half["high"]))
    method = "odd against even items, Spearman-Brown, Fisher's z interval"
    return estimate(value, (max(low, -1), high), method)
