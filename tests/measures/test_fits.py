"""The psychometric, detection and bandit fits, against other libraries and the definitions."""

from math import exp, log

import numpy as np
import pandas as pd
import psychofit
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import upsy_hw
from harness.choosers import Detector, Learner, Sider, Stayer, recover
from tests.compare.support import DATA, needs_data
from upsy_hw.measures.bandit import Choices, fit_q_learning, stay_and_shift
from upsy_hw.measures.estimate import UnsupportedError
from upsy_hw.measures.psychophysics.detection import fit_detection
from upsy_hw.measures.psychophysics.psychometric import (
    ChoicesByStimulus,
    PsychometricFit,
    fit_psychometric,
)


def alone(fit, first, second):
    return fit(np.asarray(first), np.asarray(second, bool), np.zeros(len(first), int))


def values(found):
    return [each["value"] for each in found.values()]


def psychometric_loss(point, stimulus, right):
    bias, sigma, left_end, right_end = point
    p = left_end + (1 - left_end - right_end) * stats.norm.cdf(stimulus, bias, sigma)
    return -np.log(np.where(right, p, 1 - p).clip(1e-12)).sum()


@pytest.mark.parametrize("seed", range(3))
def test_the_psychometric_fit_is_psychofits(seed):
    stimulus, right = Sider(800).trials(np.random.default_rng(seed))
    table = pd.Series(right).groupby(stimulus).agg(["size", "mean"]).reset_index().to_numpy(float)
    limits = np.array([[0, 20, 0.1, 0.1], [-50, 1, 0, 0], [50, 100, 0.5, 0.5]])
    theirs, peak = psychofit.mle_fit_psycho(table.T, "erf_psycho_2gammas", *limits, nfits=1)
    theirs[1] /= np.sqrt(2)  # Its slope is that of erf.
    assert values(alone(fit_psychometric, stimulus, right)) == pytest.approx(theirs, abs=2e-3)
    assert PsychometricFit.of(ChoicesByStimulus.of(stimulus, right)).peak == pytest.approx(peak)


def test_with_no_lapse_and_thousands_of_stimuli_it_is_a_probit_regression():
    random = np.random.default_rng(3)
    stimulus, right = Sider(3000, -4, 9, 0, 0).trials(random, random.uniform(-60, 60, 5000))
    intercept, slope = sm.Probit(right, sm.add_constant(stimulus)).fit(disp=0).params
    expected = -intercept / slope, 1 / slope, 0, 0
    assert values(alone(fit_psychometric, stimulus, right)) == pytest.approx(expected, abs=0.02)


def test_each_end_of_an_interval_is_where_the_profile_likelihood_has_fallen_alike():
    stimulus, right = Sider(500).trials(np.random.default_rng(1))
    found = alone(fit_psychometric, stimulus, right)
    best, falls = np.array(values(found)), []
    for place, each in enumerate(found.values()):
        for end in (each["low"], each["high"]):
            bounds = [(-50, 50), (1, 100), (0, 0.5), (0, 0.5)]
            bounds[place] = end, end
            held = optimize.minimize(psychometric_loss, best, (stimulus, right), bounds=bounds)
            falls.append(2 * (held.fun - psychometric_loss(best, stimulus, right)))
    assert falls == pytest.approx([1.3 * stats.chi2.ppf(0.95, 1)] * 8, rel=0.02)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_stimulus_may_have_any_unit(unit):
    stimulus, right = Sider(300).trials(np.random.default_rng(2))
    plain, scaled = (alone(fit_psychometric, stimulus * k, right) for k in (1, unit))
    for name, factor in zip(plain, (unit, unit, 1, 1), strict=True):
        for key in ("value", "low", "high"):
            assert scaled[name][key] / factor == pytest.approx(plain[name][key], abs=1e-3)


LEVELS = np.tile([-8.0, -4, -2, -1, 1, 2, 4, 8], 30)


