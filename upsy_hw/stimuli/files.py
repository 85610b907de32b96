"""A session's own copy of the user's pictures and recordings, each known only by its hash."""

from collections import defaultdict
from copy import copy
from hashlib import sha256
from os import fsync
from pathlib import Path, PureWindowsPath
from stat import S_ISREG
from typing import Annotated, Any, Self, TypeVar

from msgspec import DecodeError, Meta, Struct, json, structs

from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import Audio, Image, Movie, Picture, Sound
from upsy_hw.stimuli.shelf import Shelf

FOLDER = "files"
INDEX = "index.jsonl"
MAX_FILE_BYTES = 2**27

FromUser = Image | Movie | Sound
Given = TypeVar("Given", bound=Picture | Audio | None)


class Entry(Struct, frozen=True, gc=False):
    """A line of the index. An array has no path, and no line."""

    path: str
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class FileStore:
    """The record keeps each file as it was. An adapter is sent a plain copy with no metadata.

    Example:
        store = FileStore()
        pixels = render(store.describe(Image("cat.jpg")), Surface(), files=store.files)
    """

    def __init__(self, window_px: int = 0) -> None:
        self.window_px = window_px
        """The longest side of any screen. No picture is reduced below it."""
        self.files = Shelf()
        """The plain copies, as the renderer takes them."""
        self._originals = Shelf()
        self._kinds: dict[str, type[FromUser]] = {}
        self._durations_s: dict[str, float] = {}
        self._hashes: dict[str, str] = {}
        """By path, or by itself."""
        self._entries: list[Entry] = []
        self._saved: dict[Path, int] = defaultdict(int)
        self._records: list[Path] = []
        self._recorded: dict[str, str] = {}

    def borrow(self, folder: Path) -> None:
        """Take what that session used from its record, whatever is at the paths today."""
        self._records.append(folder / FOLDER)
        index = folder / FOLDER / INDEX
        try:
            # A last line with no end was cut off by a crash, before its file was used.
            lines = index.read_bytes().split(b"\n")[:-1] if index.exists() else []
            entries = [json.decode(line, type=Entry) for line in lines]
        except (OSError, DecodeError) as error:
            raise InputError(f"{index} is damaged ({error}). Restore it from a copy.") from error
        self._recorded |= {entry.path: entry.sha256 for entry in entries}

    def scratch(self) -> Self:
        """A store for a rehearsal. It shares the work of decoding, but adds nothing to a record."""
        other = copy(self)
        other._hashes, other._entries, other._saved = {}, [], defaultdict(int)
        return other

    def describe(self, stimulus: Given) -> Given:
        """As an adapter is to get it. Each file is read and checked the first time only."""
        if not isinstance(stimulus, FromUser):
            return stimulus
        name = self._hash(stimulus)
        fields: dict[str, Any] = structs.asdict(stimulus) | {"path": "", "sha256": name}
        fields.pop("rate_hz", None)  # The plain copy has it, and here it would betray an array.
        if whole_s := self._durations_s.get(name):
            fields["duration_s"] = min(fields["duration_s"] or whole_s, whole_s)
        return type(stimulus)(**fields)

    def hashes(self, stimulus: Picture | Audio | None) -> tuple[str, ...]:
        return (self._hash(stimulus),) if isinstance(stimulus, FromUser) else ()

    def data(self, sha256: str) -> bytes:
        return self.files[sha256]

    def save(self, folder: Path) -> None:
        """Write whatever this folder does not have yet."""
        for entry in self._entries[self._saved[folder] :]:
            (folder / FOLDER).mkdir(exist_ok=True)
            data, kept = self._originals[entry.sha256], folder / FOLDER / entry.sha256
            if not kept.exists() or kept.stat().st_size != len(data):
                _write(kept, "wb", data)
            if entry.path:
                _write(folder / FOLDER / INDEX, "ab", json.encode(entry) + b"\n")
            self._saved[folder] += 1

    def _hash(self, stimulus: FromUser) -> str:
        key = stimulus.path or stimulus.sha256
        name = self._hashes.get(key, "" if stimulus.path else key)
        if self._kinds.get(name) is not type(stimulus):
            name = self._load(stimulus)
        if key not in self._hashes:
            self._hashes[key] = self._hashes[name] = name
            self._entries.append(Entry(stimulus.path, name))
        return name

    def _load(self, stimulus: FromUser) -> str:
        from upsy_hw.stimuli.cleaning import clean
        from upsy_hw.stimuli.recordings import duration_s

        data = stimulus.npy or self._from_record(stimulus) or _read(_path_of(stimulus))
        name = sha256(data).hexdigest()
        if self._kinds.get(name) is not type(stimulus):
            self.files.put(name, clean(stimulus, data, self.window_px))
            self._originals.put(name, data)
            self._kinds[name] = type(stimulus)
            if isinstance(stimulus, Sound):
                self._durations_s[name] = duration_s(self.files[name])
        return name

    def _from_record(self, stimulus: FromUser) -> bytes | None:
        name = self._recorded_as(stimulus.path) if stimulus.path else stimulus.sha256
        if not (name and self._records):
            return None
        copies = [record / name for record in self._records]
        data = _read(kept := next((each for each in copies if each.exists()), copies[0]))
        if sha256(data).hexdigest() != name:
            raise InputError(f"{kept} has been altered since it was recorded. Restore it.")
        return data

    def _recorded_as(self, path: str) -> str | None:
        """A task that finds its pictures beside its own file has other paths once it is moved."""
        if path in self._recorded or not Path(path).is_absolute() or Path(path).exists():
            return self._recorded.get(path)
        parts = PureWindowsPath(path).parts  # It takes either kind of slash.
        known = [(PureWindowsPath(old).parts, name) for old, name in self._recorded.items()]
        for length in range(len(parts), 0, -1):
            if names := {name for old, name in known if old[-length:] == parts[-length:]}:
                return names.pop() if len(names) == 1 else None
        return None


def _path_of(stimulus: FromUser) -> Path:
    if not stimulus.path:
        kind = type(stimulus).__name__
        raise InputError(f"The array of a {kind} is not at hand. Make the {kind} from it again.")
    return Path(stimulus.path).expanduser()


def _read(path: Path) -> bytes:
    try:
        status = path.stat()
        if not S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a file. Name a picture or a recording.")
        if status.st_size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES >> 20} MB"
            raise InputError(f"{path} is larger than the limit of {limit}. Save a smaller copy.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _write(path: Path, mode: str, data: bytes) -> None:
    with path.open(mode) as file:
        file.write(data)
        file.flush()
        fsync(file.fileno())
