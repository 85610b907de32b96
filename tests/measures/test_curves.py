"""The Weber fraction, the response curve, and what is read from it."""

import numpy as np
import pytest
import statsmodels.api as sm
from msgspec import structs
from scipy import optimize, stats
from scipy.special import expit

import upsy_hw
from harness.subjects import Subject, estimates, sit
from tests.compare.support import command, write
from upsy_hw import Press
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber_by_subject import own_fits
from upsy_hw.model.record import ItemEnded, TaskInfo
from upsy_hw.model.traits import Traits
from upsy_hw.reports.summary import summarise
from upsy_hw.tasks.number import Number


def session_of(difficulties, scores, **task):
    """Of a class that is not `number`, so that no model of it is known."""
    template = sit(Number(), Subject(1), items=0)
    info = {"settings": {}, "score_range": (-1, 1), "difficulty_range": (0, 1)} | task
    pairs = enumerate(zip(difficulties, scores, strict=True))
    return template.altered(
        manifest=structs.replace(template.manifest, task=TaskInfo(name="other", **info)),
        outcomes=[ItemEnded(0, n, "answered", float(s), float(h)) for n, (h, s) in pairs],
    )


@pytest.mark.parametrize(
    ("w", "msp", "mdp"), [(0.2, 0.8251, 0.9747), (0.4, 0.6746, 0.7364), (0.573, 0.5575, 0.5649)]
)
def test_weber_agents_have_the_derived_mdp_and_msp(w, msp, mdp):
    summary = upsy_hw.run("number", f"weber:w={w}", items=20_000, seed=3).summary()
    found = summary["estimates"]
    assert found["msp"]["value"] == pytest.approx(msp, abs=0.015)
    assert found["mdp"]["value"] == pytest.approx(mdp, abs=0.015)
    assert found["weber"]["value"] == pytest.approx(w, rel=0.04)
    assert summary["fits"]["kernel"]["msp"] == pytest.approx(msp, abs=0.04)
    assert sum(point["items"] for point in summary["curve"]) == 20_000


def test_w_is_the_slope_of_a_probit_regression():
    session = sit(Number(), Subject(0.3), items=600)
    items = Items.of([session])
    items = items.where(items.unequal)
    smaller, larger = items.magnitudes.T
    probit = sm.Probit(items.score > 0, (larger - smaller) / np.hypot(smaller, larger)).fit(disp=0)
    assert estimates(session)["weber"]["value"] == pytest.approx(1 / probit.params[0], rel=1e-4)


def test_amounts_that_never_repeat_give_the_w_of_a_probit_regression():
    random = np.random.default_rng(1)
    a, b = random.uniform(1, 9, (2, 6000))
    contrast = np.abs(a - b) / np.hypot(a, b)
    right = random.normal(contrast, 0.3) > 0
    outcomes = [
        ItemEnded(0, n, "answered", 2.0 * right[n] - 1, 0.5, {"a": a[n], "b": b[n]})
        for n in range(len(a))
    ]
    session = session_of([], [], traits=Traits(magnitudes=("a", "b"))).altered(outcomes=outcomes)
    probit = sm.Probit(right, contrast).fit(disp=0)
    assert estimates(session)["weber"]["value"] == pytest.approx(1 / probit.params[0], rel=1e-3)
    assert len(Items.of([session]).contrast_levels()[0]) < len(a) / 2


def test_the_log_linear_fit_is_that_of_least_squares():
    h = np.linspace(0, 1, 9)
    scores = 0.8 * np.exp(-3 * h) + np.random.default_rng(2).normal(0, 0.05, len(h))
    found = summarise([session_of(h, scores)])["fits"]["log-linear"]
    expected, _ = optimize.curve_fit(lambda h, start, rate: start * np.exp(rate * h), h, scores)
    assert [found["start"], found["rate"]] == pytest.approx(expected, rel=1e-4)


