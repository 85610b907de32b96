"""`load`, `measure`, `report` and `import_table`, as a notebook uses them."""

import inspect
import subprocess
import sys
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx

import upsy_hw
from tests.compare.support import command, refusal
from upsy_hw import InputError

TRIALS = """\
animal,left,right,choice,latency
7,3,9,right,1.25
7,6,2,right,0.8
8,4,4,left,
8,2,4,,
"""
COLUMNS = {"subject": "animal"}


@pytest.fixture
def data():
    for n, group in enumerate(("<b>crows</b>", "<b>crows</b>", "jays")):
        options = {"subject": f"s{n}", "group": group, "seed": n, "out": f"runs/{n}"}
        upsy_hw.run("number", "weber:w=0.4", items=40, **options)
    return upsy_hw.load("runs")


@pytest.mark.parametrize("name", ["items", "events", "sessions"])
def test_the_frames_are_the_exported_tables(name, data):
    frame = getattr(data, name)
    for ending, read in (("csv", pd.read_csv), ("parquet", pd.read_parquet)):
        assert command(f"export runs --table {name} --out t.{ending}")["rows"] == len(frame)
        both = (pd.read_csv(StringIO(t.to_csv(index=False))) for t in (read(f"t.{ending}"), frame))
        pd.testing.assert_frame_equal(*both, check_dtype=False)
    assert list(pd.read_csv("t.dictionary.csv").column) == list(frame.columns)


def test_the_three_tables_agree(data):
    items, events = data.items, data.events
    assert list(events) == ["subject", "session", "item", "time_s", "kind", "name", "value"]
    presses = events[events.kind == "pressed"]
    assert list(presses.name) == list(items.action)
    assert list(presses.item) == list(items.item)
    assert list(presses.time_s) == approx(list(items.onset_s + items.latency_s))
    correct = (items.score > 0).groupby(items.session).sum()
    assert list(data.sessions.correct) == list(data.sessions.rewards_paid) == list(correct)
    assert list(data.sessions.ties) == list(
        (items.left == items.right).groupby(items.session).sum()
    )


def test_measure_gives_what_the_command_prints(data):
    printed = command("measure runs --by group --lapse")
    for source in (data, "runs", [Path("runs/0"), upsy_hw.load("runs/1"), "runs/2"]):
        assert upsy_hw.measure(source, by="group", lapse=True).to_dict() == printed


def test_a_frame_has_a_row_for_each_estimate(data):
    upsy_hw.run("maze", "ideal", items=2, out="other")
    result = upsy_hw.measure(data, "other", by="group")
    frame = result.to_frame().set_index(["group", "task", "estimate"])
    assert frame.index.is_unique
    found = result.to_dict()["groups"]["jays"]["estimates"]["score"]
    assert frame.loc[("jays", "number", "score")][list(found)].to_dict() == found
    assert frame.loc[("(all)", "maze", "score")]["items"] == 2


def test_results_show_as_text_as_tables_and_as_figures(data):
    result = upsy_hw.measure(data, by="group")
    ties = (data.items.left == data.items.right).sum()
    assert f"{ties} ties" in repr(result) and "<b>crows</b>" in repr(result)
    assert "<table" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert "120" in repr(data) and "<table" in data._repr_html_()
    assert isinstance(figure := result.plot(), Figure)
    assert [axes.get_title("left") for axes in figure.axes] == ["<b>crows</b>", "jays"]
    result.plot("latencies").savefig(BytesIO())
    with pytest.raises(InputError, match='Did you mean "latencies"'):
        result.plot("latency")


def test_a_frame_imports_as_its_file_does():
    Path("t.csv").write_text(TRIALS)
    of_file = upsy_hw.import_table("t.csv", task="number", out="a", columns=COLUMNS).items
    frame = pd.read_csv("t.csv")
    forms = [
        frame,
        frame.convert_dtypes(),
        frame.set_index("animal"),
        frame.astype({"animal": float, "choice": "category", "latency": np.float32}),
        frame.assign(latency=pd.to_timedelta(frame.latency, "s")).set_axis([5, 5, 1, 0]),
    ]
    for n, form in enumerate(forms):
        items = upsy_hw.import_table(form, task="number", out=f"b{n}", columns=COLUMNS).items
        pd.testing.assert_frame_equal(
            items.drop(columns="session"), of_file.drop(columns="session")
        )
    assert list(of_file.score.fillna(9)) == [1, -1, 0, 9]
    assert of_file.date.isna().all() and upsy_hw.load("a").events.empty


def test_the_methods_say_that_trials_came_from_a_frame():
    frame = pd.read_csv(StringIO(TRIALS))
    trials = upsy_hw.import_table(frame, task="number", out="a", columns=COLUMNS)
    upsy_hw.compare(trials, by="subject").to_html("page.html")
    assert "from a DataFrame (SHA-256" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda t: upsy_hw.import_table(t.replace("left", "up"), task="number", out="o"), "row 2"),
        (lambda t: upsy_hw.import_table(t[:0], task="number", out="o"), "empty"),
        (lambda t: upsy_hw.import_table(t.left, task="number", out="o"), "Series is not a table"),
        (lambda t: upsy_hw.import_table(t, task="numbers", out="o"), 'mean "number"'),
        (upsy_hw.measure, "import_table"),
        (lambda _: upsy_hw.load(), "Give a folder"),
        (lambda _: upsy_hw.load("nowhere"), "does not exist"),
    ],
)
def test_slips_are_named_and_leave_nothing(call, said):
    with pytest.raises(InputError, match=said):
        call(pd.read_csv(StringIO(TRIALS)))
    assert not list(Path().iterdir())


def test_a_table_that_cannot_be_exported_is_refused(data):
    assert 'mean "events"' in refusal("export runs --table event --out e.csv")
    assert "holds the items" in refusal("export runs --table events --out e.nwb")


@pytest.mark.skipif(sys.platform == "win32", reason="needs files' modes")
def test_what_is_written_is_as_readable_as_any_new_file(data):
    Path("plain").mkdir()
    Path("plain/file").touch()
    command("export runs --out items.csv")
    upsy_hw.report(data, "page.html")
    upsy_hw.import_table(pd.read_csv(StringIO(TRIALS)), task="number", out="birds")
    for made, plain in (
        ("items.csv", "plain/file"),
        ("page.html", "plain/file"),
        ("birds", "plain"),
    ):
        assert Path(made).stat().st_mode == Path(plain).stat().st_mode


@pytest.mark.parametrize("name", ["load", "measure", "report", "import_table"])
def test_a_docstring_has_every_argument_and_an_example(name):
    function = getattr(upsy_hw, name)
    arguments = function.__doc__.partition("Args:")[2]
    assert all(f" {each}" in arguments for each in inspect.signature(function).parameters)
    assert f"upsy_hw.{name}(" in arguments.partition("Example:")[2]


def test_importing_the_package_and_its_command_loads_no_analysis():
    code = "import sys, upsy_hw.cli; upsy_hw.cli.make_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "pandas", "matplotlib"} & set(loaded)
    assert all(getattr(upsy_hw, name) for name in upsy_hw.__all__)
