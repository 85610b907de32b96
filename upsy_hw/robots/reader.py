"""Reading which lights and lamps are on, once the wall has been found."""

from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Lights
from upsy_hw.robots.body import Floats
from upsy_hw.robots.locator import Locator, View
from upsy_hw.robots.wall import BUTTON_PROUD_M, CARD_M, MARKER_M, Disc, Wall

SAMPLES = 16
RIM_M = 0.002
"""About a pixel. So near its edge, a light is mixed with what is around it."""
BLANKS = 16
"""Spots of bare wall, which show what dark looks like and how noisy a reading is."""
DIMMEST = 0.25
"""The least that counts as a light, as a share of a marker's mean brightness."""
ON = 0.4
"""Under a half, since a small light that falls between pixels looks dim."""
CHANGE = 0.3
"""How far a light must move, as a share of the brightest, for the frame to be a new one."""


class Reading(NamedTuple):
    panels: dict[str, Lights]
    lit: tuple[str, ...]
    on: Floats
    levels: Floats
    """Each light and lamp, from 0 for dark to 1 for the brightest of its kind."""
    noise: Floats

    def differs(self, other: "Reading") -> bool:
        """Whether the wall changed. A doubtful light that flickers is not a change."""
        doubt = np.maximum(CHANGE, 4 * np.hypot(self.noise, other.noise))
        return bool(((self.on != other.on) & (abs(self.levels - other.levels) > doubt)).any())


class Reader:
    def __init__(self, wall: Wall, channels: Channels, locator: Locator) -> None:
        self._channels = channels
        self._locator = locator
        lights = [d for name, size in channels.panels.items() for d in wall.panels[name][:size]]
        # The robot's own finger hides the lower part of a button.
        buttons = [wall.buttons[name] for name in channels.buttons]
        lamps = [Disc(y, z + 0.55 * radius, radius / 2) for y, z, radius in buttons]
        cards = [Disc(y, z, CARD_M / 2) for y, z in wall.markers]
        radius = min((disc.radius for disc in lights or lamps), default=MARKER_M / 8)
        across = np.linspace(wall.right + 1.5 * MARKER_M, wall.left - 1.5 * MARKER_M, BLANKS)
        blanks = [Disc(y, wall.high + MARKER_M / 3, radius) for y in across]
        self._points = np.vstack(
            (_samples(lights), _samples(lamps, BUTTON_PROUD_M), _samples(cards), _samples(blanks))
        )
        self._heights = np.array([disc.z for disc in lights + lamps])
        self._lights = len(lights)
        self._count = len(lights) + len(lamps)

    def spots(self, view: View, whole: bool = True) -> Floats | None:
        """Where to sample the picture. None if the `whole` wall is wanted, and is not in view."""
        return self._locator.project(view, self._points, whole)

    def under(self, z: float, reading: Reading) -> Floats:
        """The levels of all that is lower than `z`, and 0 for the rest."""
        return np.where(self._heights < z, reading.levels, 0.0)

    def read(
        self, picture: MatLike, view: View, whole: bool = True, presumed: Floats | None = None
    ) -> Reading | None:
        """What is out of view or hidden looks dark, so no level is put below the `presumed`."""
        spots = self.spots(view, whole)
        if spots is None:
            return None
        grid = spots.astype(np.float32).reshape(-1, SAMPLES, 2)
        means = cv2.remap(picture, grid, None, cv2.INTER_LINEAR).sum(axis=1) / SAMPLES
        dark, noise = (float(value[0, 0]) for value in cv2.meanStdDev(means[-BLANKS:]))
        means -= dark
        # Blur dims every light, so each is judged against the brightest of its kind.
        least = max(2 * DIMMEST * means[self._count : -BLANKS].mean(), 6 * noise, 1.0)
        full = np.empty(self._count)
        full[: self._lights] = means[: self._lights].max(initial=least)
        full[self._lights :] = means[self._lights : self._count].max(initial=least)
        levels = means[: self._count] / full
        if presumed is not None:
            levels = np.maximum(levels, presumed)
        on = (levels > ON).astype(int)
        states = iter(on.tolist())
        panels = {
            name: tuple(next(states) for _ in range(size))
            for name, size in self._channels.panels.items()
        }
        lit = tuple(name for name in self._channels.buttons if next(states))
        return Reading(panels, lit, on, levels, noise / full)


def _samples(discs: list[Disc], proud_m: float = 0.0) -> Floats:
    """Points spread evenly, as in a sunflower, over the middle of each disc."""
    order = np.arange(SAMPLES)
    spiral = np.sqrt((order + 0.5) / SAMPLES) * np.exp(1j * order * np.pi * (3 - 5**0.5))
    points = np.array([complex(y, z) + max(r - RIM_M, r / 3) * spiral for y, z, r in discs]).ravel()
    return np.column_stack((np.full(len(points), -proud_m), points.real, points.imag))
