"""What every measure returns: an estimate with its interval, or the reason why there is none."""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bounds = tuple[float, float]
Doubt = Literal["msp_beyond_items", "weber_misfits", "too_many_profiles"]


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

    def refuse(self, *names: str, reason: str) -> None:
        self.estimates.update(dict.fromkeys(names))
        self.why.update(dict.fromkeys(names, reason))
