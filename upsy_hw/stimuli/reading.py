"""What the reference agents measure in pixels. A camera's may be small, blurred, dim and noisy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upsy_hw.stimuli.render import Pixels

Grey = NDArray[np.float32]
_THUMBNAIL = (24, 24)
_FINER = 8
"""The spectrum is sampled this many times finer, for a frequency between two whole cycles."""


def grey(pixels: Pixels) -> Grey:
    """By the green channel, which is most of the luminance."""
    return pixels[..., 1].astype(np.float32)


def bar_contrast(pixels: Pixels) -> float:
    """Michelson's contrast of the strongest upright bars, of two cycles or more."""
    columns = grey(pixels).mean(axis=0)
    taper = np.hanning(len(columns))
    mean = np.average(columns, weights=taper)
    spectrum = np.abs(np.fft.rfft((columns - mean) * taper, _FINER * len(columns)))
    return float(2 * spectrum[2 * _FINER :].max() / taper.sum() / max(mean, 1))


def texture(pixels: Pixels) -> Grey:
    """With a mean of 0 and a norm of 1, so that products of two are correlations."""
    levels = grey(pixels)
    levels -= levels.mean()
    levels /= max(np.sqrt(np.square(levels).sum()), 1)
    return levels


def rightward_share(before: Grey, after: Grey, step: float) -> float:
    """How much of a texture went right by `step` of its shorter side, less how much went left."""

    def match(step_px: int) -> float:
        near, far = np.s_[:, : -step_px or None], np.s_[:, step_px:]
        pairs = "ij,ij->"
        right = np.einsum(pairs, before[near], after[far])
        return float(right - np.einsum(pairs, before[far], after[near]))

    whole_px, part = divmod(step * int(min(before.shape)), 1)
    return (1 - part) * match(int(whole_px)) + part * match(int(whole_px) + 1)


def count_blobs(pixels: Pixels) -> int:
    from scipy.ndimage import label

    levels = grey(pixels)
    return int(label(levels > (levels.min() + levels.max()) / 2)[1])


def more_alike(pictures: Mapping[str, Pixels], wanted: Pixels) -> str:
    """Whichever of `left` and `right` shows the picture more like the wanted one."""
    model = _thumbnail(wanted)
    return min(
        ("left", "right"), key=lambda side: np.square(_thumbnail(pictures[side]) - model).sum()
    )


def _thumbnail(pixels: Pixels) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(pixels).resize(_THUMBNAIL, Image.Resampling.BOX), np.float32)
