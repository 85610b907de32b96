"""Small tables on which the first release was wrong, or which it refused."""

import pytest
from pytest import approx

import upsy_hw
from tests.compare.support import DATA, command, needs_data, outcomes, refusal
from tests.logs.support import noted

pytestmark = needs_data
CASES = DATA.parent / "cases"
TABLE = "--task table --chance 0.5"


def imported(name, options=TABLE, *more):
    return command(f"import --out out {options}", CASES / f"{name}.csv", *more)


def value(summary, name):
    return summary["estimates"][name]["value"]


def test_where_guessing_never_wins_five_in_twenty_meet_no_criterion():
    assert imported("no-chance-criterion", "--task table --chance 0")["criterion"]["reached"] == 0


def test_where_guessing_never_wins_items_can_be_calibrated():
    imported("no-chance-items", "--task table --chance 0")
    fit = command("irt out --model 1pl")
    assert fit["subjects"] == 12
    assert [item["a"] for item in fit["items"]] == approx([1.848] * 6, abs=5e-4)


def test_animals_that_are_numbered_alike_are_not_paired():
    imported("numbered-alike", "--task number")
    (difference,) = command("compare out")["differences"]
    assert (difference["paired"], difference["p"]) == (False, approx(0.48, abs=5e-3))


def test_a_staircase_spans_its_own_scale():
    summary = imported("staircase", f"{TABLE} --column difficulty=level --easier higher")
    assert summary["estimates"]["area"] is not None


def test_a_signed_difficulty_has_no_msp():
    summary = imported("signed", f"{TABLE} --column difficulty=tilt")
    assert summary["estimates"]["msp"] is None and noted(summary, "a size with no sign")


def test_a_signed_stimulus():
    summary = imported("signed", "--task choice --column stimulus=tilt --column choice=side")
    assert (value(summary, "bias"), value(summary, "sigma")) == approx((2, 8), abs=1.5)


def test_licking_at_everything():
    summary = imported("go-nogo", "--task detection --column signal=cue --column response=licked")
    assert (value(summary, "d_prime"), value(summary, "c")) == approx((0, -1.645), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "expected", "note"),
    [
        ("negative-latency", "", (1, 5, 4), "below 0 are set aside, and their answers kept: 2"),
        ("screens", "--column difficulty=level", (1, 3, 2), "left out: 4 in all"),
        ("counts", "--column correct=n_correct --column count=n_trials", (1, 80, 63), None),
        ("wide", "--wide Correct --column subject=animal --column session=day", (2, 10, 7), None),
    ],
)
def test_subjects_items_and_correct(name, options, expected, note):
    summary = imported(name, f"{TABLE} {options}")
    assert tuple(summary[key] for key in ("subjects", "items", "correct")) == expected
    assert summary["unanswered"] == 0
    assert note is None or noted(summary, note)


def test_no_header():
    assert "has no header" in refusal(f"import --out out {TABLE}", CASES / "no-header.csv")


def test_corrections():
    imported("corrections", TABLE, "--derive", "correction=trial_no == trial_no.shift()")
    items = upsy_hw.load("out").items
    assert list(items.score[items.scored]) == [1, -1, 1, 1]


def test_a_bandit():
    assert imported("bandit", "--task bandit --column reward=points")["items"] == 5
    chosen = [(each.action, each.rewards) for each in outcomes("out")]
    assert chosen == [("2", 4), ("1", -2), ("2", 2), ("1", 6), ("1", -1)]
