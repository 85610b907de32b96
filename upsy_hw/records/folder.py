"""Reading session folders: `manifest.json`, and `log.jsonl` with one entry a line."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from os import SEEK_END
from pathlib import Path

import msgspec

from upsy_hw.config.files import DRAFT_PREFIX
from upsy_hw.config.settings import read_text, refuse_newer
from upsy_hw.model.errors import InputError
from upsy_hw.model.record import FORMAT_VERSION, Entry, ItemEnded, Manifest, SessionEnded
from upsy_hw.records.migration import migrate

MANIFEST = "manifest.json"
LOG = "log.jsonl"
MAX_MANIFEST_BYTES = 16_000_000
MAX_LINE_BYTES = 2_000_000

_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)
_decode_entry = msgspec.json.Decoder(Entry).decode


class _Versioned(msgspec.Struct):
    format: int


class Record:
    """One session's folder. The log is read when first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(f"{folder} is not a session: it has no {MANIFEST}. Check the path.")
        text = read_text(path, MAX_MANIFEST_BYTES)
        try:
            version = msgspec.json.decode(text, type=_Versioned).format
            refuse_newer("record format", version, FORMAT_VERSION, str(folder))
            self.manifest = migrate(msgspec.json.decode(text, type=Manifest))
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

    @cached_property
    def outcomes(self) -> list[ItemEnded]:
        return [entry for entry in self.entries() if isinstance(entry, ItemEnded)]

    @cached_property
    def end(self) -> SessionEnded | None:
        """The log's last line. None if the session is still running, or was killed."""
        with suppress(OSError, *_UNREADABLE), (self.folder / LOG).open("rb") as log:
            log.seek(max(log.seek(0, SEEK_END) - MAX_LINE_BYTES, 0))
            last = _decode_entry(log.read().rstrip().rpartition(b"\n")[2])
            if isinstance(last, SessionEnded):
                return last
        return None


def find_records(paths: Iterable[Path]) -> list[Record]:
    """The sessions at or below each path, each once."""
    folders: dict[Path, Path] = {}
    for path in paths:
        found = sorted(
            log.parent
            for log in path.rglob(LOG)
            if log.with_name(MANIFEST).is_file()
            and not any(part.startswith(DRAFT_PREFIX) for part in log.relative_to(path).parts)
        )
        if not found:
            problem = "holds no session" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}. Give a session's folder, or one above it.")
        for folder in found:
            folders.setdefault(folder.resolve(), folder)
    return [Record(folder) for folder in folders.values()]
