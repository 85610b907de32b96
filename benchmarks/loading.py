"""Reading many sessions: the time beside a bare scan of their files, and the memory."""

import json
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from math import hypot
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec

import upsy_hw
from benchmarks.figures import Figure, run_upsy
from upsy_hw.model.record import ItemEnded, SessionEnded, encoder

ITEMS = 200
SESSIONS_EACH = 20
DISTINCT = 40
"""Sessions that are really run. The others repeat their logs, under other names and dates."""
REPEATS = 5


def make_sessions(folder, count):
    run = [
        upsy_hw.run("number", "weber:w=0.3", items=ITEMS, seed=n, out=folder / "run" / str(n))
        for n in range(DISTINCT)
    ]
    first_day = datetime(2025, 1, 1, tzinfo=UTC)
    for n in range(count):
        subject, day = divmod(n, SESSIONS_EACH)
        source, session = run[n % DISTINCT].folder, folder / "all" / f"s{subject}" / str(day)
        manifest = json.loads((source / "manifest.json").read_bytes())
        manifest["subjects"][0]["name"] = f"s{subject}"
        manifest |= {"started": (first_day + timedelta(days=day)).isoformat(), "seed": n}
        session.mkdir(parents=True)
        (session / "manifest.json").write_text(json.dumps(manifest, indent=2))
        (session / "log.jsonl").hardlink_to(source / "log.jsonl")
    return folder / "all"


def bare_scan(folder, decode):
    """Decode each manifest and each item's closing line, and do nothing with them."""
    items = 0
    for manifest in folder.rglob("manifest.json"):
        decode(manifest.read_bytes())
        with manifest.with_name("log.jsonl").open("rb") as log:
            for line in log:
                if line.startswith(b'{"type":"item_ended"'):
                    decode(line)
                    items += 1
    return items


def least_cpu_s(*jobs):
    """The jobs take turns, so that a busy machine slows them alike."""
    times = [[] for _ in jobs]
    for _ in range(REPEATS):
        for job, own in zip(jobs, times, strict=True):
            start = time.process_time()
            job()
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def speed(folder, count=600):
    sessions = make_sessions(folder, count)
    assert upsy_hw.measure(sessions).to_dict()["items"] == bare_scan(sessions, json.loads)
    decoders = {"Python's `json`": json.loads, "msgspec, which we use too": msgspec.json.decode}
    scans = [partial(bare_scan, sessions, decode) for decode in decoders.values()]
    ours, *peers = least_cpu_s(partial(upsy_hw.measure, sessions), *scans)
    for decoder, peer in zip(decoders, peers, strict=True):
        yield Figure(
            f"`measure` on {count} sessions of {ITEMS} items, CPU time",
            f"{ours:.2f} s, {ours / peer:.1f} times the scan",
            f"a bare scan with {decoder}: {peer:.2f} s",
            "≤ 2 times",
            ours <= 2 * peer,
        )


def make_unique_items(folder, count):
    """Sessions of a class like `number`, whose amounts and difficulties never come again."""
    sessions, random = make_sessions(folder, count), Random(1)
    for log in sessions.rglob("log.jsonl"):
        entries = []
        for item in range(ITEMS):
            left, right = random.uniform(1, 9), random.uniform(1, 9)
            is_right = random.gauss(abs(left - right), 0.3 * hypot(left, right)) > 0
            ratio, lengths = min(left, right) / max(left, right), {"left": left, "right": right}
            answer = {"action": "left" if (left > right) == is_right else "right"}
            answer["latency_ns"] = random.randrange(10**9)
            entries.append(
                ItemEnded(0, item, "answered", is_right * 2.0 - 1, ratio, lengths, **answer)
            )
        log.unlink()
        log.write_bytes(encoder.encode_lines([*entries, SessionEnded(0, "items")]))
    return sessions


def memory(folder, make, kind, count=10_000):
    log = make(folder, count) / "s0" / "0" / "log.jsonl"
    # A real lab has void items, and leaving one out is more work than using every row.
    text = log.read_text().replace('"answered"', '"void"', 1)
    log.unlink()
    log.write_text(text)
    seconds, gigabytes = run_upsy(folder, "measure all")
    return Figure(
        f"`upsy measure` on {count:,} sessions of {ITEMS} {kind}, peak memory",
        f"{gigabytes:.2f} GB, {seconds:.0f} s",
        target="< 0.5 GB",
        met=gigabytes < 0.5,
    )


def measure():
    with TemporaryDirectory() as folder:
        yield from speed(Path(folder, "speed"))
        yield memory(Path(folder, "memory"), make_sessions, "items")
        yield memory(Path(folder, "unique"), make_unique_items, "items that never repeat")
