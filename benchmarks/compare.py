"""Import, comparison and studies."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.figures import Figure, run_upsy
from harness.cohorts import ADAPTIVE_CASES, CASES, rates

RUNS = 2000
STUDY = """\
task = "number"
agent = "weber:w=0.4"
via = "sim"
seeds = 6
items = 12
"""


def error_rates():
    for case in CASES | ADAPTIVE_CASES:
        ours, t_test = rates(case, 0, RUNS)
        name = f"False differences, {case}"
        yield Figure(name, f"{ours:.1%}", f"t test {t_test:.1%}", "≤ 7%", ours <= 0.07)
    ours, t_test = rates("10 and 10 subjects", 1.15, RUNS)
    name = "Power, 10 and 10 subjects"
    yield Figure(name, f"{ours:.1%}", f"t test {t_test:.1%}", "≥ 70%", ours >= 0.7)


def million_rows(folder):
    """A CSV of 500 subjects, with 10 sessions of 200 trials each, imported and then measured."""
    random, row = np.random.default_rng(1), np.arange(1_000_000)
    left, right = random.integers(1, 17, (2, len(row)))
    sees_left = left - right + 0.4 * np.hypot(left, right) * random.standard_normal(len(row)) > 0
    columns = {
        "subject": row // 2000,
        "session": row // 200 % 10,
        "left": left,
        "right": right,
        "choice": np.where(sees_left, "left", "right"),
        "latency": random.lognormal(0, 0.4, len(row)).round(3),
    }
    pd.DataFrame(columns).to_csv(folder / "trials.csv", index=False)
    lines = ("import trials.csv --task number --out sessions", "measure sessions")
    seconds, gigabytes = zip(*(run_upsy(folder, line) for line in lines), strict=True)
    return Figure(
        "Import and measure a million rows",
        f"{sum(seconds):.0f} s, {max(gigabytes):.2f} GB",
        target="< 60 s, < 2 GB",
        met=sum(seconds) < 60 and max(gigabytes) < 2,
    )


def two_workers(folder):
    """The whole command, cluster's start and stop included, on sessions of the wheeled robot."""
    (folder / "study.toml").write_text(STUDY)
    one, two = (run_upsy(folder, f"study study.toml --out on-{n} --workers {n}")[0] for n in (1, 2))
    ours = f"{one / two:.2f} times as fast ({two:.0f} s)"
    return Figure(
        "A study on two workers", ours, f"one worker {one:.0f} s", "≥ 1.7", one / two >= 1.7
    )


def measure():
    yield from error_rates()
    with TemporaryDirectory() as folder:
        yield million_rows(Path(folder))
        yield two_workers(Path(folder))
