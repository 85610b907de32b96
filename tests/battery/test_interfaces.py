"""Each class through a robot's camera and a board's pins, against the same mind called directly."""

import pytest

import upsy_hw
from tests.support import require_tool
from upsy_hw.session.replay import replay
from upsy_hw.tasks import task_classes

SHORT = {
    "cooperation": ({"longest_delay_s": 2}, 3),
    "delayed-response": ({"longest_delay_s": 2, "cue_s": 1.5}, 2),
    "good-evil": ({"steps_per_cell": 2, "cells": 4, "pause_s": 0.5}, 2),
    "matching": ({"longest_delay_s": 2}, 2),
    "maze": ({"pause_s": 0.5}, 2),
    "number": ({"control": "all", "ties": False}, 3),
    "reaction": ({"rate_hz": 0.5}, 1),
    "reversal": ({"trials": 8, "reversals": 1, "cue": "pattern", "pause_s": 0.5}, 1),
    "sequence": ({}, 2),
    "universal": ({"steps": 8, "pause_s": 0.5}, 1),
}


def play(name, via, agent="ideal", **options):
    settings, items = SHORT[name]
    options = {"settings": settings, "items": items, "seed": 3, "gap_s": 1} | options
    if name == "reaction":
        options["time_limit_s"] = 8
    if via == "emulator":
        require_tool("avr-gcc")
    result = upsy_hw.run(name, agent, via=via, rig="box", **options)
    assert result.end.ended == "items", result.end.reason
    assert replay(result).passed
    return [(outcome.action, outcome.score) for outcome in result.outcomes]


@pytest.mark.parametrize("via", ["sim", "emulator"])
@pytest.mark.parametrize("name", task_classes())
def test_the_ideal_agent_scores_alike_in_every_body(name, via):
    embodied, direct = play(name, via), play(name, "direct")
    assert any(score for _, score in direct)
    if name == "reaction":
        assert 0 < embodied[0][1] <= direct[0][1]
    else:
        assert embodied == direct


@pytest.mark.parametrize("agent", ["q-learning:alpha=0.5,trace=0.5", "frequency", "win-stay"])
@pytest.mark.parametrize("name", ["good-evil", "universal"])
def test_a_learner_learns_the_same_from_the_pins(name, agent):
    settings = {"steps": 30} if name == "universal" else {"cells": 4}
    assert play(name, "emulator", agent, settings=settings) == play(
        name, "direct", agent, settings=settings
    )


def test_two_subjects_cooperate_from_two_kinds_of_body():
    scores = play("cooperation", "emulator", partner_via="sim:robot=arm")
    assert [score for _, score in scores] == [1, 1, 1]


def test_advice_reaches_a_subject_at_the_pins():
    scores = play("number", "emulator", "random", adviser="ideal", items=12)
    assert {score for _, score in scores} == {1}
