from math import nan
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from tests.compare.support import command, outcomes, refusal
from tests.logs.support import events, noted, records

IMPORT = "import --format bpod --out out --correct Reward"
TRIALS = [
    {
        "States": {"Wait": [[0, 1], [1.5, 2]], "Hold": [1, 1.5], "Reward": [2, 2.5]},
        "Events": {"Port1In": [1, 2], "Port1Out": 1.5},
    },
    {"States": {"Wait": [0, 3], "Hold": [nan, nan], "Reward": [nan, nan]}, "Events": {"Tup": 3}},
]
EVENTS = [
    (0, 10, "Wait"),
    (0, 11, "Port1In"),
    (0, 11, "Hold"),
    (0, 11.5, "Port1Out"),
    (0, 11.5, "Wait"),
    (0, 12, "Port1In"),
    (0, 12, "Reward"),
    (1, 12.5, "Wait"),
    (1, 15.5, "Tup"),
]


def saved(name="b.mat", trials=TRIALS, **changes):
    data = {
        "Info": {"SessionDate": "03-Feb-2021", "SessionStartTime_UTC": "09:08:07"},
        "nTrials": len(trials),
        "RawEvents": {"Trial": np.array(trials, object)},
        "TrialStartTimestamp": [10, 12.5],
        "TrialEndTimestamp": [12.5, 15.5],
    } | changes
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    savemat(name, {"SessionData": {key: value for key, value in data.items() if value is not None}})
    return name


@pytest.mark.parametrize(
    "changes",
    [{}, {"TrialEndTimestamp": None}, {"TrialStartTimestamp": [10]}, {"nTrials": 3}],
    ids=["whole", "no end stamps", "too few start stamps", "a trial never saved"],
)
def test_visits_and_events_are_put_on_the_sessions_clock(changes):
    summary = command(IMPORT, saved(**changes))
    assert (summary["items"], summary["correct"]) == (2, 1)
    assert events() == EVENTS
    assert [each.time_ns for each in outcomes("out")] == [12.5e9, 15.5e9]
    assert records()[0].manifest.started == "2021-02-03T09:08:07"


def test_a_session_of_one_trial():
    assert command(IMPORT, saved(trials=TRIALS[:1]))["correct"] == 1
    assert events() == EVENTS[:7]


@pytest.mark.parametrize(
    ("name", "subject", "started", "dated"),
    [
        ("m1_Pokes_20200102_030405.mat", "m1", "2020-01-02T03:04:05", "time"),
        ("m1_Pokes_Jan02_2017_Session1.mat", "m1", "2017-01-02T00:00:00", "day"),
        ("m_1/Go_2/Session Data/m_1_Go_2_20200102_030405.mat", "m_1", "2020-01-02T03:04", "time"),
        ("m_1_Pokes_20200102_030405.mat", "m_1_Pokes", "2020-01-02T03:04:05", "time"),
        ("renamed.mat", "renamed", "", None),
    ],
)
def test_the_files_name_says_what_its_contents_do_not(name, subject, started, dated):
    command(IMPORT, saved(name, Info=None))
    manifest = records()[0].manifest
    assert (manifest.subjects[0].name, manifest.origin["import"].get("dated")) == (subject, dated)
    assert manifest.started.startswith(started)


def test_a_protocols_own_arrays_are_columns_whatever_their_length():
    file = saved(TrialTypes=[2, 1, 2, 2], Custom={"Side": np.array(["left", "R", []], object)})
    command("import --format bpod --out out --task choice --column choice=Side", file,
            "--derive", "stimulus=TrialTypes - 1.5")  # fmt: skip
    assert [(each.parameters["stimulus"], each.action) for each in outcomes("out")] == [
        (0.5, "left"),
        (-0.5, "right"),
    ]


def test_a_folder_may_hold_settings_too():
    saved("data/m1_Pokes_20200102_030405.mat")
    savemat("data/DefaultSettings.mat", {"ProtocolSettings": {"GUI": 1}})
    assert noted(command(IMPORT, "data"), "DefaultSettings.mat")
    assert "no SessionData" in refusal(
        IMPORT.replace("out out", "out b"), "data/DefaultSettings.mat"
    )


def test_a_file_that_is_cut_off_or_of_another_kind_is_named():
    whole = Path(saved()).read_bytes()
    Path("cut.mat").write_bytes(whole[: len(whole) // 2])
    assert "cut off" in refusal(IMPORT, "cut.mat")
    Path("hdf.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400))
    assert "'-v7'" in refusal(IMPORT, "hdf.mat")
    assert "AddTrialEvents" in refusal(IMPORT, saved(trials=[{"States": {"Wait": "x"}}]))