def test_lapses_are_told_from_imprecision():
    session = sit(Number(m=16, n=16, draw="counts"), Subject(0.15, lapse=0.2), items=8000)
    plain, found = summarise([session]), summarise([session], lapse=True)["estimates"]
    assert found["weber"]["low"] < 0.15 < found["weber"]["high"] < 0.2
    assert found["lapse"]["low"] < 0.2 < found["lapse"]["high"] < 0.25
    assert plain["estimates"]["weber"]["value"] > 0.3
    assert "lapse" not in plain["estimates"]
    assert any("--lapse" in note for note in plain["notes"])
    truth = Subject(0.15, lapse=0.2).truths(Number())
    assert all(found[key]["low"] < truth[key] < found[key]["high"] for key in ("mdp", "msp"))


class Presser:
    def __init__(self, choose):
        self.choose = choose

    def act(self, seen):
        side = seen.lit and self.choose(sum(seen.panels["left"]), sum(seen.panels["right"]))
        return Press(side, 0.3) if side else None


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("random", "not distinguishable from chance"),
        (Presser(lambda left, right: "left" if left < right else "right"), "is below chance"),
        ("ideal", "no error, so w is only known to be below 0.0"),
        (Presser(lambda *_: "left"), "every answer was left"),
        (Presser(lambda *_: None), "was answered"),
    ],
)
@pytest.mark.parametrize("procedure", ["fixed", "adaptive", "staircase", "anytime"])
def test_a_subject_that_cannot_have_a_w_gets_the_reason(agent, reason, procedure):
    result = upsy_hw.run("number", agent, items=600, seed=1, procedure=procedure)
    summary = upsy_hw.measure(result, lapse=procedure == "staircase").to_dict()
    assert summary["estimates"]["weber"] is None
    assert summary["estimates"]["msp"] is None
    notes = summary["notes"]
    assert any(note.startswith("No Weber") and reason in note for note in notes), notes
    assert any(note.startswith("No ") and "MSP" in note for note in notes)


@pytest.mark.parametrize("items", [20, 200])
def test_chance_is_seldom_given_a_w(items):
    sessions = (sit(Number(), Subject(1, lapse=1), items=items, seed=seed) for seed in range(300))
    assert np.mean([estimates(s, ["weber"])["weber"] is not None for s in sessions]) <= 0.07


def test_the_fits_recover_curves_of_their_own_form():
    h = np.tile(np.linspace(0, 1, 21), 50)
    line = summarise([session_of(h, 0.9 - 0.6 * h)])
    exact = {"intercept": 0.9, "slope": -0.6, "area": 0.6, "mdp": 0.6, "msp": 2 / 3, "rms_error": 0}
    assert line["fits"]["linear"] == pytest.approx(exact, abs=1e-9)
    assert line["estimates"]["area"]["value"] == pytest.approx(0.6)
    assert line["estimates"]["msp"]["value"] == pytest.approx(2 / 3, abs=0.002)
    decay = summarise([session_of(h, 0.9 * np.exp(-2 * h))])["fits"]["log-linear"]
    assert (decay["start"], decay["rate"]) == pytest.approx((0.9, -2), abs=1e-3)
    assert decay["msp"] == pytest.approx(np.log(1.8) / 2, abs=1e-3)


@pytest.mark.parametrize("items", [20, 500])
@pytest.mark.parametrize("levels", [7, 1000])
def test_intervals_cover_a_curve_of_unknown_form(items, levels):
    def curve(h):
        return 0.9 * expit((0.6 - h) / 0.08)

    truths = {
        "mdp": curve(0.5),
        "msp": 0.6 - 0.08 * np.log(0.5 / 0.4),
        "area": curve(np.linspace(0, 1, 2001)).mean(),
    }
    random, runs, misses = np.random.default_rng(4), dict.fromkeys(truths, 0), {}
    for _ in range(100):
        h = random.integers(levels, size=items) / (levels - 1)
        scores = np.where(2 * random.random(items) - 1 < curve(h), 1, -1)
        for name, found in estimates(session_of(h, scores), ["msp"]).items():
            if found and name in truths:
                runs[name] += 1
                misses[name] = misses.get(name, 0) + (
                    not found["low"] <= truths[name] <= found["high"]
                )
    assert all(stats.binom.sf(misses[name] - 1, runs[name], 0.05) > 0.01 for name in truths)
    assert items == 20 or min(runs.values()) == 100


