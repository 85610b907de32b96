from datetime import datetime
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from pynwb.file import Subject

import upsy_hw
from tests.compare.support import command, outcomes, refusal, write
from tests.logs.support import PYCONTROL_TSV, events, noted, records

IMPORT = "import --format nwb --out out"
BANDIT = f"{IMPORT} --task bandit --column choice=response --missing 2 --derive reward=won_l|won_r"
STARTED = "2022-05-06T07:08:09-04:00"


def series(name, data, **timing):
    return TimeSeries(name=name, data=data, unit="n/a", **timing)


@pytest.fixture
def theirs():
    """Another lab's file, as pynwb writes it."""
    subject = Subject(subject_id="m3", species="Mus musculus", weight="0.021 kg")
    file = NWBFile("", "x", datetime.fromisoformat(STARTED), subject=subject, experimenter="A, B")
    for name in ("response", "won_l", "won_r", "block"):
        file.add_trial_column(name, name)
    file.add_trial_column("licks", "A list for each trial.", index=True)
    for start_s, response, won in ((1.0, 0, True), (4.0, 2, False), (7.0, 1, False)):
        cells = {"response": response, "won_l": won, "won_r": False, "licks": [0.1, 0.2]}
        file.add_trial(start_s, start_s + 2, block="a" if start_s < 5 else "b", **cells)
    file.add_epoch(0.0, 10.0)
    file.add_acquisition(licks := series("lick", np.ones(3), timestamps=[1.5, 3.5, 7.0]))
    file.add_acquisition(series("never", [1.0], timestamps=[np.nan]))
    file.add_acquisition(series("wheel", np.arange(200.0), timestamps=np.arange(200) / 20))
    file.add_acquisition(series("light", np.arange(200.0), rate=20.0))
    drops = series("drop", [2.0, 0, 4], conversion=0.5, timestamps=licks)
    file.create_processing_module("behavior", "").add(drops)
    with NWBHDF5IO("t.nwb", "w") as writer:
        writer.write(file)
    return "t.nwb"


def test_trials_are_a_table_and_series_of_events_are_kept(theirs):
    summary = command(BANDIT, theirs)
    assert [(each.status, each.action, each.rewards) for each in outcomes("out")] == [
        ("answered", "0", 1),
        ("missing", None, 0),
        ("answered", "1", 0),
    ]
    assert events() == [
        (None, 0, "epochs"),
        *((item, time_s, name) for item, time_s in ((0, 1.5), (None, 3.5), (2, 7))
          for name in ("lick", "drop")),
    ]  # fmt: skip
    (record,) = records()
    assert [e.value for e in record.entries() if getattr(e, "name", "") == "drop"] == [1, 0, 2]
    assert noted(summary, "light, wheel")
    assert (record.manifest.subjects[0].name, record.manifest.started) == ("m3", STARTED)
    about = {"species": "Mus musculus", "weight": "0.021 kg", "experimenter": "A, B"}
    assert record.manifest.origin["import"]["about"] == about


def test_trials_of_several_sessions_share_out_the_events(theirs):
    command(f"{BANDIT} --column session=block", theirs)
    assert [time_s for _, time_s, _ in events("out/m3/a")] == [0, 1.5, 1.5, 3.5, 3.5]
    assert events("out/m3/b") == [(0, 7, "lick"), (0, 7, "drop")]
    assert len(upsy_hw.load("out").sessions) == 2


def test_nothing_is_read_from_another_file(theirs):
    with h5py.File("other.h5", "w") as other:
        other["name"] = "not in the file"
    with h5py.File(theirs, "a") as file:
        del file["general/subject/subject_id"]
        file["general/subject/subject_id"] = h5py.ExternalLink("other.h5", "name")
    command(IMPORT, theirs)
    assert records()[0].manifest.subjects[0].name == "t"


def test_a_file_that_is_cut_off_or_of_another_kind_is_named(theirs):
    Path("cut.nwb").write_bytes(Path(theirs).read_bytes()[:50_000])
    assert "cut off" in refusal(IMPORT, "cut.nwb")
    h5py.File("plain.h5", "w").close()
    assert "not NWB" in refusal(IMPORT, "plain.h5")


@pytest.mark.parametrize("source", ["run", "log"])
def test_our_own_export_comes_back_as_it_was(source):
    if source == "run":
        upsy_hw.run("number", "weber:w=0.4", items=12, seed=1, subject="bo", out="first")
    else:
        trials = {"trial": "cue", "correct": "reward"}
        upsy_hw.import_table(write("f", PYCONTROL_TSV), format="pycontrol", out="first", **trials)
    command("export first --out own.nwb --sex U --age P1Y --species", "Mus musculus")
    assert "give --task" in refusal(f"{IMPORT} --group a", "own.nwb")
    command(IMPORT, "own.nwb")
    first, back = upsy_hw.load("first"), upsy_hw.load("out")
    for ours, again in ((first.items, back.items), (first.events, back.events)):
        assert len(ours)
        pd.testing.assert_frame_equal(ours.drop(columns="session"), again.drop(columns="session"))
    assert len(upsy_hw.load("first", "out").sessions) == 1


def test_the_trials_of_our_own_export_are_a_table_like_any_other():
    upsy_hw.run("number", "weber:w=0.4", items=12, seed=1, subject="bo", out="first")
    command("export first --out own.nwb --sex U --age P1Y --species", "Mus musculus")
    command(f"{IMPORT} --task number --column choice=action --column latency=latency_s", "own.nwb")
    columns = ["subject", "left", "right", "action", "score", "latency_s"]
    first, back = (upsy_hw.load(folder).items[columns] for folder in ("first", "out"))
    pd.testing.assert_frame_equal(first, back)


def test_a_flat_signal_is_no_series_of_events_but_a_slow_beat_is():
    file = NWBFile("", "x", datetime.fromisoformat(STARTED))
    file.add_trial_column("level", "level")
    for start_s, level in ((1.0, 0.3), (4.0, 0.7)):
        file.add_trial(start_s, start_s + 2, level=np.float32(level))
    file.add_epoch(0.0, 600.0)
    for name, value, step_s in (("off", 0, 1.0), ("on", 5, 0.01), ("drop", 0.3, 2.0)):
        values = np.full(150, value, np.float32)
        file.add_acquisition(series(name, values, timestamps=np.arange(150) * step_s))
    with NWBHDF5IO("t.nwb", "w") as writer:
        writer.write(file)
    summary = command(f"{IMPORT} --query level!=0.3", "t.nwb")
    assert noted(summary, "left out: off, on.") and len(outcomes("out")) == 1
    entries = list(records()[0].entries())
    assert [e.value for e in entries if getattr(e, "name", "") == "drop"] == [0.3] * 150
    assert entries[-1].time_ns == 600e9
