"""The one renderer of pictures."""

from collections.abc import Mapping
from io import BytesIO
from typing import assert_never

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from upsy_hw.model.agent import NOTHING
from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import (
    FRAME_HZ,
    Dots,
    Grating,
    Image,
    Movie,
    Picture,
    Shape,
    Shapes,
    Surface,
    rgb,
)
from upsy_hw.stimuli.dots import dot_corners, dot_side_px
from upsy_hw.stimuli.geometry import length_px, place_px
from upsy_hw.stimuli.movies import Reel
from upsy_hw.stimuli.shapes import paint_shape

Pixels = NDArray[np.uint8]


def render(
    picture: Picture, surface: Surface, frame: int = 0, files: Mapping[str, bytes] = NOTHING
) -> Pixels:
    """A window's read-only RGB pixels, `frame` sixtieths of a second after the picture's onset.

    An `Image` or a `Movie` must be as `FileStore.describe` gives it, with its data in `files`.
    """
    match picture:
        case Grating():
            pixels = _grating(picture, surface, frame)
        case Dots():
            pixels = _dots(picture, surface, frame)
        case Shape() | Shapes():
            window = _window(picture, surface)
            for shape in picture.shapes if isinstance(picture, Shapes) else (picture,):
                paint_shape(window, shape, surface)
            pixels = np.asarray(window)
        case Image():
            pixels = _placed(files[picture.sha256], picture, surface)
        case Movie():
            reel = Reel(files[picture.sha256])
            pixels = render_still(picture, reel, reel.still_at(frame, picture.loop), surface)
        case _:
            assert_never(picture)
    pixels.flags.writeable = False
    return pixels


def render_still(movie: Movie, reel: Reel, still: int, surface: Surface) -> Pixels:
    return _placed(reel.png(still), movie, surface)


def check(picture: Picture, surface: Surface) -> None:
    """Raise an InputError if this screen cannot show it. It draws nothing."""
    match picture:
        case Shapes():
            for shape in picture.shapes:
                check(shape, surface)
        case Grating():
            _period_px(picture, surface)
            length_px(surface, 1, picture.size_deg)
        case Dots():
            for degrees in (picture.size_deg, picture.dot_size_deg, picture.speed_deg):
                length_px(surface, 1, degrees)
        case Image() | Movie() | Shape():
            length_px(surface, 1, picture.size_deg)
        case _:
            assert_never(picture)


def _window(picture: Image | Movie | Shape | Shapes, surface: Surface) -> PIL.Image.Image:
    return PIL.Image.new("RGB", (surface.width_px, surface.height_px), rgb(picture.background))


def _placed(png: bytes, picture: Image | Movie, surface: Surface) -> Pixels:
    image = PIL.Image.open(BytesIO(png), formats=["PNG"])
    window, size = _window(picture, surface), np.array(image.size)
    if picture.size_deg is None:
        scale = picture.size * min(window.size / size)
    else:
        scale = length_px(surface, 1, picture.size_deg) / max(size)
    shown = np.rint(size * scale).clip(1)
    corner = np.rint(place_px(surface, picture.at) - shown / 2)
    # Only the part in the window is scaled, since the whole may be far larger.
    low, high = corner.clip(0, window.size), (corner + shown).clip(0, window.size)
    if (high > low).all():
        box = ((np.array([low, high]) - corner) / shown * size).ravel().tolist()
        part = image.resize((high - low).astype(int).tolist(), PIL.Image.Resampling.BICUBIC, box)
        window.paste(part, low.astype(int).tolist(), part if part.mode == "RGBA" else None)
    return np.asarray(window)


def _period_px(grating: Grating, surface: Surface) -> float:
    per_degree = grating.cycles_per_degree
    period_px = length_px(surface, 1 / grating.cycles, per_degree and 1 / per_degree)
    if period_px <= 2:
        raise InputError(
            f"A grating's cycle would be {period_px:.2g} pixels long, and it needs more than 2. "
            "Give it fewer cycles, or raise the screen's width_px in the rig file."
        )
    return period_px


def _grating(grating: Grating, surface: Surface, frame: int) -> Pixels:
    centre_x, centre_y = place_px(surface, grating.at)
    x = np.arange(surface.width_px)[None, :] + 0.5 - centre_x
    y = centre_y - 0.5 - np.arange(surface.height_px)[:, None]
    turn = np.radians(grating.turn_deg)
    across = x * np.cos(turn) + y * np.sin(turn) if turn else x
    phase = grating.phase + grating.drift_hz * frame / FRAME_HZ
    wave = np.cos(2 * np.pi * (across / _period_px(grating, surface) - phase))
    if grating.size or grating.size_deg or grating.gabor:
        size_px = length_px(surface, grating.size or 1, grating.size_deg)
        radius = np.hypot(x, y) / size_px
        wave = wave * (np.exp(-((6 * radius) ** 2) / 2) if grating.gabor else radius <= 0.5)
    # Mid-grey is a whole level, so that the bars' mean is that of an even grey beside them.
    grey = round(255 * 0.5 ** (1 / surface.gamma))
    levels = np.rint(grey * (1 + grating.contrast * wave) ** (1 / surface.gamma)).clip(0, 255)
    whole = np.broadcast_to(levels.astype(np.uint8), (surface.height_px, surface.width_px))
    return np.stack([whole] * 3, axis=-1)


def _dots(dots: Dots, surface: Surface, frame: int) -> Pixels:
    size = (surface.height_px, surface.width_px)
    window = bytearray(rgb(dots.background)) * (size[0] * size[1])
    # With a pixel as one item of three bytes, filling a dot is much quicker.
    cells, colour = np.frombuffer(window, "V3").reshape(size), np.void(bytes(rgb(dots.colour)))
    corners = dot_corners(dots, surface, frame).astype(int)
    edges = np.hstack((corners, corners + dot_side_px(dots, surface))).clip(0)
    for left, top, right, bottom in edges.tolist():
        cells[top:bottom, left:right] = colour
    return np.frombuffer(window, np.uint8).reshape(*size, 3)
