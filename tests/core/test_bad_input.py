"""Whatever a user gets wrong, the message names the cause and the fix."""

import json
from pathlib import Path
from textwrap import indent

import numpy as np
import pytest

import upsy_hw
from tests.support import ROOT, upsy, upsy_json
from upsy_hw.config.spec import Spec
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay

IDEAL = ["number", "--agent", "ideal"]
TASK = """
from dataclasses import dataclass
from upsy_hw import Needs, TaskClass

@dataclass
class Side:
    name: str

class Mine(TaskClass[Side]):
    name = "mine"
    item_type = Side
    prize: float = 1.0

    def needs(self):
        return Needs({"left": 2}, ("left", "right"))

    def sample(self, random):
        return Side(random.choice(["left", "right"]))

    def difficulty(self, item):
        return 1

    async def play(self, stage, item):
"""
PLAY = """
print("chatter")
await stage.show(buttons=[item.name])
stage.score = (await stage.press()).button == item.name
await stage.reward(self.prize)
"""


def write_task(play=PLAY):
    Path("mine.py").write_text(TASK + indent(play, " " * 8))


def write_agent(act):
    Path("agent.py").write_text(
        "import numpy\n"
        "from upsy_hw import Press\n"
        "class Mine:\n"
        "    def __init__(self, side='left', wait=0): self.side, self.wait = side, wait\n"
        f"    def act(self, seen): {act}\n"
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["numbr", "--agent", "ideal"], ['task "numbr"', 'mean "number"']),
        (["number", "--agent", "webber"], ['agent "webber"', 'mean "weber"']),
        (["number", "--agent", "weber:w=-1"], ["w = '-1'", ">= 0"]),
        (["number", "--agent", "none.py:Mine"], ["none.py", "Check the path"]),
        (["number"], ["--agent", "--via serial"]),
        ([*IDEAL, "--set", "tie=false"], ['setting "tie"', 'mean "ties"']),
        ([*IDEAL, "--set", "draw=some"], ["draw", "lights, counts, sizes"]),
        ([*IDEAL, "--set", "m"], ["KEY=VALUE"]),
        ([*IDEAL, "--rig", "bnch"], ['rig "bnch"', 'mean "bench"']),
        ([*IDEAL, "--via", "zmk"], ['interface "zmk"', 'mean "zmq"']),
        ([*IDEAL, "--via", "zmq:speed=3"], ["Drop speed"]),
        (
            [*IDEAL, "--via", "sim", "--rig", "bench", "--set", "m=16"],
            ['"left" has 8 lights', "--rig box"],
        ),
        ([*IDEAL, "--rig", "box", "--set", "draw=sizes"], ['panel "left"', "draw=lights"]),
        (["number", "--via", "serial", "--no-limits", "--port", "no-such-port"], ["no-such-port"]),
        (["number", "--via", "serial", "--no-limits"], ["--port"]),
        ([*IDEAL, "--port", "COM3"], ["--via serial"]),
        ([*IDEAL, "--items", "0"], ["items", ">= 1"]),
        ([*IDEAL, "--gap", "nan"], ["gap"]),
        ([*IDEAL, "--partner", "random"], ["one seat"]),
    ],
)
def test_bad_input_exits_2_with_nothing_written(arguments, words):
    done = upsy("run", *arguments, "--json", expect=2)
    assert all(word in done.stderr for word in words), done.stderr
    assert done.stdout == ""
    assert not list(Path().iterdir())


def test_a_folder_is_never_overwritten():
    upsy("run", *IDEAL, "--out", "s")
    before = Path("s/log.jsonl").read_bytes()
    assert "never overwritten" in upsy("run", *IDEAL, "--out", "s", expect=2).stderr
    assert Path("s/log.jsonl").read_bytes() == before


@pytest.mark.parametrize("via", ["direct", "zmq"])
def test_a_users_own_task_and_agent_run_and_what_they_print_stays_out_of_the_json(via):
    write_task()
    write_agent("print('hm'); return Press(self.side, self.wait) if seen.lit else None")
    agent = "agent.py:Mine,side=right,wait=0.25"
    summary = upsy_json(
        "run", "mine.py:Mine", "--agent", agent, "--via", via, "--set", "prize=2", "--out", "s"
    )
    outcomes = Record(Path("s")).outcomes
    assert 0 < summary["correct"] < summary["items"] == 100
    assert {(o.action, o.rewards) for o in outcomes} == {("right", 2)}
    assert upsy_json("replay", "s") == {"passed": True, "items": 100, "difference": None}


def test_replay_runs_no_code_that_has_changed_or_that_came_with_the_record():
    write_task()
    upsy("run", "mine.py:Mine", "--agent", "random", "--out", "s")
    manifest = json.loads(Path("s/manifest.json").read_text())
    manifest["task"]["file"] = f"{Path('mine.py').rename('s/mine.py').resolve()}:Mine"
    write_task(PLAY.replace("== item", "!= item"))
    assert "--task" in upsy("replay", "s", expect=2).stderr
    assert "Item 0" in upsy("replay", "s", "--task", "mine.py:Mine", expect=1).stderr
    Path("s/manifest.json").write_text(json.dumps(manifest))
    assert "--task" in upsy("replay", "s", expect=2).stderr


