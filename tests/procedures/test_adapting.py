"""The procedures that follow the subject: adaptive, staircase, anytime, and several interfaces."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pytest

import upsy_hw
from harness.subjects import FromOne, Subject, estimates, sit
from tests.support import require_tool, upsy
from upsy_hw.config.spec import Spec
from upsy_hw.measures.irt.analysis import analyse
from upsy_hw.measures.irt.matrix import ResponseMatrix
from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Plan
from upsy_hw.model.record import ItemEnded
from upsy_hw.procedures import make_procedure
from upsy_hw.tasks.number import Number


class Unlisted(Number, frozen=True):
    """Like a user's class: no list of its items, and no model known for it."""

    name = "unlisted"

    def support(self):
        return None

    def traits(self):
        return upsy_hw.Traits()


def mean_score(sessions):
    return np.mean([estimates(session, ["score"])["score"]["value"] for session in sessions])


@pytest.mark.parametrize(
    ("task", "procedure", "subject"),
    [
        (Number(), "adaptive", Subject(0.1)),
        (Number(), "adaptive", Subject(0.8)),
        (Number(), "adaptive", Subject(0.3, lapse=0.2)),
        (Number(), "staircase", Subject(0.4)),
        (Number(h="smaller"), "adaptive", Subject(0.4)),
        (Unlisted(), "adaptive", Subject(0.4)),
    ],
)
def test_chosen_items_do_not_bias_the_score(task, procedure, subject):
    sessions = [sit(task, subject, procedure, 150, seed) for seed in range(100)]
    truth = subject.truths(Number())["score"]
    assert mean_score(sessions) == pytest.approx(truth, abs=0.04)


def test_a_plain_mean_of_the_same_items_would_be_far_off():
    session = sit(Number(), Subject(0.6), "adaptive", 2000)
    truth = Subject(0.6).truths(Number())["score"]
    assert np.mean([outcome.score for outcome in session.outcomes]) > truth + 0.25
    assert np.mean([outcome.weight for outcome in session.outcomes]) == pytest.approx(1, abs=0.1)


def test_without_drawn_items_there_is_a_w_but_no_score():
    summary = upsy_hw.run("number", "weber", procedure="adaptive:explore=0", seed=1).summary()
    assert summary["estimates"]["score"] is None
    assert summary["estimates"]["weber"]
    assert "not Ψ" in summary["notes"][0]


def test_adaptive_items_find_w_sooner():
    def error(procedure):
        task = FromOne(m=16, n=16, draw="counts")
        sessions = (sit(task, Subject(0.15), procedure, 100, seed) for seed in range(150))
        found = [estimates(session, ["weber"])["weber"] for session in sessions]
        return np.sqrt(np.mean([np.log(each["value"] / 0.15) ** 2 for each in found if each]))

    assert error("adaptive") < min(0.18, 0.75 * error("fixed"))


def test_adaptive_stops_when_w_is_as_precise_as_asked():
    summary = upsy_hw.run("number", "weber", procedure="adaptive:precision=0.3", seed=1).summary()
    found = summary["estimates"]["weber"]
    assert summary["ended"] == "precision"
    assert 0.5 < np.log(found["high"] / found["low"]) <= 0.6
    assert "sequence" in found["method"]


def test_adaptive_finds_the_threshold_of_a_class_it_has_no_model_for():
    sessions = [sit(Unlisted(), Subject(0.4), "adaptive", 300, seed) for seed in range(10)]
    thresholds = [session.end.indicators["threshold"] for session in sessions]
    assert np.mean(thresholds) == pytest.approx(0.6746, abs=0.07)


@pytest.mark.parametrize("down", [2, 3])
def test_a_staircase_holds_the_share_right_that_levitt_derived(down):
    task, procedure = Number(m=32, n=32, draw="counts"), f"staircase:down={down},rungs=30,explore=0"
    session = sit(task, Subject(0.4), procedure, 5000)
    share = 0.5 ** (1 / down)
    assert np.mean([o.score > 0 for o in session.outcomes]) == pytest.approx(share, abs=0.02)
    at_threshold = Subject(0.4).score(session.end.indicators["threshold"], 1)
    assert (1 + at_threshold) / 2 == pytest.approx(share, abs=0.03)


def test_a_staircase_stops_after_its_reversals():
    result = upsy_hw.run("number", "weber:w=0.4", procedure="staircase:reversals=40", seed=1)
    assert (result.end.ended, result.end.indicators["reversals"]) == ("precision", 40)


def test_anytime_fits_any_speed_and_does_not_favour_the_quick():
    truth = Subject(0.3).truths(Number())["score"]
    for latency_s in (0.001, 1, 100):
        subject = Subject(0.3, latency_s=latency_s)
        sessions = [sit(Number(), subject, "anytime", 150, seed) for seed in range(100)]
        assert all(1 <= each.end.indicators["tau_s"] / latency_s <= 4 for each in sessions)
        assert mean_score(sessions) == pytest.approx(truth, abs=0.025)


