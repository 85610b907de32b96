"""`upsy rig` and `--via serial` as a user runs them, on a board at the wall clock's pace."""

import datetime
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness.emulated_rig import EmulatedRig, edited_rig, levels
from tests.support import upsy, upsy_json, wait_until
from upsy_hw.adapters.serial.checkup import check_up
from upsy_hw.adapters.serial.workbench import workbench
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.events import Reward
from upsy_hw.records.folder import Record
from upsy_hw.testing.probes import Echo, entries

RUN = "run", "number", "--via", "serial", "--no-limits"


def widths_ms(pins):
    edges = [time_s for time_s, channel, _ in pins if channel == "reward"]
    return [(off - on) * 1000 for on, off in zip(edges[::2], edges[1::2], strict=False)]


def test_sessions_take_turns_at_an_emulated_board(emulate):
    board = emulate("--agent", "ideal:latency_s=0.1")
    run = (*RUN, "--set", "ties=false", "--port", board.port)
    for _ in range(2):
        assert upsy_json(*run, "--items", 3, "--gap", 0.1)["correct"] == 3
    assert widths_ms(board.pins()) == pytest.approx([30] * 6, abs=0.1)
    wait_until(lambda: not levels(board.pins()), "all to be off")


def test_the_emulator_can_keep_the_wall_clocks_pace():
    via = "emulator:pace=wall,pins=pins.csv"
    upsy(
        "run", "number", "--via", via, "--agent", "ideal", "--items", 2, "--gap", 0.1, "--out", "s"
    )
    assert Record(Path("s")).manifest.interfaces[0].source.clock == "wall"
    assert ",lamp.left,1\n" in Path("pins.csv").read_text()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_task_process_killed_or_frozen_mid_pulse_leaves_all_off(emulate, spawn, how):
    rig = edited_rig("bench", dispenser={"kind": "hopper", "pulse_ms": 30_000})
    board = emulate("--rig", rig, "--agent", "ideal")
    run = spawn(*RUN, "--rig", rig, "--port", board.port, "--gap", 0)
    wait_until(lambda: "reward" in levels(board.pins()), "the hopper to rise")
    run.send_signal(how)
    wait_until(lambda: not levels(board.pins()), "all to be off")
    assert widths_ms(board.pins())[0] < 20_000


def test_a_full_disk_ends_the_session_with_all_off_and_the_record_readable(emulate):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    board = emulate("--agent", "ideal")
    run = (*RUN, "--port", board.port, "--gap", 0, "--out", "s")
    assert "Cannot write" in upsy(*run, expect=1, preexec_fn=fill_disk).stderr
    wait_until(lambda: not levels(board.pins()), "all to be off")
    record = Record(Path("s"))
    assert len(record.outcomes) > 5
    assert 0 < len(widths_ms(board.pins())) <= len(entries(record, Reward))
    assert max(widths_ms(board.pins())) < 30.1


def test_a_board_that_goes_for_good_is_a_fault(emulate, spawn):
    rig = edited_rig("bench", board={"recover_s": 1})
    board = emulate()
    arguments = (*RUN, "--rig", rig, "--port", board.port, "--out", "s")
    run = spawn(*arguments, stderr=subprocess.PIPE)
    wait_until(lambda: "lamp.left" in levels(board.pins()), "a prompt")
    board.process.kill()
    assert "not found again" in run.stderr.read() and run.wait() == 1
    assert Record(Path("s")).outcomes[-1].status == "void"


def test_a_box_gets_its_own_file_and_a_dated_calibration(emulate):
    board = emulate()
    assert "upsy rig new" in upsy("rig", "calibrate", "--port", board.port, expect=2).stderr
    path = Path(upsy_json("rig", "new", "one", "--from", "bench", "--serial-number", "A5")["file"])
    path.write_text("# By the window\n" + path.read_text())
    assert "already" in upsy("rig", "new", "ONE", expect=2).stderr

    weighing = "--pulse-ms", 20, "--pulse-ms", 40, "--pulses", 5, "--reward-ul", 4.008
    upsy("rig", "calibrate", "one", "--port", board.port, *weighing, input="0.01\nx\n0.05\n")
    assert widths_ms(board.pins()) == pytest.approx([20] * 5 + [40] * 5, abs=0.1)
    file = load_rig("one")
    assert file.rig.dispenser.pulse_ms == 25 and file.rig.reward_size == (
        pytest.approx(4.008),
        "ul",
    )
    assert (datetime.date.today() - file.rig.dispenser.calibration.date).days <= 1
    assert file.text.startswith("# By the window") and file.rig.board.serial_number == "A5"

    upsy("rig", "new", "two", "--from", "one")
    assert [(rig["name"], rig["reward"]) for rig in upsy_json("rig", "list")][-2:] == [
        ("one", "4.008 ul"),
        ("two", "1 pulse"),
    ]
    upsy("rig", "flush", "--rig", "one", "--port", board.port, "--seconds", 0.1)
    assert widths_ms(board.pins())[-1] == pytest.approx(100, abs=0.1)


def test_check_prints_the_wiring_and_fails_on_every_problem():
    assert "D8    dispenser.pin" in upsy("rig", "check").stdout
    rig = edited_rig("box", dispenser={"pin": 13}, sync={"pin": 0})
    assert len(upsy_json("rig", "check", rig, expect=1)["problems"]) == 2


def test_the_walk_drives_every_part_and_finds_a_stuck_button(rig_name):
    emulated = EmulatedRig(rig_name, Echo())
    emulated.box.contact("middle", True)
    emulated.box.subject.touch = lambda time_ns, touch=emulated.box.subject.touch: (
        set(touch(time_ns)) - {"middle"}
    )
    with workbench(emulated.rig, emulated.port) as bench:
        failed = [check for check in check_up(bench, 0.002, 0.5, print) if check.result == "failed"]
    assert [(check.name, check.detail[:11]) for check in failed] == [
        ("input middle", "always held")
    ]
    lights = [
        f"panel.{name}.{n}" for name, size in emulated.rig.lights().items() for n in range(size)
    ]
    assert [channel for _, channel, on in emulated.pins if on and "panel" in channel] == lights
    assert all(emulated.edges(output) for output in emulated.rig.pulsers())


def test_rig_test_fails_when_nobody_presses(emulate):
    rig = edited_rig("bench", outputs={"house": {"pulse_ms": 10}})
    result = upsy_json(
        "rig", "test", rig, "--port", emulate().port, "--dwell", 0, "--wait", 0, expect=1
    )
    failed = [check["name"] for check in result["checks"] if check["result"] == "failed"]
    assert failed == ["input left", "input middle", "input right"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--via", "serial", "--no-limits"], "with --port"),
        (
            ["--via", "serial", "--no-limits", "--port", "no-such-device"],
            "Cannot open the port no-such-device",
        ),
        (["--via", "serial", "--no-limits", "--port", "loop://"], "upsy rig flash"),
        (
            ["--via", "serial", "--no-limits", "--port", "loop://", "--agent", "ideal"],
            "Drop --agent",
        ),
        (["--via", "emulator"], "--agent"),
        (["--via", "emulator:pase=wall", "--agent", "ideal"], 'Did you mean "pace"'),
    ],
)
def test_a_wrong_start_names_its_cause_and_writes_nothing(arguments, message):
    assert message in upsy("run", "number", *arguments, expect=2).stderr
    assert not list(Path().iterdir())


def test_without_its_tools_the_emulator_gives_their_install_line(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt-get install" in upsy("rig", "emulate", expect=2).stderr
