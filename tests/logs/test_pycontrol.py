from pathlib import Path

import pytest

from tests.compare.support import command, outcomes, refusal, write
from tests.logs.support import PYCONTROL_TSV, PYCONTROL_TXT, events, noted, records

IMPORT = "import --format pycontrol --out out"
TRIALS = f"{IMPORT} --trial cue --correct reward"
EVENTS = [
    (None, 0, "wait"),
    (None, 1.5, "poke"),
    (0, 1.5, "cue"),
    (0, 2, "rsync"),
    (0, 2.25, "poke"),
    (0, 2.25, "reward"),
    (0, 4, "done"),
    (1, 4, "cue"),
    (1, 6, "wait"),
]


def with_columns(header, cells):
    rows = [line.split("\t", 3) for line in PYCONTROL_TSV.splitlines()[1:]]
    return "".join("\t".join(row) + "\n" for row in [header.split(), *(cells(*r) for r in rows)])


VERSIONS = {
    "version 2": PYCONTROL_TSV,
    "version 2, copied on Windows": "\ufeff" + PYCONTROL_TSV.replace("\n", "\r\n"),
    "version 2, with no last line break": PYCONTROL_TSV.rstrip(),
    "before subtypes": with_columns(
        "time type name value",
        lambda t, kind, a, b: (t, kind, b, "") if kind in ("state", "event") else (t, kind, a, b),
    ).replace("2.300\tprint\ttask", "\twarning\t"),
    "version 3": with_columns(
        "time kind name value_json source",
        lambda t, kind, a, b: (
            (t, kind, b, "null", a)
            if kind in ("state", "event")
            else (t, kind, a, f'"{b}"', "host")
        ),
    ),
    "Python literals": PYCONTROL_TXT,
    "JSON": PYCONTROL_TXT.replace("'", '"').replace("I Sub", "I Setup ID : COM3\nI Sub"),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_gives_the_same_session(version):
    summary = command(TRIALS, write("log", VERSIONS[version]))
    assert (summary["items"], summary["correct"]) == (2, 1)
    assert events() == EVENTS
    assert records()[0].manifest.subjects[0].name == "m7"


@pytest.mark.parametrize(
    ("name", "text", "started"),
    [
        ("log.tsv", PYCONTROL_TSV, "2024-03-02T02:30:00.250000+00:00"),
        ("m7-2024-03-01-183000.tsv", PYCONTROL_TSV, "2024-03-01T18:30:00.250000-08:00"),
        ("m7-2023-01-01-120000.tsv", PYCONTROL_TSV, "2024-03-02T02:30:00.250000+00:00"),
        ("log.txt", PYCONTROL_TXT, "2019-05-06T09:08:07"),
    ],
)
def test_the_start_is_the_real_one_in_the_labs_zone_if_that_is_known(name, text, started):
    command(IMPORT, write(name, text))
    assert records()[0].manifest.started == started


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (PYCONTROL_TSV, ['{"side": "left", "quote": "\\""}', "one\twith a tab"]),
        (PYCONTROL_TXT, ["one", "Summary on a second line", "left"]),
    ],
)
def test_prints_and_variables_are_kept_as_they_are(text, kept):
    command(IMPORT, write("log", text))
    entries = records()[0].entries()
    assert [e.value for e in entries if getattr(e, "kind", "") in ("print", "variable")] == kept


def test_a_line_of_names_is_never_run():
    names = "{'wait': __import__('pathlib').Path('ran').touch() or 1,"
    assert "line 6" in refusal(IMPORT, write("log", PYCONTROL_TXT.replace("{'wait': 1,", names)))
    assert not Path("ran").exists()


def test_a_state_that_was_never_entered_makes_no_trial_correct():
    summary = command(f"{IMPORT} --trial cue --correct timeout", write("log", PYCONTROL_TXT))
    assert (summary["items"], summary["correct"]) == (2, 0)


def test_trials_keep_what_began_them_and_need_no_score():
    summary = command(f"{IMPORT} --trial cue --trial wait", write("log", PYCONTROL_TSV))
    assert [each.notes["trial_type"] for each in outcomes("out")] == ["wait", "cue", "cue", "wait"]
    assert summary["estimates"].get("score") is None


def test_states_and_events_are_columns_for_any_task():
    roles = "--task detection --column signal=cue --column response=poke"
    command(f"{IMPORT} --trial cue --trial wait {roles}", write("log", PYCONTROL_TSV))
    assert [(each.parameters["signal"], each.action) for each in outcomes("out")] == [
        (False, "yes"),
        (True, "yes"),
        (True, "no"),
        (False, "no"),
    ]


def test_a_trial_that_is_left_out_keeps_its_events():
    command(TRIALS, write("log", PYCONTROL_TSV), "--query", "start_s > 2")
    assert events() == [(0 if item == 1 else None, *rest) for item, *rest in EVENTS]


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        (PYCONTROL_TSV[: PYCONTROL_TSV.index("6.000")], "end_time"),
        (PYCONTROL_TSV[: PYCONTROL_TSV.index("6.000") + 15], "no line break"),
        # Whole, the line is of the state 12. As it stands, it would pass for one of the state 1.
        (PYCONTROL_TXT[: PYCONTROL_TXT.index("D 6000")] + "D 6000 1", "no line break"),
    ],
)
def test_a_log_that_is_cut_off_is_taken_only_on_request(text, sign):
    said = refusal(TRIALS, write("log", text))
    assert "cut off" in said and sign in said
    assert noted(command(f"{TRIALS} --partial", "log"), sign)
    assert events() == EVENTS[:-1]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        (PYCONTROL_TSV, "--trial cues", 'Did you mean "cue"'),
        (PYCONTROL_TSV, "--trial cue --correct won", '"won"'),
        (PYCONTROL_TSV, "--correct reward", "Give --trial"),
        (PYCONTROL_TSV, "--array A", "--format medpc"),
        (PYCONTROL_TSV.replace("2.000", "2,000"), "", "line 9"),
        (PYCONTROL_TSV.replace("2.000", "nan"), "", "impossible time"),
        (PYCONTROL_TSV.replace("2024-03-02T02:30:00", "soon"), "", "its start"),
        (PYCONTROL_TXT.replace("D 2000 5", "D 2000 55"), "", "line 13"),
        (PYCONTROL_TXT.replace("D 4000 6", "D 4o00 6"), "", "line 18"),
        (PYCONTROL_TXT * 2, "", "second run"),
        (PYCONTROL_TXT + "P 1 " + "x" * 400_000 + "\n", "", "limit"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(text, options, said):
    assert said in refusal(f"{IMPORT} {options}", write("log", text))
