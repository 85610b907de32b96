"""`python -m harness.soak [--hours 24]` runs a rig through mishaps and audits its records.

The firmware runs on the emulated chip in lock step, under whole sessions with a registered subject
at the pins, a pellet dispenser, a laser and, on a Mega, a speaker. About every 90 s one of
`ordeal.MISHAPS` strikes, often in mid-reward. The adapter runs in this process so that the board
outlives it. A new session starts where one ends, and each one's record and ledger are held against
the pins.
"""

import json
import logging
import os
import tempfile
from collections import Counter
from contextlib import chdir
from datetime import date
from itertools import count
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import typer
from msgspec.structs import replace

from harness.emulated_rig import SPARE_PIN, edited_rig
from harness.operators import run_with
from harness.ordeal import Ordeal
from harness.soak_audit import Evidence, audit
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.lab.subjects.ledger import given_on
from upsy_hw.lab.subjects.profile import Subject, add_subject
from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import Tone
from upsy_hw.model.task import stream
from upsy_hw.session.replay import replay
from upsy_hw.tasks.number import Number

STIMULATORS = {
    "bench": {"outputs": {"laser": {"pin": "A3"}}},
    "box": {"outputs": {"laser": {"pin": "D4"}, "house": {"pin": "D5"}}, "speaker": {"pin": "D6"}},
}


class Generous(Number, frozen=True):
    """`number` with outputs of every kind that last, so that a stop finds them running."""

    name = "generous"

    sounds: bool = False

    def needs(self):
        return replace(Number.needs(self), penalties=True, outputs=("laser",), sounds=self.sounds)

    async def play(self, stage, item):
        await stage.pulse("laser", width_s=stage.random.uniform(0.1, 2))
        if self.sounds:
            await stage.sound(Tone(stage.random.uniform(200, 900), stage.random.uniform(0.1, 2)))
        await Number.play(self, stage, item)
        if stage.score:
            await stage.reward(stage.score * stage.random.randint(1, 8))


def pellet_rig(base: str) -> str:
    pellets = {"kind": "pellet", "drop_sensor": "chute", "gap_ms": 170}
    chute = {"pin": SPARE_PIN[base], "active_low": False}
    return edited_rig(base, dispenser=pellets, sensors={"chute": chute}, **STIMULATORS[base])


def new_subject(name: str, random: Random, minutes_left: float, scale: float) -> Subject:
    """Its limits are drawn so that each kind ends some sessions."""
    limits = {
        "unit": "pellets",
        "reward_per_session": round(random.uniform(100, 3000) * scale) + 1,
        "minutes": min(random.uniform(1, 40) * scale, minutes_left),
        "idle_minutes": 0.5,
    }
    return add_subject(name, {"limits": limits})


def ledger_total(subject: Subject) -> float:
    days = [date.fromisoformat(path.stem) for path in subject.folder.glob("rewards/*.jsonl")]
    return sum(given.reward * given.size for given in given_on(subject, *days))


def soak(hours: float, rig: str, seed: int, mean_interval_s: float, out: Path) -> dict[str, Any]:
    out = out.absolute()
    out.mkdir(parents=True, exist_ok=True)
    with chdir(out), mock.patch.dict(os.environ, UPSY_HOME=str(out / "home")):
        return _soak(hours, pellet_rig(rig), seed, mean_interval_s)


def _soak(hours: float, rig: str, seed: int, mean_interval_s: float) -> dict[str, Any]:
    ordeal, tally, problems = Ordeal(rig, seed, mean_interval_s), Counter[str](), []
    random, slowest_stop_s = stream(seed, "soak limits"), 0.0
    task = Generous(sounds=load_rig(rig).rig.speaker is not None)
    numbers = count(1)
    while (left_s := hours * 3600 - ordeal.now_s) > 0:
        number = next(numbers)
        name = f"session-{number}"
        subject = new_subject(name, random, left_s / 60, mean_interval_s / 90)
        options = {"via": "serial", "rig": rig, "subject": name, "items": 10**6, "out": Path(name)}
        try:
            with mock.patch("upsy_hw.adapters.connect", ordeal.connect):
                record = run_with(ordeal.operator, task, seed=number, **options)
        except InputError as error:
            if "No upsy board answers" not in str(error):
                raise
            ordeal.wait(5)
            continue
        ordeal.wait(1.5)
        seen = ordeal.take_observations()
        evidence = Evidence(list(record.entries()), seen, subject.limits, ledger_total(subject))
        found, stop_s = audit(evidence, tally)
        found += [] if replay(record, task).passed else ["it does not replay"]
        problems += [f"{name}: {problem}" for problem in found]
        slowest_stop_s = max(slowest_stop_s, stop_s)
        tally.update(["sessions", *(f"items {outcome.status}" for outcome in record.outcomes)])
    return {
        "hours": round(ordeal.now_s / 3600, 2),
        "mishaps": dict(sorted(ordeal.mishaps.items())),
        **dict(sorted(tally.items())),
        "longest_pulse_ms": round(ordeal.longest_pulse_s * 1000, 3),
        "slowest_stop_ms": round(slowest_stop_s * 1000, 1),
        "problems": problems,
    }


def main(
    hours: float = 24,
    rig: str = "bench",
    seed: int = 1,
    mean_interval_s: float = 90,
    out: Path | None = None,
) -> None:
    """Soak an emulated `bench` or `box`. The records are kept only if --out names a folder."""
    logging.getLogger("upsy_hw").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        report = soak(hours, rig, seed, mean_interval_s, out or Path(scratch))
    print(json.dumps(report, indent=2))
    raise typer.Exit(bool(report["problems"]))


if __name__ == "__main__":
    typer.run(main)
