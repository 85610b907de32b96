"""Choices among options that pay by chance: win-stay, lose-shift and Q-learning.

Each option's value Q is 0.5 at a session's start. A choice moves its own by α·(win − Q), where a
win is 1 and a loss 0, and an option is chosen with a probability proportional to exp(β·Q).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit, xlogy

from upsy_hw.measures.estimate import Floats, Indices, Mask, Outcomes, UnsupportedError, estimate
from upsy_hw.measures.intervals import ALPHA, proportion, widened

HABITS = ("win_stay", "lose_shift")
Q_LEARNING = ("learning_rate", "inverse_temperature")
FIRST_VALUE = 0.5
MAX_OPTIONS = 20
MAX_BETA = 1000.0

_LOGIT_RANGE = (-7.0, 7.0)
"""Of the learning rates that are searched. The ends stand for 0 and 1."""
_RATES_A_GRID = 21
_CELLS_AT_ONCE = 1_000_000
_SLACK, _SMALL_SAMPLE_ITEMS = 1.15, 15
"""The χ² cut-off is multiplied by the first plus the second over the number of items."""


class Choices(NamedTuple):
    """In the order in which they were made."""

    option: Indices
    won: Mask
    session: Indices
    subject: Indices
    options: int


def stay_and_shift(choices: Choices) -> Outcomes:
    """Over successive choices of one session."""
    follows, stayed = np.diff(choices.session) == 0, np.diff(choices.option) == 0
    won, subject = choices.won[:-1], choices.subject[1:]
    kinds = (("win", follows & won, stayed), ("loss", follows & ~won, ~stayed))
    return {
        name: proportion(did[rows], subject[rows]) if rows.any() else f"no choice followed a {what}"
        for name, (what, rows, did) in zip(HABITS, kinds, strict=True)
    }


def _leads(choices: Choices, rates: Floats) -> Floats:
    """By rate, other option and choice: how far that option's value was above the chosen one's."""
    count = len(choices.option)
    order = np.lexsort((choices.option, choices.session))
    series = (choices.session * choices.options + choices.option)[order]
    # Q − 0.5 after a choice sums the option's earlier outcomes, decayed. Each pass doubles the
    # number of them that it has taken in.
    sums = rates[:, None] * (choices.won[order] - FIRST_VALUE)
    reach = 1
    while (same := series[reach:] == series[:-reach]).any():
        sums[:, reach:] += sums[:, :-reach] * same * (1 - rates[:, None]) ** reach
        reach *= 2
    after = np.zeros((len(rates), count + 1))
    after[:, order] = sums

    places = np.arange(count)
    chosen_at = np.where(choices.option == np.arange(choices.options)[:, None], places, -1)
    # Each option's latest earlier choice in the session, or else −1, where `after` has 0.
    last = np.full_like(chosen_at, -1)
    last[:, 1:] = np.maximum.accumulate(chosen_at[:, :-1], axis=1)
    last[choices.session[last] != choices.session] = -1
    turned = (choices.option + np.arange(choices.options)[:, None]) % choices.options
    values = after[:, last[turned, places]]
    leads: Floats = values[:, 1:] - values[:, :1]
    return leads


def _each_choice(leads: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
    """By rate and choice: the log-likelihood, its slope in β, and its curvature."""
    odds = np.exp(np.clip(beta[:, None, None] * leads, -600, 600))
    total = 1 + odds.sum(axis=1)
    odds *= leads
    mean = odds.sum(axis=1) / total
    return -np.log(total), -mean, (odds * leads).sum(axis=1) / total - mean**2


def _totals(leads: Floats, beta: Floats) -> Floats:
    return np.array([each.sum(axis=1) for each in _each_choice(leads, beta)])


def _best_beta(leads: Floats) -> tuple[Floats, Floats, Floats]:
    """For each rate, with its log-likelihood and curvature. That is concave in β."""
    beta = np.zeros(len(leads))
    for _ in range(40):
        level, slope, curvature = _totals(leads, beta)
        step = np.clip(beta + slope / np.maximum(curvature, 1e-12), 0, MAX_BETA) - beta
        if (step * slope).max() < 1e-7:
            break
        beta += step
    return beta, level, curvature


def _in_parts(choices: Choices, logits: Floats) -> Iterator[Floats]:
    step = max(1, _CELLS_AT_ONCE // (len(choices.option) * choices.options))
    for first in range(0, len(logits), step):
        yield _leads(choices, expit(logits[first : first + step]))


def _profile(choices: Choices, logits: Floats) -> Floats:
    """Rows of the logit of each rate, its best β and their log-likelihood."""
    best = np.hstack([_best_beta(leads)[:2] for leads in _in_parts(choices, logits)])
    return np.vstack([logits, best])


def _closer(choices: Choices, profile: Floats, floor: float, count: int) -> Floats:
    """With more points across those that are at or above `floor`."""
    above = np.flatnonzero(profile[2] >= floor)
    first, last = profile[0, np.clip([above[0] - 1, above[-1] + 1], 0, profile.shape[1] - 1)]
    profile = np.hstack([profile, _profile(choices, np.linspace(first, last, count)[1:-1])])
    return profile[:, np.unique(profile[0], return_index=True)[1]]


def _rate_interval(profile: Floats, floor: float) -> tuple[float, float]:
    logits, _, level = profile
    above = np.flatnonzero(level >= floor)

    def end(inner: int, outer: int, limit: float) -> float:
        if not 0 <= outer < len(logits):
            return limit
        return float(expit(np.interp(floor, level[[outer, inner]], logits[[outer, inner]])))

    return end(above[0], above[0] - 1, 0), end(above[-1], above[-1] + 1, 1)


def _beta_interval(choices: Choices, profile: Floats, floor: float) -> tuple[float, float]:
    """The least and greatest β that reach `floor` at any rate, by Newton's method."""
    ends = []
    for leads in _in_parts(choices, profile[0, profile[2] >= floor]):
        best, peak, curvature = _best_beta(leads)
        reach = np.sqrt(2 * np.maximum(peak - floor, 0) / np.maximum(curvature, 1e-12))
        for side, limits in ((-1, (0, best)), (1, (best, MAX_BETA))):
            beta = np.clip(best + side * reach, *limits)
            for _ in range(4):
                level, slope, _ = _totals(leads, beta)
                beta = np.clip(beta + side * (level - floor) / (abs(slope) + 1e-12), *limits)
            ends += [beta.min(), beta.max()]
    return min(ends), max(ends)