def test_the_printed_rule_grows_time_always_and_so_favours_the_quick():
    def run(latency_s, items):
        subject = Subject(0.3, latency_s=latency_s)
        return sit(Number(), subject, "anytime:rule=printed,cap_s=1e6", items)

    assert [outcome.status for outcome in run(1, 36).outcomes[34:]] == ["unanswered", "answered"]
    assert run(1, 60).end.indicators["tau_s"] == pytest.approx(1e-6 * 1.5**60)
    assert run(1, 200).end.indicators["tau_s"] == 1e6
    assert run(0.001, 60).end.indicators["upsilon"] > run(100, 60).end.indicators["upsilon"] + 0.1


def test_anytime_waits_for_items_of_many_steps_and_keeps_to_its_cap():
    result = upsy_hw.run("maze", "ideal:latency_s=2", procedure="anytime", items=60, seed=1)
    assert sum(outcome.cut_off for outcome in result.outcomes if outcome.scored) <= 3
    slow = upsy_hw.run("number", "ideal:latency_s=9", procedure="anytime", time_limit_s=5)
    assert slow.end.indicators["tau_s"] == 5
    assert slow.summary()["estimates"]["score"]["value"] == 0


def test_anytime_leaves_a_timed_item_its_length():
    result = upsy_hw.run("reaction", "ideal", procedure="anytime", seed=1)
    assert result.end.indicators["tau_s"] == 60
    assert all(outcome.scored and outcome.weight == 1 for outcome in result.outcomes)


@pytest.mark.parametrize("procedure", ["fixed:corrections=1", "adaptive", "staircase", "anytime"])
def test_void_items_teach_a_procedure_nothing(procedure):
    task = Number()
    plan = Plan(task=task, seed=1, items=50, time_limit_s=30)
    spoiled, fresh = (
        make_procedure(Spec.parse(procedure), plan),
        make_procedure(Spec.parse(procedure), plan),
    )
    for index in range(20):
        chosen = spoiled.choose(index).chosen
        spoiled.observe(ItemEnded(0, index, "void", -1.0, 0.5, chosen=chosen))
    assert spoiled.choose(20) == fresh.choose(20)


@pytest.mark.parametrize("via", ["zmq", "sim", "emulator"])
@pytest.mark.parametrize("procedure", ["adaptive", "anytime:start_s=15"])
def test_a_procedure_chooses_alike_through_every_interface(via, procedure):
    if via == "emulator":
        require_tool("avr-gcc")

    def run(interface):
        options = {"procedure": procedure, "items": 6, "seed": 4, "gap_s": 0.2, "rig": "bench"}
        result = upsy_hw.run("number", "ideal:latency_s=0.1", via=interface, **options)
        return [(o.parameters, o.score, o.weight, o.scored) for o in result.outcomes]

    assert run(via) == run("direct")


@pytest.mark.parametrize("procedure", ["fixed", "adaptive", "anytime"])
def test_most_items_go_to_the_better_interface(procedure):
    task, random, given = Number(), Random(0), [0, 0, 0]
    test = make_procedure(
        Spec.parse(procedure), Plan(task=task, seed=1, items=900, time_limit_s=9, interfaces=3)
    )
    for index in range(900):
        choice = test.choose(index)
        given[choice.interface] += 1
        score = 1.0 if random.random() < (0.5, 0.9, 0.6)[choice.interface] else -1.0
        outcome = ItemEnded(0, index, "answered", score, task.difficulty(choice.content))
        outcome.weight, outcome.interface = choice.weight, choice.interface
        outcome.chosen = choice.chosen
        test.observe(outcome)
    assert given[1] > 700


def test_the_summary_is_of_the_best_interface():
    options = {"procedure": "staircase", "items": 40, "seed": 1, "time_limit_s": 3}
    summary = upsy_hw.run("number", "ideal", via=["sim:camera=off", "direct"], **options).summary()
    blind, direct = summary["interfaces"]
    assert summary["via"] == direct["via"] == "direct"
    assert summary["estimates"]["score"] == direct["score"]
    assert blind["items"] < direct["items"]
    assert "reversals" in summary["procedure"]


def test_a_fitted_bank_places_new_subjects_on_its_scale():
    task = Number(m=5, n=5, draw="counts")
    precisions = np.geomspace(0.2, 1.2, 60)
    sessions = [sit(task, Subject(w), "fixed", 300, n, f"s{n}") for n, w in enumerate(precisions)]
    bank = analyse(ResponseMatrix.of(sessions), "2pl", guessing=0.5)
    Path("bank.json").write_text(json.dumps(bank))
    spec = "adaptive:bank=bank.json,precision=0.5"
    able, weak = (sit(task, Subject(w), spec, 2000).end for w in (0.25, 1.0))
    assert able.ended == weak.ended == "precision"
    assert able.indicators["theta"]["low"] > 0 > weak.indicators["theta"]["high"]
    run = ("run", "number", "--agent", "weber", "--items", 20, "--procedure", spec)
    assert "ability θ" in upsy(*run).stdout
    assert "bank.json, item" in upsy(*run, "--set", "m=3", expect=2).stderr
    with pytest.raises(InputError, match="fitted to number, not to reaction"):
        upsy_hw.run("reaction", "ideal", procedure=spec)
