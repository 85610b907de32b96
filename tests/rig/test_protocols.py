"""Whole sessions that use every channel of `ports`: an agent at the pins, and every way to stop."""

import signal
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

import upsy_hw
from harness.emulated_rig import MS, EmulatedRig, S, edited_rig, levels
from harness.operators import Operator, run_with
from tests.rig import protocols
from tests.rig.protocols import Everything, Glaring, Mouse
from tests.rig.test_stopping import PROMISE_NS, pin_time_ns, read_pins
from tests.support import upsy, upsy_json, wait_until
from upsy_hw import Needs, Tone
from upsy_hw.adapters.emulator.tester import Tester as Technician
from upsy_hw.adapters.serial.checkup import check_up
from upsy_hw.adapters.serial.workbench import workbench
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.events import Play, Pressed, Pulse, Released, Trace
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import entries

LOUD = {"laser", "speaker"}


def notes(record, name):
    return [outcome.notes[name] for outcome in record.outcomes]


def test_an_agent_does_at_the_pins_what_it_does_in_direct():
    direct, emulated = (
        upsy_hw.run(Everything(), Mouse(), via=via, rig="ports", items=8, seed=2)
        for via in ("direct", "emulator:pins=pins.csv")
    )
    assert [outcome.score for outcome in emulated.outcomes] == [1] * 8
    assert notes(emulated, "held_s") == pytest.approx(notes(direct, "held_s"), abs=0.003)
    assert notes(emulated, "turned") == pytest.approx(notes(direct, "turned"), abs=0.09)
    rises = [channel for _, channel, level in read_pins("pins.csv") if level == 1]
    sides = ["reward.right" if way > 0 else "reward.left" for way in notes(direct, "turned")]
    assert [channel for channel in rises if "reward" in channel] == sides and len(set(sides)) == 2
    assert (rises.count("laser"), rises.count("speaker")) == (16, 8)
    assert entries(emulated, Trace) and replay(emulated, Everything()).passed


def test_an_agent_senses_a_penalty_of_darkness_and_none_as_the_board_connects():
    felt = []
    emulated = EmulatedRig("five", SimpleNamespace(act=lambda seen: felt.append(seen.reward)))
    emulated.run(0.1, emulated.frame("hole1"))
    emulated.run(0.1, emulated.reward(-1))
    assert felt == [0, -1]


def test_the_same_runs_through_a_port(emulate):
    task, agent = f"{protocols.__file__}:Everything", f"{protocols.__file__}:Mouse"
    board = emulate("ports", "--agent", agent, "--task", task)
    run = "--via", "serial", "--rig", "ports", "--port", board.port, "--no-limits"
    upsy("run", task, *run, "--items", 2, "--out", "s")
    record = Record(Path("s"))
    assert [outcome.score for outcome in record.outcomes if outcome.status != "void"] == [1, 1]
    assert replay(record, Everything()).passed


