"""Sessions that end badly, most of them against the real firmware on a port."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import upsy_hw
from tests.support import UPSY, require_tool, upsy_json, wait_until
from upsy_hw.model.errors import FaultError
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay

LOG = Path("s/log.jsonl")


@contextmanager
def session_in_its_third_item():
    """The subject answers two items and no more, so that the third is sure to be running."""
    require_tool("gcc")
    Path("tiring.py").write_text(
        "from upsy_hw import Press\n"
        "class Tiring:\n"
        "    def act(self, seen):\n"
        "        return Press('left', 0.05) if seen.lit and seen.item < 2 else None\n"
    )
    pipe = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*UPSY, "rig", "emulate", "--agent", "tiring.py:Tiring"], **pipe
    ) as board:
        port = board.stdout.readline().strip()
        box = ("--via", "serial", "--no-limits", "--port", port)
        run = [*UPSY, "run", "number", *box, "--out", "s", "--json"]
        with subprocess.Popen([*run, "--gap", "0.2", "--time-limit", "600"], **pipe) as session:
            children = []
            try:
                wait_until(lambda: LOG.exists() and in_third_item(), "the third item")
                children = psutil.Process(session.pid).children(recursive=True)
                assert children
                yield session, children
                wait_until(lambda: not any(map(is_alive, children)), "the children to exit", 10)
            finally:
                for process in (session, board, *children):
                    with suppress(psutil.Error):
                        process.kill()


def in_third_item():
    log = LOG.read_text()
    return log.count('"answered"') == 2 and log.count("item_started") > log.count("item_ended")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_after_sigkill_the_record_has_every_finished_item_and_nothing_is_left_running():
    with session_in_its_third_item() as (session, children):
        sockets = [
            s for p in (psutil.Process(session.pid), *children) for s in p.net_connections("unix")
        ]
        assert not [socket.laddr for socket in sockets if socket.laddr]
        session.kill()
    assert upsy_json("measure", "s")["items"] == 2
    assert replay(Record(Path("s"))).passed


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_closes_the_record_and_exits_130(interruption):
    with session_in_its_third_item() as (session, _):
        session.send_signal(interruption)
        summary = json.loads(session.communicate(timeout=60)[0])
    assert (session.returncode, summary["ended"], summary["items"]) == (130, "stopped", 2)
    assert Record(Path("s")).outcomes[-1].status == "stopped"


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_adapter_ends_the_run_as_a_fault_with_that_item_void(death):
    with session_in_its_third_item() as (session, children):
        children[0].send_signal(death)
        died = time.time()
        summary = json.loads(session.communicate(timeout=60)[0])
    assert (session.returncode, summary["ended"], summary["items"]) == (1, "fault", 2)
    assert Record(Path("s")).outcomes[-1].status == "void"
    assert LOG.stat().st_mtime - died < 5


@pytest.mark.parametrize("via", ["direct", "zmq"])
def test_one_signal_ends_a_session_whose_agent_hangs(via):
    Path("stuck.py").write_text(
        "class Stuck:\n"
        "    def act(self, seen):\n"
        "        print('stuck', flush=True)\n"
        "        while True: pass\n"
    )
    run = [*UPSY, "run", "number", "--agent", "stuck.py:Stuck", "--via", via, "--out", "s"]
    with subprocess.Popen(run, stderr=subprocess.PIPE) as session:
        assert session.stderr.readline() == b"stuck\n"
        session.terminate()
        assert session.wait(60) == 130
    assert Record(Path("s")).end.ended == "stopped"


@pytest.mark.parametrize("error", [RuntimeError, SystemExit])
def test_an_adapter_that_fails_to_start_with_a_thread_running_is_not_waited_for(error, capfd):
    class Unlucky:
        def __init__(self):
            self.device = "arm"

        def __setstate__(self, state):
            threading.Thread(target=time.sleep, args=(3600,)).start()
            raise error("no arm")

        def act(self, seen):
            return None

    with pytest.raises(FaultError, match="stopped as it started"):
        upsy_hw.run("number", Unlucky(), via="zmq", items=1)
    assert "no arm" in capfd.readouterr().err


def test_a_closed_terminal_leaves_an_end_in_the_record():
    Path("slow.py").write_text(
        "import time\nclass Slow:\n    def act(self, seen):\n        time.sleep(0.01)\n"
    )
    window, terminal = os.openpty()
    run = [*UPSY, "run", "number", "--agent", "slow.py:Slow", "--items", "99999", "--out", "s"]
    with subprocess.Popen(run, preexec_fn=lambda: os.login_tty(terminal)) as session:
        os.close(terminal)
        wait_until(LOG.exists, "the session")
        os.close(window)
        session.send_signal(signal.SIGHUP)  # As the shell passes it on.
        # That second signal ends the process if it comes once the record is closed.
        assert session.wait(60) in (130, -signal.SIGHUP)
    end = Record(Path("s")).end
    assert (end.ended, end.reason) == ("stopped", "Its terminal was closed.")


def test_under_nohup_a_hang_up_changes_nothing():
    class HangsUp:
        def act(self, seen):
            signal.raise_signal(signal.SIGHUP)

    earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert upsy_hw.run("number", HangsUp(), items=2).end.ended == "items"
    finally:
        signal.signal(signal.SIGHUP, earlier)


def test_output_that_no_one_reads_leaves_the_record_whole():
    run = [*UPSY, "run", "number", "--agent", "random", "--items", "5", "--out", "s"]
    with subprocess.Popen(run, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as session:
        session.stdout.close()
        assert b"Traceback" not in session.stderr.read()
    assert Record(Path("s")).end.ended == "items"
