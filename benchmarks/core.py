"""The engine, the record, the bus and the command line."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import zmq

from benchmarks.figures import Figure, run_peer
from upsy_hw import adapters
from upsy_hw.agents import make_agent
from upsy_hw.model.adapter import Setup
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Show
from upsy_hw.tasks import load_task

ROUNDS = 5

SESSION = """
import json, sys, time, upsy_hw
upsy_hw.run("number", "random", items=10, out=sys.argv[2] + "/warm")
start = time.perf_counter()
upsy_hw.run("number", "random", items=int(sys.argv[1]), seed=1, out=sys.argv[2] + "/timed")
elapsed_s = time.perf_counter() - start
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([elapsed_s, int(peak.split()[1]) / 1024]))
"""

ECHO = """
import sys, zmq
socket = zmq.Context().socket(zmq.DEALER)
socket.connect(sys.argv[1])
socket.send(b"hello")
while frame := socket.recv():
    socket.send(frame)
"""


def measure() -> Iterator[Figure]:
    yield direct_speed()
    yield from growth()
    yield bus_round_trip()
    yield help_time()


def _session(items: int) -> tuple[float, float]:
    """Seconds and peak megabytes of `upsy_hw.run` in a fresh process, record included."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-c", SESSION, str(items), folder]
        return tuple(json.loads(subprocess.check_output(command)))


def direct_speed() -> Figure:
    """Medians of alternating rounds. NeuroGym runs without its wrappers, and records nothing."""
    rounds = [
        (30_000 / _session(30_000)[0], run_peer("neurogym_trials.py", 10_000))
        for _ in range(ROUNDS)
    ]
    ours, peer = map(median, zip(*rounds, strict=True))
    return Figure(
        "`number` through `direct`, recorded",
        f"{ours:,.0f} items/s ({ours / peer:.1f}×)",
        f"NeuroGym {peer:,.0f} trials/s",
        "≥ 2×, aim 5×",
        ours >= 2 * peer,
    )


def growth() -> Iterator[Figure]:
    (short_s, short_mb), (long_s, long_mb) = _session(100_000), _session(1_000_000)
    yield Figure(
        "Time for a million items",
        f"{long_s:.1f} s ({long_s / short_s:.1f}×)",
        f"100,000 items {short_s:.1f} s",
        "≤ 12×",
        long_s <= 12 * short_s,
    )
    yield Figure(
        "Peak memory for a million items",
        f"{long_mb:.0f} MB",
        f"100,000 items {short_mb:.0f} MB",
        "≤ 1.1×",
        long_mb <= 1.1 * short_mb,
    )


def bus_round_trip(trips: int = 3000) -> Figure:
    """A frame out and a press back, beside 150 bytes echoed between ROUTER and DEALER."""
    task = load_task("number", {})
    channels = Channels(task.needs().lights(), task.needs().buttons)
    agent = make_agent("random", task, 0)
    setup = Setup(channels=channels, rig=None, agent=agent, seed=0, folder=Path())
    frame = [Show(0, 0, {"left": (1, 0) * 4, "right": (0, 1) * 4}, ("left", "right"))]
    with (
        closing(adapters.connect(adapters.Via.parse("zmq"), setup)) as adapter,
        zmq.Context() as context,
        context.socket(zmq.ROUTER) as bare,
    ):
        port = bare.bind_to_random_port("tcp://127.0.0.1")
        with subprocess.Popen([sys.executable, "-c", ECHO, f"tcp://127.0.0.1:{port}"]):
            peer, _ = bare.recv_multipart()

            def echo() -> None:
                bare.send(peer, zmq.SNDMORE)
                bare.send(bytes(150))
                bare.recv(), bare.recv()

            rounds = [
                (_median_s(lambda: adapter.step(frame, 2**60), trips), _median_s(echo, trips))
                for _ in range(ROUNDS)
            ]
            bare.send_multipart([peer, b""])
    ours, theirs = map(median, zip(*rounds, strict=True))
    return Figure(
        "An observation and its answer through `zmq`",
        f"{ours * 1e6:.0f} µs ({ours / theirs:.1f}×)",
        f"bare pyzmq {theirs * 1e6:.0f} µs",
        "≤ 3×",
        ours <= 3 * theirs,
    )


def help_time() -> Figure:
    def seconds(*command: object) -> float:
        return _median_s(lambda: subprocess.run(command, capture_output=True, check=True), 9)

    ours = seconds(Path(sys.executable).with_name("upsy"), "--help")
    bare = seconds(sys.executable, "-c", "import typer")
    return Figure(
        "`upsy --help`", f"{ours:.2f} s", f"importing typer {bare:.2f} s", "< 0.3 s", ours < 0.3
    )


def _median_s(action, times: int) -> float:
    spans = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        spans.append(time.perf_counter() - start)
    return median(spans)
