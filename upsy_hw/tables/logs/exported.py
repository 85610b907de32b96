"""An NWB file that `upsy export` wrote holds each session's whole record, which is restored."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import msgspec

from upsy_hw.config.settings import refuse_newer
from upsy_hw.model.errors import InputError
from upsy_hw.model.record import FORMAT_VERSION, Entry, Manifest
from upsy_hw.records.folder import MAX_LINE_BYTES
from upsy_hw.tables.drafts import Draft
from upsy_hw.tables.grouping import Names
from upsy_hw.tables.logs.nwb import column, member, opened
from upsy_hw.tables.sheet import MAX_BYTES

_SESSIONS = "processing/behavior/sessions"
_decode_entry = msgspec.json.Decoder(Entry).decode


def restored(path: Path) -> list[Draft]:
    """Its sessions, or none if another program wrote it."""
    with opened(path) as file:
        folders, manifests, ends = (
            column(file, f"{_SESSIONS}/{name}") for name in ("session", "manifest", "log_index")
        )
        logs = member(file, f"{_SESSIONS}/log")
        if any(each is None for each in (folders, manifests, ends, logs)):
            return []
        if logs.nbytes > MAX_BYTES:
            raise InputError(f"{path} holds records past the limit of {MAX_BYTES:,} bytes.")
        packed = [logs[a:b].tobytes() for a, b in zip([0, *ends], ends, strict=False)]
        return [_draft(path, *each) for each in zip(folders, manifests, packed, strict=True)]


def _draft(path: Path, folder: str, text: str, packed: bytes) -> Draft:
    refuse_newer("record format", msgspec.json.decode(text)["format"], FORMAT_VERSION, str(path))
    manifest = msgspec.json.decode(text, type=Manifest)
    subject = manifest.subjects[0]
    names = Names(subject.group or "", subject.name, PurePosixPath(folder).name)
    return Draft(names, manifest, _entries(path, packed))


def _entries(path: Path, packed: bytes) -> Iterator[Entry]:
    try:
        with gzip.open(io.BytesIO(packed)) as log:
            while line := log.readline(MAX_LINE_BYTES):
                if log.tell() > MAX_BYTES or len(line) == MAX_LINE_BYTES:
                    raise InputError(f"{path} holds a record that is past the limits of size.")
                # A session that was killed may have left half a line.
                if line.endswith(b"\n") and not line.isspace():
                    yield _decode_entry(line)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} holds a damaged record ({error}). Export it again.") from error
