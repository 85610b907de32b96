"""Where the robot is and what the wall shows, from late pictures and prompt joint readings."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from upsy_hw.model.channels import Channels
from upsy_hw.model.time import NS_PER_S
from upsy_hw.robots.body import Body, Pixels
from upsy_hw.robots.limbs import Pose, Positions, Skeleton, wrapped
from upsy_hw.robots.locator import Locator, View
from upsy_hw.robots.reader import Reader, Reading
from upsy_hw.robots.screens import NO_PICTURES, ScreenReader
from upsy_hw.robots.wall import Wall

LOST_AFTER_NS = 2 * NS_PER_S
SCAN_RAD_S = 1.5
RED = 0
FINGER_M = 0.004
"""The limbs stay lower than this above the fingertip's centre, and hide nothing higher."""
AT_REST_M = 0.005
RECKONING_NS = 3 * NS_PER_S
"""For how long the joints alone are trusted to say where the robot is."""


class _Moment(NamedTuple):
    time_ns: int
    travelled: Pose
    pan: float
    lift: float


class Eyes:
    def __init__(
        self, body: Body, skeleton: Skeleton, wall: Wall, channels: Channels, delay_ns: int
    ) -> None:
        skeleton.require("velocity", "pan")
        self._wall = wall
        self._delay_ns = delay_ns
        self._head_x, _, above_lift = skeleton.origin("pan")
        self._finger_z = skeleton.origin("lift")[2]
        self._head_z = self._finger_z + above_lift
        self._rest = wall.rest_z - self._finger_z
        self._locator = Locator(wall, body.camera)
        self._reader = Reader(wall, channels, self._locator)
        self._screens = ScreenReader(wall, channels.screens, self._locator)
        self._has_screens = bool(channels.screens)
        start = body.start
        self.pose = self._origin = Pose(
            -start.distance_mm / 1000, -start.x_mm / 1000, math.radians(start.heading_deg)
        )
        self._history: deque[_Moment] = deque()
        self._pixels: Pixels | None = None
        self._missed_since_ns: int | None = -LOST_AFTER_NS
        """Since when no picture has shown the wall. A robot begins lost."""
        self.reading: Reading | None = None
        self.sight = NO_PICTURES
        self.needs_clear_look = False
        """Whether the finger should go back to rest before the latest reading is acted on."""
        self._located_ns = 0
        self.taken_ns = 0
        """When the picture of the latest reading was taken."""

    @property
    def lost(self) -> bool:
        since_ns = self._missed_since_ns
        return since_ns is not None and self._history[-1].time_ns - since_ns >= LOST_AFTER_NS

    def sees_all(self) -> bool:
        """Whether the whole wall fits the picture, from where the robot believes it is."""
        view = self._view(Pose(self.pose.x, self.pose.y, self._aim()), 0, self._rest)
        return self._reader.spots(view) is not None

    def update(
        self, time_ns: int, pixels: Pixels, joints: Positions, travelled: Pose, reaching: bool
    ) -> bool:
        """Take in one instant's senses, and say whether they gave a new reading."""
        self._history.append(_Moment(time_ns, travelled, joints["pan"], joints["lift"]))
        while len(self._history) > 1 and self._history[1].time_ns <= time_ns - self._delay_ns:
            self._history.popleft()
        fresh = pixels is not self._pixels
        if fresh:
            self._look(pixels, self._history[0], reaching)
        self.pose = self._origin.then(travelled)
        return fresh and self.reading is not None

    def pan_speed(self, time_ns: int, pan: float, turning: float) -> float:
        """Keep the wall in the middle of the picture, or look around for it."""
        if self.lost:
            return SCAN_RAD_S if time_ns > self._delay_ns + LOST_AFTER_NS / 4 else 0.0
        error = wrapped(self._aim() - self.pose.heading - pan)
        return 20 * error - turning if abs(error) > 0.01 else 0.0

    def _aim(self) -> float:
        head = self.pose.then(Pose(self._head_x))
        edges = self._wall.left, self._wall.right
        return sum(math.atan2(y - head.y, -head.x) for y in edges) / 2

    def _view(self, base: Pose, pan: float, lift: float) -> View:
        x, y, heading = base.then(Pose(self._head_x, 0, pan))
        return View.level(x, y, self._head_z + lift, heading)

    def _look(self, pixels: Pixels, then: _Moment, reaching: bool) -> None:
        before, self._pixels = self._pixels, pixels
        taken_ns, self.taken_ns = self.taken_ns, then.time_ns
        if before is not None and np.array_equal(before, pixels):
            self._located_ns += then.time_ns - taken_ns  # A robot that stands still does not drift.
            return
        picture = cv2.extractChannel(pixels, RED)
        guess = self._view(self._origin.then(then.travelled), then.pan, then.lift)
        hidden_z = self._finger_z + then.lift + FINGER_M
        is_at_rest = abs(then.lift - self._rest) < AT_REST_M
        if is_at_rest or self.reading is None:
            view = self._locator.locate(picture, guess)
            self.reading = view and self._reader.read(picture, view)
            self._located_ns = then.time_ns
        else:
            # Some markers and lamps may now be out of view, or behind the robot's own limbs.
            if view := self._locator.confirm(picture, guess):
                self._located_ns = then.time_ns
            view = view or guess
            presumed = self._reader.under(hidden_z, self.reading) if reaching else None
            self.reading = self._reader.read(picture, view, whole=False, presumed=presumed)
        if view and self._has_screens:
            self.sight = self._screens.read(pixels, view, hidden_z)
        is_stale = then.time_ns - self._located_ns > RECKONING_NS
        self.needs_clear_look = not is_at_rest and (is_stale or bool(self.sight.pictures))
        if view:
            base = Pose(*view.on_floor()).then(Pose(self._head_x, 0, then.pan).inverse())
            self._origin = base.then(then.travelled.inverse())
            self._missed_since_ns = None
        elif self._missed_since_ns is None:
            self._missed_since_ns = self._history[-1].time_ns
