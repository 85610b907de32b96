"""`python -m harness.soak [--hours 24]` runs a rig through faults and audits its records.

The firmware runs on the emulated chip in lock step, under whole sessions of `number` with a
subject at the pins. About every 90 s something goes wrong: a reset, a hung board, a pulled cable,
a frozen host, a spell of noise or the adapter's death. The adapter runs in this process so that the
board outlives it: it dies by vanishing with no goodbye. A new session starts where one ends.
Each session's record is then held against the pins.
"""

import json
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import typer

import upsy_hw
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.emulator.subject import Finger
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.events import Command, Event, Fault, Note, Paid, Pressed, Reward
from upsy_hw.model.record import Entry
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns, to_s
from upsy_hw.session.replay import replay

MATCH_S = 0.02
"""How far a recorded time may be from its edge. No two edges of a channel are this close."""
MISHAPS = "reset", "hang", "cable", "long cable", "freeze", "noise", "death"


class Subject:
    """Mostly right, and now and then presses in the dark, so that presses fall everywhere."""

    def __init__(self, seed: int) -> None:
        self._random = stream(seed, "soak subject")

    def act(self, seen: upsy_hw.Observation) -> upsy_hw.Press | None:
        random = self._random
        if not seen.lit:
            return upsy_hw.Press("middle", random.uniform(0.1, 8))
        fuller = max(seen.lit, key=lambda side: sum(seen.panels[side]))
        button = fuller if random.random() < 0.8 else random.choice(seen.lit)
        return upsy_hw.Press(button, random.uniform(0.1, 2))


class Ordeal:
    """The board, its cable and its misfortunes. It stands in for each session's adapter."""

    def __init__(self, rig_name: str, seed: int, mean_interval_s: float) -> None:
        self.rig = load_rig(rig_name).rig
        self.edges: list[tuple[float, str]] = []
        self.mishaps: Counter[str] = Counter()
        self.longest_pulse_s = 0.0
        self._random, self._mean_interval_s = stream(seed, "soak"), mean_interval_s
        self._box = Box(self.rig, Finger(Subject(seed), self.rig), self._trace, ppm=1500)
        self.port = LockStepPort(self._box, seed, jitter_ns=to_ns(0.002))
        self._opened_s = self._freeze_s = 0.0
        self._dying = self._dead = False
        self._plan()

    def connect(self, *_: object) -> "Ordeal":
        self._dying = self._dead = False
        self._adapter = SerialAdapter(self.rig, self.port)
        self.source = self._adapter.source
        return self

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        if self._dead:
            raise FaultError("The adapter died.")
        events = self._adapter.step(commands, until_ns)
        if self._dying:
            self._dead = True
            raise FaultError("The adapter died.")
        freeze_s, self._freeze_s = self._freeze_s, 0
        self.port.sleep(self.port.now_ns() + to_ns(freeze_s))
        return events

    def close(self) -> None:
        if not self._dead:
            self._adapter.close()

    def _trace(self, time_ns: int, channel: str, level: int) -> None:
        if level and (channel == "reward" or channel.startswith("contact.")):
            self.edges.append((to_s(time_ns), channel))
        if channel != "reward":
            return
        if level:
            self._opened_s = to_s(time_ns)
            if self._random.random() < 0.1 / self._mean_interval_s:
                self._later(self._random.uniform(0, 0.05), self._strike)  # The worst moment.
        else:
            self.longest_pulse_s = max(self.longest_pulse_s, to_s(time_ns) - self._opened_s)

    def _later(self, delay_s: float, action: Any, *arguments: object) -> None:
        self._box.at(self.port.now_ns() + to_ns(delay_s), lambda: action(*arguments))

    def _plan(self) -> None:
        delay_s = self._random.expovariate(1 / self._mean_interval_s)
        self._later(delay_s, self._strike)
        self._later(delay_s, self._plan)

    def _strike(self) -> None:
        random, port = self._random, self.port
        mishap = random.choice(MISHAPS)
        self.mishaps[mishap] += 1
        if mishap == "reset":
            self._box.chip.reset()
        elif mishap == "hang":
            self._box.chip.hang(interrupts=random.random() < 0.5)
        elif mishap in ("cable", "long cable"):
            port.plugged = False
            self._later(
                random.uniform(0, 5) if mishap == "cable" else 40, setattr, port, "plugged", True
            )
        elif mishap == "freeze":
            self._freeze_s = random.uniform(0.1, 3)
        elif mishap == "noise":
            for line in (port.to_board, port.to_host):
                line.noise = 1 / 200
                self._later(120, setattr, line, "noise", 0)
        else:
            self._dying = True


