"""The psychometric, detection and bandit fits, and intervals for dependent items."""

import time

import numpy as np

from benchmarks.figures import Figure
from harness.choosers import Detector, Learner, Sider, Stayer, recover, streaky_session
from upsy_hw.measures.ability.score import ability
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.psychometric import fit_psychometric

RUNS = 2000
MANY_ITEMS = 300
LAPSING = {"bias": -5, "sigma": 15, "lapse_left": 0.2, "lapse_right": 0.25}
SUBJECTS = {
    "psychometric fit": Sider(400),
    "psychometric fit, few items": Sider(40),
    "psychometric fit, high lapses": Sider(300, **LAPSING),
    "psychometric fit, few items and high lapses": Sider(60, **LAPSING),
    "detection": Detector(300),
    "detection, few items": Detector(20),
    "detection, few items near the ceiling": Detector(40, d_prime=3, c=-0.5, signals=0.8),
    "Q-learning": Learner(300),
    "Q-learning, slow and noisy": Learner(300, learning_rate=0.1, inverse_temperature=3),
    "Q-learning, few items": Learner(50),
    "win-stay and lose-shift": Stayer(300),
    "win-stay and lose-shift, few items": Stayer(30),
}


def recovery(runs):
    for case, subject in SUBJECTS.items():
        covered, lacking, widths = np.array(list(recover(subject, runs).values())).T
        ours = (
            f"{covered.min():.1%} to {covered.max():.1%}; "
            f"no number in {lacking.min():.1%} to {lacking.max():.1%}"
        )
        name = f"{case} ({subject.items} items)"
        yield Figure(f"Coverage, {name}", ours, target="≥ 93%", met=covered.min() >= 0.93)
        if subject.items >= MANY_ITEMS:
            widest = widths.max()
            yield Figure(f"Width, {name}", f"{widest:.2f} times", target="≤ 1.5", met=widest <= 1.5)


def dependent_coverage(sessions, runs, **traits):
    random, covered = np.random.default_rng(sessions), 0
    for _ in range(runs):
        found = ability(Items.of([streaky_session(random, "a", **traits) for _ in range(sessions)]))
        covered += found["low"] <= 0.3 <= found["high"]
    return covered / runs


def dependent_items(runs):
    for sessions in (2, 4, 10):
        ours = dependent_coverage(sessions, runs)
        naive = f"taken as independent {dependent_coverage(sessions, runs, independent=True):.1%}"
        name = f"Coverage of Ψ, {sessions} sessions of dependent items"
        yield Figure(name, f"{ours:.1%}", naive, "≥ 93%", ours >= 0.93)


def speed(fits=50):
    """By turns, on the same trials. psychofit has its usual five starts, and gives no intervals."""
    import psychofit

    random, seconds = np.random.default_rng(1), np.zeros(2)
    limits = {"parmin": np.array([-100.0, 0, 0, 0]), "parmax": np.array([100.0, 100, 1, 1])}
    for _ in range(fits):
        stimulus, right = Sider(600).trials(random)
        start = time.process_time()
        fit_psychometric(stimulus, right, np.zeros(len(right), int))
        between = time.process_time()
        levels, level, counts = np.unique(stimulus, return_inverse=True, return_counts=True)
        table = np.array([levels, counts, np.bincount(level, right) / counts])
        psychofit.mle_fit_psycho(table, "erf_psycho_2gammas", **limits)
        seconds += between - start, time.process_time() - between
    ours, theirs = seconds / fits * 1000
    return Figure(
        "A psychometric fit of 600 trials",
        f"{ours:.0f} ms with its intervals, {theirs / ours:.1f} times as fast",
        f"psychofit {theirs:.0f} ms",
        "faster",
        ours < theirs,
    )


def measure(runs=RUNS):
    yield speed()
    yield from recovery(runs)
    yield from dependent_items(runs)
