"""Reaching: slide the finger along the wall until it faces a button, then push straight in."""

import math

from upsy_hw.robots.body import Body
from upsy_hw.robots.limbs import Pose, Positions, Skeleton, Speeds, beyond, wrapped
from upsy_hw.robots.wall import BUTTON_PROUD_M, Disc, Wall, clamp

JOINTS = ("shoulder", "elbow", "wrist")
SPEED_M_S = 0.45
PUSH_M_S = 0.08
REST_GAP_M = 0.035
SLIDING_GAP_M = 0.012


class Arm:
    def __init__(self, body: Body, skeleton: Skeleton, wall: Wall) -> None:
        skeleton.require("velocity", *JOINTS)
        self._lengths = [skeleton.origin(joint)[0] for joint in ("elbow", "wrist", "touch")]
        self._top_speed = min(body.joints[name].speed for name in JOINTS)
        self._middle = wall.middle

    def travelled(self, joints: Positions) -> Pose:
        return Pose()

    def can_reach(self, pose: Pose, button: Disc) -> bool:
        upper, fore, hand = self._lengths
        return math.hypot(pose.x + hand, button.y - pose.y) < 0.98 * (upper + fore)

    def gap_m(self, pose: Pose, joints: Positions) -> float:
        return -BUTTON_PROUD_M - self._tip(pose, joints).x

    def move(self, pose: Pose, joints: Positions, button: Disc | None, push: bool) -> Speeds:
        tip = self._tip(pose, joints)
        gap_m = -BUTTON_PROUD_M - tip.x
        aside_m = button.y - tip.y if button else beyond(self._middle - tip.y, 0.01)
        if button and push and abs(aside_m) < button.radius / 2 + max(gap_m - SLIDING_GAP_M, 0):
            ahead = PUSH_M_S + 6 * max(gap_m, 0)
        else:
            ahead = 12 * beyond(gap_m - REST_GAP_M, 0.005)
            aside_m *= gap_m > SLIDING_GAP_M
        aside = 14 * aside_m
        # Errors shrink for ever; stop at those too small to matter.
        if not button and math.hypot(ahead, aside) < 0.02 and abs(tip.heading) < 0.05:
            return {}
        ahead, aside = clamp(ahead, SPEED_M_S), clamp(aside, SPEED_M_S)
        return self._joint_speeds(pose, joints, ahead, aside, -10 * wrapped(tip.heading))

    def lean(self, pose: Pose, joints: Positions, button: Disc, speed: float) -> Speeds:
        return self._joint_speeds(pose, joints, speed, 0, 0)

    def _tip(self, pose: Pose, joints: Positions) -> Pose:
        for name, length in zip(JOINTS, self._lengths, strict=True):
            angle = joints[name]
            pose = pose.then(Pose(length * math.cos(angle), length * math.sin(angle), angle))
        return pose

    def _joint_speeds(
        self, pose: Pose, joints: Positions, ahead: float, aside: float, turn: float
    ) -> Speeds:
        """The inverse Jacobian of two links moves the wrist, and the wrist aims the finger."""
        upper, fore, _ = self._lengths
        first = pose.heading + joints["shoulder"]
        second = first + joints["elbow"]
        bend = max(math.sin(joints["elbow"]), 0.1)
        shoulder = (ahead * math.cos(second) + aside * math.sin(second)) / (upper * bend)
        forearm = -(ahead * math.cos(first) + aside * math.sin(first)) / (fore * bend)
        speeds = (shoulder, forearm - shoulder, turn - forearm)
        slowing = max(1, *(abs(speed) / self._top_speed for speed in speeds))
        return {name: speed / slowing for name, speed in zip(JOINTS, speeds, strict=True)}
