"""The lab's subjects. Each has a folder with `subject.toml`, a history and a ledger of rewards."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.config.home import home
from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure, parse_toml, read_text, refuse_newer
from upsy_hw.model.errors import InputError, unknown

SUBJECT_VERSION = 1
SUBJECT_FILE = "subject.toml"
NAME = re.compile(r"\w([\w .-]{0,62}\w)?")

Amount = Annotated[float, Meta(ge=0, le=1e9)]
Minutes = Annotated[float, Meta(gt=0, le=1e6)]


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    unit: str | None = None
    """Of both rewards: the dispenser's own."""
    reward_per_session: Amount | None = None
    reward_per_day: Amount | None = None
    minutes: Minutes | None = None
    idle_minutes: Minutes | None = None
    min_weight_g: Amount | None = None

    def __post_init__(self) -> None:
        if self.caps_reward and not self.unit:
            raise ValueError("a limit on reward needs a unit, such as pulses")

    @property
    def caps_reward(self) -> bool:
        return self.reward_per_session is not None or self.reward_per_day is not None


class Subject(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = SUBJECT_VERSION
    name: str
    species: str = ""
    group: str = ""
    notes: str = ""
    limits: Limits = Limits()
    session: dict[str, Any] = {}
    """Options of the session that the dashboard starts."""

    @property
    def folder(self) -> Path:
        return _folder(self.name)


def find_subject(name: str) -> Subject | None:
    """The registered subject of this name, in any letter case."""
    name = _tidy(name)
    path = _folder(name) / SUBJECT_FILE
    if not NAME.fullmatch(name) or not path.exists():
        return None
    return _parse(read_text(path), path)


def load_subject(name: str) -> Subject:
    if subject := find_subject(name):
        return subject
    raise unknown("subject", name, subject_names(), f'register it with: upsy subject add "{name}"')


def subject_names() -> list[str]:
    return sorted(path.parent.name for path in home().glob(f"subjects/*/{SUBJECT_FILE}"))


def check_name(name: str) -> str:
    if not NAME.fullmatch(_tidy(name)):
        raise InputError(
            f'"{name:.80}" cannot be a subject\'s name. Use up to 64 letters and digits, '
            "with spaces, dots or dashes between them."
        )
    return _tidy(name)


def add_subject(name: str, details: Mapping[str, Any]) -> Subject:
    name = check_name(name)
    if existing := find_subject(name):
        raise InputError(
            f'There is already a subject "{existing.name}". Change it with: upsy subject set'
        )
    return _save(_folder(name), "", {"version": SUBJECT_VERSION, "name": name, **details})


def change_subject(name: str, details: Mapping[str, Any]) -> Subject:
    folder = load_subject(name).folder
    return _save(folder, read_text(folder / SUBJECT_FILE), details)


def _save(folder: Path, text: str, details: Mapping[str, Any]) -> Subject:
    """Merge details into a file's text, which keeps its comments. None takes a key out."""
    import tomlkit

    document = tomlkit.parse(text)
    for key, value in details.items():
        if isinstance(value, dict) and key in document:
            table = document.setdefault(key, {})
            for name, setting in value.items():
                if setting is None:
                    del table[name]
                else:
                    table[name] = setting
        elif value != {}:
            document[key] = value
    path, draft = folder / SUBJECT_FILE, folder / "subject.draft"
    subject = _parse(text := tomlkit.dumps(document), path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return subject


def _parse(text: str, path: Path) -> Subject:
    table = parse_toml(text, str(path))
    refuse_newer("subject format", table.get("version"), SUBJECT_VERSION, str(path))
    subject = configure(Subject, table, str(path))
    configure(Options, {"task": "", **subject.session}, f"{path}: session")
    if subject.folder.name != _tidy(path.parent.name):
        raise InputError(
            f'{path} names "{subject.name}", but is in the folder of another. Make them agree.'
        )
    return subject


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _folder(name: str) -> Path:
    return home() / "subjects" / _tidy(name).casefold()
