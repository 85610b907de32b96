"""`summarise` and `upsy measure`: what is counted, pooled, kept apart and noted."""

import json
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs
from scipy import stats

import upsy_hw
from harness.subjects import Subject, sit
from tests.support import upsy, upsy_json
from upsy_hw import Press
from upsy_hw.measures.ability.relations import principal_components
from upsy_hw.measures.irt.matrix import ResponseMatrix
from upsy_hw.model.errors import InputError
from upsy_hw.model.record import SessionEnded, SubjectInfo
from upsy_hw.records.dataset import load
from upsy_hw.reports.summary import summarise
from upsy_hw.tasks.number import Number

NO_TIES = Number(ties=False)


def holds(found, truth):
    return found["low"] <= truth <= found["high"]


def test_the_command_prints_the_summary_of_the_contract():
    ran = upsy_json("run", "number", "--agent", "weber", "--seed", 1, "--out", "runs/rex")
    measured = upsy_json("measure", "runs", "--by", "subject")
    assert measured.pop("groups") == {"weber": ran}
    assert measured == ran
    assert (ran["task"], ran["via"], ran["items"], ran["ended"]) == (
        "number",
        "direct",
        100,
        "items",
    )
    assert all({"value", "low", "high", "method"} == set(e) for e in ran["estimates"].values())
    keys = {
        "difficulty",
        "items",
        "correct",
        "ties",
        "latency_s",
        "value",
        "low",
        "high",
    }
    assert all(set(point) >= keys for point in ran["curve"])
    text = upsy("measure", "runs", "--lapse", "--life", 50).stdout
    assert all(word in text for word in ("Score Ψ", "Lapse rate", "Potential", "kernel"))


@pytest.mark.parametrize(
    ("by", "choices", "message"),
    [
        ("subjects", {}, 'Did you mean "subject"'),
        (None, {"criterion": 80}, "criterion"),
        (None, {"weights": {"rex": 2}}, 'Unknown subject "rex"'),
        (None, {"weights": {"subject": -1}}, "weights.subject"),
    ],
)
def test_bad_requests_are_refused(by, choices, message):
    with pytest.raises(InputError, match=message):
        summarise([sit(NO_TIES, Subject(0.3))], by=by, **choices)


def test_void_stopped_missing_and_unscored_items_enter_no_estimate():
    session = sit(NO_TIES, Subject(0.001), items=30)
    for outcome, status in zip(session.outcomes, ("void", "stopped", "missing"), strict=False):
        outcome.status, outcome.score = status, -1.0
    session.outcomes[3].scored, session.outcomes[3].score = False, 1.0
    session.outcomes[4].status, session.outcomes[4].score = "unanswered", 0.0
    summary = summarise([session.altered()])
    counts = [summary[key] for key in ("items", "correct", "unanswered", "unscored", "void")]
    assert counts == [27, 26, 2, 1, 1]
    assert summary["estimates"]["score"]["value"] == pytest.approx(25 / 26)


@pytest.mark.parametrize("items", [0, 1, 2, 7])
def test_the_shortest_sessions_give_plain_json(items):
    sessions = [sit(Number(), Subject(0.3), "adaptive", items, n, f"s{n}") for n in range(6)]
    summary = summarise(sessions, by="subject", lapse=True, life=1)
    assert json.loads(json.dumps(summary, allow_nan=False))["items"] == 6 * items


def test_faults_warnings_and_a_missing_end_are_noted():
    session = sit(NO_TIES, Subject(0.3))
    end = SessionEnded(0, "fault", "The cable fell out.", {"warnings": ["Rewards were rounded."]})
    broken, killed = summarise([session.altered(end=end)]), summarise([session.altered(end=None)])
    assert broken["notes"][:2] == ["The cable fell out.", "Rewards were rounded."]
    assert killed["ended"] is None
    assert "no end" in killed["notes"][0]
    assert "sequence" in killed["estimates"]["score"]["method"]
    assert "sequence" not in summarise([session])["estimates"]["score"]["method"]
    assert any("same seed" in note for note in summarise([session, session])["notes"])