@pytest.mark.parametrize(
    ("stimulus", "right", "reason"),
    [
        (np.sign(LEVELS), LEVELS > 0, "4 signed stimuli or more, and these have 2"),
        (LEVELS, LEVELS > -99, "every choice was right"),
        (LEVELS, np.arange(240) // 8 % 2, "not shown to depend on the stimulus"),
        (LEVELS, LEVELS < 0, "check its sign"),
    ],
)
def test_choices_that_cannot_support_a_curve_get_the_reason(stimulus, right, reason):
    with pytest.raises(UnsupportedError, match=reason):
        alone(fit_psychometric, stimulus, right)


def test_a_flawless_subject_has_only_a_bound_on_sigma():
    found = alone(fit_psychometric, LEVELS, LEVELS > 0)
    assert "only known to be below" in found["sigma"]
    assert -1 <= found["bias"]["low"] < 0 < found["bias"]["high"] <= 1
    assert found["lapse_left"]["value"] == 0 < found["lapse_left"]["high"] < 0.05


def test_subjects_that_differ_widen_a_pooled_interval():
    random = np.random.default_rng(1)
    each = [Sider(200, bias=bias).trials(random) for bias in np.linspace(-12, 12, 8)]
    stimulus, right = np.hstack(each)
    as_one = alone(fit_psychometric, stimulus, right)["bias"]
    pooled = fit_psychometric(stimulus, right == 1, np.repeat(np.arange(8), 200))["bias"]
    assert pooled["value"] == as_one["value"]
    assert pooled["high"] - pooled["low"] > 1.8 * (as_one["high"] - as_one["low"])


def detected(hits, misses, alarms, rejections):
    counts = hits, misses, alarms, rejections
    signal = np.repeat([True, True, False, False], counts)
    return alone(fit_detection, signal, np.repeat([1, 0, 1, 0], counts))


def test_detection_is_a_probit_regression_with_exact_intervals_for_its_rates():
    signal, yes = Detector(200).trials(np.random.default_rng(1))
    found = alone(fit_detection, signal, yes)
    intercept, slope = sm.Probit(yes, sm.add_constant(signal - 0.5)).fit(disp=0).params
    assert (found["d_prime"]["value"], found["c"]["value"]) == pytest.approx((slope, -intercept))
    exact = stats.binomtest(yes[signal].sum(), signal.sum()).proportion_ci()
    assert (found["hit_rate"]["low"], found["hit_rate"]["high"]) == pytest.approx(exact)


def test_only_rates_of_0_and_1_are_corrected_and_only_in_d_prime_and_c():
    z = stats.norm.ppf
    expected = 1, 0, z(1 - 1 / 40) - z(1 / 20), -(z(1 - 1 / 40) + z(1 / 20)) / 2
    assert values(detected(20, 0, 0, 10)) == pytest.approx(expected)
    assert values(detected(38, 2, 19, 1)) == pytest.approx((0.95, 0.95, 0, -1.645), abs=1e-3)


@pytest.mark.parametrize(("signals", "blanks", "d_prime", "c"), [(16, 4, 4, 0), (5, 4, 5, 1)])
def test_detection_covers_near_the_ceiling_with_few_items(signals, blanks, d_prime, c):
    """Exactly, over every possible pair of counts."""
    covered = {"d_prime": 0, "c": 0}
    for hits, alarms in np.ndindex(signals + 1, blanks + 1):
        found = detected(hits, signals - hits, alarms, blanks - alarms)
        chance = stats.binom.pmf(hits, signals, stats.norm.cdf(d_prime / 2 - c))
        chance *= stats.binom.pmf(alarms, blanks, stats.norm.cdf(-d_prime / 2 - c))
        for name, truth in (("d_prime", d_prime), ("c", c)):
            covered[name] += chance * (found[name]["low"] <= truth <= found[name]["high"])
    assert min(covered.values()) >= 0.93


def test_detection_takes_both_kinds_of_item():
    found = detected(8, 2, 0, 0)
    assert found["hit_rate"]["value"] == 0.8
    assert found["d_prime"] == found["c"] == "no scored item had no signal"


def q_loss(point, choices):
    rate, beta = point
    loss, last = 0, None
    for option, won, session in zip(*(each.tolist() for each in choices[:3]), strict=True):
        if session != last:
            q, last = [0.5] * choices.options, session
        loss += log(sum(exp(beta * value) for value in q)) - beta * q[option]
        q[option] += rate * (won - q[option])
    return loss


@pytest.mark.parametrize("options", [2, 3])
def test_q_learning_is_the_plain_loop_restarted_at_each_session(options):
    random = np.random.default_rng(options)
    sessions = [Learner(90).trials(random, options) for _ in range(3)]
    option, won = (np.concatenate([own[n] for own in sessions]) for n in (0, 1))
    choices = Choices(option, won, np.repeat([0, 1, 2], 90), np.zeros(270, int), options)
    found = fit_q_learning(choices)
    best = optimize.minimize(q_loss, (0.5, 2), (choices,), bounds=((0, 1), (0, 50)))
    assert values(found) == pytest.approx(best.x, rel=2e-3)
    falls = []
    for place, each in enumerate(found.values()):
        for end in (each["low"], each["high"]):
            bounds = [(0, 1), (0, 50)]
            bounds[place] = end, end
            falls.append(
                optimize.minimize(q_loss, best.x, (choices,), bounds=bounds).fun - best.fun
            )
    assert falls == pytest.approx([1.2 * stats.chi2.ppf(0.95, 1) / 2] * 4, rel=0.04)


def test_staying_and_shifting_are_not_counted_across_sessions():
    option, won = np.array([0, 0, 1, 1, 0, 1]), np.array([1, 0, 1, 0, 1, 0], bool)
    choices = Choices(option, won, np.repeat([0, 1], 3), np.zeros(6, int), 2)
    assert values(stay_and_shift(choices)) == [1 / 2, 2 / 2]


@pytest.mark.parametrize(
    ("liking", "reason"), [(0.5, "not shown to follow"), (0.85, "fixed liking"), (1, "2 options")]
)
def test_a_subject_that_ignores_its_rewards_gets_no_learning_rate(liking, reason):
    random, zeros = np.random.default_rng(1), np.zeros(300, int)
    option = (random.random(300) < liking).astype(int)
    won = np.r_[np.zeros(20), option[20:]] == 1 if liking > 0.5 else random.random(300) < 0.5
    with pytest.raises(UnsupportedError, match=reason):
        fit_q_learning(Choices(option, won, zeros, zeros, 2))


@pytest.mark.parametrize(
    ("subject", "runs"),
    [
        (Sider(300, -5, 15, 0.2, 0.25), 150),
        (Detector(300), 600),
        (Learner(300), 120),
        (Stayer(300), 400),
    ],
)
def test_known_subjects_are_recovered(subject, runs):
    """The benchmark has 2,000 runs. These few are allowed their sampling error."""
    for name, (covered, lacking, width) in recover(subject, runs).items():
        assert covered >= stats.binom.ppf(0.01, runs, 0.95) / runs, name
        assert lacking < 0.1, name
        assert width <= 1.5, name


@needs_data
def test_a_real_mouse_and_real_detection_give_their_known_values():
    trials = pd.read_csv(DATA / "mouse-contrast.csv").query("session_num == 15")
    stimulus, right = (trials.contrast * trials.position).to_numpy(), trials.response_choice == 1
    found = values(alone(fit_psychometric, stimulus, right))
    assert found == pytest.approx((1.862, 11.513, 0.061, 0.133), abs=6e-4)

    columns = {"signal": "Stimuli", "response": "Responses", "subject": "Subject"}
    people = DATA / "people-detection.csv"
    upsy_hw.import_table(people, task="detection", out="people", columns=columns)
    summary = upsy_hw.measure("people").to_dict()
    found = [summary["estimates"][k]["value"] for k in ("hit_rate", "false_alarm_rate", "d_prime")]
    assert found == pytest.approx((1395 / 2000, 632 / 2000, 0.996), abs=6e-4)
    assert len(summary["by_subject"]) == 20
