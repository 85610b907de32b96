from itertools import product
from pathlib import Path

import pytest

import upsy_hw
from tests.support import ROOT, upsy, upsy_json
from upsy_hw import InputError
from upsy_hw.measures.compare.discriminate import discriminate
from upsy_hw.records.dataset import load
from upsy_hw.reports.discrimination import with_notes
from upsy_hw.tasks import task_classes


def test_a_battery_gives_every_class_and_a_profile_with_intervals():
    summary = upsy_json("battery", "--agent", "ideal", "--items", 6, "--seed", 1, "--out", "b")
    traits = {name: kind().traits() for name, kind in task_classes().items()}
    assert summary["tasks"].keys() == {name for name in traits if traits[name].has_score}
    for name, part in summary["tasks"].items():
        score = part["estimates"]["score"]
        assert part["items"] == 6
        if traits[name].independent is False:
            assert score["low"] is None
        else:
            assert score["low"] < score["value"] <= score["high"]
    assert "profile" in Path(summary["report"]).read_text().lower()


def test_a_battery_takes_own_classes_and_settings_for_each():
    own = f"{ROOT / 'examples' / 'symmetry.py'}:Symmetry"
    upsy("battery", own, "number", "--set", "number.m=3", "--agent", "random", "--out", "b")
    assert '"m": 3' in Path("b/number/manifest.json").read_text()
    assert Path("b/symmetry/log.jsonl").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["number", "maze", "--rig", "bench", "--agent", "ideal"], "cannot give maze"),
        (["number", "reaction", "--agent", "weber"], "which reaction lacks"),
        (["number", "--set", "m=3", "--agent", "ideal"], "--set TASK.m=3"),
        (["number", "number", "--agent", "ideal"], "each class once"),
        (["number"], "--agent"),
        (["number", "maze", "--agent", "ideal", "--via", "sim:video=v.mp4"], "one session"),
    ],
)
def test_a_battery_that_cannot_finish_does_not_start(arguments, message):
    assert message in upsy("battery", *arguments, "--out", "b", expect=2).stderr
    assert not Path("b").exists()


def test_a_broken_class_is_refused_before_any_session():
    Path("late.py").write_text(
        "from upsy_hw.tasks.number import Number\n"
        "class Late(Number, frozen=True):\n"
        "    name = 'late'\n"
        "    def sample(self, random): raise RuntimeError('no item')\n"
    )
    done = upsy("battery", "number", "late.py:Late", "--agent", "ideal", "--out", "b", expect=2)
    assert "no item" in done.stderr and not Path("b").exists()


def test_a_session_that_cannot_start_leaves_a_report_of_those_before():
    Path("agent.py").write_text(
        "import pathlib\n"
        "class InTheWay:\n"
        "    def act(self, seen): pathlib.Path('b/matching').touch()\n"
    )
    run = ("battery", "number", "matching", "--agent", "agent.py:InTheWay", "--out", "b")
    assert "already exists" in upsy(*run, expect=1).stderr
    assert Path("b/report.html").exists()


def population(name, agent, size, tasks=("number",), first_seed=0, items=40):
    for n, task in product(range(first_seed, first_seed + size), tasks):
        upsy_hw.run(task, agent, items=items, seed=n, subject=f"{name}{n}", out=f"{name}/{task}{n}")
    return load([Path(name)]).sessions


def test_the_chosen_items_are_where_the_populations_differ():
    tasks = ("number", "matching")
    population("a", "ideal", 16, tasks), population("b", "fading", 16, tasks, first_seed=100)
    found = upsy_json("discriminate", "a", "b", "--best", 2)
    assert [(kind["task"], kind["difficulty"]) for kind in found["kinds"]] == [
        ("matching", [16, 16]),
        ("matching", [8, 8]),
    ]
    assert (found["unit"], found["fresh"], found["wrong"]) == ("subject", [8, 8], [0, 0])
    assert found["error_rate"]["high"] == pytest.approx(1 - 0.025 ** (1 / 8))
    assert "0 of 8 misjudged" in upsy("discriminate", "a", "b").stdout


def test_twins_cannot_be_told_apart_however_the_items_are_chosen():
    first = population("a", "weber:w=0.4", 60)
    second = population("b", "weber:w=0.4", 60, first_seed=100)
    found = [discriminate(first, second, seed=seed) for seed in range(10)]
    assert sum(one["error_rate"]["value"] for one in found) / 10 == pytest.approx(0.5, abs=0.08)
    assert all("not shown to beat a coin" in with_notes(one, ())["notes"][0] for one in found)


def test_populations_that_cannot_be_compared_are_refused():
    first, second = population("a", "ideal", 2), population("b", "ideal", 2, ("matching",))
    for other, message in [(first, "in both"), (second[:1], "at least 2"), (second, "No kind")]:
        with pytest.raises(InputError, match=message):
            discriminate(first, other)
