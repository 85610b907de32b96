"""Many logs at once, logs under the wrong name, and logs that are imported again."""

from pathlib import Path

import pytest

import upsy_hw
from tests.compare.support import command, refusal, write
from tests.logs.support import FED3, PYCONTROL_TSV, PYCONTROL_TXT, medpc, noted
from upsy_hw.tables.logs import log

TRIALS = "import --format pycontrol --trial cue --correct reward"
SAMPLES = {
    "pycontrol": PYCONTROL_TXT,
    "medpc": medpc(L=[1, 2]),
    "fed3": FED3,
    "bpod": "MATLAB 5.0 MAT-file\0",
    "nwb": "\x89HDF\r\n\x1a\n\0",
}


@pytest.fixture
def folder():
    Path("rig/m7").mkdir(parents=True)
    write("rig/a.tsv", PYCONTROL_TSV.replace("cue", "other").replace("-02T", "-03T"))
    write("rig/b.tsv", PYCONTROL_TSV)
    write("rig/m7/old.txt", PYCONTROL_TXT)
    write("rig/task.py", "states = ['cue']\n")
    write("rig/._b.tsv", PYCONTROL_TSV[:50])
    return "rig"


def test_a_folder_is_one_subjects_sessions_in_order_of_their_real_starts(folder):
    summary = command(f"{TRIALS} --out out", folder)
    assert (summary["subjects"], summary["items"], summary["correct"]) == (1, 4, 2)
    assert noted(summary, "left out: task.py.") and not noted(summary, "several sources")
    sessions = upsy_hw.load("out").sessions
    assert list(sessions.date) == ["2019-05-06", "2024-03-02", "2024-03-03"]
    assert sessions.task_class.nunique() == 1


def test_one_damaged_log_leaves_nothing_of_the_others(folder):
    write("rig/z.tsv", PYCONTROL_TSV[:300])
    assert "z.tsv looks cut off" in refusal(f"{TRIALS} --out out", folder)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_log_without_its_format_or_with_another_is_recognised(name):
    Path("rig").mkdir()
    file = write("rig/data.csv", SAMPLES[name], "latin-1")
    other = "bpod" if name == "fed3" else "fed3"
    for options in ("", "--task table --chance 0.5", "--trial cue", f"--format {other}"):
        for path in (file, "rig"):
            assert f"give --format {name}." in refusal(f"import --out out {options}", path)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("a,b\n1,2\n", "--format medpc", "leave out --format"),
        ("", "--format bpod", "empty"),
        ("a,b\n1,2\n", "--format pycontroll", 'Did you mean "pycontrol"'),
        ("a,b\n1,2\n", "--task bandit --trial a", "--trial"),
        ("a,b\n1,2\n", "", "--task"),
    ],
)
def test_what_is_no_log_is_named(text, options, said):
    assert said in refusal(f"import --out out {options}", write("f", text))


@pytest.mark.parametrize("again", ["", "--trial wait", "--subject m8 --trial cue"])
def test_a_log_that_is_imported_again_counts_once_as_it_was_last_read(again):
    command(f"{TRIALS} --out first", write("f", PYCONTROL_TSV))
    command(f"import --format pycontrol --out second {again}", "f")
    both = upsy_hw.load("first", "second")
    assert len(both.sessions) == 1 and both.sessions.session[0].startswith("second")
    assert (both.events.kind == "state").sum() == 5
    assert "counted once" in both.notes[0]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_of_a_log_and_an_earlier_copy_of_it_the_longer_counts(names):
    Path("card").mkdir()
    write(f"card/{names[0]}.CSV", FED3)
    write(f"card/{names[1]}.CSV", "".join(FED3.splitlines(keepends=True)[:3]))
    summary = command("import card --format fed3 --out out")
    assert summary["items"] == 3 and noted(summary, "counted once")


def test_two_animals_at_once_under_one_name_are_not_pooled():
    Path("cards").mkdir()
    write("cards/a.CSV", FED3)
    write("cards/b.CSV", FED3.replace("23:59:50", "23:59:40"))
    assert "same time" in refusal("import cards --format fed3 --out out")


def test_the_limit_of_events(monkeypatch):
    monkeypatch.setattr(log, "MAX_ENTRIES", 5)
    assert "limit of 5 events" in refusal(f"{TRIALS} --out out", write("f", PYCONTROL_TSV))


@pytest.mark.parametrize(
    ("name", "text", "minutes"),
    [
        ("medpc --array L", medpc(L=[5, 30], end=" 9:35:00"), 30),
        ("pycontrol", PYCONTROL_TSV.replace("7.000\tinfo", "120.000\tinfo"), 2),
    ],
    ids=["medpc", "pycontrol"],
)
def test_a_session_lasts_until_its_own_end(name, text, minutes):
    assert command(f"import --out out --format {name}", write("f", text))["minutes"] == minutes


@pytest.mark.parametrize("idle_day", ["a", "c"])
@pytest.mark.parametrize(
    ("options", "items"),
    [
        ("--column correct=reward", 4),
        ("--derive correct=reward&poke", 4),
        ("--correct poke --query reward", 1),
        ("--correct poke --where reward=true", 1),
    ],
)
def test_one_day_may_lack_an_event_that_an_option_names(idle_day, options, items):
    Path("rig").mkdir()
    write(f"rig/{idle_day}.tsv", PYCONTROL_TSV.replace("reward", "wait").replace("-02T", "-03T"))
    write("rig/b.tsv", PYCONTROL_TSV)
    line = "import --format pycontrol --trial cue --out out"
    assert "rewrd" in refusal(f"{line} {options.replace('reward', 'rewrd')}", "rig")
    assert "no row" in refusal(f"{line} {options} --query start_s<0", "rig").lower()
    summary = command(f"{line} {options}", "rig")
    assert (summary["items"], summary["correct"]) == (items, 1)
    assert len(upsy_hw.load("out").sessions) == 2
