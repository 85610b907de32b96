"""Plain figures, with smooth edges."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from upsy_hw.model.stimuli import Form, Shape, Surface, rgb
from upsy_hw.stimuli.geometry import length_px, place_px

_FINER = 4
"""A figure is drawn this many times finer, and then reduced."""


def _around(radii: list[float]) -> NDArray[np.complex128]:
    turns = np.arange(len(radii)) / len(radii)
    return np.asarray(1j * np.array(radii) * np.exp(2j * np.pi * turns), np.complex128)


def _fourfold(*corners: complex) -> NDArray[np.complex128]:
    return np.array([corner * 1j**turn for turn in range(4) for corner in corners])


_CIRCLE = _around([1] * 128)
_OUTLINES: dict[Form, NDArray[np.complex128]] = {
    "circle": _CIRCLE,
    "ring": _CIRCLE,
    "square": _fourfold(1 + 1j),
    "triangle": np.array([0.866j, -1 - 0.866j, 1 - 0.866j]),
    "diamond": _fourfold(1),
    "cross": _fourfold(1 - 0.3j, 1 + 0.3j, 0.3 + 0.3j),
    "star": _around([1, 0.4] * 5),
    "bar": np.array([0.2 + 1j, -0.2 + 1j, -0.2 - 1j, 0.2 - 1j]),
}
"""As x + iy, with y upwards, in a square from −1 to 1."""
_HOLE = 0.6


def paint_shape(window: Image.Image, shape: Shape, surface: Surface) -> None:
    radius_px = length_px(surface, shape.size, shape.size_deg) / 2
    turned = _OUTLINES[shape.form] * np.exp(1j * np.radians(shape.turn_deg)) * radius_px
    offsets = np.column_stack((turned.real, -turned.imag))
    centre = np.array(place_px(surface, shape.at))
    low = np.floor(centre + offsets.min(axis=0)).clip(0, window.size).astype(int)
    width, height = np.ceil(centre + offsets.max(axis=0)).clip(0, window.size).astype(int) - low

    mask = Image.new("L", (width * _FINER, height * _FINER))
    for scale, level in [(1, 255), (_HOLE, 0)] if shape.form == "ring" else [(1, 255)]:
        corners = (centre - low + offsets * scale) * _FINER
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), fill=level)
    if width and height:
        window.paste(rgb(shape.colour), (int(low[0]), int(low[1])), mask.reduce(_FINER))
