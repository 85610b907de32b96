"""Published trials of dogs, wolves, people, apes, monkeys and mice, from the files as they are."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.compare.support import DATA, command, needs_data
from tests.support import ROOT, upsy

pytestmark = needs_data


def counts(summary):
    return summary["subjects"], summary["correct"], summary["items"]


def value(summary, name):
    return summary["estimates"][name]["value"]


def test_dogs_and_wolves():
    command(
        "import --task number --out all --column subject=dog_id --column group=study "
        "--column smaller=small --column larger=large --column correct=choice "
        "--column larger_side=large_side --where choice_side!=NC",
        DATA / "dogs-wolves.csv",
    )
    groups = command("measure all --by group")["groups"]
    expected = {
        "Current study": ((11, 792, 993), 0.6081, 0.5454),
        "Rivas-Blanco Dogs - Phase 1": ((16, 1646, 2425), 0.7247, 0.3572),
        "Rivas-Blanco Dogs - Phase 2": ((5, 550, 753), 0.5054, 0.4612),
        "Rivas-Blanco Wolves - Phase 1": ((9, 823, 1277), 0.9030, 0.2980),
        "Rivas-Blanco Wolves - Phase 2": ((6, 421, 656), 0.8504, 0.2777),
    }
    for name, (tally, w, score) in expected.items():
        assert counts(groups[name]) == tally
        assert value(groups[name], "weber") == approx(w, abs=1e-4)
        assert value(groups[name], "score") == approx(score, abs=1e-4)


def test_children():
    summary = command(
        "import --task number --out all --column subject=child --column group=visit "
        "--column smaller=first --column larger=second --column latency=response_time "
        "--missing err",
        DATA / "children-dots.csv",
    )
    assert summary["unanswered"] == 432
    plain = command("measure all --by group")["groups"]
    lapsing = command("measure all --by group --lapse")["groups"]
    for visit, tally, w, together in (
        ("T1", (132, 8015, 9115), 0.4021, (0.164, 0.216)),
        ("T2", (63, 4164, 4457), 0.2972, (0.172, 0.096)),
    ):
        assert counts(plain[visit]) == tally
        assert value(plain[visit], "weber") == approx(w, abs=1e-4)
        fitted = value(lapsing[visit], "weber"), value(lapsing[visit], "lapse")
        assert fitted == approx(together, abs=1e-3)
    (visits,) = command("compare all --paired")["differences"]
    assert visits["paired"]
    assert [side["subjects"] for side in visits["sides"]] == [63, 63]


def test_apes_rewarded_for_the_smaller_amount():
    summary = command(
        "import --task number --out all --rewarded smaller --column subject=participant "
        "--column group=condition --column choice=chosen_side --column correct=correct_choice",
        DATA / "apes-reversed.csv",
    )
    assert any("disagrees with them in 50 rows" in note for note in summary["notes"])
    groups = command("measure all --by group")["groups"]
    assert counts(groups["experienced"])[1:] == (2907, 3842)
    assert value(groups["experienced"], "weber") == approx(0.9781, abs=1e-4)
    assert counts(groups["naive"])[1:] == (1100, 2601)
    assert groups["naive"]["estimates"]["weber"] is None


def test_monkeys():
    summary = command(
        "import --task table --out all --chance 0.5 --easier higher --column subject=monkey "
        "--column difficulty=coh --column latency=rt",
        DATA / "monkeys-motion.csv",
    )
    curve = sorted(summary["curve"], key=lambda point: point["difficulty"])
    assert [point["difficulty"] for point in curve] == [0, 0.032, 0.064, 0.128, 0.256, 0.512]
    assert [point["correct"] for point in curve] == [509, 660, 796, 963, 1021, 1028]
    assert [point["items"] for point in curve] == [1019, 1028, 1025, 1023, 1026, 1028]
    latencies = [point["latency_s"] for point in curve]
    assert latencies == approx([0.826, 0.820, 0.775, 0.684, 0.543, 0.423], abs=5e-4)


MOUSE = (
    "import --task choice --out all --derive stimulus=contrast*position "
    "--column choice=response_choice --code 1=right --code -1=left --column correct=trial_correct "
    "--column session=session_num --column latency=reaction_time"
)


def test_a_mouse_at_a_wheel():
    summary = command(MOUSE, DATA / "mouse-contrast.csv")
    assert counts(summary) == (1, 6203, 10310)
    last = command("measure all/mouse-contrast/15")
    assert last["items"] == 646
    fitted = [value(last, name) for name in ("bias", "sigma", "lapse_left", "lapse_right")]
    assert fitted == approx([1.862, 11.513, 0.061, 0.133], abs=1e-3)


def test_a_mouse_with_impossible_latencies():
    summary = command(MOUSE, DATA / "mouse-contrast-2.csv")
    assert counts(summary) == (1, 2966, 4119)
    assert summary["latency"]["all"]["items"] == 4119 - 3 - 2
    assert any("answers kept: 3 in all" in note for note in summary["notes"])


def test_people_detecting_a_signal():
    summary = command(
        "import --task detection --out all --column signal=Stimuli --column response=Responses",
        DATA / "people-detection.csv",
    )
    assert (summary["subjects"], summary["items"]) == (20, 4000)
    assert value(summary, "hit_rate") == approx(1395 / 2000)
    assert value(summary, "false_alarm_rate") == approx(632 / 2000)
    assert value(summary, "d_prime") == approx(0.996, abs=5e-4)


@pytest.mark.timeout(900)
def test_the_tutorial():
    """Its `console` blocks, as they stand, but with the robots stopped after a few items."""
    for name in ("dogs-wolves.csv", "children-dots.csv"):
        shutil.copy(DATA / name, name)
    page = (ROOT / "docs" / "comparing.md").read_text("utf-8")
    lines = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL)).replace("\\\n", " ")
    commands = [shlex.split(line)[2:] for line in lines.splitlines() if line.startswith("$ upsy")]
    for words in commands:
        done = upsy(*words, *(["--items", 4] if "sim" in words else []))
        if words[0] == "compare":
            printed = done.stdout
    assert "11 pairs" in printed
    assert "pixels" in printed
    assert "dogs − children" in Path("comparison.html").read_text("utf-8")
