"""What every measure returns: an estimate with its interval, or the reason why there is none."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bounds = tuple[float, float]
Doubt = Literal["msp_beyond_items", "weber_misfits", "too_many_profiles"]


class Estimate(TypedDict):
    """A value with its 95% interval. With `NO_INTERVAL`, a summary has null for both ends."""

    value: float
    low: float
    high: float
    method: NotRequired[str]


Outcomes = dict[str, Estimate | str]
"""Estimates by name, with the reason in place of each that the data cannot support."""

NO_INTERVAL: Bounds = -np.inf, np.inf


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


def has_interval(found: Mapping[str, Any]) -> bool:
    return found["low"] is not None and bool(np.isfinite(found["high"] - found["low"]))


def with_null_ends(figures: T) -> T:
    """In place, and throughout lists and dicts: JSON has no infinity."""
    if isinstance(figures, dict):
        if isinstance(figures.get("low"), float) and "high" in figures:
            if not has_interval(figures):
                figures.update(low=None, high=None)
                if "method" in figures:
                    figures["method"] = figures["method"].split(",")[0] + ", with no interval"
        else:
            with_null_ends(list(figures.values()))
    elif isinstance(figures, list):
        for each in figures:
            with_null_ends(each)
    return figures


class Findings:
    """Estimates by name, with the reason for each that is null."""

    def __init__(self) -> None:
        self.estimates: dict[str, Estimate | None] = {}
        self.why: dict[str, str] = {}
        """The reason for each estimate that is null."""
        self.doubts: list[Doubt] = []
        """Why estimates that were given may mislead."""

    def attempt(self, name: str, measure: Callable[[], Estimate]) -> Estimate | None:
        try:
            self.estimates[name] = measure()
        except UnsupportedError as reason:
            self.refuse(name, reason=str(reason))
        return self.estimates[name]

    def attempt_all(self, names: Sequence[str], measure: Callable[[], Outcomes]) -> None:
        try:
            outcomes = measure()
        except UnsupportedError as reason:
            outcomes = dict.fromkeys(names, str(reason))
        for name, found in outcomes.items():
            if isinstance(found, str):
                self.refuse(name, reason=found)
            else:
                self.estimates[name] = found

    def refuse(self, *names: str, reason: str) -> None:
        self.estimates.update(dict.fromkeys(names))
        self.why.update(dict.fromkeys(names, reason))
