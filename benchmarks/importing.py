"""Importing a rig's log of a million events: the memory, and how the time grows with the log."""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from scipy.io import savemat

from benchmarks.figures import Figure, run_upsy

EVENTS = 1_000_000
TRIAL_EVENTS = 100
"""Each trial is a cue, licks and a reward. An event takes 10 ms, and so a trial 1 s."""


def name_of(event):
    return {0: "cue", TRIAL_EVENTS - 1: "reward"}.get(event % TRIAL_EVENTS, "lick")


def pycontrol(path, events):
    with path.open("w") as file:
        file.write("time\ttype\tsubtype\tcontent\n0\tinfo\tsubject_id\tm\n")
        file.writelines(f"{n / 100:.3f}\tevent\tinput\t{name_of(n)}\n" for n in range(events))
        file.write(f"{events / 100}\tinfo\tend_time\t2025-01-01T00:00:00\n")
    return "--trial cue --correct reward"


def bpod(path, events):
    licks = np.arange(1, TRIAL_EVENTS - 1) / 100
    trial = {"States": {"cue": [0, 0.99], "reward": [0.99, 1]}, "Events": {"lick": licks}}
    count = events // TRIAL_EVENTS
    raw = {"Trial": np.array([trial] * count)}
    data = {"nTrials": count, "RawEvents": raw, "TrialStartTimestamp": np.arange(count) + 0.0}
    savemat(path, {"SessionData": data}, appendmat=False)
    return "--correct reward"


def medpc(path, events):
    codes = {"cue": 100_000, "lick": 200_000, "reward": 300_000}
    with path.open("w") as file:
        file.write("Start Date: 01/01/25\nSubject: m\nStart Time: 9:00:00\nB:\n")
        for first in range(0, events, 5):
            values = (codes[name_of(n)] + n / 100 for n in range(first, first + 5))
            file.write(f"{first:6}:{''.join(f'{value:13.3f}' for value in values)}\n")
    return "--array B --packed 100000 --trial 100000 --correct 300000"


def fed3(path, events):
    """A row a second: a counted poke, pokes in its time-out, and a pellet."""
    labels, start = (
        {"cue": "Left", "lick": "LeftinTimeOut", "reward": "Pellet"},
        datetime(2025, 1, 1),
    )
    with path.open("w") as file:
        file.write("MM:DD:YYYY hh:mm:ss,Library_Version,Device_Number,Battery_Voltage,Event,")
        file.write("Active_Poke,Left_Poke_Count,Right_Poke_Count,Pellet_Count,Poke_Time\n")
        for n in range(events):
            counts = f"{n // TRIAL_EVENTS + 1},0,{(n + 1) // TRIAL_EVENTS}"
            time = f"{start + timedelta(seconds=n):%m/%d/%Y %H:%M:%S}"
            file.write(f"{time},1.17.0,1,4.10,{labels[name_of(n)]},Left,{counts},0.{n % 97}\n")
    return ""


def nwb(path, events):
    with h5py.File(path, "w") as file:
        file["session_start_time"] = "2025-01-01T09:00:00+00:00"
        file["acquisition/lick/timestamps"] = np.arange(events) / 100
        file["acquisition/lick/data"] = np.ones(events)
        starts_s = np.arange(events // TRIAL_EVENTS, dtype=float)
        trials = {"start_time": starts_s, "stop_time": starts_s + 0.99, "correct": starts_s % 2}
        for name, values in trials.items():
            file[f"intervals/trials/{name}"] = values
    return ""


def imported(folder, write, events):
    """Seconds and peak gigabytes. The command also reads the session back and measures it."""
    name = f"{write.__name__}-{events}"
    options = write(folder / name, events)
    return run_upsy(folder, f"import {name} --format {write.__name__} {options} --out {name}.out")


def measure(events=EVENTS, writers=(pycontrol, bpod, medpc, fed3, nwb)):
    with TemporaryDirectory() as name:
        for write in writers:
            sizes = (10 * TRIAL_EVENTS, events // 4, events)
            (idle_s, _), (quarter_s, _), (whole_s, gigabytes) = (
                imported(Path(name), write, size) for size in sizes
            )
            title = f"`upsy import --format {write.__name__}`, {events:,} events"
            ours = f"{gigabytes:.2f} GB, {whole_s:.1f} s"
            yield Figure(f"{title}, peak memory", ours, target="< 0.5 GB", met=gigabytes < 0.5)
            growth = (whole_s - idle_s) / (quarter_s - idle_s)
            yield Figure(
                f"{title}, time beyond start-up",
                f"{growth:.1f} times that of a quarter of them",
                target="≤ 6 times (linear is 4, quadratic 16)",
                met=growth <= 6,
            )
