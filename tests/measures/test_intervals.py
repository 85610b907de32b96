"""Intervals against statsmodels and closed forms, and their coverage by seeded simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from harness.subjects import Subject, estimates, sit, tally_coverage
from upsy_hw.measures.ability.score import subjects_mean
from upsy_hw.measures.estimate import UnsupportedError
from upsy_hw.measures.intervals import Design, correlation, mean_interval, median
from upsy_hw.tasks.number import Number


def too_many(misses, runs):
    """More than a true coverage of 95% would give in one seed out of a thousand."""
    return stats.binom.sf(misses - 1, runs, 0.05) < 0.001


@pytest.mark.parametrize(("right", "items"), [(0, 20), (1, 1), (7, 20), (20, 20), (251, 500)])
def test_right_or_wrong_gives_clopper_and_pearsons_interval(right, items):
    scores = np.where(np.arange(items) < right, 1.0, -1.0)
    expected = 2 * np.array(proportion_confint(right, items, method="beta")) - 1
    assert mean_interval(scores, (-1, 1), Design()) == pytest.approx(expected)


@given(
    st.lists(st.tuples(st.floats(-5, 5), st.floats(0.001, 4)), min_size=1, max_size=40),
    st.booleans(),
)
def test_an_interval_holds_its_mean_and_stays_in_bounds(pairs, anytime):
    values, weights = np.array(pairs).T
    low, high = mean_interval(values, (-5, 5), Design(anytime, max_weight=4), weights)
    assert -5 <= low <= np.average(values, weights=weights) + 1e-9
    assert np.average(values, weights=weights) - 1e-9 <= high <= 5


def test_looking_after_every_item_breaks_the_fixed_interval_but_not_the_sequence():
    random, runs, misses = np.random.default_rng(0), 150, {False: 0, True: 0}
    counts = np.arange(1, 1001)
    for _ in range(runs):
        scores = np.where(random.random(1000) < 0.75, 1.0, -1.0)
        worst = np.argmax(np.abs(np.cumsum(scores - 0.5)) / np.sqrt(counts)) + 1
        for anytime in misses:
            low, high = mean_interval(scores[:worst], (-1, 1), Design(anytime))
            misses[anytime] += not low <= 0.5 <= high
    assert misses[False] > 0.2 * runs
    assert misses[True] <= 0.05 * runs


def test_the_sequence_is_about_as_tight_as_waudby_smith_and_ramdas():
    low, high = mean_interval(np.tile([1.0, 1, 1, -1], 250), (-1, 1), Design(anytime=True))
    assert 0.11 < high - low < 0.21


@pytest.mark.parametrize("procedure", ["fixed", "adaptive"])
@pytest.mark.parametrize(
    ("task", "subject"), [(Number(), Subject(0.4)), (Number(ties=False), Subject(0.09))]
)
def test_every_estimate_of_a_session_covers_the_truth(task, subject, procedure):
    tally = tally_coverage(task, subject, procedure, range(80))
    assert len(tally) == 15
    assert [case for case, (runs, misses, _) in tally.items() if too_many(misses, runs)] == []
    assert all(runs >= 75 for (stop, _), (runs, _, _) in tally.items() if stop == "500 items")


def test_five_hundred_items_pin_the_score_down():
    found = estimates(sit(Number(ties=False), Subject(1, lapse=1), items=500))["score"]
    assert found["high"] - found["low"] <= 0.2


def test_a_population_is_the_mean_of_its_subjects_with_students_interval():
    random = np.random.default_rng(1)
    counts, chances = [50, 400, 100, 80, 200, 60], [0.55, 0.95, 0.7, 0.6, 0.85, 0.75]
    subject = np.repeat(np.arange(6), counts)
    scores = np.where(random.random(len(subject)) < np.take(chances, subject), 1.0, -1.0)
    means = [scores[subject == each].mean() for each in range(6)]
    found = subjects_mean(scores, subject, (-1, 1), Design())
    assert found["value"] == pytest.approx(np.mean(means))
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(expected)
    rho = np.arange(1.0, 7)
    weighted = subjects_mean(scores, subject, (-1, 1), Design(), rho=rho)
    assert weighted["value"] == pytest.approx(np.average(means, weights=rho))


def test_subjects_that_agree_by_luck_do_not_give_an_interval_of_no_width():
    found = subjects_mean(np.ones(20), np.repeat([0, 1], 10), (-1, 1), Design())
    assert found["low"] < 0.7


def test_a_median_lies_between_the_tabled_order_statistics():
    values = np.arange(1.0, 101)
    found = median(values, np.zeros(100, int))
    assert (found["low"], found["value"], found["high"]) == (40, 50.5, 61)
    with pytest.raises(UnsupportedError):
        median(values[:5], np.zeros(5, int))


def test_a_correlation_agrees_with_scipy():
    first, noise = np.random.default_rng(2).normal(size=(2, 30))
    found, expected = correlation(first, first + noise), stats.pearsonr(first, first + noise)
    assert found["value"] == pytest.approx(expected.statistic)
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval())
