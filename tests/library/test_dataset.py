"""What is decided once, on loading: copies, subjects, order, pooling, and damaged folders."""

import json
import shutil
from pathlib import Path

import pytest
from pytest import approx

import upsy_hw
from tests.compare.support import command, rows_of, write
from tests.support import ROOT

TRIALS = "subject,difficulty,correct\n" + "".join(
    f"{n % 2 + 1},{n % 3},{int(n % 5 > 1)}\n" for n in range(80)
)


def run(out, agent="weber:w=0.4", **options):
    return upsy_hw.run("number", agent, out=out, **{"items": 20, "seed": 1} | options).folder


def edit(folder, change):
    path = Path(folder, "manifest.json")
    manifest = json.loads(path.read_text("utf-8"))
    change(manifest)
    path.write_text(json.dumps(manifest))


def measured(*paths, **options):
    return upsy_hw.measure(*paths, **options).to_dict()


def said(summary):
    return " ".join(summary["notes"])


def table(out, text=TRIALS, **options):
    file = write(f"{Path(out).name}.csv", text)
    return upsy_hw.import_table(file, task="table", chance=0.5, out=out, **options)


def test_a_copy_counts_once_even_if_it_was_made_in_mid_session():
    alone = measured(run("runs/b"))
    shutil.copytree("runs/b", "runs/c")
    log = Path(shutil.copytree("runs/b", "runs/a"), "log.jsonl")
    log.write_bytes(log.read_bytes()[:4000])
    summary = measured("runs")
    assert (summary["sessions"], summary["estimates"]) == (1, alone["estimates"])
    assert set(map(Path, summary["skipped"])) == {Path("runs/a"), Path("runs/c")}


def test_loaded_sessions_outlast_a_change_of_directory(monkeypatch):
    run("runs/a"), run("elsewhere/runs/a", seed=2)
    expected, data = upsy_hw.load("runs"), upsy_hw.load("runs")
    items, events = expected.items, expected.events
    monkeypatch.chdir("elsewhere")
    assert data.items.equals(items) and data.events.equals(events)


def test_a_session_that_was_run_again_is_no_copy():
    run("runs/a"), run("runs/b")
    assert measured("runs")["items"] == 40


@pytest.mark.parametrize("again", [TRIALS, TRIALS.replace(",", ";"), TRIALS + "3,1,1\n"])
def test_a_file_imported_twice_counts_once_however_it_was_saved(again):
    table("all/first"), table("all/second", again)
    assert measured("all")["items"] == again.count("\n") - 1


@pytest.mark.parametrize(
    "mended", [{"columns": {"latency": "rt"}}, {"columns": {"difficulty": "rt"}}, {"group": "rats"}]
)
def test_of_a_file_imported_again_to_mend_it_only_the_later_counts(mended):
    text = "subject,difficulty,correct,rt\nAda,1,1,0.5\nAda,2,0,0.75\nBea,1,1,0.25\n"
    table("all/a", text)
    later = table("all/b", text, **mended)
    assert upsy_hw.load("all").items.equals(later.items)


def test_two_phases_of_one_file_are_no_copies_however_alike():
    text = "subject,phase,difficulty,correct\n" + "Ada,early,1,1\nAda,late,1,1\n" * 4
    table("all/a", text, where="phase=early"), table("all/b", text, where="phase=late")
    assert measured("all")["items"] == 8


@pytest.mark.parametrize(
    ("imports", "items"),
    [([(), "phase=late"], 2), (["phase=late", ()], 5), ([(), "phase=late", "phase=early"], 5)],
)
def test_a_row_counts_once_when_a_file_is_imported_whole_and_in_part(imports, items):
    text = "subject,phase,difficulty,correct\n" + "Ada,early,1,0\n" * 3 + "Ada,late,1,1\n" * 2
    for number, where in enumerate(imports):
        table(f"all/{number}", text, where=where)
    assert measured("all")["items"] == items


def test_subjects_who_answered_alike_are_not_copies():
    table("all", "subject,difficulty,correct\n" + "a,1,1\nb,1,1\na,1,0\nb,1,0\n" * 15)
    assert measured("all")["subjects"] == 2


def test_spellings_of_a_name_are_one_subject_and_a_note_says_so():
    for n, name in enumerate(("Zoë", "zoë", "Zoe\u0308")):
        edit(run(f"runs/{n}", seed=n), lambda m, name=name: m["subjects"][0].update(name=name))
    summary = measured("runs", weights={"ZOË": 2})
    assert summary["subjects"] == 1
    assert "Taken as one subject" in said(summary)


