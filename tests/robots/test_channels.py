"""Robots at holds, sensors, sounds, outputs and named dispensers."""

import json
from pathlib import Path

import cloudpickle
import pytest

import upsy_hw
from harness.operators import Operator, run_with
from tests.robots import trials
from tests.robots.trials import SMALL, Above, Climber, Drone, Holder, Lever
from tests.support import ROOT, require_tool
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Paid, Play, Pressed, Pulse, Released, Reward, Silence, Started
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import entries

cloudpickle.register_pickle_by_value(trials)


def choices(result):
    return [(o.action, o.score, o.notes.get("outcome")) for o in result.outcomes]


@pytest.mark.parametrize("robot", ["wheeled", "arm"])
def test_holds_last_as_asked_and_end_at_a_sound(robot):
    result = upsy_hw.run(Lever(), Holder(), via=f"sim:robot={robot}", items=1, gap_s=0)
    (outcome,) = result.outcomes
    assert outcome.score == 1
    assert 0.7 <= outcome.notes["timed_s"] < 0.85
    assert 0 < outcome.notes["tap_s"] < 0.15
    assert 0 < outcome.latency_ns < 0.25e9
    edges = [(type(edge), edge.button) for edge in entries(result, Pressed | Released)]
    assert edges == [(kind, b) for b in ("left", "middle", "lick") for kind in (Pressed, Released)]
    cues = [command.cue for command in entries(result, Play | Pulse)]
    assert [started.cue for started in entries(result, Started)] == cues and len(cues) == 2
    assert [(reward.at, reward.amount) for reward in entries(result, Reward)] == [("right", 2)]
    assert [paid.fate for paid in entries(result, Paid)] == ["paid"]
    assert replay(result, Lever()).passed


def test_a_lamp_behind_the_reaching_finger_is_not_taken_for_dark():
    Path("column.toml").write_text(
        """version = 1
        name = "column"
        chamber = { width_mm = 400, depth_mm = 400, height_mm = 300 }
        dispenser = {}
        buttons = { top.position_mm = [0, 140], low.position_mm = [0, 60] }"""
    )
    result = upsy_hw.run(
        Above(), Climber(), via="sim:robot=arm", rig="column.toml", items=2, gap_s=0
    )
    assert [outcome.action for outcome in result.outcomes] == ["top"] * 2


def test_the_record_has_both_edges_though_the_task_wants_one():
    result = upsy_hw.run("number", "ideal", via="sim:robot=arm", items=2, gap_s=0.3)
    assert [type(edge) for edge in entries(result, Pressed | Released)] == [Pressed, Released] * 2


@pytest.mark.parametrize(
    ("task", "robot", "settings"),
    [
        ("go-nogo", "wheeled", {"timeout_s": 0}),
        ("five-choice", "wheeled", {"wait_s": 1}),
        ("two-choice", "arm", {"laser_share": 1}),
        ("schedule", "arm", {}),
        ("bandit", "arm", {}),
        ("discrimination", f"arm,{SMALL}", {}),
        ("contrast", f"arm,{SMALL}", {"percents": 6.25}),
        ("motion", "arm", {"coherences": 0.256}),
    ],
)
def test_a_robot_takes_a_class_as_its_mind_does_alone(task, robot, settings):
    alone, embodied = (
        upsy_hw.run(task, "ideal", via=via, settings=settings, items=2, seed=1, gap_s=0.5)
        for via in ("direct", f"sim:robot={robot}")
    )
    assert choices(embodied) == choices(alone)
    assert any(outcome.action for outcome in embodied.outcomes)
    assert replay(embodied).passed


def test_holds_and_tones_pass_through_the_emulated_board():
    require_tool("simavr")
    alone, embodied = (
        upsy_hw.run("two-choice", "ideal", via=via, items=2, seed=1, gap_s=0.3)
        for via in ("direct", "sim:robot=arm,board=emulator")
    )
    assert choices(embodied) == choices(alone)


@pytest.mark.parametrize("orders", [[(1, "pause"), (2, "stop")], [(1, "pause"), (2, "resume")]])
def test_a_pause_silences_a_sound(orders):
    via = f"sim:controller={trials.__file__}:Listener"
    run_with(Operator(*orders), Drone(), via=via, items=1, gap_s=0.1, time_limit_s=3)
    heard = [json.loads(line) for line in Path("heard.jsonl").read_text().splitlines()]
    assert [pitches for _, pitches in heard] == [[440], []] * (1 + (orders[1][1] == "resume"))
    assert 50 <= heard[1][0] <= 65


def test_a_stop_ends_the_session_without_waiting_for_a_sound():
    result = run_with(Operator((1, "stop")), Drone(), via="sim:robot=arm", agent="nothing")
    assert result.end.ended == "stopped" and result.end.time_ns < 1.5e9
    assert len(entries(result, Silence)) == 1


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("contrast", {"settings": {"answer": "wheel"}}, r'no axes \("wheel"\)'),
        ("contrast", {"via": "sim:board=emulator"}, r'no screens \("left", "right"\)'),
        ("go-nogo", {"rig": "nowhere.toml"}, 'sensor "lick" until its rig gives it a position_mm'),
        ("contrast", {"rig": "high.toml"}, 'cannot reach screen "left"'),
        ("contrast", {"rig": "low.toml", "via": "sim:robot=arm"}, "out of the way of the screens"),
    ],
)
def test_what_a_robot_cannot_do_is_refused_by_name(task, options, message):
    ports, screen = ((ROOT / f"rigs/{name}.toml").read_text() for name in ("ports", "screen"))
    Path("nowhere.toml").write_text(ports.replace("position_mm = [50, 50]", ""))
    Path("high.toml").write_text(screen.replace(", 130]", ", 280]"))
    Path("low.toml").write_text(screen.replace(", 130]", ", 80]").replace(", 50]", ", 150]"))
    with pytest.raises(InputError, match=message):
        upsy_hw.run(task, "ideal", **{"via": "sim"} | options)
