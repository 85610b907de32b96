"""The statistics by seeded simulation against known truths, and their speed."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

import upsy_hw
from benchmarks.figures import Figure, run_peer
from harness.subjects import FromOne, Subject, estimates, sit, tally_coverage
from upsy_hw.config.spec import Spec
from upsy_hw.measures.irt.model import calibrate
from upsy_hw.model.procedure import Plan
from upsy_hw.procedures import make_procedure
from upsy_hw.records.dataset import load
from upsy_hw.reports.summary import summarise
from upsy_hw.tasks.number import Number

RUNS = 2000
SIXTEEN = FromOne(m=16, n=16, draw="counts")


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield choosing()
        yield irt_against_girth(Path(folder))
        yield scaling(Path(folder))
        yield from anytime(Path(folder))
    with ProcessPoolExecutor() as pool:
        yield from coverage(pool)
        yield adaptive_bias(pool)
        yield from efficiency(pool)
        yield weber_at_chance(pool)


def coverage(pool):
    """Sessions of 500 items, measured at 20, at 500, and where Ψ is furthest above the truth.

    A figure is the lowest coverage among Ψ, w, MDP, MSP and area, over the runs that gave each.
    """
    cases = {
        "fixed, w = 0.4": (Number(), Subject(0.4), "fixed"),
        "adaptive, w = 0.4": (Number(), Subject(0.4), "adaptive"),
        "fixed, near the ceiling (Ψ = 0.97)": (Number(ties=False), Subject(0.09), "fixed"),
        "adaptive, near the ceiling (Ψ = 0.97)": (Number(ties=False), Subject(0.09), "adaptive"),
    }
    batches = [range(start, RUNS, 20) for start in range(20)]
    for case, arguments in cases.items():
        parts = list(pool.map(partial(tally_coverage, *arguments), batches))
        totals = {key: sum(part[key] for part in parts) for key in parts[0]}
        for stop in dict.fromkeys(stop for stop, _ in totals):
            covered = {
                name: 1 - misses / runs
                for (at, name), (runs, misses, _) in totals.items()
                if at == stop and runs
            }
            worst = min(covered, key=covered.get)
            yield Figure(
                f"Coverage of 95% intervals: {case}, {stop}",
                f"Ψ {covered['score']:.1%}; lowest {covered[worst]:.1%} ({worst})",
                target="≥ 93%",
                met=bool(covered[worst] >= 0.93),
            )
    width = _widest_interval()
    yield Figure("Widest interval for Ψ at 500 items", f"{width:.3f}", "", "≤ 0.2", width <= 0.2)


def _widest_interval():
    """A subject at chance, with no ties, has the most variable scores that there are."""
    sessions = (sit(Number(ties=False), Subject(1, 1), "fixed", 500, seed) for seed in range(20))
    found = (estimates(session, ["score"])["score"] for session in sessions)
    return max(each["high"] - each["low"] for each in found)


def _bias(subject):
    task = Number()
    sessions = (sit(task, subject, "adaptive", 100, seed) for seed in range(200))
    values = [estimates(session, ["score"])["score"]["value"] for session in sessions]
    return np.mean(values) - subject.truths(task)["score"]


def adaptive_bias(pool):
    """The mean Ψ of 200 adaptive sessions of 100 items, less the truth."""
    subjects = [*map(Subject, (0.1, 0.2, 0.4, 0.6, 0.8)), Subject(0.3, lapse=0.2)]
    worst = max(pool.map(_bias, subjects), key=abs)
    name = "Largest bias of adaptive Ψ, w = 0.1 to 0.8 and with lapses"
    return Figure(name, f"{worst:+.3f}", target="within 0.03", met=bool(abs(worst) <= 0.03))


def _adaptive_error(w, seeds=500):
    """The RMS error of log w. A session that gives no w is left out, and counted."""
    sessions = (sit(SIXTEEN, Subject(w), "adaptive", 100, seed) for seed in range(seeds))
    found = [estimates(session, ["weber"])["weber"] for session in sessions]
    errors = np.log([each["value"] / w for each in found if each])
    return np.sqrt(np.mean(errors**2)), seeds - len(errors)


def _uniform_items(w, error):
    """The fewest uniform items, in steps of 5, whose maximum-likelihood w is as good."""
    first, second = np.meshgrid(np.arange(1, 17), np.arange(1, 17))
    contrast, pairs = np.unique(abs(first - second) / np.hypot(first, second), return_counts=True)
    offsets = np.linspace(-1, 1, 201)  # Bounding its errors can only favour uniform sampling.
    chance = np.clip(ndtr(contrast / (w * np.exp(offsets))[:, None]), 0, 1 - 1e-12)
    random = np.random.default_rng(0)
    for items in range(100, 1000, 5):
        given = random.multinomial(items, pairs / pairs.sum(), RUNS)
        right = random.binomial(given, ndtr(contrast / w))
        likelihood = right @ np.log(chance).T + (given - right) @ np.log1p(-chance).T
        if np.sqrt(np.mean(offsets[likelihood.argmax(axis=1)] ** 2)) <= error:
            break
    return items


def efficiency(pool):
    """Counts from 1 to 16; 500 adaptive sessions of 100 items for each w."""
    needed = {0.1: 3, 0.2: 1.3, 0.4: 1.3, 0.57: 1.3}
    for (w, ratio), (error, refused) in zip(
        needed.items(), pool.map(_adaptive_error, needed), strict=True
    ):
        uniform = _uniform_items(w, error)
        yield Figure(
            f"RMS error in log w after 100 adaptive items, w = {w}",
            f"{error:.3f}" + f" ({refused} gave no w)" * bool(refused),
            f"uniform sampling: {uniform} items",
            f"≤ 0.17, and uniform ≥ {100 * ratio:.0f} items",
            bool(error <= 0.17 and uniform >= 100 * ratio),
        )


def _given_a_w(seed):
    session = sit(Number(), Subject(1, lapse=1), "fixed", 100, seed)
    return estimates(session, ["weber"])["weber"] is not None


def weber_at_chance(pool):
    share = np.mean(list(pool.map(_given_a_w, range(RUNS), chunksize=100)))
    name = "Sessions at chance (100 items) that are given a w"
    return Figure(name, f"{share:.1%}", target="≤ 7%", met=bool(share <= 0.07))


def anytime(folder):
    """Whole sessions of 200 items with the default settings, 40 seeds for each speed."""
    limits, scores = [], []
    for latency_s in (0.001, 1, 100):
        agent = f"weber:w=0.3,latency_s={latency_s}"
        run = partial(upsy_hw.run, "number", agent, procedure="anytime", items=200)
        records = [run(seed=seed, out=folder / f"{latency_s}-{seed}") for seed in range(40)]
        limits += [record.end.indicators["tau_s"] / latency_s for record in records]
        scores.append(np.mean([r.summary()["estimates"]["score"]["value"] for r in records]))
    yield Figure(
        "Anytime: time limit over latency, at 1 ms, 1 s and 100 s",
        f"{min(limits):.2f} to {max(limits):.2f}",
        target="1 to 4",
        met=min(limits) >= 1 and max(limits) <= 4,
    )
    yield Figure(
        "Anytime: mean Ψ of equally able agents at those speeds",
        ", ".join(f"{score:.3f}" for score in scores),
        target="within 0.05",
        met=bool(np.ptp(scores) <= 0.05),
    )


def choosing():
    """The slowest of 1,000 updates and choices, with 64 lights a side, in processor time."""
    task = Number(m=64, n=64, draw="counts")
    outcomes = sit(task, Subject(0.3), "adaptive", 1000).outcomes
    procedure = make_procedure(
        Spec("adaptive"), Plan(task=task, seed=0, items=1000, time_limit_s=30)
    )
    times_ms = []
    for index, outcome in enumerate(outcomes):
        start = time.thread_time()
        procedure.observe(outcome)
        procedure.choose(index + 1)
        times_ms.append(1000 * (time.thread_time() - start))
    text = f"median {np.median(times_ms):.2f} ms, longest {max(times_ms):.2f} ms"
    return Figure("Choosing the next adaptive item", text, "", "< 5 ms", max(times_ms) < 5)


def irt_against_girth(folder):
    """One simulated matrix for both, timed after imports. Ours includes errors and abilities."""
    random = np.random.default_rng(0)
    a, b = random.uniform(0.5, 2, 50), random.normal(size=50)
    right = 1.0 * (random.random((10_000, 50)) < expit(a * (random.normal(size=(10_000, 1)) - b)))
    np.save(folder / "answers.npy", right)
    peer = run_peer("girth_2pl.py", folder / "answers.npy")
    calibrate(right[:50, :5], 1 - right[:50, :5], np.ones(50), "2pl")  # It imports on first use.
    start = time.perf_counter()
    fit = calibrate(right, 1 - right, np.ones(len(right)), "2pl")
    seconds = time.perf_counter() - start
    ours, theirs = (np.sqrt(np.mean((found - b) ** 2)) for found in (fit.b, peer["b"]))
    return Figure(
        "2PL fit of 10,000 subjects by 50 items",
        f"{seconds:.2f} s, RMS error in b {ours:.3f}",
        f"girth: {peer['seconds']:.2f} s, {theirs:.3f}",
        "no slower",
        seconds <= peer["seconds"],
    )


def scaling(folder):
    """Reading a record and summarising it, in processor time: the median of three turns.

    A turn takes the short record ten times and the long one once, so that both meet the same
    noise. The best of a few short runs would flatter the short record.
    """

    def seconds(record_folder, times):
        start = time.process_time()
        for _ in range(times):
            summarise(load([record_folder]))
        return (time.process_time() - start) / times

    short, long = (
        upsy_hw.run("number", "weber", items=items, seed=1, out=folder / str(items)).folder
        for items in (10_000, 100_000)
    )
    short_s, long_s = np.median([(seconds(short, 10), seconds(long, 1)) for _ in range(3)], axis=0)
    text = f"{long_s / short_s:.1f} times ({short_s:.2f} s, {long_s:.2f} s)"
    met = bool(long_s <= 12 * short_s)
    return Figure("Measuring 100,000 items against 10,000", text, "", "≤ 12 times", met)
