"""Sessions as Neurodata Without Borders: the tidy table as trials, with the manifests beside it."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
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
from upsy_hw.model.record import ItemEnded, ItemStarted
from upsy_hw.model.time import to_s
from upsy_hw.records.folder import Record
from upsy_hw.tables.tidy import EXPORT_VERSION, Animal, Field, Tidy

ANY_AGE = "P0D/"
"""NWB insists on an age. This is the range from birth up, which claims nothing."""
_RESERVED = ("id", "start_time", "stop_time", "tags", "timeseries", "name", "description")
_TIMES = "Seconds, with several sessions laid end to end. NaN for imported items, which have none."


def write_nwb(records: Sequence[Record], animal: Animal, out: Path) -> None:
    if not any(record.outcomes for record in records):
        raise InputError("These sessions hold no item, and NWB takes no empty table of trials.")
    manifests = [record.manifest for record in records]
    names = list(dict.fromkeys(manifest.subjects[0].name for manifest in manifests))
    tasks = sorted({manifest.task.name for manifest in manifests})
    file = NWBFile(
        session_description=f"{len(records)} session(s) of {', '.join(tasks)}",
        identifier=str(uuid4()),
        session_start_time=min(datetime.fromisoformat(manifest.started) for manifest in manifests),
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
    starts, stops = np.array(list(_times_s(records))).T.copy()
    file.trials = TimeIntervals(
        name="trials",
        description="One row an item.",
        id=np.arange(len(starts)),
        columns=[
            VectorData(name="start_time", description=_TIMES, data=starts),
            VectorData(name="stop_time", description=_TIMES, data=stops),
            *(_column(field, values) for field, values in Tidy(records).columns()),
        ],
    )
    folders = [record.folder.as_posix() for record in records]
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


def _times_s(records: Sequence[Record]) -> Iterator[tuple[float, float]]:
    offset_ns = 0
    for record in records:
        if "import" in record.manifest.origin:
            yield from [(math.nan, math.nan)] * len(record.outcomes)
            continue
        start_ns = stop_ns = offset_ns
        for entry in record.entries():
            if isinstance(entry, ItemStarted):
                start_ns = offset_ns + entry.time_ns
            elif isinstance(entry, ItemEnded):
                stop_ns = offset_ns + entry.time_ns
                yield to_s(start_ns), to_s(stop_ns)
        offset_ns = stop_ns


def _column(field: Field, values: Sequence[Any]) -> VectorData:
    """HDF5 has no null, so a missing text is empty and a missing number is NaN."""
    data: Any
    if field.type == "string":
        data = [_text(value or "") for value in values]
    else:
        data = np.array(values, float if None in values else field.type)
    name = re.sub(r"[/\\:]", "_", field.name)
    name = f"item_{name}" if name in _RESERVED else name
    return VectorData(name=name, description=field.meaning, data=data)


def _text(value: str) -> str:
    return value.replace("\0", "")
