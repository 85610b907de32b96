"""Pictures of the scene, and what a real camera does to them."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from upsy_hw.adapters.sim.bullet import Bullet
from upsy_hw.adapters.sim.conditions import FRAME_RATE_HZ, Conditions
from upsy_hw.adapters.sim.screens import Decal, painted
from upsy_hw.model.agent import NOTHING
from upsy_hw.model.time import to_ns
from upsy_hw.robots.body import Floats, Lens, Pixels
from upsy_hw.robots.wall import Window

NEAR_M, FAR_M = 0.01, 10.0
STILL_PX = 0.06
"""A robot at rest creeps a little. Moves under this, as seen from a metre, are not rendered."""

Placing = tuple[ArrayLike, ArrayLike, ArrayLike]
"""Where a camera is, a point that it looks at, and which way is up."""


class Renderer:
    """Renders on the processor, so that every machine sees the same, and only after a change."""

    def __init__(
        self,
        bullet: Bullet,
        lens: Lens,
        placing: Callable[[], Placing],
        screens: Mapping[str, tuple[Window, int]],
    ) -> None:
        """Each of the `screens` comes with its body in PyBullet."""
        self._screens = screens
        self._decals: dict[str, Decal] = {}
        self._bullet = bullet
        self._lens = lens
        self._placing = placing
        self._still = STILL_PX / lens.focal_px
        vertical_deg = math.degrees(2 * math.atan(lens.height_px / 2 / lens.focal_px))
        self._projection = bullet.computeProjectionMatrixFOV(
            vertical_deg, lens.width_px / lens.height_px, NEAR_M, FAR_M
        )
        self._latest: tuple[Sequence[float], Pixels] | None = None

    def picture(self, state: Sequence[float], pictures: Mapping[str, Pixels] = NOTHING) -> Pixels:
        scene = self._scene(state)
        return painted(scene, self._decals, pictures) if pictures else scene

    def _scene(self, state: Sequence[float]) -> Pixels:
        if self._latest and math.dist(state, self._latest[0]) < self._still:
            return self._latest[1]
        bullet, lens = self._bullet, self._lens
        view = bullet.computeViewMatrix(*self._placing())
        _, _, colours, _, bodies = bullet.getCameraImage(
            lens.width_px,
            lens.height_px,
            view,
            self._projection,
            lightDirection=(-2, -0.6, 1.5),
            lightAmbientCoeff=0.62,
            lightDiffuseCoeff=0.45,
            lightSpecularCoeff=0,
            shadow=0,
            flags=0 if self._screens else bullet.ER_NO_SEGMENTATION_MASK,
            renderer=bullet.ER_TINY_RENDERER,
        )
        # A PyBullet that was compiled without NumPy gives a flat tuple.
        rgba = np.asarray(colours, np.uint8).reshape(lens.height_px, lens.width_px, 4)
        pixels = np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)
        pixels.flags.writeable = False
        self._latest = state, pixels
        if self._screens:
            seen, projection = np.reshape(bodies, pixels.shape[:2]), self._to_pixels(view)
            self._decals = {
                name: Decal(window, (seen == body).view(np.uint8), projection)
                for name, (window, body) in self._screens.items()
            }
        return pixels

    def _to_pixels(self, view: Sequence[float]) -> Floats:
        """PyBullet samples each pixel at its lower left corner."""
        x, y = self._lens.width_px / 2, self._lens.height_px / 2
        viewport = np.array([[x, 0, 0, x], [0, -y, 0, y - 1], [0, 0, 0, 1]])
        to_clip = np.reshape(view, (4, 4)) @ np.reshape(self._projection, (4, 4))
        return np.asarray(viewport @ to_clip.T)


class Camera:
    """Frames at a rate, blurred, dimmed, noisy and late. Each is a new read-only array."""

    def __init__(
        self, take: Callable[[], Pixels], lens: Lens, conditions: Conditions, seed: int
    ) -> None:
        self._take = take
        self._conditions = conditions
        self._random = np.random.default_rng(seed)
        self._period_ns = to_ns(1 / (conditions.frame_rate_hz or FRAME_RATE_HZ))
        self._delay_ns = to_ns(conditions.delay_s)
        self._due_ns = 0
        self._on_the_way: deque[tuple[int, Pixels]] = deque()
        self.frame: Pixels = np.zeros((lens.height_px, lens.width_px, 3), np.uint8)
        self.frame.flags.writeable = False

    def latest(self, time_ns: int, wanted: bool) -> Pixels:
        if wanted and time_ns >= self._due_ns and self._conditions.camera == "on":
            self._due_ns = (time_ns // self._period_ns + 1) * self._period_ns
            self._on_the_way.append((time_ns + self._delay_ns, self._spoil(self._take())))
        while self._on_the_way and self._on_the_way[0][0] <= time_ns:
            self.frame = self._on_the_way.popleft()[1]
        return self.frame

    def _spoil(self, pixels: Pixels) -> Pixels:
        conditions = self._conditions
        if not conditions.blur_px and not conditions.noise and conditions.lighting == 1:
            return pixels.view()
        light = pixels.astype(np.float32) * conditions.lighting
        if conditions.blur_px:
            cv2.GaussianBlur(light, (0, 0), conditions.blur_px, dst=light)
        if conditions.noise:
            light += self._random.standard_normal(light.shape, np.float32) * 255 * conditions.noise
        spoiled: Pixels = light.clip(0, 255).round().astype(np.uint8)
        spoiled.flags.writeable = False
        return spoiled
