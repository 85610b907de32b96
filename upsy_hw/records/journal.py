"""Append-only JSON Lines files that outlive a crash."""

import os
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from upsy_hw.model.errors import FaultError, InputError


class Writer:
    """The file is opened by the first entry and kept open, so that later ones are quick."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO | None = None

    def append(self, entry: msgspec.Struct) -> None:
        """The entry has reached the operating system when this returns."""
        line = msgspec.json.encode(entry) + b"\n"
        try:
            if self._file is None:
                self._path.parent.mkdir(exist_ok=True)
                self._file = self._path.open("a+b", buffering=0)
                self._file.seek(max(self._file.tell() - 1, 0))
                if self._file.read(1) not in (b"", b"\n"):  # A crash cut the last line short.
                    line = b"\n" + line
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            problem = f"Cannot write {self._path}: {error.strerror}. Check the disk."
            raise FaultError(problem) from error

    def sync(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._file:
            self._file.close()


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
