"""Writing imported sessions: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import structs

from upsy_hw import __version__
from upsy_hw.config.files import replacing
from upsy_hw.model.record import (
    Entry,
    InterfaceInfo,
    Manifest,
    ProcedureInfo,
    SubjectInfo,
    TaskInfo,
)
from upsy_hw.records.names import FolderNames
from upsy_hw.records.source import Source
from upsy_hw.records.writer import RecordWriter
from upsy_hw.tables.grouping import Names, Part
from upsy_hw.tables.request import Request


class Draft(NamedTuple):
    """A session to be written. Its entries are made only as they are needed."""

    names: Names
    manifest: Manifest
    entries: Iterable[Entry]


def source_file(path: Path, request: Request, now: datetime) -> Source:
    with path.open("rb") as file:
        return new_source(path.name, file_digest(file, "sha256").hexdigest(), request, now)


def new_source(file: str | None, sha256: str, request: Request, now: datetime) -> Source:
    options = msgspec.to_builtins(request)
    imported = now.isoformat(timespec="microseconds")
    return Source(
        file=file, sha256=sha256, request=options, imported=imported, format=request.log.format
    )


def manifest_of(part: Part, task: TaskInfo, source: Source, line: int) -> Manifest:
    """`line` is where the session begins in its file, which orders those with one start."""
    group, subject, session = part.names
    source = structs.replace(
        source, session=session, line=line, dated=part.start and part.start.dated
    )
    return Manifest(
        package=__version__,
        started=part.start.at.isoformat() if part.start else source.imported or "",
        task=task,
        subjects=[SubjectInfo(name=subject, group=group or None)],
        interfaces=[InterfaceInfo(via="import")],
        procedure=ProcedureInfo("import"),
        items=len(part.rows),
        origin={"import": {"file": None} | msgspec.to_builtins(source)},
    )


def write_drafts(drafts: Iterable[Draft], out: Path) -> None:
    """Each goes into `out/GROUP/SUBJECT/SESSION`."""
    names: dict[Path, FolderNames] = defaultdict(FolderNames)
    with replacing(out) as top:
        for (group, subject, session), manifest, entries in drafts:
            folder = top
            for label in filter(None, (group, subject)):
                folder /= names[folder].of(label)
            with RecordWriter(folder / names[folder].new(session), manifest) as writer:
                for entry in entries:
                    writer.write(entry)