def test_task_classes_are_never_pooled_but_are_related():
    precisions = np.linspace(0.1, 0.9, 12)
    sessions = [
        sit(task, Subject(w), items=300, seed=n, name=f"s{n}")
        for task in (Number(), Number(m=5))
        for n, w in enumerate(precisions)
    ]
    summary = summarise(sessions)
    assert summary["estimates"]["score"] is None
    assert list(summary["tasks"]) == ["number (m=8)", "number (m=5)"]
    profiles = summary["abilities"]["profiles"]
    assert profiles["s0"]["number (m=8)"] == summarise(sessions[:1])["estimates"]["score"]
    scores = np.array([[found["value"] for found in each.values()] for each in profiles.values()])
    r = stats.pearsonr(*scores.T).statistic
    assert summary["abilities"]["correlations"][0]["value"] == pytest.approx(r)
    assert summary["abilities"]["components"][0]["share"]["value"] == pytest.approx((1 + r) / 2)


def test_classes_that_differ_only_in_their_draw_share_a_curve_and_a_weber_fraction():
    small, large = (sit(Number(m=m, n=m), Subject(0.3), items=300, seed=m) for m in (5, 16))
    summary = summarise([small, large.altered(end=None)])
    merged = summarise([small.altered(outcomes=small.outcomes + large.outcomes, end=None)])
    assert summary["curve"] == merged["curve"]
    assert summary["estimates"]["weber"] == merged["estimates"]["weber"]
    assert summary["estimates"]["score"] is None
    assert "No score" in summary["notes"][0]
    assert "no end" in summary["notes"][-1]
    assert ResponseMatrix.of([small, large]).right.sum() == summary["correct"]
    for other in (Number(rewarded="smaller"), Number(h="smaller")):
        apart = summarise([small, sit(other, Subject(0.3))])
        assert (apart["estimates"], apart["curve"]) == ({"score": None}, [])


def with_task(session, **changes):
    task = structs.replace(session.manifest.task, **changes)
    return session.altered(manifest=structs.replace(session.manifest, task=task))


def test_a_setting_is_the_same_as_a_whole_number_and_as_a_decimal():
    sessions = [
        with_task(sit(NO_TIES, Subject(0.3), seed=n), settings={"timeout_s": value})
        for n, value in enumerate((1, 1.0))
    ]
    assert sum(point["items"] for point in summarise(sessions)["curve"]) == 200


def test_a_table_and_those_yoked_to_it_are_one_class_apart_from_drawn_items():
    Path("dogs.csv").write_text("left,right,choice\n" + "2,8,right\n5,4,left\n3,4,left\n" * 10)
    upsy("import", "dogs.csv", "--task", "number", "--out", "runs/dogs")
    upsy_hw.run("number", "ideal", yoke="runs/dogs", out="runs/yoked")
    summary = summarise(load([Path("runs")]))
    assert summary["estimates"]["score"]["value"] == pytest.approx((1 / 3 + 1) / 2)
    assert [point["items"] for point in summary["curve"]] == [20, 20, 20]
    upsy_hw.run("number", "ideal", items=7, out="runs/drawn")
    upsy_hw.run("number", "ideal", yoke="runs/dogs", settings={"m": 9}, rig="box", out="runs/wide")
    tasks = summarise(load([Path("runs")]))["tasks"]
    assert {label: part["items"] for label, part in tasks.items()} == {
        "number (imported items)": 90,
        "number": 7,
    }


