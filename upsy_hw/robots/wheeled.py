"""Driving: turn on the spot towards a button, run the probe into it, and back off."""

import math

from upsy_hw.robots.body import Body
from upsy_hw.robots.limbs import Pose, Positions, Skeleton, Speeds, beyond
from upsy_hw.robots.wall import BUTTON_PROUD_M, Disc, Wall, clamp

SPEED_M_S, ACCELERATION_M_S2 = 0.3, 2.5
TURN_RAD_S, TURN_ACCELERATION_RAD_S2 = 3.0, 25.0
PUSH_M_S = 0.08
SWING_ROOM_M = 0.015
MAX_SLANT_RAD = 0.6


class Wheels:
    def __init__(self, body: Body, skeleton: Skeleton, wall: Wall) -> None:
        skeleton.require("velocity", "left_wheel", "right_wheel")
        _, self._half_track, self._radius = skeleton.origin("left_wheel")
        self._reach = skeleton.origin("probe")[0] + skeleton.origin("touch")[0]
        self._home = Pose(-body.start.distance_mm / 1000, wall.middle)
        self._period_s = 1 / body.control_hz
        self._travelled = Pose()
        self._rolled = (0.0, 0.0)
        self._speed = self._turn = 0.0
        self._returning = self._leaning = False

    def travelled(self, joints: Positions) -> Pose:
        rolled = joints["left_wheel"] * self._radius, joints["right_wheel"] * self._radius
        left, right = rolled[0] - self._rolled[0], rolled[1] - self._rolled[1]
        self._rolled = rolled
        ahead, turned = (left + right) / 2, (right - left) / (2 * self._half_track)
        if self._leaning:
            ahead = 0.0  # The wall is in the way, so the wheels have only slipped.
        self._travelled = self._travelled.then(Pose(ahead, ahead * turned / 2, turned))
        return self._travelled

    def can_reach(self, pose: Pose, button: Disc) -> bool:
        return abs(button.y - pose.y) < -1.2 * pose.x

    def gap_m(self, pose: Pose, joints: Positions) -> float:
        return -BUTTON_PROUD_M - pose.x - self._reach * math.cos(pose.heading)

    def move(self, pose: Pose, joints: Positions, button: Disc | None, push: bool) -> Speeds:
        self._leaning = False
        if button is None:
            self._returning = abs(self._home.x - pose.x) > 0.01
        elif self._returning:
            self._returning = self._home.x - pose.x < -0.025
        if button is None or self._returning:
            speed, turn = self._retire(pose)
        else:
            speed, turn = self._approach(pose, self.gap_m(pose, joints), button, push)
        return self._wheel_speeds(speed, turn)

    def lean(self, pose: Pose, joints: Positions, button: Disc, speed: float) -> Speeds:
        """A probe that pushes at a slant slides along the wall, unless it is steered."""
        self._leaning = True
        target = pose.inverse().then(Pose(-BUTTON_PROUD_M, button.y))
        return self._wheel_speeds(speed, 11 * beyond(target.y, button.radius / 4) / target.x)

    def _wheel_speeds(self, speed: float, turn: float) -> Speeds:
        self._speed += clamp(
            clamp(speed, SPEED_M_S) - self._speed, ACCELERATION_M_S2 * self._period_s
        )
        self._turn += clamp(
            clamp(turn, TURN_RAD_S) - self._turn, TURN_ACCELERATION_RAD_S2 * self._period_s
        )
        spin = self._turn * self._half_track
        return {
            "left_wheel": (self._speed - spin) / self._radius,
            "right_wheel": (self._speed + spin) / self._radius,
        }

    def _approach(self, pose: Pose, gap_m: float, button: Disc, push: bool) -> tuple[float, float]:
        target = pose.inverse().then(Pose(-BUTTON_PROUD_M, button.y))
        bearing = math.atan2(target.y, target.x)
        if abs(bearing) > 0.15 and not self._can_swing(pose):
            self._returning = True
            return self._retire(pose)
        aimed = push and abs(target.y) < button.radius / 2 + 0.6 * max(gap_m, 0)
        return (PUSH_M_S + 6 * max(gap_m, 0) if aimed else 0.0), 11 * bearing

    def _retire(self, pose: Pose) -> tuple[float, float]:
        """Back to the waiting distance, steering for the centre line on the way."""
        short_m = self._home.x - pose.x
        if abs(short_m) < 0.01:
            return 0.0, -8 * pose.heading if abs(pose.heading) > 0.04 else 0.0
        slant = clamp(math.atan2(pose.y - self._home.y, 0.05), MAX_SLANT_RAD)
        error = (slant if short_m < 0 else -slant) - pose.heading
        if not self._can_swing(pose):
            return 9 * short_m * math.copysign(1, math.cos(pose.heading)), 0.0
        return (9 * short_m if abs(error) < 0.5 else 0.0), 8 * error

    def _can_swing(self, pose: Pose) -> bool:
        """Whether the probe can turn without sweeping over other buttons."""
        return -pose.x > self._reach + BUTTON_PROUD_M + SWING_ROOM_M
