import pytest

from tests.battery import broken
from tests.support import ROOT, upsy, upsy_json
from upsy_hw.audit import CHECKS, audit, run_check
from upsy_hw.audit.trials import Trials
from upsy_hw.tasks import load_task

BREAKS = {
    "bounded": [broken.OutOfRange, broken.Unbounded],
    "balanced": [broken.NoPenalty],
    "blind": [broken.MostlyLeft, broken.AnswerNamedFirst, broken.PaysForNothing],
    "ideal": [broken.Impossible],
    "observations": [broken.IgnoresWhatIsShown],
    "rewards": [broken.WeighsItsTwin, broken.NeverRewards],
    "pays": [broken.PaysEitherWay],
    "leak": [broken.ShowsTheScore, broken.Whispers],
    "difficulty": [broken.Backwards, broken.Level],
    "seed": [broken.DrawsElsewhere, broken.KeepsCount, broken.StoresBadly],
    "cut-off": [broken.ScoreComesLate, broken.TidiesUp],
}


def failures(result):
    return {check.name: check.detail for check in result.checks if not check.passed}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("number", {"control": "all"}),
        ("reversal", {"cue": "pattern", "trials": 24}),
        ("good-evil", {"trails": True, "noise": 0.1, "swaps": 0.02, "rivals": 2, "cells": 5}),
    ],
)
def test_other_settings_stay_balanced_and_solvable(name, settings):
    trials = Trials(load_task(name, settings), items=100)
    for check in ("balanced", "blind", "ideal"):
        assert run_check(check, trials).passed, check


def test_every_check_has_a_broken_class():
    assert BREAKS.keys() == CHECKS.keys()


@pytest.mark.parametrize(
    ("check", "kind"), [(check, kind) for check, kinds in BREAKS.items() for kind in kinds]
)
def test_a_broken_class_fails_its_check(check, kind):
    # Called bare, so that a crash of the check itself cannot pass for a finding.
    if kind is broken.OutOfRange:
        assert "outside its range" in run_check(check, Trials(kind(), items=400)).detail
    else:
        assert not CHECKS[check](Trials(kind(), items=400)).passed


def test_an_ideal_agent_with_chance_of_its_own_is_no_leak():
    assert run_check("leak", Trials(broken.TossesTies(), items=100)).passed


def test_a_class_that_raises_fails_with_the_place():
    assert "KeyError at broken.py" in failures(audit(broken.Raises(), items=30))["seed"]


def test_the_command_gives_the_verdict_as_its_status():
    passed = upsy_json("audit", "number", "--items", 200)
    assert passed["passed"] and [check["name"] for check in passed["checks"]] == list(CHECKS)
    failed = upsy("audit", "number", "--set", "h=size", "--items", 100, expect=1)
    assert "number fails: difficulty" in failed.stdout
    assert "Unknown agent" in upsy("audit", "number", "--limited", "owl", expect=2).stderr


def test_the_guides_example_is_short_and_is_the_file():
    source = (ROOT / "examples" / "symmetry.py").read_text()
    assert len(source.splitlines()) < 40
    assert source in (ROOT / "docs" / "writing-a-task.md").read_text()
