"""Reading session folders: `manifest.json`, and `log.jsonl` with one entry a line."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec import structs

from upsy_hw.config.files import DRAFT_PREFIX
from upsy_hw.config.settings import read_text, refuse_newer
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Message
from upsy_hw.model.record import (
    FORMAT_VERSION,
    Entry,
    ItemEnded,
    Manifest,
    RigInfo,
    SessionEnded,
    TaskInfo,
    encoder,
)
from upsy_hw.records.migration import migrate

MANIFEST = "manifest.json"
LOG = "log.jsonl"
MAX_MANIFEST_BYTES = 16_000_000
MAX_LINE_BYTES = 2_000_000

_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
_decode_entry = msgspec.json.Decoder(Entry).decode


class _Versioned(msgspec.Struct):
    format: int


@cache
def _decoder_of(kinds: tuple[type[Message], ...]) -> Callable[[bytes], list[Any]]:
    """Of lines. The other kinds of entry are checked as JSON, but none of their fields is made."""
    by_tag = {kind.__struct_config__.tag: kind for kind in kinds}
    stubs = [
        by_tag.get(kind.__struct_config__.tag)
        or msgspec.defstruct(kind.__name__, (), bases=(Message,))
        for kind in get_args(Entry)
    ]
    return msgspec.json.Decoder(reduce(or_, stubs)).decode_lines


def _with_shared_parts(manifest: Manifest) -> Manifest:
    """Thousands of sessions have the same task, with its source, and the same rig file."""
    task = structs.replace(manifest.task, source="")
    task = _one_task(encoder.encode(task), manifest.task.source)
    return structs.replace(manifest, task=task, rig=manifest.rig and _one_rig(manifest.rig))


@lru_cache(maxsize=64)
def _one_task(but_for_source: bytes, source: str) -> TaskInfo:
    return structs.replace(msgspec.json.decode(but_for_source, type=TaskInfo), source=source)


@lru_cache(maxsize=64)
def _one_rig(rig: RigInfo) -> RigInfo:
    return rig


def _read_manifest(path: Path) -> str:
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError) as error:
        folder = path.parent
        advice = "Restore a copy" if (folder / LOG).exists() else "Check the path"
        raise InputError(f"{folder} is not a session: it has no {MANIFEST}. {advice}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not size:
        raise InputError(f"{path} is empty. Restore a copy.")
    return read_text(path, min(size, MAX_MANIFEST_BYTES))


class Record:
    """One session's folder. The log is read when first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / MANIFEST
        text = _read_manifest(path)
        try:
            version = msgspec.json.decode(text, type=_Versioned).format
            refuse_newer("record format", version, FORMAT_VERSION, str(folder))
            self.manifest = _with_shared_parts(migrate(msgspec.json.decode(text, type=Manifest)))
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path} is not a session's manifest: {error}.") from error

    def entries(self) -> Iterator[Entry]:
        """The log, in order. A last line that a crash cut short is left out."""
        path = self.folder / LOG
        try:
            with path.open("rb") as log:
                for number, line in enumerate(iter(lambda: log.readline(MAX_LINE_BYTES), b""), 1):
                    try:
                        yield _decode_entry(line)
                    except _UNREADABLE as error:
                        whole = line.endswith(b"\n")
                        if not whole and len(line) == MAX_LINE_BYTES:
                            problem = f"is longer than the limit of {MAX_LINE_BYTES:,} bytes"
                            raise InputError(f"{path}, line {number} {problem}.") from error
                        if whole and line.strip():
                            raise InputError(
                                f"{path}, line {number} is damaged: {error}. Restore a copy."
                            ) from error
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    def select(self, *kinds: type[Message]) -> list[Any]:
        """The entries of these kinds, faster than `entries` gives them.

        A subclass with its kind's tag is decoded in that kind's place, if the log is whole.
        """
        decode, wanted = _decoder_of(kinds), set(kinds)
        found: list[Any] = []
        try:
            with (self.folder / LOG).open("rb") as log:
                while lines := log.read(MAX_LINE_BYTES) + log.readline(MAX_LINE_BYTES):
                    found += [entry for entry in decode(lines) if type(entry) in wanted]
        except (OSError, *_UNREADABLE):
            # Line by line, a last line that was cut short is passed over, and damage is named.
            tags = {kind.__struct_config__.tag for kind in kinds}
            return [entry for entry in self.entries() if entry.__struct_config__.tag in tags]
        return found

    @cached_property
    def outcomes(self) -> list[ItemEnded]:
        return self.select(ItemEnded)

    @cached_property
    def end(self) -> SessionEnded | None:
        """The log's last line. None if the session is still running, or was killed."""
        with suppress(OSError, *_UNREADABLE), (self.folder / LOG).open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - MAX_LINE_BYTES, 0))
            last = _decode_entry(log.read().rstrip().rpartition(b"\n")[2])
            if isinstance(last, SessionEnded):
                return last
        return None


def find_folders(paths: Iterable[Path]) -> list[Path]:
    """The folders at or below each path that hold either of a session's files, each once."""
    folders: dict[tuple[str, ...], Path] = {}
    for path in paths:
        found: list[Path] = []
        for folder, below, files in os.walk(path, onerror=partial(_keep_if_closed, found)):
            below[:] = sorted(name for name in below if not name.startswith(DRAFT_PREFIX))
            if LOG in files or MANIFEST in files:
                found.append(Path(folder))
        if not found:
            problem = "holds no session" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give a session's folder, or one above it.")
        top = path.resolve().parts
        for each in found:
            folders.setdefault(top + each.parts[len(path.parts) :], each)
    return list(folders.values())


def _keep_if_closed(found: list[Path], error: OSError) -> None:
    """A folder that cannot be listed may hold sessions, so its reader is to name it."""
    if isinstance(error, PermissionError):
        found.append(Path(error.filename))
