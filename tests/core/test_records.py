import json
import subprocess
import sys
from pathlib import Path

import pytest

import upsy_hw
from tests.support import UPSY, upsy
from upsy_hw import InputError
from upsy_hw.records.folder import MAX_LINE_BYTES, Record, find_folders
from upsy_hw.session.replay import replay


@pytest.fixture
def folder():
    return upsy_hw.run("number", "weber", items=4, seed=1, out="s").folder


def test_a_log_cut_at_any_byte_loses_its_last_line_only(folder):
    log = folder / "log.jsonl"
    whole, entries = log.read_bytes(), list(Record(folder).entries())
    for length in range(0, len(whole), 7):
        log.write_bytes(whole[:length])
        kept = whole[: length + 1].count(b"\n")
        assert list(Record(folder).entries()) == entries[:kept]
        assert replay(Record(folder)).passed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops}\n", "line 3 is damaged"),
        (b'{"type":"note","time_ns":0,"topic":"\xff"}\n', "line 3 is damaged"),
        (b'{"type":"item_started","content":' + b"[" * 100_000 + b"\n", "line 3 is damaged"),
        (b" " * MAX_LINE_BYTES + b"\n", "line 3 is longer than the limit"),
    ],
    ids=["syntax", "bytes", "nesting", "size"],
)
def test_damage_within_a_log_is_named(folder, line, cause):
    lines = (folder / "log.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "log.jsonl").write_bytes(b"".join([*lines[:2], line, *lines[2:]]))
    with pytest.raises(InputError, match=cause):
        list(Record(folder).entries())


def test_a_newer_format_is_refused_by_name(folder):
    (folder / "manifest.json").write_text(json.dumps({"format": 3}))
    assert "version 3 of the record format" in upsy("measure", folder, expect=2).stderr


def test_a_session_named_twice_is_found_once(folder):
    assert len(find_folders([folder, folder.resolve(), Path()])) == 1


@pytest.mark.parametrize(
    ("was", "now"),
    [('"score":1.0', '"score":-1.0'), ('"pressed","time_ns":5', '"pressed","time_ns":4')],
)
def test_replay_fails_on_a_changed_score_or_stamp(folder, was, now):
    log = folder / "log.jsonl"
    log.write_text(log.read_text().replace(was, now, 1))
    assert "does not replay. Item" in upsy("replay", folder, expect=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_disk_that_takes_no_more_ends_the_session_with_the_record_readable():
    import resource

    done = subprocess.run(
        [*UPSY, "run", "number", "--agent", "ideal", "--items", "5000", "--out", "s", "--json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Make room on the disk" in done.stderr
    assert 10 < replay(Record(Path("s"))).items < 5000
