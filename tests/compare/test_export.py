from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nwbinspector import Importance, inspect_nwbfile
from pynwb import NWBHDF5IO, validate

import upsy_hw
from tests.compare.support import command, refusal, rows_of, write

COLUMNS = "subject group session item left right difficulty onset_s action latency_s score rewards"
AWKWARD = ["=1+1", "<script>alert(1)</script>", "../x", "..", "@A1", "-2", "CON", "x" * 300, "犬"]


@pytest.fixture
def live():
    return upsy_hw.run("number", "ideal:latency_s=0.25", items=12, seed=1, out="all/live")


@pytest.fixture
def awkward():
    lines = [
        f"{name},{group},1,{count},{side}"
        for group in ("<b>a</b>", "../../$b$")
        for name in AWKWARD
        for count, side in ((2, "right"), (3, "left"), (4, ""))
    ]
    write("t.csv", "\n".join(["subject,group,left,right,choice", *lines]))
    return command("import t.csv --task number --out all/table")


def test_csv_has_a_row_an_item_and_a_dictionary(live):
    command("export all --format csv --out items.csv")
    rows = rows_of("items.csv")
    assert list(rows[0])[:13] == [*COLUMNS.split(), "status"]
    assert [row["column"] for row in rows_of("items.dictionary.csv")] == list(rows[0])
    assert len(rows) == 12
    for row in rows:
        left, right = int(row["left"]), int(row["right"])
        assert row["action"] == ("left" if left >= right else "right")
        assert float(row["score"]) == float(row["rewards"]) == (left != right)
        assert float(row["latency_s"]) == 0.25


def test_an_export_imports_to_the_same_estimates(live):
    command("export all --out items.csv")
    again = command(
        "import items.csv --task number --out again --column choice=action --column group="
    )
    assert again["estimates"]["score"] == live.summary()["estimates"]["score"]


def test_parquet_holds_the_same_table(live):
    upsy_hw.run("reaction", "ideal", items=2, out="all/other")
    command("export all --out items.csv")
    command("export all --out items.parquet")
    parquet, text = pd.read_parquet("items.parquet"), pd.read_csv("items.csv")
    pd.testing.assert_frame_equal(
        parquet.drop(columns="group"), text.drop(columns="group"), check_dtype=False
    )


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("source", ["all/live", "all/table", "all"])
def test_nwb_is_valid_with_nothing_critical(source, live, awkward):
    started = "--started 2024-03-01" * (source == "all/table")
    rows = command(f"export {source} --format nwb --out out.nwb --sex F --age P3Y {started}")[
        "rows"
    ]
    assert validate(path="out.nwb") == []
    assert list(inspect_nwbfile("out.nwb", importance_threshold=Importance.CRITICAL)) == []
    with NWBHDF5IO("out.nwb") as reader:
        trials = reader.read().trials.to_dataframe()
    assert len(trials) == rows
    timed = trials[trials.via == "direct"]
    assert np.allclose(timed.stop_time - timed.start_time, 0.25)
    assert trials[trials.via == "import"].start_time.isna().all()


def test_names_stay_text_and_inside_the_folder(awkward, tmp_path):
    assert awkward["subjects"] == 2 * len(AWKWARD)
    command("run number --yoke all/table --agent ideal --out all/yoked")
    logs = list(tmp_path.parent.glob(f"{tmp_path.name}/all/*/**/log.jsonl"))
    assert len(logs) == 4 * len(AWKWARD)
    assert {path.name for path in Path().iterdir()} == {"t.csv", "all"}

    command("export all/table --out items.csv")
    names = {row["subject"] for row in rows_of("items.csv")}
    assert names == {f"'{name}" if name[0] in "=@-" else name for name in AWKWARD}
    command("compare all --out page.html")
    page = Path("page.html").read_text("utf-8")
    assert "<script" not in page and "<b>a" not in page
    assert "&lt;script&gt;alert(1)" in page


def test_an_export_destroys_no_data(awkward):
    assert "imported from" in refusal("export all --out t.csv")
    assert "own file" in refusal("export all --out all/log.jsonl")
    assert "Cannot write" in refusal("export all --out all")
    assert "csv, parquet, nwb" in refusal("export all --format xls --out e.xls")