def _margins(choices: Choices, at: float, beta: float) -> Floats:
    """How far each profile falls to its interval's ends: further where subjects differ."""
    margin = chdtri(1, ALPHA) / 2 * (_SLACK + _SMALL_SAMPLE_ITEMS / len(choices.option))
    leads = _leads(choices, expit(at + np.array([0, 1e-4])))
    level, slope, _ = _each_choice(leads, np.full(2, beta))
    pulls = np.array([(level[1] - level[0]) / 1e-4, slope[0]])
    influences = np.linalg.pinv(pulls @ pulls.T) @ pulls
    return widened(margin, influences, choices.subject)


def _check(choices: Choices, peak: float) -> None:
    counts, needed = np.bincount(choices.option), chdtri(2, ALPHA) / 2
    if peak + len(choices.option) * np.log(choices.options) < needed:
        raise UnsupportedError("the choices are not shown to follow the rewards")
    if xlogy(counts, counts / counts.sum()).sum() - peak > needed:
        raise UnsupportedError("a fixed liking for one option explains the choices better")


def fit_q_learning(choices: Choices) -> Outcomes:
    if len(np.unique(choices.option)) < 2:
        raise UnsupportedError("it takes choices of at least 2 options")
    if choices.options > MAX_OPTIONS:
        raise UnsupportedError(f"{choices.options} options are past the limit of {MAX_OPTIONS}")
    profile = _profile(choices, np.linspace(*_LOGIT_RANGE, _RATES_A_GRID))
    for _ in range(5):
        profile = _closer(choices, profile, profile[2].max(), 8)
    at, beta, peak = profile[:, profile[2].argmax()]
    _check(choices, peak)
    floors = peak - _margins(choices, at, beta)
    profile = _closer(choices, profile, floors.min(), _RATES_A_GRID)
    rates, betas = _rate_interval(profile, floors[0]), _beta_interval(choices, profile, floors[1])
    method = "maximum likelihood, profile interval"
    found: Outcomes = {
        "learning_rate": estimate(1 if at == _LOGIT_RANGE[1] else expit(at), rates, method),
        "inverse_temperature": estimate(beta, betas, method),
    }
    if at == _LOGIT_RANGE[0]:
        reason = f"the learning rate is only known to be below {rates[1]:.3g}; give more items"
        return dict.fromkeys(Q_LEARNING, reason)
    if betas[1] >= MAX_BETA or rates[0] == 0:
        found["inverse_temperature"] = f"it is only known to be above {betas[0]:.3g}"
    return found
