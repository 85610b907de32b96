"""Protocols from end to end: agents with known parameters take the real classes, and are measured.

Each run is one seeded session through `direct`, with its record written and read back. An interval
should cover the truth in 93% of runs, and be at most 1.5 times as wide as the central 95% of the
estimates themselves. `python -m benchmarks.protocols RUNS` gives a quicker look.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

import upsy_hw
from benchmarks.figures import Figure
from upsy_hw.config.settings import as_pairs

RUNS = 2000
LEAST_COVERAGE, MOST_WIDTH = 0.93, 1.5
CASES = {
    "go-nogo": ("detector", {"d_prime": 1.5, "c": -0.3}, 200),
    "two-choice": ("psychometric", {"bias": 0.1, "sigma": 0.3}, 300),
    "bandit": ("softmax", {"learning_rate": 0.4, "inverse_temperature": 4.0}, 300),
}
"""By class: the agent, its parameters, and the items of a session."""


def measure(runs: int = RUNS) -> Iterator[Figure]:
    with ProcessPoolExecutor() as pool:
        for task, (_, truth, items) in CASES.items():
            found = np.array([*pool.map(partial(_recover, task), range(runs), chunksize=20)])
            for index, (name, true) in enumerate(truth.items()):
                value, low, high = found[:, index].T
                coverage = np.mean((low <= true) & (true <= high))
                width = np.nanmedian(high - low) / np.ptp(np.nanquantile(value, (0.025, 0.975)))
                yield Figure(
                    f"`{task}`, {name} = {true:g}, {runs:,} sessions of {items} items",
                    f"median {np.nanmedian(value):.3f}, coverage {coverage:.1%}, width {width:.2f}",
                    target=f"{LEAST_COVERAGE:.0%} or more, {MOST_WIDTH} or less",
                    met=bool(coverage >= LEAST_COVERAGE and width <= MOST_WIDTH),
                )


def _recover(task: str, seed: int) -> np.ndarray:
    """Each parameter's estimate and bounds. What is missing is NaN, and counts as not covered."""
    agent, truth, items = CASES[task]
    with TemporaryDirectory() as folder:
        spec = f"{agent}:{as_pairs(truth, ',')}"
        session = upsy_hw.run(task, spec, items=items, seed=seed, out=folder)
        estimates = upsy_hw.measure(session).to_dict()["estimates"]
    parts = ("value", "low", "high")
    return np.array(
        [[(estimates[name] or {}).get(part) for part in parts] for name in truth], float
    )


if __name__ == "__main__":
    for figure in measure(*map(int, sys.argv[1:])):
        print(f"{figure.name}: {figure.ours}")
