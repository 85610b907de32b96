"""Where moving dots are. Any frame is computed directly, without those before it."""

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.stimuli import FRAME_HZ, Dots, Surface
from upsy_hw.stimuli.chance import uniform
from upsy_hw.stimuli.geometry import length_px, place_px


def dot_side_px(dots: Dots, surface: Surface) -> int:
    return max(round(length_px(surface, dots.dot_size, dots.dot_size_deg)), 1)


def dot_corners(dots: Dots, surface: Surface, frame: int) -> NDArray[np.int16]:
    """The x and y of each dot's top left pixel. A dot is a square, clipped by the window."""
    each = np.arange(dots.count)
    life_frames = round(dots.life_s * FRAME_HZ)
    life, age = np.divmod(frame + (uniform(dots.seed, 0, each) * life_frames), life_frames)
    radius, bearing, own_way = uniform(dots.seed, [[1], [2], [3]], each, life)
    # A share that is no whole number of dots is rounded up as often as makes its mean exact.
    together = each + 1 <= dots.coherence * dots.count + uniform(dots.seed, 4)
    way = np.where(together, np.radians(dots.direction_deg), 2 * np.pi * own_way)

    field_px = length_px(surface, dots.size, dots.size_deg) / 2
    step = length_px(surface, dots.speed, dots.speed_deg) / FRAME_HZ / field_px
    start = np.sqrt(radius) * np.exp(2j * np.pi * bearing)
    # A dot that leaves the field comes back at its chord's other end, so the density stays even.
    half_chord = np.sqrt(1 - start.imag**2)
    along = (start.real + half_chord + step * np.floor(age)) % (2 * half_chord) - half_chord
    place = (along + 1j * start.imag) * np.exp(1j * way) * field_px

    corner = np.array(place_px(surface, dots.at)) - dot_side_px(dots, surface) / 2
    corners = np.rint(corner + np.column_stack((place.real, -place.imag)))
    return np.asarray(corners.clip(-(2**15), 2**15 - 1), np.int16)
