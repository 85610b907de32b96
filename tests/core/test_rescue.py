"""A session whose folder goes, or whose disk fills, keeps its log."""

import errno
import io
import os
import shutil
from pathlib import Path

import pytest

import upsy_hw
from tests.support import upsy_json
from upsy_hw.adapters import direct
from upsy_hw.model.adapter import Source
from upsy_hw.model.errors import FaultError
from upsy_hw.records import journal, rescue
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import Counter


@pytest.fixture(autouse=True)
def _live(monkeypatch):
    monkeypatch.setattr(direct, "Source", lambda *_: Source("simulated", "symbols"))
    monkeypatch.setattr(rescue, "CHECK_EVERY_S", 0)


class Meddler(Counter):
    def __init__(self, deeds):
        self.deeds = deeds

    def act(self, seen):
        self.deeds.pop(seen.item, lambda: None)()
        return super().act(seen)


def session(deeds):
    return upsy_hw.run("number", Meddler(deeds), items=8, seed=1, out="runs/s")


def assert_whole(record):
    undisturbed = upsy_hw.run("number", Counter(), items=8, seed=1)
    assert list(record.entries()) == list(undisturbed.entries())
    assert Record(record.folder).manifest.seed == 1


@pytest.mark.parametrize(
    "deed",
    [
        lambda: shutil.rmtree("runs"),
        lambda: Path("runs/s/log.jsonl").unlink(),
        lambda: Path("runs/s/manifest.json").unlink(),
    ],
    ids=["folder", "log", "manifest"],
)
def test_what_is_deleted_is_written_again(deed):
    record = session({3: deed})
    assert record.folder == Path("runs/s")
    assert_whole(record)


def test_it_is_back_before_the_end_in_case_of_a_crash(caplog):
    found = []
    session(
        {3: lambda: shutil.rmtree("runs"), 5: lambda: found.extend(Record(Path("runs/s")).outcomes)}
    )
    assert len(found) == 5
    assert "was deleted" in caplog.text


def test_a_moved_folder_is_whole_too():
    assert_whole(session({3: lambda: Path("runs/s").rename("moved")}))
    assert_whole(Record(Path("moved")))


def test_another_record_in_its_place_is_left_alone():
    def replace():
        shutil.rmtree("runs")
        upsy_hw.run("number", "random", items=2, out="runs/s")

    record = session({3: replace})
    assert record.folder.parent == Path(os.environ["UPSY_HOME"], "rescued")
    assert_whole(record)
    assert len(Record(Path("runs/s")).outcomes) == 2


def test_the_command_succeeds_though_its_working_folder_goes():
    Path("work").mkdir()
    Path("tidy.py").write_text(
        "import shutil\n"
        "class Tidy:\n"
        "    def act(self, seen):\n"
        f"        seen.item == 2 and shutil.rmtree({str(Path('work').resolve())!r}, True)\n"
    )
    run = ("run", "number", "--agent", "../tidy.py:Tidy", "--items", 5, "--out", "s")
    assert upsy_json(*run, cwd="work")["items"] == 5
    assert replay(Record(Path("work/s"))).items == 5


def fill_disk(monkeypatch, is_full):
    """The log in runs/ takes part of the line that reaches 2,000 bytes, and more unless full."""

    class Cramped(io.FileIO):
        def write(self, data):
            room = 2000 - self.tell() if is_full() else len(data)
            if room <= 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:room])

    def open_file(path, mode="r", *arguments, real=Path.open, **options):
        is_log = mode == "a+b" and path.parent.name == "s"
        return Cramped(path, mode) if is_log else real(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)


def assert_ended_in_order(record):
    assert record.end.ended == "fault" and "No space left" in record.end.reason
    assert 2 < replay(record).items == len(record.outcomes) < 8


def test_a_full_disk_ends_the_session_and_the_reserve_takes_its_last_lines(monkeypatch):
    reserve = io.BytesIO()
    monkeypatch.setattr(rescue, "TemporaryFile", lambda **_: reserve)
    fill_disk(monkeypatch, lambda: not reserve.closed)
    record = session({})
    assert record.folder == Path("runs/s")
    assert_ended_in_order(record)


def test_a_disk_that_stays_full_has_the_whole_log_saved_elsewhere(monkeypatch, caplog):
    fill_disk(monkeypatch, lambda: True)
    record = session({})
    assert f"The whole log is in {record.folder}" in caplog.text
    assert_ended_in_order(record)


def test_a_journal_finishes_a_cut_line_when_there_is_room_again(monkeypatch):
    full = [True]
    fill_disk(monkeypatch, lambda: full)
    writer, source = journal.Writer(Path("s/journal")), Source("wall", "senses", {"x": "y" * 3000})
    with pytest.raises(FaultError, match="No space left"):
        writer.append(source)
    full.clear()
    writer.append(source)
    writer.close()
    assert journal.read(Path("s/journal"), Source) == [source] * 2
