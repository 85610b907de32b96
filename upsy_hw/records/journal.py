"""Append-only JSON Lines files that outlive a crash."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.record import encoder


class Writer:
    """The file is opened by the first entry and kept open, so that later ones are quick.

    What a full disk did not take is kept, and goes first if room is found later.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unwritten = bytearray()
        """Whole lines may be added here, to be written by the next `flush`."""
        self._file: BinaryIO | None = None

    def append(self, entry: msgspec.Struct) -> None:
        """The entry has reached the operating system when this returns."""
        self.unwritten += encoder.encode(entry) + b"\n"
        self.flush()

    def flush(self) -> None:
        try:
            file = self._open()
            while self.unwritten:
                del self.unwritten[: file.write(self.unwritten)]
        except OSError as error:
            raise self._fault(error) from error

    def sync(self) -> None:
        """What was flushed is on the disk when this returns."""
        try:
            if self._file:
                os.fsync(self._file.fileno())
        except OSError as error:
            raise self._fault(error) from error

    def close(self) -> None:
        if self._file:
            self._file.close()

    def is_deleted(self) -> bool:
        return os.fstat(self._open().fileno()).st_nlink == 0 and not self.is_at_its_path()

    def is_at_its_path(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.fstat(self._open().fileno()), self.path.stat())
        return False

    def continue_at(self, path: Path) -> None:
        """Copy all entries to a new file, and append there from now on. Raises OSError."""
        old, new = self._open(), path.open("xb")
        try:
            with new:
                old.seek(0)
                shutil.copyfileobj(old, new)
                new.write(self.unwritten)
                new.flush()
                os.fsync(new.fileno())
            self._file = path.open("a+b", buffering=0)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self.path = path
        self.unwritten.clear()
        with suppress(OSError):
            old.close()

    def _open(self) -> BinaryIO:
        if self._file is None:
            self.path.parent.mkdir(exist_ok=True)
            self._file = self.path.open("a+b", buffering=0)
            self._file.seek(max(self._file.tell() - 1, 0))
            if self._file.read(1) not in (b"", b"\n"):  # A crash cut the last line short.
                self.unwritten[:0] = b"\n"
        return self._file

    def _fault(self, error: OSError) -> FaultError:
        fix = "Make room on the disk, or check it"
        return FaultError(f"Cannot write {self.path}: {error.strerror}. {fix}.")


def read(path: Path, kind: Any) -> list[Any]:
    """Every entry, leaving out those whose writing a crash cut short."""
    try:
        lines = path.read_bytes().splitlines()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    decode = msgspec.json.Decoder(kind).decode
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries.append(decode(line))
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            is_unclosed = line.startswith(b"{") and not line.rstrip().endswith(b"}")
            if not is_unclosed and str(error) != "Input data was truncated":
                raise InputError(
                    f"{path}, line {number} is damaged: {error}. Correct or remove that line."
                ) from error
    return entries