def test_what_is_pooled_on_trust_or_left_out_is_noted():
    def notes(*sessions):
        return " ".join(summarise(sessions)["notes"])

    rex, again = (sit(NO_TIES, Subject(0.3), seed=seed, name="rex") for seed in (0, 1))
    assert not notes(rex, again)
    wolf = structs.replace(again.manifest, subjects=[SubjectInfo(name="rex", group="wolves")])
    assert "a different subject in each" in notes(rex, again.altered(manifest=wolf))
    edits = [with_task(s, file="own.py:Own", sha256=str(n)) for n, s in enumerate((rex, again))]
    assert "source differs" in notes(*edits)
    assert "leaves out 1 of the subjects" in notes(rex, sit(NO_TIES, Subject(0.3), items=0))


def test_an_empty_session_has_the_keys_of_a_full_one():
    empty, full = (summarise([sit(NO_TIES, Subject(0.3), items=n)], lapse=True) for n in (0, 50))
    assert empty.keys() == full.keys()
    assert empty["estimates"] == dict.fromkeys(("score", "mdp", "msp", "area", "weber", "lapse"))
    said = " ".join(empty["notes"])
    assert all(name in said for name in ("score", "MDP", "MSP", "area", "Weber", "lapse rate"))


def test_components_find_a_planted_general_ability():
    random, misses = np.random.default_rng(0), 0
    for _ in range(200):
        table = random.normal(size=(60, 1)) + random.normal(size=(60, 4))
        first = principal_components(table, list("abcd"))[0]
        misses += not holds(first["share"], 2.5 / 4)  # Each pair correlates by a half.
        assert min(first["loadings"].values()) > 0.4
    assert misses <= 18


def test_the_weber_interval_of_a_population_allows_for_its_spread():
    def width(precisions):
        sessions = [sit(NO_TIES, Subject(w), "fixed", 400, n, f"s{n}") for n, w in precisions]
        found = summarise(sessions)["estimates"]["weber"]
        return np.log(found["high"] / found["low"])

    assert width(enumerate([0.15, 0.6] * 4)) > 3 * width(enumerate([0.3] * 8))


def test_reliability_matches_the_variances_that_were_planted():
    lapses = np.random.default_rng(1).uniform(0.1, 0.7, 150)
    sessions = [
        sit(NO_TIES, Subject(0.001, lapse), "fixed", 25, 2 * n + visit, f"s{n}")
        for n, lapse in enumerate(lapses)
        for visit in range(2)
    ]
    true, noise = lapses.var(), np.mean(1 - (1 - lapses) ** 2)
    found = summarise(sessions)["reliability"]
    assert holds(found["alpha"], true / (true + noise / 50))
    assert holds(found["split_half"], true / (true + noise / 50))
    assert holds(found["test_retest"], true / (true + noise / 25))
    assert holds(found["sem"], np.sqrt(noise / 50))


class Habit:
    def __init__(self, sides):
        self.sides = cycle(sides)

    def act(self, seen):
        return Press(next(self.sides), 0.25) if seen.lit else None


@pytest.mark.parametrize(
    ("agent", "side_bias", "perseveration"),
    [(Habit(["left"]), -0.5, 0.5), (Habit(["left", "right"]), 0, -0.5), ("ideal", 0, 0)],
)
def test_habits_are_measured(agent, side_bias, perseveration):
    result = upsy_hw.run("number", agent, settings={"ties": False}, items=1000, seed=2)
    found = result.summary()["estimates"]
    assert found["side_bias"]["value"] == pytest.approx(side_bias, abs=0.04)
    assert found["perseveration"]["value"] == pytest.approx(perseveration, abs=0.04)


def test_latencies_are_described_for_right_and_wrong_answers():
    session = sit(NO_TIES, Subject(0.5), items=200)
    for outcome in session.outcomes:
        outcome.latency_ns = 10**9 if outcome.score > 0 else 3 * 10**9
    summary = summarise([session.altered()])
    assert summary["latency"]["right"]["mean_s"] == summary["latency"]["all"]["p50_s"] == 1
    assert summary["latency"]["wrong"]["p5_s"] == 3
    assert summary["latency"]["wrong"]["items"] == 200 - summary["correct"]


