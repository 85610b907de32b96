"""The paper's two tasks against closed forms."""

from itertools import product
from math import comb, erf, hypot, sqrt
from statistics import fmean, stdev

import pytest

import upsy_hw
from upsy_hw.model.task import stream
from upsy_hw.tasks import load_task
from upsy_hw.tasks.number import Panels
from upsy_hw.testing.probes import Idler


def assert_mean(values, expected):
    values = list(values)
    assert fmean(values) == pytest.approx(expected, abs=4 * stdev(values) / sqrt(len(values)))


def scores(task, agent, **options):
    return [outcome.score for outcome in upsy_hw.run(task, agent, seed=1, **options).outcomes]


@pytest.mark.parametrize(("h", "expected"), [("size", 10), ("smaller", 1), ("ratio", 0.5)])
def test_the_papers_example_item_has_its_three_difficulties(h, expected):
    item = Panels((1, 0, 0, 1, 0), (1, 0, 0, 0, 0))
    assert load_task("number", {"h": h}).difficulty(item) == expected


@pytest.mark.parametrize(("h", "expected"), [("size", 4), ("smaller", 0.5), ("ratio", 0.43382)])
def test_corrected_eq_2_has_the_derived_class_difficulties(h, expected):
    task, random = load_task("number", {"draw": "sizes", "h": h}), stream(1)
    assert_mean((task.difficulty(task.sample(random)) for _ in range(40_000)), expected)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        *(({"m": m, "n": m}, 1 - comb(2 * m, m) / 4**m) for m in (5, 8, 64)),
        ({"draw": "sizes"}, 2 / 3),
        ({"draw": "counts"}, 8 / 9),
        ({"draw": "counts", "rewarded": "smaller", "start": True}, 8 / 9),
    ],
)
def test_the_ideal_agent_loses_only_the_ties(settings, expected):
    assert_mean(scores("number", "ideal", settings=settings, items=10_000), expected)


def test_without_ties_the_ideal_agent_is_perfect():
    assert set(scores("number", "ideal", settings={"ties": "false"}, items=300)) == {1}


@pytest.mark.parametrize(("w", "listed"), [(0.2, 0.65011), (0.4, 0.45154), (0.573, 0.34556)])
def test_weber_agents_score_as_the_model_says(w, listed):
    exact = sum(
        comb(8, a) * comb(8, b) / 4**8 * erf(abs(a - b) / (w * hypot(a, b) * sqrt(2)))
        for a, b in product(range(9), repeat=2)
        if a != b
    )
    assert exact == pytest.approx(listed, abs=1e-5)
    assert_mean(scores("number", f"weber:w={w}", items=20_000), exact)


def test_random_scores_nothing_on_number():
    assert_mean(scores("number", "random", items=20_000), 0)


@pytest.mark.parametrize("latency_s", [0, 0.25, 1, 5, 8])
def test_a_constant_latency_earns_the_long_run_rate(latency_s):
    options = {"items": 20, "time_limit_s": 5000, "settings": {"least_latency_s": 0}}
    found = scores("reaction", f"ideal:latency_s={latency_s}", **options)
    assert fmean(found) == pytest.approx((5 - latency_s) * 0.5 / (5.5 + latency_s), abs=0.01)


def test_short_reaction_items_are_biased_by_the_known_amount():
    assert_mean(scores("reaction", "ideal:latency_s=1", items=5000, time_limit_s=10), 0.274)


def test_doing_nothing_scores_zero_on_reaction_and_blind_pressing_less():
    assert set(scores("reaction", Idler())) == {0}
    assert max(scores("reaction", "random")) < 0
