"""A user's picture becomes a plain PNG: upright, in sRGB, with 8 bits and nothing but pixels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps

MAX_PIXELS = 80_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "PPM", "AVIF")
"""Pillow reads more, but some of those run other programs."""


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    Image.init()
    with warnings.catch_warnings(action="ignore"):  # The limit here is the lower one.
        image = Image.open(BytesIO(data), formats=[name for name in FORMATS if name in Image.OPEN])
        with image:
            check_size(*image.size)
            yield image


def is_animated(image: Image.Image) -> bool:
    """A phone's JPEG may hold a second picture, such as a map of depth."""
    return image.format not in ("MPO", "TIFF") and getattr(image, "is_animated", False)


def clean_image(data: bytes, longest_px: int) -> bytes:
    with opened(data) as image:
        if is_animated(image):
            raise ValueError("it is animated. Show it as a Movie")
        scale = min(longest_px / max(image.size), 1)
        image.draft(None, (max(int(image.width * scale), 1), max(int(image.height * scale), 1)))
        return as_png(upright_srgb(image), longest_px)


def as_png(image: Image.Image, longest_px: int) -> bytes:
    plain = Image.frombytes(image.mode, image.size, image.tobytes())
    plain.thumbnail((longest_px, longest_px), reducing_gap=None)
    plain.save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def upright_srgb(original: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(original)
    profile = original.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _from_deep_grey(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        # An editor that changes a picture's mode may leave the old mode's profile in it.
        if mode == {"LA": "L", "RGBA": "RGB", "P": "RGB"}.get(image.mode, image.mode):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.buildTransform(source, srgb, mode, "RGB").apply(image.convert(mode))
    image = image.convert("RGB")
    if alpha and alpha.getextrema()[0] != 255:
        image.putalpha(alpha)
    return image


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion cuts these off at 255, which turns them white."""
    levels = np.asarray(image)
    grey = _as_bytes(levels if image.mode == "F" else levels / 65535)
    if (clear := image.info.get("transparency")) is None:
        return Image.fromarray(grey)
    return Image.fromarray(np.dstack((grey, _as_bytes(levels != clear))))


def from_array(array: NDArray[Any]) -> Image.Image:
    if not array.size or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(
            f"its shape is {array.shape}. Give rows by columns, and then 1, 3 or 4 channels or none"
        )
    check_size(array.shape[1], array.shape[0])
    image = Image.fromarray(_as_bytes(array[..., 0] if array.shape[2:] == (1,) else array))
    return image if image.mode == "RGBA" else image.convert("RGB")


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "buif":
        raise ValueError(f"it holds {array.dtype}. Give whole numbers or floats")
    is_deep = (array.dtype.kind, array.itemsize) == ("u", 2)
    white = 1 if array.dtype.kind in "bf" else 65535 if is_deep else 255
    if white == 255 and array.max() == 1:
        raise ValueError("its whole numbers are only 0 and 1, out of 255. Give them as floats")
    levels = np.rint(array * (255 / white))
    if not (levels.min() >= 0 and levels.max() <= 255):
        raise ValueError(
            f"its values run from {array.min():g} to {array.max():g}. Scale them to lie from 0, "
            f"which is black, to {white}, which is white"
        )
    return np.asarray(levels, np.uint8)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"it has {width} × {height} pixels, and the most is {MAX_PIXELS // 10**6} million. "
            "Save a smaller copy"
        )
