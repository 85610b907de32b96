"""Keeps a running session's record whole when its folder is removed or its disk fills."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile, gettempdir, mkdtemp
from typing import IO

from upsy_hw.config.home import home
from upsy_hw.model.errors import FaultError
from upsy_hw.model.record import Manifest
from upsy_hw.records.folder import LOG, MANIFEST
from upsy_hw.records.writer import RecordWriter

RESERVE_BYTES = 256_000
CHECK_EVERY_S = 1.0


class RescuingWriter(RecordWriter):
    """Its open log can still be read after its folder has gone, and so can be written again.

    A disk that fails raises nothing before `close`. It is told to `on_failure`, and entries wait
    in memory, so that the session can end in good order. `folder` is where the record is at last.
    """

    def __init__(self, folder: Path, manifest: Manifest, *, live: bool = False) -> None:
        super().__init__(folder, manifest, live=live)
        self.folder = folder.absolute()
        self.on_failure: Callable[[str], None] = lambda reason: None
        self._reserve = _reserve_room(folder) if live else None
        self._next_check_s = 0.0

    def _flush(self, *, sync: bool) -> None:
        try:
            super()._flush(sync=sync)
        except FaultError as error:
            self._release_room()
            self.on_failure(str(error))
        if (now_s := time.monotonic()) >= self._next_check_s:
            self._next_check_s = now_s + CHECK_EVERY_S
            # A log that was only moved is written on, or a part of it would stay behind.
            with suppress(OSError, FaultError):
                if self._log.is_deleted():
                    self._restore()

    def _finish(self) -> None:
        self._release_room()
        if not self._log.is_at_its_path():
            self._restore()
        try:
            super()._finish()
            if not (self.folder / MANIFEST).exists():
                self._write_manifest(self.folder)
        except (FaultError, OSError) as error:
            self._continue_in(self._refuges(), str(error))

    def _restore(self) -> None:
        problem = (
            f"{self._log.path} was deleted, moved or replaced during the session. "
            "Other files in its folder, such as a video, may be lost."
        )
        self._continue_in(chain([self.folder], self._refuges()), problem)

    def _refuges(self) -> Iterator[Path]:
        """Places that may be on other disks."""
        for parent in (home() / "rescued", Path(gettempdir())):
            with suppress(OSError):
                parent.mkdir(parents=True, exist_ok=True)
                yield Path(mkdtemp(prefix=f"{self.folder.name}-", dir=parent))

    def _continue_in(self, folders: Iterable[Path], problem: str) -> None:
        if self._sync:
            wait([self._sync])
            self._sync = None
        for folder in folders:
            if self._copy_to(folder):
                self.folder = folder
                logging.getLogger("upsy_hw").warning("%s The whole log is in %s.", problem, folder)
                return
        raise FaultError(f"{problem} The log could not be saved anywhere else.")

    def _copy_to(self, folder: Path) -> bool:
        """Never over what another has put there since."""
        manifest = folder / MANIFEST
        is_new = False
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if is_new := not manifest.exists() and not (folder / LOG).exists():
                self._write_manifest(folder)
            elif manifest.read_bytes() != self._description:
                return False
            self._log.continue_at(folder / LOG)
        except OSError:
            with suppress(OSError):
                if is_new:
                    manifest.unlink(missing_ok=True)
                    folder.rmdir()
            return False
        return True

    def _release_room(self) -> None:
        if self._reserve:
            self._reserve.close()


def _reserve_room(folder: Path) -> IO[bytes] | None:
    """Given back when the disk is full, for the session's last lines. It outlives no process."""
    with suppress(OSError):
        reserve = TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        reserve.write(os.urandom(RESERVE_BYTES))  # Zeros take no room on a disk that compresses.
        return reserve
    return None
