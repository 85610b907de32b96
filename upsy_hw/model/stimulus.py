"""What every description of a picture or a sound does: it checks itself, and stays small."""

import re
from functools import cache
from hashlib import sha256
from io import BytesIO
from os import PathLike, fspath
from typing import TYPE_CHECKING, Annotated, Any, Self
from weakref import WeakValueDictionary

from msgspec import Meta, Struct, ValidationError, convert, structs

COLOURS = {
    "black": (0, 0, 0),
    "grey": (128, 128, 128),
    "white": (255, 255, 255),
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "cyan": (0, 255, 255),
    "magenta": (255, 0, 255),
    "orange": (255, 165, 0),
}

Level = Annotated[int, Meta(ge=0, le=255)]
Rgb = tuple[Level, Level, Level]
Colour = str | Rgb
"""A name in `COLOURS`, "#rrggbb", or red, green and blue from 0 to 255."""
if TYPE_CHECKING:
    PathOrArray = Any
else:
    PathOrArray = str


def rgb(colour: Colour) -> Rgb:
    if not isinstance(colour, str):
        return colour
    if re.fullmatch("#[0-9a-fA-F]{6}", colour):
        red, green, blue = bytes.fromhex(colour[1:])
        return red, green, blue
    if colour not in COLOURS:
        choices = f'"#rrggbb", three numbers from 0 to 255, or one of: {", ".join(COLOURS)}'
        raise ValueError(f'there is no colour "{colour}". Use {choices}')
    return COLOURS[colour]


_fields = cache(structs.fields)


class Stimulus(Struct, frozen=True, tag_field="kind", tag=str.lower, omit_defaults=True):
    """Anything that is shown on a screen or played at the speaker."""

    def __post_init__(self) -> None:
        # A Struct checks its fields only when it is decoded, and a task builds these itself.
        for field in _fields(type(self)):
            if (given := getattr(self, field.name)) is field.default:
                continue
            try:
                value = convert(_plain(given), field.type)
            except ValidationError as error:
                what = f"{type(self).__name__} cannot have {field.name}={given!r:.60}"
                raise ValueError(f"{what}. {error}") from None
            if field.type == Colour:
                rgb(value)
            structs.force_setattr(self, field.name, value)


def _plain(value: Any) -> Any:
    """Without numpy's own numbers, which JSON does not take."""
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


class _Content(Struct, weakref=True):
    npy: bytes


_arrays: WeakValueDictionary[str, _Content] = WeakValueDictionary()
"""By hash, for as long as a stimulus holds them."""


class _Hashed(Stimulus, frozen=True, kw_only=True):
    sha256: Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")] = ""


class Stored(_Hashed, frozen=True, dict=True):
    """A user's file or array. An array is known by its hash, so it never swells a log."""

    path: PathOrArray = ""

    def __post_init__(self) -> None:
        content = _arrays.get(self.sha256)
        if isinstance(self.path, PathLike):
            structs.force_setattr(self, "path", fspath(self.path))
        elif isinstance(self.path, str):
            structs.force_setattr(self, "path", str(self.path))
        elif hasattr(self.path, "dtype"):
            content = _Content(_as_npy(self.path, self._array_rate_hz()))
            structs.force_setattr(self, "sha256", sha256(content.npy).hexdigest())
            structs.force_setattr(self, "path", "")
        if not isinstance(self.path, str) or not (self.path or self.sha256):
            name = type(self).__name__
            raise ValueError(f"{name} takes a file's path or a numpy array, not {self.path!r:.60}")
        super().__post_init__()
        if content:
            self._hold(content)

    @property
    def npy(self) -> bytes | None:
        """The array that it was made from, and then its rate, in numpy's file format."""
        content = _arrays.get(self.sha256)
        return content.npy if content else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), structs.asdict(self), self.npy)

    def __copy__(self) -> Self:
        return self

    def _array_rate_hz(self) -> float:
        return 0

    def _hold(self, content: _Content) -> None:
        vars(self)["content"] = _arrays.setdefault(self.sha256, content)


def _unpickle(kind: type[Stored], fields: dict[str, Any], npy: bytes | None) -> Stored:
    stimulus = kind(**fields)
    if npy:
        stimulus._hold(_Content(npy))
    return stimulus


def _as_npy(array: Any, rate_hz: float) -> bytes:
    import numpy as np  # Whoever has an array has loaded it already.

    file = BytesIO()
    for part in (np.ascontiguousarray(array), np.float64(rate_hz)):
        np.save(file, part, allow_pickle=False)
    return file.getvalue()