def test_licks_that_a_task_does_not_need_change_nothing_but_the_record():
    def outcomes(licks):
        emulated = EmulatedRig("ports", upsy_hw.agents.make_agent("ideal", task, 1))
        for lick in range(licks):
            emulated.press("lick", 50 * MS + lick * S // 15, 30 * MS)
        return emulated.session(task, items=4, out=Path(str(licks)))

    task = upsy_hw.tasks.load_task("reaction", {})
    quiet, licking = outcomes(0), outcomes(60)
    for one, other in zip(quiet.outcomes, licking.outcomes, strict=True):
        assert (one.status, one.score) == (other.status, pytest.approx(other.score, abs=1e-4))
        assert one.time_ns == pytest.approx(other.time_ns, abs=2 * MS)
    for edge in (Pressed, Released):
        assert sum(event.button == "lick" for event in entries(licking, edge)) == 60
    assert replay(licking).passed


def glare(emulated, task, *orders, **options):
    usual = {"via": "serial", "rig": emulated.rig_name, "no_limits": True, "out": Path("s")}
    with mock.patch("upsy_hw.adapters.connect", return_value=emulated.adapter):
        record = run_with(Operator(*orders), task, seed=1, items=1, **usual | options)
    emulated.freeze(0.02)
    return record


def first_silence_ns(emulated):
    assert not levels(emulated.pins)
    return max(emulated.edges(channel, 0)[0] for channel in LOUD)


@pytest.mark.parametrize(
    "orders", [[(0.5, "stop")], [(0.5, "pause"), (2, "stop")]], ids=["stop", "pause"]
)
def test_an_operator_silences_the_laser_and_the_speaker(ports, orders):
    emulated = EmulatedRig(ports)
    record = glare(emulated, Glaring(), *orders)
    assert 0 <= first_silence_ns(emulated) - pin_time_ns(record, 0.5) < PROMISE_NS


def test_the_sessions_end_silences_them(ports):
    emulated = EmulatedRig(ports)
    record = glare(emulated, Glaring(then_s=0.3, noise=True), gap_s=0.1)
    assert 0 <= first_silence_ns(emulated) - pin_time_ns(record, 0.4) < 20 * MS


@pytest.mark.parametrize(
    ("mishap", "within_s"),
    [
        (lambda emulated: setattr(emulated.port, "plugged", False), 0.8),
        (lambda emulated: emulated.port.suspend(3 * S), 0.8),
        (lambda emulated: emulated.chip.reset(), 0.002),
        (lambda emulated: emulated.chip.hang(interrupts=True), 0.2),
        (lambda emulated: emulated.chip.hang(interrupts=False), 0.3),
    ],
    ids=["cable", "sleep", "reset", "hang", "dead hang"],
)
def test_a_lost_link_silences_them_and_they_do_not_come_back(ports, mishap, within_s):
    emulated = EmulatedRig(ports)
    emulated.run(0.1, Pulse(1, 0, "laser", 1, 9 * S), Play(2, 0, Tone(500, 9)))
    assert levels(emulated.pins) > LOUD
    lost_ns = emulated.chip.now_ns
    mishap(emulated)
    emulated.later(S, setattr, emulated.port, "plugged", True)
    emulated.run(4)
    assert not levels(emulated.pins) & LOUD
    for channel in LOUD:
        (off_ns,) = emulated.edges(channel, 0)
        assert off_ns - lost_ns < within_s * S


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_program_leaves_them_off_behind_a_port(emulate, spawn, how):
    board = emulate("ports")
    options = "--via", "serial", "--rig", "ports", "--port", board.port, "--no-limits"
    run = spawn("run", f"{protocols.__file__}:Glaring", *options)
    wait_until(lambda: levels(board.pins()) > LOUD, "the laser and the tone")
    run.send_signal(how)
    wait_until(lambda: not levels(board.pins()), "all to be off")
    on_s, off_s = [time_s for time_s, channel, _ in board.pins() if channel == "laser"][-2:]
    assert off_s - on_s < 8.9


def walk(rig, checked_as=None):
    loaded = load_rig(rig).rig
    needs = Needs(sensors=loaded.subjects_sensors(), axes=tuple(loaded.axes))
    emulated = EmulatedRig(rig, Technician(loaded), needs=needs)
    checked = load_rig(checked_as() if checked_as else rig).rig
    with workbench(checked, emulated.port) as bench:
        return emulated, {check.name: check for check in check_up(bench, 0.1, 1, print)}


@pytest.mark.parametrize(
    ("rig", "sensed"),
    [
        ("ports", {"input lick", "axis wheel"}),
        ("five", {"input hole5", "input magazine", "output reward"}),
    ],
)
def test_the_walk_covers_every_part(rig, sensed):
    emulated, checks = walk(rig)
    assert {check.result for check in checks.values()} == {"passed", "driven"}
    assert {checks[name].result for name in sensed} == {"passed"}
    for output in (*emulated.rig.pulsers(), *["speaker"] * bool(emulated.rig.speaker)):
        assert f"output {output}" in checks and emulated.edges(output)


def test_the_walk_finds_a_wheel_that_is_wired_backwards():
    _, checks = walk("ports", lambda: edited_rig("ports", axes={"wheel": {"pins": ["D3", "D2"]}}))
    assert checks["axis wheel"].result == "failed" and "backwards" in checks["axis wheel"].detail


def test_each_valve_is_flushed_and_a_new_box_keeps_no_calibration(emulate):
    board = emulate("ports")
    flush = "rig", "flush", "ports", "--port", board.port, "--seconds", 0.05
    assert list(upsy_json(*flush)["dispensers"]) == ["left", "right"]
    upsy(*flush, "--dispenser", "right")
    opened = [channel for _, channel, on in board.pins() if on and "reward" in channel]
    assert opened == ["reward.left", "reward.right", "reward.right"]

    weighed = {"calibration": {"date": "2026-01-31", "pulse_ms": [30], "volume_ul": [4]}}
    upsy("rig", "new", "two", "--from", edited_rig("ports", dispensers={"right": weighed}))
    assert load_rig("two").rig.dispensers["right"].calibration is None
