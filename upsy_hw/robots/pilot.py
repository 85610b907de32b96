"""The controller that carries any agent: it turns pixels into observations, and presses into moves.

It knows its own body and where things are on the wall. It knows nothing of the task.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.agent import Agent, Press
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError
from upsy_hw.model.mind import Mind
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import NS_PER_S
from upsy_hw.robots.arm import Arm
from upsy_hw.robots.attention import Attention
from upsy_hw.robots.body import Body, Pixels
from upsy_hw.robots.eyes import Eyes
from upsy_hw.robots.finger import Finger, holding_speed
from upsy_hw.robots.limbs import Limbs, Skeleton, Speeds, wrapped
from upsy_hw.robots.wall import Wall
from upsy_hw.robots.wheeled import Wheels
from upsy_hw.stimuli.presentation import Heard

GLANCE_NS = NS_PER_S // 10
"""At screens, between two frames, unless the robot stands watching. A new view is costly."""


@dataclass
class Clock:
    """The robot's own clock, which whoever runs the pilot keeps right."""

    time_ns: int = 0


class Pilot:
    def __init__(
        self, agent: Agent, body: Body, rig: Rig, channels: Channels, clock: Clock, delay_ns: int
    ) -> None:
        skeleton = Skeleton(body)
        skeleton.require("position", "lift")
        skeleton.require("spring", "touch")
        self._body = body
        self._motors = [(name, body.joints[name].speed) for name in body.motors]
        self._clock = clock
        self._mind = Mind(agent, channels)
        wall = Wall(rig)
        self._has_screens = bool(channels.screens)
        self._finger = Finger(self._mind, wall, channels)
        self._limbs: Limbs = (Arm if body.pilot == "arm" else Wheels)(body, skeleton, wall)
        self._eyes = Eyes(body, skeleton, wall, channels, delay_ns)
        self._finger_z = skeleton.origin("lift")[2]
        self._lift_range = skeleton.limits("lift")
        self._rest_z = wall.rest_z
        self._check_fit(rig.name, channels)
        self._attention = Attention(self._mind, self._eyes, self._finger)
        self._glanced_ns = -GLANCE_NS
        self._is_still = False
        self._turned = (0, 0.0)

    @property
    def wants_pixels(self) -> bool:
        """What a press brings about must reach the mind once, and after the press is felt."""
        if self._finger.is_pushing:
            return False
        is_watching = self._is_still and self._eyes.sight.pictures and not self._mind.pending
        if not self._has_screens or is_watching:
            return True
        return self._clock.time_ns - self._glanced_ns >= GLANCE_NS

    def hear(self, sounds: tuple[Heard, ...]) -> None:
        self._attention.hear(self._clock.time_ns, sounds)

    def step(self, pixels: Pixels, joints: NDArray[np.float32], reward: float) -> list[float]:
        now_ns, finger = self._clock.time_ns, self._finger
        if self.wants_pixels:
            self._glanced_ns = now_ns
        positions = dict(zip(self._body.joints, joints[:, 0].tolist(), strict=True))
        travelled = self._limbs.travelled(positions)
        is_reaching = finger.target(now_ns) is not None and not finger.is_holding
        has_read = self._eyes.update(now_ns, pixels, positions, travelled, is_reaching)
        if reward:
            self._attention.reward(now_ns, reward)
        if finger.is_at_work(now_ns):
            gap_m = self._limbs.gap_m(self._eyes.pose, positions)
            if finger.feel(now_ns, gap_m, positions["touch"]):
                self._attention.owe(now_ns)
        if has_read and not finger.is_pushing:
            self._attention.consider(now_ns)

        button = finger.target(now_ns)
        lift = (button.z if button else self._rest_z) - self._finger_z
        speeds: Speeds = {}
        if button and finger.is_holding:
            ahead = holding_speed(positions["touch"])
            speeds = self._limbs.lean(self._eyes.pose, positions, button, ahead)
        elif not self._eyes.lost:
            level = abs(lift - positions["lift"]) < 0.003
            speeds = self._limbs.move(self._eyes.pose, positions, button, push=level)
        turning = self._turning(now_ns, travelled.heading)
        speeds["pan"] = self._eyes.pan_speed(now_ns, positions["pan"], turning)
        self._is_still = not any(speeds.values())
        lowest, highest = self._lift_range
        return [
            2 * (lift - lowest) / (highest - lowest) - 1
            if name == "lift"
            else speeds.get(name, 0.0) / top_speed
            for name, top_speed in self._motors
        ]

    def _turning(self, now_ns: int, heading: float) -> float:
        """How fast the base turns, for the head to turn against it."""
        (then_ns, before), self._turned = self._turned, (now_ns, heading)
        return wrapped(heading - before) * NS_PER_S / max(now_ns - then_ns, 1)

    def _check_fit(self, rig: str, channels: Channels) -> None:
        lowest, highest = self._lift_range
        robot = f"The {self._body.pilot} robot"
        for name, corner in product(channels.inputs, product((0, 1), (0, 1))):
            spot = self._finger.spot(Press(name, at=corner))
            in_height = lowest <= spot.z - self._finger_z <= highest
            if not in_height or not self._limbs.can_reach(self._eyes.pose, spot):
                kind = "sensor" if name in channels.sensors else "button"
                kind = "screen" if name in channels.screens else kind
                raise InputError(
                    f'{robot} cannot reach {kind} "{name}" of rig {rig}. '
                    f"Move the {kind}, or use another robot."
                )
        if self._rest_z - self._finger_z < lowest:
            raise InputError(
                f"{robot} cannot lower its finger out of the way of the screens of rig {rig}. "
                "Move them up, or use another robot."
            )
        if not self._eyes.sees_all():
            raise InputError(
                f"{robot} cannot see the whole wall of rig {rig} at once. Give it a taller "
                "picture with height_px, or a wider one with fov_deg."
            )