def audit(entries: list[Entry], edges: list[tuple[float, str]], tally: Counter[str]) -> list[str]:
    """Hold one session's log against the pins' edges since the session before it."""
    links = [entry for entry in entries if isinstance(entry, Note) and entry.topic == "link"]
    link_times = [note.time_ns for note in links]

    def pin_time_s(time_ns: int) -> float:
        note = links[max(bisect_right(link_times, time_ns) - 1, 0)]
        return float(note.data["host_time_s"]) + to_s(time_ns - note.time_ns)

    if not links:
        return ["a pulse came in a session that never began" for e in edges if e[1] == "reward"]
    problems: list[str] = []
    unrecorded, pulses_of = list(edges), Counter[int]()
    # When the record says that it could not see: before the start, in a fault, after the end.
    blind = [[0.0, pin_time_s(0)]]
    for entry in entries:
        channel = None
        if isinstance(entry, Pressed):
            channel = f"contact.{entry.button}"
        elif isinstance(entry, Note) and entry.topic == "pulse":
            channel = entry.data["output"]
            pulses_of[entry.data["reward"]] += 1
        elif isinstance(entry, Fault) and "turned all off" not in entry.reason:
            recoveries = (e for e in entries if isinstance(e, Note) and e.topic == "board")
            back_ns = next((e.time_ns for e in recoveries if e.time_ns > entry.time_ns), None)
            back_s = float("inf") if back_ns is None or entry.fatal else pin_time_s(back_ns)
            blind.append([pin_time_s(entry.time_ns), back_s])
        if channel:
            time_s = pin_time_s(entry.time_ns)
            near = (e for e in unrecorded if e[1] == channel and abs(e[0] - time_s) < MATCH_S)
            if edge := next(near, None):
                unrecorded.remove(edge)
                tally["pulses recorded" if channel == "reward" else "presses recorded"] += 1
            else:
                problems.append(f"{channel} at {time_s:.3f} s is in the record but not the pins")
    blind.append([pin_time_s(entries[-1].time_ns), float("inf")])

    for time_s, channel in unrecorded:
        tally[
            "pulses in a fault" if channel == "reward" else "presses in a fault or between sessions"
        ] += 1
        if not any(start - MATCH_S <= time_s <= end + MATCH_S for start, end in blind):
            problems.append(f"{channel} at {time_s:.3f} s is in the pins but not the record")
    fates = [entry for entry in entries if isinstance(entry, Paid)]
    if sorted(paid.id for paid in fates) != [e.id for e in entries if isinstance(e, Reward)]:
        problems.append("a reward has no fate, or two")
    for paid in fates:
        tally[f"rewards {paid.fate}"] += 1
        if pulses_of[paid.id] not in {"paid": [1], "unknown": [0, 1]}.get(paid.fate, [0]):
            problems.append(f"reward {paid.id} is {paid.fate}, with {pulses_of[paid.id]} pulses")
    unseen = sum(paid.fate == "unknown" and not pulses_of[paid.id] for paid in fates)
    if sum(channel == "reward" for _, channel in unrecorded) > unseen:
        problems.append("the valve gave more pulses than there were rewards")
    return problems


def soak(hours: float, rig: str, seed: int, mean_interval_s: float, out: Path) -> dict[str, Any]:
    ordeal, tally, problems = Ordeal(rig, seed, mean_interval_s), Counter[str](), []
    port = ordeal.port
    while (left_s := hours * 3600 - to_s(port.now_ns())) > 0:
        folder = out / f"session-{tally['sessions']}"
        options = {"rig": rig, "minutes": min(left_s / 60, 30), "seed": tally["sessions"]}
        try:
            with mock.patch("upsy_hw.adapters.connect", ordeal.connect):
                record = upsy_hw.run("number", via="serial", no_limits=True, out=folder, **options)
        except InputError as error:
            if "No upsy board answers" not in str(error):
                raise
            port.sleep(port.now_ns() + to_ns(5))
            continue
        port.sleep(port.now_ns() + to_ns(1))
        edges, ordeal.edges = ordeal.edges, []
        found = audit(list(record.entries()), edges, tally)
        found += [] if replay(record).passed else ["it does not replay"]
        problems += [f"{folder.name}: {problem}" for problem in found]
        tally.update(["sessions", *(f"items {outcome.status}" for outcome in record.outcomes)])
    return {
        "hours": round(to_s(port.now_ns()) / 3600, 2),
        "mishaps": dict(ordeal.mishaps),
        **dict(sorted(tally.items())),
        "longest_pulse_ms": round(ordeal.longest_pulse_s * 1000, 3),
        "problems": problems,
    }


def main(
    hours: float = 24,
    rig: str = "bench",
    seed: int = 1,
    mean_interval_s: float = 90,
    out: Path | None = None,
) -> None:
    """Soak an emulated rig. The records are kept only if --out names a folder."""
    with tempfile.TemporaryDirectory() as scratch:
        report = soak(hours, rig, seed, mean_interval_s, out or Path(scratch))
    print(json.dumps(report, indent=2))
    raise typer.Exit(bool(report["problems"]))


if __name__ == "__main__":
    typer.run(main)
