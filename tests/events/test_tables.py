import json
import logging
from pathlib import Path

import pytest
from pytest import approx

import upsy_hw
from tests.compare.support import command, rows_of
from tests.events.support import Everything, Player, run_everything, write_log
from upsy_hw.api.running import make_options
from upsy_hw.model.events import Note, Play, Pulse, Silence, Started, Trace
from upsy_hw.model.record import ItemEnded, ItemStarted, Logged, OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.records.writer import RecordWriter
from upsy_hw.session.resolve import resolve
from upsy_hw.session.run import run_session

S = 10**9


def events_from(*entries):
    manifest = upsy_hw.run("number", "ideal", items=1, out="pattern").manifest
    with RecordWriter(Path("made"), manifest) as writer:
        for entry in entries:
            writer.write(entry)
    return upsy_hw.load("made").events


def test_every_channel_is_an_event_at_the_time_that_it_happened():
    events = upsy_hw.load(run_everything()).events
    assert list(events) == [
        *("subject", "session", "item", "time_s", "kind", "name", "value"),
        *("detail", "x", "y"),
    ]
    assert events.time_s.is_monotonic_increasing
    first = events[(events.item == 0) & ~events.kind.isin(["onset", "position"])]
    assert list(zip(first.kind, first.name, first.time_s, strict=True)) == [
        ("item_started", None, 0),
        ("picture", "middle", 0),
        ("pressed", "middle", 0.5),
        ("picture_ended", "middle", 0.5),
        ("sound", "tone", 0.5),
        ("released", "middle", approx(0.55, abs=0.051)),
        ("pressed", "lick", 0.9),
        ("released", "lick", 1.1),
        ("moved", "wheel", approx(1.5)),
        ("reward", "task", approx(1.5)),
        ("item_ended", "answered", approx(1.5)),
        ("reward_ended", "paid", approx(1.5)),
        ("train", "laser", approx(1.5)),
    ]
    of_kind = first.drop_duplicates("kind").set_index("kind")
    assert (of_kind.x["pressed"], of_kind.y["pressed"]) == (0.25, 0.75)
    assert events.x.count() == 3
    assert json.loads(of_kind.detail["sound"])["hz"] == 8000
    assert json.loads(of_kind.detail["picture"])["contrast"] == 0.5
    assert list(of_kind.detail[["reward", "reward_ended"]]) == ["left", "left"]
    assert list(of_kind.value[["sound", "moved", "train"]]) == approx([0.3, 30, 3])
    assert events[events.kind == "position"].value.iloc[-1] == approx(120)


def test_a_sound_or_train_stands_at_its_start_and_as_it_was_given():
    events = events_from(
        Play(0, 0, upsy_hw.Tone(duration_s=90)),
        Note(0, "shortened", {"cue": 0, "duration_s": 10}),
        Pulse(1, 0, "laser", 500),
        Note(0, "shortened", {"cue": 1, "pulses": 20}),
        Pulse(2, 0, "never"),
        Started(1 * S, 0),
        Started(2 * S, 1),
        Play(3, 0),
        Started(3 * S, 3),
        Silence(),
    )
    shown = events[events.kind != "note"].fillna({"value": -1})
    assert list(zip(shown.kind, shown.time_s, shown.value, strict=True)) == [
        ("sound", 1, 10),
        ("train", 2, 20),
        ("sound_ended", 3, -1),
        ("silence", 3, -1),
    ]


def test_samples_that_were_logged_late_belong_to_the_item_of_their_time():
    events = events_from(
        ItemStarted(2 * S, 0, None),
        ItemEnded(4 * S, 0, "answered", 1, 0),
        Trace(S // 2, "wheel", S, (0, 1, 2, 3, 4)),
        Silence(),
    )
    samples = events[events.kind == "position"]
    assert list(samples.time_s) == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert list(samples.item.fillna(-1)) == [-1, -1, 0, 0, -1]
    assert events[events.kind == "silence"].time_s.item() == 4


def test_a_logs_own_entries_keep_their_kind_and_any_value():
    events = events_from(Logged(0, "state", "wait", 1.5), Logged(S, "print", "task", "=A1"))
    assert list(events.kind) == ["state", "print"]
    assert (events.value[0], events.detail[1]) == (1.5, "=A1")
    command("export made --table events --out e.csv")
    assert rows_of("e.csv")[1]["detail"] == "'=A1"


def test_an_imported_log_has_its_events_and_its_real_date():
    data = upsy_hw.load(write_log("log", [(1, "lick"), (3, "lick")], items=[(2, 4, True)]))
    assert list(data.events[data.events.name == "lick"].item.fillna(-1)) == [-1, 0]
    assert list(data.items.date) == ["2024-03-01"]
    assert list(data.sessions.started) == ["2024-03-01T09:30:00"]
    assert data.items.rewards.isna().all()


def test_a_note_never_takes_another_columns_place(caplog):
    with caplog.at_level(logging.WARNING, "upsy_hw"):
        items = upsy_hw.load(run_everything()).items
    assert set(items.outcome) == {"=turned"} and set(items.note_kind) == {"noted"}
    assert list(items.note_date) == list(items.kind)
    assert items.date.str.fullmatch(r"\d{4}-\d\d-\d\d").all() and not items.anticipated.any()
    assert 'The note "date" is in the column "note_date"' in caplog.text
    command("export all --out items.csv")
    assert {row["outcome"] for row in rows_of("items.csv")} == {"'=turned"}


class Raiser(Supervisor):
    due = False

    def watch(self, entry):
        self.due = self.due or (isinstance(entry, ItemStarted) and entry.item == 1)

    def intervene(self, time_ns):
        due, self.due = self.due, False
        return [OperatorAct(time_ns, "set", settings={"drops": 2})] if due else []


def test_a_changed_setting_has_its_value_at_every_item():
    options = make_options(task=Everything(), agent=Player(), items=4, out="runs/changed")
    run_session(resolve(options), [Raiser()])
    data = upsy_hw.load("runs")
    assert list(data.items.setting_drops) == list(data.items.rewards) == [1, 1, 2, 2]
    changes = data.events[data.events.kind == "setting"]
    assert (changes.name.item(), changes.value.item()) == ("drops", 2)


@pytest.mark.parametrize("table", ["items", "events", "sessions"])
def test_a_session_with_no_item_is_exported(table):
    write_log("log", [(1, "lick")])
    rows = command(f"export log --table {table} --out t.parquet")["rows"]
    assert rows == {"items": 0, "events": 2, "sessions": 1}[table]