def test_difficulty_is_scaled_whichever_way_it_runs():
    level = np.repeat(np.arange(11.0), 200)
    falling = session_of(level, 1 - level / 8, difficulty_range=(0, 10))
    rising = session_of(
        10 - level, 1 - level / 8, difficulty_range=(0, 10), traits=Traits(easier="higher")
    )
    unbounded = session_of(level, 1 - level / 8, difficulty_range=None)
    for session, scaled, own in ((falling, 0.4, 4), (rising, 0.4, 6), (unbounded, 1 - 2**-4, 4)):
        summary = summarise([session])
        assert summary["estimates"]["msp"]["value"] == pytest.approx(scaled, abs=1e-3)
        assert summary["estimates"]["msp_difficulty"]["value"] == pytest.approx(own, abs=0.01)
        assert [point["difficulty"] for point in summary["curve"]] == list(range(11))


def test_labels_in_no_order_have_a_curve_but_no_shape():
    session = session_of([0, 1] * 30, [1, -1] * 30, traits=Traits(ordered=False))
    summary = summarise([session])
    assert len(summary["curve"]) == 2
    assert summary["fits"] == {}
    assert summary["estimates"]["mdp"] is None
    assert "no known order" in summary["notes"][0]


def test_endless_difficulties_are_binned():
    h = np.random.default_rng(5).random(5000)
    curve = summarise([session_of(h, 1 - h)])["curve"]
    assert [point["items"] for point in curve] == [200] * 25
    assert all(point["value"] == pytest.approx(1 - point["difficulty"]) for point in curve)


def answers_to(chance_right, levels, each, seed=0, **task):
    h = np.repeat(levels, each)
    right = np.random.default_rng(seed).random(len(h)) < chance_right(h)
    return summarise([session_of(h, 2.0 * right - 1, **task)])


@pytest.mark.parametrize(
    "chance_right",
    [
        lambda h: 0.5 + np.abs(h - 0.5),
        lambda h: 1 - np.abs(h - 0.5),
        lambda h: np.interp(h, (0, 0.6, 0.8, 1), (1, 0.95, 0.5, 0.9)),
        lambda h: 0.5 + h / 2,
    ],
    ids=["V", "hill", "late dip", "rising"],
)
def test_a_curve_that_rises_has_no_msp(chance_right):
    summary = answers_to(chance_right, np.linspace(0, 1, 11), 150)
    assert summary["estimates"]["msp"] is None
    assert [fit["msp"] for fit in summary["fits"].values()] == [None] * 3
    assert any("rises again" in note for note in summary["notes"])
    assert summary["estimates"]["area"] is not None


def test_a_level_curve_seldom_has_an_msp():
    """At 75% right, chance alone takes it across the medium score."""
    level = [answers_to(lambda h: 0.75, np.linspace(0, 1, 7), 40, seed) for seed in range(60)]
    assert np.mean([summary["estimates"]["msp"] is not None for summary in level]) < 0.15


def test_the_weber_model_lends_no_msp_to_a_level_curve():
    task = Number(m=9, n=9, draw="counts", ties=False)
    level = (sit(task, Subject(1e-6, lapse=0.4), items=300, seed=seed) for seed in range(40))
    assert np.mean([estimates(session)["msp"] is not None for session in level]) < 0.15


def test_a_dip_that_stays_above_the_medium_score_leaves_the_msp():
    def chance_right(h):
        return np.interp(h, (0, 0.2, 0.4, 1), (1, 0.8, 1, 0.5))

    msp = answers_to(chance_right, np.linspace(0, 1, 11), 400)["estimates"]["msp"]
    assert msp["low"] <= 0.7 <= msp["high"]