def test_numbered_animals_of_two_groups_are_two_unless_said_to_be_one():
    table("all/dogs", group="dogs"), table("all/wolves", group="wolves")
    assert measured("all")["subjects"] == 4
    paired = command("measure all --paired")
    assert (paired["subjects"], "--paired" in said(paired)) == (2, False)


@pytest.mark.parametrize(
    ("names", "days", "paths", "subjects"),
    [
        ("12", "11", "all/x all/y", 4),
        ("12", "11", "all/x all/y --paired", 2),
        ("12", "11", "all", 2),
        ("12", "12", "all/x all/y", 2),
        (("4711", "4712"), "11", "all/x all/y", 2),
        (("Ada", "Bea"), "11", "all/x all/y", 2),
    ],
)
def test_folders_that_each_count_their_subjects_from_1_hold_different_ones(
    names, days, paths, subjects
):
    for folder, day, right in zip("xy", days, "01", strict=True):
        rows = "".join(f"{name},{day},1,{right}\n" for name in names)
        table(f"all/{folder}", "subject,session,difficulty,correct\n" + rows)
    assert command(f"measure {paths}")["subjects"] == subjects


def test_numbered_subjects_of_two_tasks_have_their_abilities_related():
    for folder, chance in (("x", 0.5), ("y", 0.25)):
        rows = [f"{n},1,{int(k < n + 1 / chance)}\n" for n in range(1, 6) for k in range(10)]
        file = write(f"{folder}.csv", "subject,difficulty,correct\n" + "".join(rows))
        upsy_hw.import_table(file, task="table", chance=chance, out=folder)
    assert measured("x", "y")["abilities"]["correlations"][0]["subjects"] == 5


@pytest.mark.parametrize(("registered", "subjects"), [(True, 1), (False, 2)])
def test_only_a_registered_name_is_one_individual_across_groups(registered, subjects):
    if registered:
        command("subject add kea --species parrot")
    for group in ("before", "after"):
        run(f"runs/{group}", subject="kea", group=group)
    assert measured("runs")["subjects"] == subjects


def test_sessions_are_ordered_by_their_instant_and_dated_where_they_ran():
    tokyo, lima = "2025-03-02T07:00:00+09:00", "2025-03-01T20:00:00-05:00"
    for agent, started in (("ideal", lima), ("random", tokyo)):
        folder = run(f"runs/{agent}", agent, subject="kea", settings={"ties": False})
        edit(folder, lambda manifest, started=started: manifest.update(started=started))
    first, second = (block["value"] for block in measured("runs")["learning"])
    assert first < second == 1
    assert list(upsy_hw.load("runs").items.date.unique()) == ["2025-03-02", "2025-03-01"]


def stage(manifest):
    manifest["origin"] = {"schedule": {"stage": "easy pairs", "training": True}}


@pytest.mark.parametrize(
    ("options", "change", "condition"),
    [
        ({"time_limit_s": 3}, None, "time limit"),
        ({"time_scale": 10}, None, "time scale"),
        ({"adviser": "ideal"}, None, "adviser"),
        ({}, stage, "stage"),
        ({}, lambda m: m["task"]["traits"].update(version=2), "version"),
        ({}, lambda m: m["task"].update(score_range=[-2, 2]), "score range"),
    ],
)
def test_unlike_conditions_are_kept_apart_with_the_reason(options, change, condition):
    plain, other = run("runs/a"), run("runs/b", seed=2, **options)
    edit(other, change or dict)
    summary = measured("runs")
    assert summary["estimates"] == {"score": None}
    assert f"kept apart by their {condition}" in said(summary)
    scores = [part["estimates"]["score"] for part in summary["tasks"].values()]
    assert scores == [measured(each)["estimates"]["score"] for each in (plain, other)]
    assert upsy_hw.load("runs").items.task_class.nunique() == 2


def respell(folder, old, new):
    log = folder / "log.jsonl"
    log.write_text(log.read_text().replace(old, new))


def test_a_log_that_was_spaced_anew_has_the_same_items():
    for seed in range(6):
        run(f"runs/{seed}", seed=seed, subject=f"s{seed}", group="ab"[seed % 2], items=60)
    before = command("compare runs"), command("irt runs --model 1pl")
    respell(Path("runs/0"), '":', '": ')
    assert (command("compare runs"), command("irt runs --model 1pl")) == before


