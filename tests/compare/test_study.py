import shutil
import signal
import subprocess
from pathlib import Path

import PIL.Image
import pytest
from distributed import LocalCluster

from tests.compare.support import command, outcomes, refusal, write
from tests.support import UPSY, upsy, upsy_json, wait_until
from upsy_hw import InputError
from upsy_hw.records.dataset import load
from upsy_hw.studies.design import read_study
from upsy_hw.studies.running import run_study

STUDY = """\
tasks = ["number", "reaction"]
agents = ["random", "ideal"]
seeds = 2
items = 10
"""
AGENTS = """\
import os, pathlib, signal, time
from upsy_hw import Press

HERE = pathlib.Path(__file__).parent

class Left:
    def act(self, seen):
        print("noise")
        return Press("left") if seen.lit else None

class DiesOnce(Left):
    def act(self, seen):
        if seen.item == 3 and not (HERE / "died").exists():
            (HERE / "died").touch()
            os._exit(9)
        return super().act(seen)

class Waits(Left):
    def act(self, seen):
        while not (HERE / "go").exists():
            time.sleep(0.02)
        return super().act(seen)

class Raises(Left):
    def act(self, seen):
        assert (HERE / "go").exists()
        return super().act(seen)
"""


def logs(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("log.jsonl")}


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_lists_are_crossed():
    text = STUDY + 'via = ["direct", "zmq"]\ntime-limit = 5\n[set]\nm = [4, 8]\nn = 3\n'
    jobs = read_study(Path(write("s.toml", "\ufeff" + text.replace("\n", "\r\n"))))
    assert len({job.folder for job in jobs}) == len(jobs) == 2 * 2 * 2 * (2 + 1)
    first = jobs[0].options
    assert (first.group, first.subject) == ("random via direct m=4", "random #1")
    assert (first.settings, first.time_limit_s) == ({"m": 4, "n": 3}, 5)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("itemz = 3", 'Did you mean "items"'),
        ('via = ["direct", "simm"]', 'Did you mean "sim"'),
        ("via = []", "no value"),
        ("gap = [1, 1]", "twice"),
        ("gap = -1", "gap"),
        ("seed = 1", "twice"),
        ("set = {mm = 3}", 'Unknown setting "mm"'),
        ('rig = "bench"\nset = {m = 20}', "--rig box"),
        ('rig = "absent.toml"', "no file"),
        ("version = 2", "Upgrade"),
        (f"gap = {list(range(200))}\nminutes = {list(range(1, 200))}", "limit of 100,000"),
    ],
)
def test_a_bad_study_is_refused_before_it_starts(line, said):
    assert said in refusal("study --out out", write("s.toml", STUDY + line))


def test_any_workers_give_the_same_sessions_even_if_one_dies(scheduler):
    write("agents.py", AGENTS)
    write("s.toml", 'task = "number"\nagents = ["random", "agents.py:DiesOnce"]\nseeds = 3\n')
    outcome = upsy_json("study", "s.toml", "--out", "two", "--workers", 2)
    assert (outcome["ran"], outcome["failed"]) == (6, [])
    assert Path("died").exists()
    command("study s.toml --out one --scheduler", scheduler)
    assert logs("one") == logs("two")
    command("run number --agent random --seed 3 --out alone")
    assert outcomes("alone") == outcomes("one/number/random/seed-3")


def test_an_interrupted_study_resumes():
    write("agents.py", AGENTS)
    write("s.toml", 'task = "number"\nagents = ["ideal", "agents.py:Waits"]\nitems = 5\n')
    arguments = ["study", "s.toml", "--out", "out", "--workers", "2"]
    with subprocess.Popen([*UPSY, *arguments], stderr=subprocess.PIPE, text=True) as study:
        wait_until(Path("out/number/ideal/seed-1").exists, limit_s=200)
        assert "is running" in upsy(*arguments, expect=2).stderr
        study.send_signal(signal.SIGINT)
        assert "Traceback" not in study.stderr.read()
    assert study.returncode == 130
    Path("go").touch()
    outcome = upsy_json(*arguments)
    assert (outcome["resumed"], outcome["ran"]) == (1, 1)


