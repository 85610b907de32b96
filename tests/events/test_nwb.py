from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from nwbinspector import Importance, inspect_nwbfile, load_config
from pynwb import NWBHDF5IO, validate
from pytest import approx

import upsy_hw
from tests.compare.support import DATA, command, needs_data, refusal, write
from tests.events.support import run_everything, write_log

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN")
TRIALS = "left,right,choice,day\n1,2,right,2024-03-01\n3,1,right,2024-03-01\n"


def assert_fit_for_dandi_and_restored(source, options="--species mouse"):
    command(f"export {source} --out out.nwb {options}")
    assert validate(path="out.nwb") == []
    checks = {"config": load_config("dandi"), "importance_threshold": Importance.CRITICAL}
    assert list(inspect_nwbfile("out.nwb", **checks)) == []
    command("import out.nwb --format nwb --out back")
    for table in ("items", "events"):
        both = (getattr(upsy_hw.load(each), table) for each in (source, "back"))
        pd.testing.assert_frame_equal(*(each.drop(columns="session") for each in both))


def start_of(path):
    with NWBHDF5IO(path) as reader:
        return reader.read().session_start_time


def test_a_live_session_has_its_events_rewards_and_traces():
    run_everything()
    assert_fit_for_dandi_and_restored("all", "--species rat --weight 0.3kg --experimenter Lab,A")
    events = upsy_hw.load("all").events
    with NWBHDF5IO("out.nwb") as reader:
        file = reader.read()
        assert (file.subject.species, file.subject.weight) == ("Rattus norvegicus", "300 g")
        assert file.experimenter == ("Lab,A",)
        assert {name: len(table) for name, table in file.events.items()} == dict(
            events[events.kind != "position"].kind.value_counts()
        )
        rewards = file.events["reward"].to_dataframe()
        assert list(rewards.timestamp) == approx(list(file.trials["stop_time"][:]))
        assert (list(rewards.value), list(rewards.detail)) == ([1] * 3, ["left"] * 3)
        wheel, samples = file.processing["behavior"]["axes"]["wheel"], events.kind == "position"
        assert list(wheel.data[:]) == list(events[samples].value)
        assert list(wheel.timestamps[:]) == list(events[samples].time_s)


def test_the_trials_alone_import_to_the_same_answers():
    live = upsy_hw.load(upsy_hw.run("number", "weber:w=0.5", items=30, seed=2, out="live")).items
    command("export live --out out.nwb")
    roles = "--column choice=action --column latency=latency_s --column group="
    command(f"import out.nwb --format nwb --task number --out back {roles}")
    columns = ["left", "right", "action", "score", "latency_s"]
    pd.testing.assert_frame_equal(upsy_hw.load("back").items[columns], live[columns])


def test_a_registered_subject_gives_its_species_and_its_weight_of_that_day():
    command("subject add pepper --species Pigeon")
    yesterday = date.today() - timedelta(2)
    command(f"subject weigh pepper 412 --on {yesterday}")
    upsy_hw.run("number", "ideal", items=2, subject="pepper", out="live")
    assert f"412 g, is that of {yesterday}" in command("export live --out a.nwb")["notes"][0]
    write_log("other", [(1, "lick")], subject="pepper")
    assert "species in Latin" in command("export other --out b.nwb")["notes"][-1]
    with NWBHDF5IO("a.nwb") as ours, NWBHDF5IO("b.nwb") as namesake:
        subject = ours.read().subject
        assert (subject.species, subject.weight) == ("Columba livia", "412 g")
        assert namesake.read().subject.weight is None


def test_a_start_is_never_invented():
    write("t.csv", TRIALS)
    command("import t.csv --task number --out undated")
    assert "--started" in refusal("export undated --out out.nwb")
    assert "not a date" in refusal("export undated --out out.nwb --started 01/03/2024")
    assert "future" in refusal("export undated --out out.nwb --started 2999-01-01")
    assert_fit_for_dandi_and_restored("undated", "--species dog --started 2024-03-01T09:30+02:00")
    assert start_of("out.nwb") == datetime(2024, 3, 1, 7, 30, tzinfo=UTC)

    command("subject zone Asia/Tokyo")
    command("import t.csv --task number --out dated --column date=day")
    assert "Only the day" in command("export dated --out day.nwb")["notes"][0]
    assert start_of("day.nwb") == datetime(2024, 2, 29, 15, tzinfo=UTC)

    upsy_hw.run("number", "ideal", items=1, out="live")
    assert "own start" in refusal("export live --out live.nwb --started 2024-03-01")
    assert "P90D for 90 days" in refusal("export live --out live.nwb --age 3")
    assert "Only --format nwb" in refusal("export live --out live.csv --weight 20")


def test_several_sessions_lie_end_to_end():
    for day, name in ((1, "a/b"), (2, "a/b")):
        started = f"2024-03-0{day}T09:30:00+00:00"
        write_log(f"logs/{day}", [(day, "lick")], subject=name, started=started, end_s=10)
    assert_fit_for_dandi_and_restored("logs")
    with NWBHDF5IO("out.nwb") as reader:
        assert list(reader.read().events["event"]["timestamp"][:]) == [1, 12]


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "day"),
    [
        ("pycontrol.tsv", "pycontrol --trial waiting_for_spout --correct busy_win", None),
        ("mouse-bandit.nwb", "nwb", date(2024, 2, 1)),
    ],
)
def test_a_real_log_goes_out_and_comes_back(name, options, day):
    command(f"import --out log --format {options}", DATA / "logs" / name)
    assert_fit_for_dandi_and_restored("log")
    assert start_of("out.nwb").date() == (
        day or upsy_hw.load("log").sessions.date.map(date.fromisoformat)[0]
    )
