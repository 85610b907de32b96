"""What every measure returns: an estimate with its interval, or the reason why there is none."""

from collections.abc import Callable, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bounds = tuple[float, float]


class Estimate(TypedDict):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float
    method: NotRequired[str]


class UnsupportedError(Exception):
    """The data cannot support a figure. The message is the reason, as the end of a sentence."""


def estimate(value: Any, interval: Bounds, method: str) -> Estimate:
    low, high = interval
    return {
        "value": float(value),
        "low": float(min(low, value)),
        "high": float(max(high, value)),
        "method": method,
    }


_WORDS = {
    "mdp": "MDP",
    "msp": "MSP",
    "msp_difficulty": "MSP in the task's units",
    "weber": "Weber fraction",
    "lapse": "lapse rate",
    "median_latency_s": "median latency",
    "before": "score before training",
    "sem": "standard error",
    "split_half": "split-half reliability",
    "test_retest": "test-retest reliability",
    "theory": "correlation with theory",
}


def in_words(names: Sequence[str]) -> str:
    """Estimates' keys as a sentence lists them."""
    *others, last = (_WORDS.get(name, name.replace("_", " ")) for name in names)
    return f"{', '.join(others)} or {last}" if others else last


class Findings:
    """Estimates by name, with the reason for each that is null."""

    def __init__(self) -> None:
        self.estimates: dict[str, Estimate | None] = {}
        self.why: dict[str, str] = {}
        """The reason for each estimate that is null."""

    def attempt(self, name: str, measure: Callable[[], Estimate]) -> Estimate | None:
        try:
            self.estimates[name] = measure()
        except UnsupportedError as reason:
            self.refuse(name, reason=str(reason))
        return self.estimates[name]

    def refuse(self, *names: str, reason: str) -> None:
        self.estimates.update(dict.fromkeys(names))
        self.why.update(dict.fromkeys(names, reason))

    def reasons(self) -> list[str]:
        refused: dict[str, list[str]] = {}
        for name, reason in self.why.items():
            refused.setdefault(reason, []).append(name)
        return [f"No {in_words(names)}: {reason}." for reason, names in refused.items()]


def number_text(value: float) -> str:
    """Three decimals, or three significant digits where that would hide a small value."""
    return f"{value:.3g}" if 1e-12 < abs(value) < 5e-4 else f"{value:z.3f}"


def estimate_text(found: Estimate | None) -> str:
    if found is None:
        return "–"
    value, low, high = map(number_text, (found["value"], found["low"], found["high"]))
    return f"{value} [{low}, {high}]"