def test_a_study_grows_but_does_not_change_under_its_results(scheduler):
    line = f"study s.toml --out out --scheduler {scheduler}"
    write("s.toml", STUDY)
    command(line)
    write("s.toml", STUDY.replace("seeds = 2", "seeds = 3"))
    grown = command(line)
    assert (grown["resumed"], grown["ran"]) == (8, 4)
    write("s.toml", STUDY.replace("items = 10", "items = 20"))
    assert "other options" in refusal(line)
    assert "never overwritten" in refusal(line.replace("--out out", "--out ."))


def test_a_fault_fails_its_session_alone_and_is_run_again(scheduler):
    write("agents.py", AGENTS)
    jobs = read_study(
        Path(write("s.toml", 'task = "number"\nagents = ["agents.py:Raises", "ideal"]'))
    )
    (failure,) = run_study(jobs, Path("out"), scheduler=scheduler).failed
    assert "AssertionError" in failure["reason"]
    Path("go").touch()
    again = run_study(jobs, Path("out"), scheduler=scheduler)
    assert (again.resumed, again.ran, again.failed) == (1, 1, [])


def test_workers_need_none_of_the_studys_files(scheduler):
    Path("lab").mkdir()
    write("lab/agents.py", AGENTS)
    write("t.csv", "subject,left,right,choice\n" + "Rex,1,2,left\nBo,3,1,left\nBo,1,2,left\n" * 3)
    command("import t.csv --task number --out lab/dogs")
    write("lab/s.toml", 'task = "number"\nagent = "agents.py:Left"\nyoke = "dogs"\nseeds = 2')
    jobs = read_study(Path("lab/s.toml"))
    shutil.move("lab", "elsewhere")
    assert run_study(jobs, Path("out"), scheduler=scheduler).failed == []
    agents = {record.manifest.subjects[0].agent for record in load([Path("out")])}
    assert agents == {f"{Path('lab/agents.py').resolve()}:Left"}
    (found,) = command("compare elsewhere/dogs out")["differences"]
    assert found["paired"]
    assert [side["items"] for side in found["sides"]] == [9, 18]


@pytest.mark.parametrize(("scheme", "other"), [("mqtt://", "swordfish"), ("", "a@b/,x=c")])
def test_a_brokers_password_is_in_no_name_and_no_digest(scheme, other):
    def jobs(password):
        brokers = [f"{scheme}lab:{password}@127.0.0.1:{port}" for port in (1, 2)]
        Path("s.toml").write_text(f'task = "number"\nagent = "ideal"\nmqtt = {brokers}')
        return [(j.folder, j.options.group, j.digest) for j in read_study(Path("s.toml"))]

    assert jobs("sesame") == jobs(other)
    assert len(set(jobs("sesame"))) == 2


def test_an_agents_key_is_in_no_name_and_tells_no_conditions_apart():
    Path("a.py").write_text("class A:\n def __init__(self, api_key): pass\n def act(self, _): pass")
    Path("s.toml").write_text('task = "number"\nagent = "a.py:A,api_key=sesame"\nseeds = 2')
    jobs = read_study(Path("s.toml"))
    assert [job.options.subject for job in jobs] == [f"a.py:A,api_key=... #{n}" for n in (1, 2)]
    assert "sesame" not in repr([(job.folder, job.options.group) for job in jobs])

    Path("s.toml").write_text('task = "number"\nagents = ["a.py:A,api_key=a", "a.py:A,api_key=b"]')
    with pytest.raises(InputError, match="differ only in a password or a key"):
        read_study(Path("s.toml"))


def test_pictures_are_found_from_the_studys_folder_and_held_to_when_it_resumes():
    def draw(folder, *names):
        Path(folder).mkdir(parents=True, exist_ok=True)
        for shade, name in enumerate(names):
            PIL.Image.new("L", (8, 8), 50 * shade).save(f"{folder}/{name}.png")

    draw("pics", "wrong", "place")
    draw("lab/area")
    study = Path("lab/study.toml")
    study.write_text('tasks = ["matching"]\nagents = ["random"]\n[set]\npictures = "pics"')
    with pytest.raises(InputError, match="start from its own folder"):
        read_study(study)
    draw("lab/pics", "a", "b")
    (job,) = read_study(study)
    assert job.options.settings == {"pictures": str(Path("lab/pics").resolve())}
    draw("lab/pics", "b", "a")
    assert read_study(study)[0].digest != job.digest

    study.write_text('tasks = ["number"]\nagents = ["random"]\n[set]\ncontrol = "area"')
    assert read_study(study)[0].options.settings == {"control": "area"}
