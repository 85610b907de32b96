"""A session's own copy of the user's pictures and recordings, each known only by its hash."""

from hashlib import sha256
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec.structs import replace

from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import Audio, Image, Movie, Picture, Sound
from upsy_hw.stimuli.shelf import Shelf

FOLDER = "files"
INDEX = "index.jsonl"
MAX_FILE_BYTES = 2**27

Described = TypeVar("Described", bound=Picture | Audio | None)


class FileStore:
    """The record keeps each file as it was. An adapter is sent a plain copy with no metadata."""

    def __init__(self, window_px: int = 0) -> None:
        self.files = Shelf()
        """The plain copies, as the renderer takes them."""
        self._window_px = window_px
        self._originals = Shelf()
        self._hashes: dict[str, str] = {}
        self._durations_s: dict[str, float] = {}
        self._unsaved: list[tuple[str, str]] = []
        self._record: Path | None = None

    @classmethod
    def of_record(cls, folder: Path) -> Self:
        store = cls()
        store._record = folder / FOLDER
        if (index := store._record / INDEX).exists():
            for line in index.read_bytes().splitlines():
                entry = msgspec.json.decode(line)
                store._hashes[entry["path"]] = entry["sha256"]
        return store

    def describe(self, stimulus: Described) -> Described:
        if not isinstance(stimulus, Image | Movie | Sound):
            return stimulus
        name = self._hashes.get(stimulus.path, "") if stimulus.path else stimulus.sha256
        if name not in self.files:
            name = self._load(stimulus, name)
        described = type(stimulus)(
            **msgspec.structs.asdict(stimulus) | {"path": "", "sha256": name}
        )
        if isinstance(described, Sound):
            whole_s = self._durations_s[name]
            described = replace(described, duration_s=min(described.duration_s or whole_s, whole_s))
        return described

    def hashes(self, stimulus: Picture | Audio | None) -> tuple[str, ...]:
        described = self.describe(stimulus)
        return (described.sha256,) if isinstance(described, Image | Movie | Sound) else ()

    def data(self, sha256: str) -> bytes:
        return self.files[sha256]

    def save(self, folder: Path) -> None:
        for path, name in self._unsaved:
            (folder / FOLDER).mkdir(exist_ok=True)
            (folder / FOLDER / name).write_bytes(self._originals[name])
            if path:
                with (folder / FOLDER / INDEX).open("ab") as index:
                    index.write(msgspec.json.encode({"path": path, "sha256": name}) + b"\n")
        self._unsaved.clear()

    def _load(self, stimulus: Image | Movie | Sound, name: str) -> str:
        from upsy_hw.stimuli import cleaning, recordings

        try:
            data = (
                stimulus.npy
                or (
                    self._record / name if self._record and name else Path(stimulus.path)
                ).read_bytes()
            )
        except OSError as error:
            raise InputError(f"{stimulus.path} cannot be read: {error.strerror}.") from error
        name = sha256(data).hexdigest()
        self.files.put(name, cleaning.clean(stimulus, data, self._window_px))
        if isinstance(stimulus, Sound):
            wave, rate_hz = recordings.read_wav(self.files[name])
            self._durations_s[name] = len(wave) / rate_hz
        self._originals.put(name, data)
        if stimulus.path:
            self._hashes[stimulus.path] = name
        self._unsaved.append((stimulus.path, name))
        return name
