"""Files as rigs in other labs wrote them, against what their makers' readers give."""

from pathlib import Path

import pytest
from pytest import approx

import upsy_hw
from tests.compare.support import DATA, command, needs_data, refusal
from tests.logs.support import noted

pytestmark = needs_data
LOGS = DATA / "logs"


def imported(name, options, *more):
    return command(f"import --out out {options}", *more, LOGS / name), upsy_hw.load("out")


def counts(data, kind):
    return data.events[data.events.kind == kind]["name"].value_counts()


def whose(data):
    return data.sessions.subject[0], data.sessions.started[0][:19]


def test_pycontrol():
    options = "--format pycontrol --trial waiting_for_spout --correct busy_win"
    summary, data = imported("pycontrol.tsv", options)
    assert (counts(data, "event").sum(), counts(data, "state").sum()) == (15_520, 875)
    assert counts(data, "event")["lick"] == 5690
    assert (summary["items"], summary["correct"]) == (130, 87)
    assert whose(data) == ("TT018", "2025-06-04T11:44:49")


def test_pycontrol_before_version_2():
    summary, data = imported(
        "pycontrol-old.txt", "--format pycontrol --trial CS_Go --trial CS_NoGo"
    )
    assert counts(data, "event").sum() + counts(data, "state").sum() == 6768
    assert counts(data, "event")["spout"] == 1349
    assert summary["items"] == 236
    assert data.items.trial_type.value_counts().to_dict() == {"CS_Go": 148, "CS_NoGo": 88}
    assert whose(data) == ("JC282LS", "2021-11-20T18:14:44")


def test_bpod():
    summary, data = imported("bpod.mat", "--format bpod --correct Reward")
    assert (summary["items"], summary["correct"]) == (355, 82)
    assert list(counts(data, "event")[["Port1In", "Port1Out"]]) == [2138, 2106]
    assert whose(data)[1] == "2018-10-15T13:10:27"


def test_medpc():
    _, data = imported("medpc.txt", "--format medpc --array B --packed 10000")
    events = data.events[data.events.kind == "event"]
    assert list(events.groupby("subject").size()) == [385, 707, 759, 655]
    assert list(events[events["name"] == "50000"].groupby("subject").size()) == [25] * 4
    assert whose(data) == ("C6_01", "2023-06-11T14:58:32")


def test_fed3():
    summary, data = imported("fed3.CSV", "--format fed3")
    assert (summary["items"], summary["correct"]) == (1002, 462)
    assert counts(data, "event").to_dict() == {"Left": 694, "Right": 308, "Pellet": 462}


def test_nwb():
    summary, data = imported(
        "mouse-bandit.nwb",
        "--format nwb --task bandit --column choice=animal_response --missing 2 --derive",
        "reward=rewarded_historyL | rewarded_historyR",
    )
    assert (len(data.items), summary["items"], data.items.rewards.sum()) == (432, 383, 239)
    assert counts(data, "event")["left_lick_time"] == 3933
    assert data.sessions.date[0] == "2024-02-01"
    estimates = summary["estimates"]
    assert estimates["win_stay"]["value"] == approx(208 / 239)
    assert estimates["lose_shift"]["value"] == approx(35 / 143)


def test_psychopy():
    summary, data = imported(
        "psychopy.csv",
        "--task table --chance 0.5 --column latency=trial_resp.rt --derive",
        "correct=(trial_resp.keys == 'left') == (stim_word != stim_color)",
    )
    assert (summary["items"], summary["unanswered"]) == (60, 0)
    assert noted(summary, "Screens that are not trials are set aside: 2 in all")
    assert data.sessions.date[0] == "2020-12-02"


def test_jspsych():
    summary, data = imported("jspsych.csv", "--task table --chance 0.25 --column latency=rt")
    assert (summary["items"], summary["correct"], summary["unanswered"]) == (16, 16, 0)
    assert data.items.latency_s.median() == approx(0.710, abs=5e-4)
    assert noted(summary, "Screens that are not trials are set aside: 3 in all")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pycontrol.tsv", "pycontrol"),
        ("pycontrol-old.txt", "pycontrol"),
        ("bpod.mat", "bpod"),
        ("medpc.txt", "medpc --array B --packed 10000"),
        ("fed3.CSV", "fed3"),
        ("mouse-bandit.nwb", "nwb"),
    ],
)
def test_each_is_recognised_and_so_is_its_first_part(name, options):
    assert f"--format {options.split()[0]}" in refusal("import --out out", LOGS / name)
    whole = (LOGS / name).read_bytes()
    for share in (0.1, 0.5, 0.9):
        Path(name).write_bytes(whole[: int(share * len(whole))])
        assert "cut off" in refusal(f"import --out out --format {options}", name)
