"""Chance as a function of its keys. numpy does not promise that its generators stay the same."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def uniform(*keys: ArrayLike) -> NDArray[np.float64]:
    """From 0 up to 1, for whole numbers or arrays of them: each is mixed in by SplitMix64."""
    state: NDArray[Any] = np.zeros(1, np.uint64)
    for key in keys:
        state = state + np.asarray(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state = state ^ state >> 31
    return np.asarray((state >> 11) / 2**53, np.float64)
