"""Sessions as Neurodata Without Borders: the items as trials, with the manifests beside it."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
from hdmf.common import DynamicTable, VectorData
from pynwb import NWBHDF5IO, NWBFile
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject

from upsy_hw import __version__
from upsy_hw.model.errors import InputError
from upsy_hw.records.dataset import Dataset
from upsy_hw.records.events import details_of
from upsy_hw.records.items import ItemTable
from upsy_hw.records.session import Session
from upsy_hw.tables.export import Animal
from upsy_hw.tables.frames import EXPORT_VERSION, Field, Frame

ANY_AGE = "P0D/"
"""NWB insists on an age. This is the range from birth up, which claims nothing."""
_RESERVED = ("id", "start_time", "stop_time", "tags", "timeseries", "name", "description")
_TIMES = "Seconds, with several sessions laid end to end. NaN for imported items, which have none."


def write_nwb(dataset: Dataset, items: Frame, animal: Animal, out: Path) -> None:
    if items.data.empty:
        raise InputError("These sessions hold no item, and NWB takes no empty table of trials.")
    sessions = ItemTable(dataset).sessions
    manifests = [session.manifest for session in sessions]
    names = list(dict.fromkeys(session.subject for session in sessions))
    tasks = sorted({manifest.task.name for manifest in manifests})
    file = NWBFile(
        session_description=f"{len(sessions)} session(s) of {', '.join(tasks)}",
        identifier=str(uuid4()),
        session_start_time=min(session.started for session in sessions),
        experiment_description="Cognitive tests, recorded or imported by upsy-hw.",
        notes=f"upsy-hw export, version {EXPORT_VERSION}. Imports are dated by their import.",
        keywords=["behavior", "psychometrics", *tasks],
        was_generated_by=[["upsy-hw", __version__]],
        subject=Subject(
            subject_id=_text(names[0]) if len(names) == 1 else f"{len(names)}-subjects",
            description="Each trial names its subject.",
            species=animal.species,
            sex=animal.sex,
            age=animal.age or ANY_AGE,
        ),
    )
    starts, stops = np.array(list(_times_s(sessions))).T.copy()
    file.trials = TimeIntervals(
        name="trials",
        description="One row an item.",
        id=np.arange(len(starts)),
        columns=[
            VectorData(name="start_time", description=_TIMES, data=starts),
            VectorData(name="stop_time", description=_TIMES, data=stops),
            *(_column(field, items.data[field.name]) for field in items.fields),
        ],
    )
    folders = [session.folder.as_posix() for session in sessions]
    texts = [msgspec.json.encode(manifest).decode() for manifest in manifests]
    columns = [
        _column(Field("session", "string", "The session's folder."), folders),
        _column(Field("manifest", "string", "Its task, rig, seed and source, as JSON."), texts),
    ]
    file.create_processing_module("behavior", "How each session was given.").add(
        DynamicTable(name="sessions", description="One row a session.", columns=columns)
    )
    with NWBHDF5IO(out, "w") as writer:
        writer.write(file)


def _times_s(sessions: Sequence[Session]) -> Iterator[tuple[float, float]]:
    stop_s = 0.0
    for session in sessions:
        offset_s = stop_s
        for item in details_of(session):
            if item.start_s is None or item.stop_s is None:
                yield math.nan, math.nan
            else:
                stop_s = offset_s + item.stop_s
                yield offset_s + item.start_s, stop_s


def _column(field: Field, values: Any) -> VectorData:
    """HDF5 has no null, so a missing text is empty and a missing number is NaN."""
    data: Any
    if field.type == "string":
        data = [_text(value or "") for value in values]
    elif values.hasnans:
        data = values.to_numpy(float, na_value=np.nan)
    else:
        data = values.to_numpy(field.type)
    name = re.sub(r"[/\\:]", "_", field.name)
    name = f"item_{name}" if name in _RESERVED else name
    return VectorData(name=name, description=field.meaning, data=data)


def _text(value: str) -> str:
    return value.replace("\0", "")
