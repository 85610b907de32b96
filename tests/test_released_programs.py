"""The programs that a release showed its users run unchanged. Never edit those in released/."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, UPSY, upsy, upsy_json

RELEASED = ROOT / "tests" / "released" / "1"


@pytest.fixture(autouse=True)
def _examples():
    shutil.copytree(RELEASED / "examples", ".", dirs_exist_ok=True)


def test_a_task_class_passes_its_audit_and_replays():
    upsy("audit", "symmetry.py:Symmetry")
    summary = upsy_json("run", "symmetry.py:Symmetry", "--agent", "ideal", "--out", "s")
    assert summary["correct"] == summary["items"] == 100
    upsy("replay", "s", "--task", "symmetry.py:Symmetry")


def test_an_agent_learns_on_a_schedule():
    agent = "learner.py:Learner,memory=pip.json"
    day = ("run", "number", "--schedule", RELEASED / "schedule.toml", "--subject", "pip")
    assert "stage 1 of" in upsy(*day, "--agent", agent).stderr
    assert "stage 2 of" in upsy(*day, "--agent", agent).stderr
    assert Path("pip.json").exists()


def test_a_remote_client_takes_a_session():
    command = [*UPSY, "run", "number", "--set", "ties=false", "--via", "remote", "--items", "9"]
    with subprocess.Popen([*command, "--out", "s"], stderr=subprocess.PIPE, text=True) as task:
        try:
            address = next(m[0] for line in task.stderr if (m := re.search(r"tcp://\S+", line)))
            subprocess.run([sys.executable, "remote_client.py", address], check=True, timeout=60)
            assert task.wait(60) == 0
        finally:
            task.kill()
    assert upsy_json("measure", "s")["correct"] == 9


def test_a_robot_file_and_its_controller_work():
    via = "sim:robot=robot/gantry.toml,controller=robot/glance.py:Glance"
    summary = upsy_json("run", "number", "--via", via, "--items", 3, "--seed", 1)
    assert (summary["ended"], summary["items"], summary["unanswered"]) == ("items", 3, 0)


def test_a_policy_is_trained_and_measured():
    printed = subprocess.check_output([sys.executable, "train_task.py"], text=True)
    assert float(printed.split()[1]) > 0.7


def test_a_table_imports():
    roles = ("subject=animal", "group=species", "session=day", "choice=chose", "latency=seconds")
    columns = [word for role in roles for word in ("--column", role)]
    summary = upsy_json("import", "trials.csv", "--task", "number", "--out", "birds", *columns)
    assert summary["items"] == 192


def test_a_study_runs():
    outcome = upsy_json("study", "study.toml", "--out", "study", "--workers", 1)
    assert (outcome["ran"], outcome["failed"]) == (12, [])


@pytest.mark.parametrize("study", ["plain", "yoked"])
def test_a_finished_study_is_not_run_again(study):
    shutil.copytree(RELEASED / "studies", "lab")
    outcome = upsy_json("study", f"lab/{study}.toml", "--out", f"lab/{study}")
    assert (outcome["resumed"], outcome["ran"]) == (1, 0)