DAMAGE = {
    "empty": lambda folder: (folder / "manifest.json").write_text(""),
    "zeros": lambda folder: (folder / "manifest.json").write_bytes(bytes(500)),
    "cut": lambda folder: (folder / "manifest.json").write_text('{"format": 2, "pack'),
    "newer": lambda folder: edit(folder, lambda m: m.update(format=99)),
    "undated": lambda folder: edit(folder, lambda m: m.update(started="Tuesday")),
    "nobody": lambda folder: edit(folder, lambda m: m.update(subjects=[])),
    "no-manifest": lambda folder: (folder / "manifest.json").unlink(),
    "no-log": lambda folder: (folder / "log.jsonl").unlink(),
    "bad-parameters": lambda folder: respell(folder, '"parameters":{', '"parameters":7,"was":{'),
    "bad-frame": lambda folder: respell(folder, '"lit":[', '"lit":'),
    "bad-log": lambda folder: (folder / "log.jsonl").write_text("{oops}\n" * 2),
}


@pytest.fixture
def spoiled():
    for n in range(6):
        run(f"runs/{n}", seed=n, subject=f"s{n}", group="ab"[n % 2], items=60)
    for name, damage in DAMAGE.items():
        damage(run(f"runs/{name}", seed=9, items=2))


@pytest.mark.parametrize("line", ["measure runs", "export runs --out e.csv", "compare runs"])
def test_damaged_sessions_are_named_and_the_good_ones_used(line, spoiled):
    result = command(line)
    assert all(str(Path("runs", name)) in said(result) for name in DAMAGE)
    assert sum(part["sessions"] for part in result.get("groups", [result])) == 6


def test_a_report_and_the_library_name_damaged_sessions(spoiled, caplog):
    command("report runs --out page.html")
    assert len(upsy_hw.load("runs").sessions) == 6
    for text in (Path("page.html").read_text("utf-8"), caplog.text):
        assert all(str(Path("runs", name)) in text for name in DAMAGE)
    with pytest.raises(upsy_hw.InputError, match="is empty"):
        upsy_hw.load("runs/empty")


def test_the_fates_of_rewards_reach_the_summary_the_exports_and_the_report():
    log = run("s", "ideal", items=10, settings={"ties": False}) / "log.jsonl"
    entries = list(map(json.loads, log.read_text().splitlines()))
    paid = [entry for entry in entries if entry["type"] == "paid"]
    for entry, fate in zip(paid, ("jammed", "jammed", "refused", "unknown"), strict=False):
        entry["fate"] = fate
    entries.remove(paid[-1])
    log.write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    expected = {"paid": 5, "refused": 1, "jammed": 2, "unknown": 2}
    assert command("measure s")["rewards"] == expected
    assert "Rewards: 5 paid, 1 refused, 2 jammed, 2 of unknown fate" in str(upsy_hw.measure("s"))
    for name in ("items", "sessions"):
        command(f"export s --table {name} --out {name}.csv")
        rows = rows_of(f"{name}.csv")
        assert {f: sum(int(row[f"rewards_{f}"]) for row in rows) for f in expected} == expected
    assert [row["rewards_jammed"] for row in rows_of("items.csv")[:3]] == ["1", "1", "0"]
    upsy_hw.report("s", "page.html")
    assert "Rewards jammed" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("source", ["today", "release"])
def test_each_answer_of_an_item_has_its_own_latency(source):
    if source == "release":
        folder = ROOT / "tests" / "core" / "format_1" / "reaction"
    else:
        folder = upsy_hw.run("reaction", "ideal:latency_s=0.3", items=1, seed=1).folder
    data = upsy_hw.load(folder)
    events = data.events[data.events.kind.isin(["onset", "pressed"])]
    is_cue = (events.kind == "onset") & (events.name == "middle")
    latencies_s = events.time_s.diff()[is_cue.shift(fill_value=False) & (events.kind == "pressed")]
    found = measured(folder)["latency"]["all"]
    assert found["items"] == len(latencies_s) > data.items.latency_s.count()
    assert found["p25_s"] == approx(latencies_s.quantile(0.25))
    assert measured(folder)["latency"].keys() & {"right", "wrong"}


def test_a_few_subjects_of_unlike_speeds_have_a_median_latency():
    rows = [f"s{n},1,1,{(n + 1) / 4 + k / 100}\n" for n in range(5) for k in range(20)]
    data = table("all", "subject,difficulty,correct,latency\n" + "".join(rows))
    found, latencies_s = measured(data)["estimates"]["median_latency_s"], data.items.latency_s
    assert [found[key] for key in ("low", "value", "high")] == approx(
        list(latencies_s.quantile([0, 0.5, 1]))
    )