def test_a_learner_shows_its_curve_criterion_and_potential():
    session = sit(NO_TIES, Subject(0.001), items=200)
    session.outcomes[:100] = [
        structs.replace(outcome, score=(-1.0) ** n)
        for n, outcome in enumerate(session.outcomes[:100])
    ]
    session = session.altered()
    summary = summarise([session], life=100, window=40, criterion=0.9)
    assert [block["value"] for block in summary["learning"]] == [0, 0, 0.5, 1, 1]
    # The last four errors are items 94 to 100, so the window must start at item 93.
    assert summary["criterion"]["items"] == 132
    found = summary["estimates"]
    assert [found[key]["value"] for key in ("before", "potential", "gain")] == [0, 1, 1]
    assert found["gain"]["low"] > 0.6
    assert any("average over the items so far" in note for note in summary["notes"])
    assert summarise([session], life=200)["estimates"]["potential"] is None


def test_the_gain_has_the_same_weights_as_the_scores_it_is_between():
    sessions = [sit(NO_TIES, Subject(w), items=60, name=str(w)) for w in (0.2, 0.5, 0.9)]
    found = summarise(sessions, life=30, window=30, weights={"0.9": 5})["estimates"]
    before, potential, gain = (found[key]["value"] for key in ("before", "potential", "gain"))
    assert gain == pytest.approx(potential - before)

    even = summarise(sessions, life=30, window=30)["estimates"]["gain"]
    scores = np.array([[outcome.score for outcome in each.outcomes] for each in sessions])
    paired = stats.ttest_rel(scores[:, 30:].mean(axis=1), scores[:, :30].mean(axis=1))
    assert (even["low"], even["high"]) == pytest.approx(paired.confidence_interval())
    assert even["value"] != pytest.approx(gain)


def test_a_timed_class_gets_a_usable_interval_that_covers():
    def score(seed, items):
        result = upsy_hw.run("reaction", "ideal:latency_s=1", seed=seed, items=items)
        return result.summary()["estimates"]["score"]

    truth, found = score(999, 3000)["value"], [score(seed, 10) for seed in range(60)]
    assert sum(not holds(each, truth) for each in found) <= 7
    assert max(each["high"] - each["low"] for each in found) < 0.25


def test_a_timed_class_has_one_point_that_is_its_score_and_no_criterion():
    summary = upsy_hw.run("reaction", "ideal:latency_s=1", seed=1).summary()
    (point,), score = summary["curve"], summary["estimates"]["score"]
    assert all(point[key] == pytest.approx(score[key]) for key in ("value", "low", "high"))
    assert summary["criterion"] is None


def test_timed_sessions_get_students_interval_by_minutes_and_in_a_population():
    run = partial(upsy_hw.run, "reaction", "ideal:latency_s=1", minutes=10)
    results = [run(seed=n, subject=f"s{n}") for n in range(5)]
    scores = [o.score for o in results[0].outcomes if o.status != "stopped"]
    everyone = summarise(load(result.folder for result in results))["estimates"]["score"]
    own = results[0].summary()["estimates"]["score"]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (own["low"], own["high"]) == pytest.approx(expected)
    assert everyone["high"] - everyone["low"] < own["high"] - own["low"]


def test_a_lapse_rate_that_does_not_apply_is_refused_aloud():
    summary = upsy_hw.measure(upsy_hw.run("matching", "ideal", items=5), lapse=True).to_dict()
    assert summary["estimates"]["lapse"] is None
    assert any(note.startswith("No lapse rate") for note in summary["notes"])


def test_the_text_accounts_for_every_item_and_has_no_code_names():
    result = upsy_hw.run("number", "ideal", settings={"m": 1, "n": 1}, items=5, seed=1)
    ties = sum(outcome.score == 0 for outcome in result.outcomes)
    text = str(upsy_hw.measure(result, life=9, lapse=True))
    assert f"5 items, {5 - ties} correct, {ties} tie" in text
    assert "No median latency:" in text
    assert "_" not in text.replace(str(result.folder), "")
