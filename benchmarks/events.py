"""Exports and plots of a million events, and the alignment of another recorder's clock."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures import Figure, run_upsy
from benchmarks.importing import EVENTS, pycontrol
from harness.pulse_trains import Recording
from upsy_hw import Alignment, InputError

RUNS = 200
VIDEO = {"rate": 30.0, "start": 0.0}
ROUGH = {"missing": 0.2, "spurious": 0.1, "late": 0.3}
COMMANDS = (
    "export log --table events --out events.csv",
    "export log --table events --out events.parquet",
    "export log --out log.nwb --started 2025-01-01",
    "plot raster log --out raster.png",
    "plot cumulative log --out cumulative.png",
)


def measure(events=EVENTS, runs=RUNS):
    yield from million(events)
    yield accuracy("30 kHz", ROUGH, runs)
    yield accuracy("30 frames a second", ROUGH | VIDEO, runs)
    yield false_matches(runs)
    yield growth()


def million(events):
    """Each beside the import of the same log."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        options = pycontrol(folder / "log.tsv", events)
        import_s, _ = run_upsy(folder, f"import log.tsv --format pycontrol {options} --out log")
        for line in COMMANDS:
            seconds, gigabytes = run_upsy(folder, line)
            ours = f"{seconds:.1f} s, {gigabytes:.2f} GB"
            peer = f"{seconds / import_s:.1f} times its import"
            yield Figure(f"{events:,} events: `{line}`", ours, peer, "0.5 GB", gigabytes < 0.5)


def aligned(ours_s, theirs):
    try:
        return Alignment(ours_s, theirs)
    except InputError:
        return None


def accuracy(name, recorder, runs):
    """300 pulses, of which each side misses a fifth. The recorder is late, and adds a tenth."""
    recordings = [Recording(seed, **recorder) for seed in range(runs)]
    maps = [(each, aligned(each.ours_s, each.theirs)) for each in recordings]
    errors_s = [each.worst_error_s(found) for each, found in maps if found]
    tick_s = 1 / recorder.get("rate", 30_000)
    return Figure(
        f"Alignment of a recorder at {name}: the worst error in {runs} runs",
        f"{1000 * max(errors_s):.3f} ms; {runs - len(errors_s)} refused",
        target=f"One tick, {1000 * tick_s:.3f} ms",
        met=max(errors_s) < tick_s,
    )


def false_matches(runs):
    kinds = (
        {"pulses": 6},
        {"pulses": 100},
        {"pulses": 12, **VIDEO},
        {"pulses": 40, "spread": 0.05},
    )
    maps = [
        aligned(Recording(seed, **kind).ours_s, Recording(runs + seed, **kind).theirs)
        for kind in kinds
        for seed in range(runs)
    ]
    wrong = len(maps) - maps.count(None)
    return Figure("Unrelated trains given a map", f"{wrong} of {len(maps)}", "", "0", not wrong)


def growth():
    seconds = []
    for pulses in (10_000, 100_000):
        recording, start = Recording(1, pulses, **ROUGH), time.process_time()
        Alignment(recording.ours_s, recording.theirs)
        seconds.append(time.process_time() - start)
    ratio = seconds[1] / seconds[0]
    ours = f"{seconds[1]:.1f} s, {ratio:.1f} times that of 10,000"
    return Figure("Alignment of 100,000 pulses", ours, target="At most 12 times", met=ratio <= 12)
