"""Signal detection: the hit rate H, the false-alarm rate F, d′ and c.

d′ = z(H) − z(F) and c = −(z(H) + z(F)) / 2. In these, a rate of 0 out of N is taken as 1/(2N) and
a rate of 1 as 1 − 1/(2N). No other rate is corrected.
"""

import numpy as np
from scipy.special import betaincinv, ndtri

from upsy_hw.measures.estimate import Bounds, Estimate, Floats, Indices, Mask, Outcomes, estimate
from upsy_hw.measures.intervals import ALPHA, Design, pooled, proportion

NAMES = ("hit_rate", "false_alarm_rate", "d_prime", "c")
_TAIL = 0.6 * ALPHA / 2
"""Counts come in steps, so at its usual tails Jeffreys's interval can cover under 93%."""
_LEAST_RATE = 1e-6
"""A count of 0 sets no lower limit, and z needs one."""


def fit_detection(signal: Mask, said_yes: Mask, subject: Indices) -> Outcomes:
    found: Outcomes = {}
    kinds = {"hit_rate": ("a signal", signal), "false_alarm_rate": ("no signal", ~signal)}
    for name, (what, rows) in kinds.items():
        lacking = f"no scored item had {what}"
        found[name] = proportion(said_yes[rows], subject[rows]) if rows.any() else lacking
    if reason := next((each for each in found.values() if isinstance(each, str)), None):
        return found | {"d_prime": reason, "c": reason}
    (hit, hit_pulls), (alarm, alarm_pulls) = (_z(said_yes, rows) for _, rows in kinds.values())
    return found | {
        "d_prime": _sum(hit, -alarm[::-1], hit_pulls - alarm_pulls, subject),
        "c": _sum(-hit[::-1] / 2, -alarm[::-1] / 2, hit_pulls + alarm_pulls, subject),
    }


def _z(said_yes: Mask, rows: Mask) -> tuple[Floats, Floats]:
    """The z of a rate between the ends of Jeffreys's interval, and each item's pull on it."""
    given, yes = rows.sum(), said_yes[rows].sum()
    rate = np.clip(yes, 0.5, given - 0.5) / given
    z: Floats = ndtri([_lowest(yes, given), rate, 1 - _lowest(given - yes, given)])
    return z, rows * (said_yes - yes / given) * np.exp(z[1] ** 2 / 2) / given


def _lowest(count: int, given: int) -> float:
    """Jeffreys's limit is too high for a count of 0 or 1, so 1 takes Clopper and Pearson's."""
    if count == 0:
        return min(_LEAST_RATE, 0.1 / given)
    prior = 0 if count == 1 else 0.5
    return float(betaincinv(count + prior, given - count + 1 - prior, _TAIL))


def _sum(first: Floats, second: Floats, pulls: Floats, subject: Indices) -> Estimate:
    """Each way, the two distances to an interval's end add as independent errors do."""
    value = first[1] + second[1]
    stretch = np.sqrt(pooled(Design(), pulls, subject).inflation)
    down, _, up = np.hypot(first - first[1], second - second[1]) * stretch
    interval: Bounds = value - down, value + up
    return estimate(value, interval, "from the two rates, Jeffreys's intervals combined")
