"""What a release stored opens whole in every later one. Never regenerate the files in released/."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, upsy, upsy_json
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.records.dataset import load
from upsy_hw.records.folder import Record
from upsy_hw.reports.summary import summarise
from upsy_hw.session.replay import replay
from upsy_hw.tables.export import export

RELEASED = ROOT / "tests" / "released"
FOLDERS = sorted(path.parent for path in RELEASED.rglob("manifest.json"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(RELEASED)))
def test_a_record_opens_measures_exports_and_replays(folder):
    lines = [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
    scores = [line["score"] for line in lines if line["type"] == "item_ended"]
    record = Record(folder)
    assert len(list(record.entries())) == len(lines)
    assert summarise(load([folder]))["estimates"]["score"]["value"] == pytest.approx(
        sum(scores) / len(scores)
    )
    export(load([folder]), "csv", Path("items.csv"))
    assert len(Path("items.csv").read_text().splitlines()) == 1 + len(scores)
    if "import" not in record.manifest.origin:
        assert (replay(record).passed, replay(record).items) == (True, len(scores))
    if record.manifest.rig:
        Path("rig.toml").write_text(record.manifest.rig.text)
        assert load_rig("rig.toml").rig.lights() == {"left": 8, "right": 8}


def test_a_labs_rig_and_subject_open(monkeypatch):
    monkeypatch.setenv("UPSY_HOME", shutil.copytree(RELEASED / "1" / "home", "home"))
    upsy("rig", "check", "kept")
    subject = upsy_json("subject", "show", "kept")
    assert (subject["species"], subject["limits"]["reward_per_day"]) == ("program", 50)
    assert [session["items"] for session in subject["sessions"]] == [3]
