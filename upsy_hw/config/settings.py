"""Settings as users type them, on a command line or in TOML, checked against a structure."""

import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

import msgspec

from upsy_hw.model.errors import InputError, unknown

T = TypeVar("T")

MAX_TOML_BYTES = 1_000_000


def split_pairs(pairs: Iterable[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise InputError(f'"{pair}" is not a setting. Write it as KEY=VALUE.')
        if settings.setdefault(key, value) != value:
            raise InputError(f'"{key}" is set to both {settings[key]} and {value}. Keep one.')
    return settings


def as_pairs(settings: Mapping[str, Any], separator: str = ", ") -> str:
    """The settings as a user would type them."""
    return separator.join(
        f"{key}={value if isinstance(value, str) else msgspec.json.encode(value).decode()}"
        for key, value in settings.items()
    )


def configure(kind: type[T], values: Mapping[str, Any], owner: str) -> T:
    """Make a structure from values that may still be text. `owner` begins any message."""
    return _convert({key: _plain(value) for key, value in values.items()}, kind, owner, ())


def read_text(path: Path, max_bytes: int = MAX_TOML_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def parse_toml(text: str, owner: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{owner} is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise InputError(f"{owner} is nested too deeply.") from error


def refuse_newer(what: str, found: object, known: int, owner: str) -> None:
    if isinstance(found, int) and found > known:
        raise InputError(
            f"{owner} is in version {found} of the {what}, but this upsy-hw knows only up to "
            f"version {known}. Upgrade upsy-hw."
        )


def _plain(value: Any) -> Any:
    """From Python come paths and numpy's numbers, where text and plain numbers are meant."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _convert(value: Any, kind: type[T], owner: str, place: tuple[str, ...]) -> T:
    try:
        return msgspec.convert(value, kind, strict=False, dec_hook=_as_path)
    except msgspec.ValidationError as error:
        wanted = _bare(kind)
        where = f"{owner}: {'.'.join(place)}" if place else owner
        # msgspec's own path leaves out a table's name, so look for the innermost failure.
        for key, part, part_kind in _parts(value, wanted, where):
            _convert(part, part_kind, owner, (*place, key))
        if not isinstance(value, dict | list):
            where += f" = {value!r:.80}"
        choices = [choice for choice in get_args(wanted) if isinstance(choice, str)]
        problem = f"Choose from: {', '.join(choices)}" if choices else str(error).rstrip(".")
        raise InputError(f"{where}: {problem}.") from error


def _bare(kind: Any) -> Any:
    """A type without its `| None` and its constraints."""
    arguments = get_args(kind)
    is_wrapped = get_origin(kind) is Annotated or arguments[1:] == (type(None),)
    return _bare(arguments[0]) if is_wrapped else kind


def _parts(value: Any, kind: Any, where: str) -> Iterable[tuple[str, Any, Any]]:
    """The keys, values and types inside a table or a list."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(value, list) and origin is list:
        return [(str(n), part, arguments[0]) for n, part in enumerate(value, 1)]
    if not isinstance(value, dict):
        return []
    if origin is dict:
        return [(key, part, arguments[1]) for key, part in value.items()]
    if not isinstance(kind, type) or not issubclass(kind, msgspec.Struct):
        return []
    kinds = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    if stray := [key for key in value if key not in kinds]:
        raise InputError(f"{where}: {unknown('setting', stray[0], kinds)}")
    return [(key, part, kinds[key]) for key, part in value.items()]


def _as_path(kind: type, value: Any) -> Path:
    if kind is not Path:
        raise TypeError(f"a {kind.__name__} cannot be given as a setting")
    return Path(value).expanduser()
