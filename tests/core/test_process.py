"""What a session asks of the computer that it runs on, and what it leaves behind."""

import shlex
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import upsy_hw
from tests.support import ROOT, UPSY, upsy, upsy_json
from upsy_hw.model.errors import needs_extra
from upsy_hw.session.awake import keeping_awake

LINGERING = """\
import threading
from upsy_hw import Press

class Lingering:
    thread = None

    def act(self, seen):
        if not self.thread:
            self.thread = threading.Thread(target=threading.Event().wait)
            self.thread.start()
        return Press("left") if seen.lit else None
"""


@pytest.mark.parametrize("via", ["direct", "zmq"])
def test_a_thread_that_never_ends_does_not_hold_up_the_command(via):
    Path("agent.py").write_text(LINGERING)
    run = ("run", "number", "--agent", "agent.py:Lingering", "--via", via, "--items", 3)
    assert upsy_json(*run, timeout=120)["ended"] == "items"


@pytest.mark.parametrize(("via", "kept"), [("emulator:pace=wall", [False, True]), ("direct", [])])
def test_the_computer_stays_awake_for_a_whole_session_on_a_wall_clock(via, kept, monkeypatch):
    had_record = []

    @contextmanager
    def running(on_fail):
        had_record.append(Path("s").exists())
        yield
        had_record.append("session_ended" in Path("s/log.jsonl").read_text())

    monkeypatch.setattr("wakepy.keep.running", running)
    upsy_hw.run("number", "ideal", via=via, items=1, gap_s=0, out="s")
    assert had_record == kept


def test_a_computer_that_cannot_be_kept_awake_is_named(monkeypatch, caplog):
    monkeypatch.setenv("WAKEPY_FORCE_FAILURE", "1")
    with keeping_awake():
        assert "set never to sleep" in caplog.text


@pytest.mark.parametrize("system", ["Linux", "Windows", "Darwin"])
def test_pybullet_comes_from_pip_only_where_it_has_a_wheel(system, monkeypatch):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    (pybullet,) = (r for r in map(Requirement, extras["sim"]) if r.name == "pybullet")
    platform = {"Windows": "win32"}.get(system, system.lower())
    assert pybullet.marker.evaluate({"sys_platform": platform}) == (system == "Linux")

    monkeypatch.setattr("upsy_hw.model.errors.system", lambda: system)
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(upsy_hw.InputError) as refusal, needs_extra("sim", "--via sim"):
        import_module("pybullet")
    assert ("conda-forge" in str(refusal.value)) == (system != "Linux")


def test_a_command_started_with_its_streams_closed_leaves_a_whole_record():
    Path("agent.py").write_text(LINGERING.replace("if not self.thread:", "if print(seen):"))
    run = shlex.join([*UPSY, "run", "number", "--agent", "agent.py:Lingering", "--via", "zmq"])
    subprocess.run(f"{run} --items 3 --out s <&- >&- 2>&-", shell=True, check=True)
    upsy("replay", "s")