@pytest.mark.parametrize("threshold", [0.15, 0.5])
def test_a_staircase_that_spans_the_scale_has_an_area(threshold):
    def score(h):
        return expit((threshold - h) / 0.03)

    random = np.random.default_rng(6)
    h = np.r_[np.linspace(0, 1, 21), random.normal(threshold, 0.02, 700)]
    scores = np.where(2 * random.random(len(h)) - 1 < score(h), 1, -1)
    found = summarise([session_of(h, scores)])["estimates"]
    assert found["area"]["low"] < score(np.linspace(0, 1, 2001)).mean() < found["area"]["high"]
    assert found["mdp"]["low"] < score(0.5) < found["mdp"]["high"]
    assert summarise([session_of(h[21:], scores[21:])])["estimates"]["area"] is None


@pytest.mark.parametrize("lapses", [False, True])
def test_subjects_own_fits_are_those_of_each_alone(lapses):
    minds = [Subject(w) for w in (1e-6, 0.2, 0.25, 0.3, 0.5, 0.6)] + [Subject(1, lapse=1)]
    sessions = [sit(Number(), mind, "fixed", 400, n, f"s{n}") for n, mind in enumerate(minds)]
    alone = [summarise([one], lapse=lapses)["estimates"]["weber"] for one in sessions]
    expected = [found and found["value"] for found in alone]
    found = own_fits(Items.of(sessions), lapses=lapses)
    assert list(found["subjects"].values()) == [w and pytest.approx(w, rel=1e-3) for w in expected]
    assert (found["no_error"], found["at_chance"]) == (1, 1)
    ranked = [0, *expected[1:-1], 100]
    assert found["median"] == pytest.approx(np.median(ranked), rel=1e-3)
    assert found["quartiles"] == pytest.approx(np.percentile(ranked, (25, 75)), rel=1e-3)
    assert "pooled over 7 subjects" in summarise(sessions)["estimates"]["weber"]["method"]
    assert "pooled" not in alone[1]["method"]
    assert own_fits(Items.of(sessions[1:2]), lapses=lapses) is None


def test_short_sessions_do_not_raise_the_median_of_own_fits():
    """With 16 items many are not told from chance, though their w is like the others'."""
    task = Number(ties=False, m=9, n=9)
    sessions = [sit(task, Subject(0.3), "fixed", 16, n, f"s{n}") for n in range(300)]
    found = own_fits(Items.of(sessions), lapses=False)
    assert found["at_chance"] > 30
    assert found["median"] == pytest.approx(0.3, rel=0.15)
    assert found["quartiles"][1] < 0.6


def test_output_leads_with_the_subjects_own_fits():
    for n, w in enumerate((0.15, 0.3, 0.6)):
        upsy_hw.run("number", f"weber:w={w}", items=300, seed=n, out=f"all/{n}")
    text = repr(upsy_hw.measure("all"))
    assert 0 < text.index("3 subjects' own Weber fractions") < text.index("Weber w, pooled")
    assert "pooled" not in repr(upsy_hw.measure("all/0"))


def test_a_signed_stimulus_and_a_staircase_from_a_table():
    """The V's scores are |tilt| / 10, and the staircase's a straight line with an area of 0.5."""
    rows = [
        f"{tilt},{int(n < 50 + 5 * abs(tilt))}\n" for tilt in range(-10, 11, 2) for n in range(100)
    ]
    write("v.csv", "difficulty,correct\n" + "".join(rows))
    summary = command("import v.csv --task table --chance 0.5 --out v")
    assert summary["estimates"]["msp"] is summary["estimates"]["msp_difficulty"] is None
    assert any(note.startswith("No MSP: the score rises again") for note in summary["notes"])

    levels = np.r_[np.linspace(0, 1, 101), np.linspace(0.49, 0.51, 2000)].round(6)
    right = np.random.default_rng(7).random(len(levels)) < (1 + levels) / 2
    rows = [f"{level},{int(hit)}\n" for level, hit in zip(levels, right, strict=True)]
    write("s.csv", "difficulty,correct\n" + "".join(rows))
    area = command("import s.csv --task table --chance 0.5 --easier higher --out s")["estimates"][
        "area"
    ]
    assert area["low"] < 0.5 < area["high"] < area["low"] + 0.5