@pytest.mark.parametrize("via", ["direct", "zmq"])
def test_an_agent_that_raises_ends_the_session_as_a_fault_with_that_item_void(via):
    write_agent("return Press('left', 1 / (2 - seen.item)) if seen.lit else None")
    done = upsy("run", "number", "--agent", "agent.py:Mine", "--via", via, "--json", expect=1)
    assert "ZeroDivisionError at agent.py, line 5" in done.stderr
    summary = json.loads(done.stdout)
    assert (summary["ended"], summary["items"], summary["void"]) == ("fault", 2, 1)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("return 'left'", "Return a Press"),
        ("return Press('lft')", 'mean "left"'),
        ("return Press('left', -1)", "after_s=-1"),
        ("return Press('left', float('nan'))", "after_s=nan"),
        ("return Press('left', 1e308)", "after_s=1e+308"),
        ("return Press('left', numpy.ones(2))", "after_s=array"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_an_agents_bad_answer_is_named(act, cause):
    write_agent(act)
    end = upsy_hw.run("number", "agent.py:Mine").end
    assert (end.ended, cause in end.reason) == ("fault", True), end.reason


@pytest.mark.parametrize(
    ("play", "cause"),
    [
        ("await stage.show(right=[1])", 'panel "right"'),
        ("await stage.show(left=[1, 1, 1])", "got 3 lights"),
        ("await stage.show(left=[2])", "neither 0 nor 1"),
        ("await stage.press('up')", 'button "up"'),
        ("await stage.reward(-1)", "penalties=True"),
        ("stage.score = 2", "outside its range"),
        ("stage.score = float('nan')", "outside its range"),
        ("import asyncio; await asyncio.sleep(0)", "only its stage"),
        ("while True: await stage.show()", "no wait"),
        ("while True: await stage.wait(0)", "without any time passing"),
        ("{}['x']", "KeyError at mine.py"),
        ("raise SystemExit", "SystemExit at mine.py"),
    ],
)
def test_a_tasks_mistake_is_named_and_never_scored(play, cause):
    write_task(play)
    result = upsy_hw.run("mine.py:Mine", "random")
    assert (result.end.ended, cause in result.end.reason) == ("fault", True), result.end.reason
    assert [outcome.status for outcome in result.outcomes] == ["void"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("ideal", ("ideal", {})),
        ("weber:w=0.2, lapse = 0.1", ("weber", {"w": "0.2", "lapse": "0.1"})),
        (r"C:\my lab\a.py:Mine,x=1", (r"C:\my lab\a.py:Mine", {"x": "1"})),
        ("sim:controller=c.py:Drive,at=1,2", ("sim", {"controller": "c.py:Drive", "at": "1,2"})),
        ("remote:bind=tcp://127.0.0.1:5", ("remote", {"bind": "tcp://127.0.0.1:5"})),
    ],
)
def test_specs_are_split_as_typed(spec, expected):
    assert Spec.parse(spec) == Spec(*expected)


@pytest.mark.parametrize(
    ("was", "now", "cause"),
    [
        ("async def play", "def play", "async def"),
        ("(self, stage, item)", "(self, stage)", "TypeError"),
        ("item_type = Side", "item_type = int", "item_type"),
        ("return Side(", "return iter(", "no form in JSON"),
        ("return Side(", "return Sid(", "NameError at mine.py"),
        ("def difficulty", "def dificulty", "must define: difficulty"),
        ("    prize:", "    def score_range(self): return 0, 0\n    prize:", "score_range"),
        ("    prize:", "    def parameters(self, item): pass\n    prize:", "its parameters"),
        ("    prize:", "    def difficulty_range(self): return 9\n    prize:", "difficulty_range"),
        ("    prize:", "    default_items = 0\n    prize:", "default_items"),
        ('name = "mine"', "name = 7", "its name"),
        ("    prize:", "    def ideal(self, latency_s): 1 / 0\n    prize:", "ZeroDivisionError"),
    ],
)
def test_a_task_that_cannot_work_is_refused_before_a_subject_meets_it(was, now, cause):
    Path("mine.py").write_text(TASK.replace(was, now) + "        pass")
    with pytest.raises(upsy_hw.InputError, match=cause):
        upsy_hw.run("mine.py:Mine", "ideal")
    assert not Path("runs").exists()


def test_an_item_is_recorded_as_it_was_drawn_though_the_task_changes_it():
    write_task(PLAY + "item.name = 'used'")
    assert replay(upsy_hw.run("mine.py:Mine", "random")).passed


def test_parameters_that_go_wrong_in_a_session_leave_its_record_readable():
    method = "    def parameters(self, item): return None if item.name == 'used' else {}\n"
    source = TASK.replace("    prize:", method + "    prize:") + "        item.name = 'used'"
    Path("mine.py").write_text(source)
    result = upsy_hw.run("mine.py:Mine", "random")
    assert "not a dict" in result.end.reason and result.summary()["ended"] == "fault"


@pytest.mark.parametrize("lights", ["arange(2) > 0", "arange(2.0)", "arange(2).reshape(2, 1)"])
def test_a_panel_may_be_any_numpy_array_of_zeros_and_ones(lights):
    write_task(f"from numpy import arange\nawait stage.show(left={lights})")
    log = (upsy_hw.run("mine.py:Mine", "random", items=1).folder / "log.jsonl").read_text()
    assert '"panels":{"left":[0,1]}' in log


def test_numpys_numbers_and_paths_are_taken_for_what_they_are():
    rig = ROOT / "rigs" / "box.toml"
    result = upsy_hw.run("number", "ideal", settings={"m": np.int64(9)}, seed=np.int8(4), rig=rig)
    manifest = result.manifest
    assert (manifest.task.settings["m"], manifest.seed, manifest.rig.name) == (9, 4, "box")


def test_a_time_limit_too_short_for_an_item_of_many_turns_is_pointed_out():
    def notes(**options):
        return " ".join(upsy_hw.run("reversal", "random", items=2, **options).summary()["notes"])

    assert "cut off 2 of the items" in notes(time_limit_s=5)
    assert "cut off" not in notes()
