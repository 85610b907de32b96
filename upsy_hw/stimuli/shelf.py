"""Bytes by hash, kept on disk, so that thousands of pictures take no memory."""

from collections.abc import Iterator, Mapping
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from threading import Lock
from weakref import finalize

from upsy_hw.model.events import File

_IN_MEMORY_BYTES = 2**20


class Shelf(Mapping[str, bytes]):
    """Its one file has no name, so that nothing is left behind when the process is killed."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._spans: dict[str, tuple[int, int]] = {}
        self._parts: dict[str, list[bytes]] = {}
        self._lock = Lock()
        finalize(self, self._file.close)

    def put(self, sha256: str, data: bytes) -> None:
        with self._lock:
            if sha256 not in self._spans:
                self._spans[sha256] = self._file.seek(0, SEEK_END), self._file.write(data)

    def receive(self, part: File) -> None:
        if not part.start:
            self._parts[part.sha256] = []
        self._parts[part.sha256].append(part.data)
        if part.last:
            self.put(part.sha256, b"".join(self._parts.pop(part.sha256)))

    def __getitem__(self, sha256: str) -> bytes:
        start, length = self._spans[sha256]
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)

    def __contains__(self, sha256: object) -> bool:
        return sha256 in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)
