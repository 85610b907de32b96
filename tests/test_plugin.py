"""A separate package, installed by pip, adds one of each kind with no edit to ours."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, upsy, upsy_json


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source = shutil.copytree(ROOT / "examples" / "plugin", tmp_path_factory.mktemp("src") / "p")
    site = tmp_path_factory.mktemp("site")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--quiet", "--target", site, source], check=True)
    return site


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))


def also_install(monkeypatch, entry_points):
    info = Path("more/other-1.0.dist-info").absolute()
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: other\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(entry_points)
    monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)


def outcomes(folder):
    entries = map(json.loads, Path(folder, "log.jsonl").read_text().splitlines())
    return [entry for entry in entries if entry["type"] == "item_ended"]


def test_its_names_are_unknown_until_it_is_installed():
    assert 'task "parity"' in upsy("run", "parity", "--agent", "ideal", expect=2).stderr


def test_a_file_named_without_its_ending_gets_a_hint():
    assert "write mine.py:Mine" in upsy("run", "mine:Mine", "--agent", "ideal", expect=2).stderr


def test_all_four_take_part_in_one_session_that_replays(installed):
    summary = upsy_json(
        *("run", "parity", "--agent", "subitiser:span=3", "--procedure", "warm-up:easy=7"),
        *("--via", "murky", "--items", 107, "--seed", 1, "--out", "s"),
    )
    assert (summary["ended"], summary["via"], summary["unscored"]) == ("items", "murky", 7)
    ended = outcomes("s")
    assert {o["score"] for o in ended if o["difficulty"] <= 3} == {1}
    assert {o["score"] for o in ended if o["difficulty"] == 4} == {1, -1}
    upsy("replay", "s")
    assert "parity" in [task["name"] for task in upsy_json("tasks")]


def test_it_passes_the_conformance_suites(installed):
    suites = shutil.copy(ROOT / "examples" / "plugin" / "test_parity.py", ".")
    done = subprocess.run([sys.executable, "-m", "pytest", suites], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_an_interfaces_settings_are_checked_and_reach_its_process(installed):
    run = ("run", "parity", "--agent", "ideal", "--items", 40, "--via")
    upsy(*run, "murky:misses=1", "--out", "s")
    assert {o["action"] for o in outcomes("s")} == {"right"}
    assert 'Did you mean "misses"' in upsy(*run, "murky:mises=1", expect=2).stderr


def test_its_records_are_measured_where_it_is_not_installed(installed, monkeypatch):
    run = upsy_json("run", "parity", "--agent", "subitiser", "--out", "s")
    monkeypatch.delenv("PYTHONPATH")
    assert upsy_json("measure", "s")["estimates"] == run["estimates"]
    assert "parity" in upsy("replay", "s", expect=2).stderr


def test_a_class_is_found_by_its_module_too(installed):
    summary = upsy_json(
        *("run", "upsy_parity.task:Parity", "--agent", "upsy_parity.agent:Subitiser,span=8"),
        *("--procedure", "upsy_parity.procedure:WarmUp", "--via", "upsy_parity.interface:Murky"),
    )
    assert summary["estimates"]["score"]["value"] == 1


def test_no_package_replaces_a_built_in_name_or_anothers(installed, monkeypatch):
    tasks = "number = upsy_parity.task:Parity\nparity = other:Parity\nbroken = absent:Task"
    also_install(monkeypatch, f"[upsy_hw.tasks]\n{tasks}\n")
    assert upsy_json("run", "number", "--agent", "ideal", "--items", 1)["task"] == "number"
    twice = upsy("run", "parity", "--agent", "ideal", expect=2).stderr
    assert "other:Parity or upsy_parity.task:Parity" in " ".join(twice.split())
    listing = upsy("tasks")
    assert "reversal" in listing.stdout
    assert "absent:Task" in listing.stderr
