"""Settings that are lists, which come as text from a command line."""

from pathlib import Path

_PICTURE_ENDINGS = ".avif .bmp .gif .heic .jpeg .jpg .pgm .png .ppm .svg .tif .tiff .webp"
"""With two that cannot be read, so that they are refused, and not passed over."""


def numbers(name: str, given: tuple[float, ...] | float | str, most: float) -> tuple[float, ...]:
    parts = given.strip("[]").replace(",", " ").split() if isinstance(given, str) else given
    try:
        values = tuple(map(float, parts if isinstance(parts, list | tuple) else [parts]))
    except ValueError:
        values = ()
    if not values or not all(0 <= value <= most for value in values):
        raise ValueError(f"{name} takes numbers from 0 to {most:g}, with commas between them")
    return values


def picture_paths(given: tuple[str, ...] | str) -> tuple[str, ...]:
    """A folder becomes its pictures here, so that a record names each and replays without it."""
    if not isinstance(given, str):
        return given
    folder = Path(given).expanduser()
    if not (given and folder.is_dir()):
        return tuple(path for part in given.split(",") if (path := part.strip()))
    endings = _PICTURE_ENDINGS.split()
    paths = [p for p in folder.iterdir() if p.suffix.lower() in endings and p.name[0] != "."]
    if not paths:
        raise ValueError(f"the folder {given} holds no pictures")
    return tuple(sorted(path.as_posix() for path in paths))
