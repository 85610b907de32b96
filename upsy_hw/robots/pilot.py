"""The controller that carries any agent: it turns pixels into observations, and presses into moves.

It knows its own body and where things are on the wall. It knows nothing of the task.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from upsy_hw.model.agent import Agent
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError
from upsy_hw.model.mind import Mind
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import NS_PER_S
from upsy_hw.robots.arm import Arm
from upsy_hw.robots.body import Body, Pixels
from upsy_hw.robots.eyes import Eyes
from upsy_hw.robots.limbs import Limbs, Positions, Skeleton, Speeds, wrapped
from upsy_hw.robots.reader import Reading
from upsy_hw.robots.wall import Disc, Wall
from upsy_hw.robots.wheeled import Wheels

TOUCH_M = 0.0008
"""The finger's spring is stiffer than a button's, so it gives this far only after the press."""
COMMITTED_M = 0.005
RELEASED_M = 0.012
PUSH_LIMIT_NS = NS_PER_S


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
        self._buttons = {name: wall.buttons[name] for name in channels.buttons}
        self._limbs: Limbs = (Arm if body.pilot == "arm" else Wheels)(body, skeleton, wall)
        self._eyes = Eyes(body, skeleton, wall, channels, delay_ns)
        self._finger_z = skeleton.origin("lift")[2]
        self._lift_range = skeleton.limits("lift")
        self._rest_z = min(button.z for button in wall.buttons.values())
        self._check_fit(rig.name)

        self._told: Reading | None = None
        self._reward = 0.0
        self._owed_since_ns: int | None = None
        """Since when the mind is owed an observation, for a reward or for its own press."""
        self._pushing_since_ns: int | None = None
        self._releasing = False
        self._turned = (0, 0.0)

    @property
    def wants_pixels(self) -> bool:
        """What a press brings about must reach the mind once, and after the press is felt."""
        return self._pushing_since_ns is None

    def step(self, pixels: Pixels, joints: NDArray[np.float32], reward: float) -> list[float]:
        now_ns = self._clock.time_ns
        positions = dict(zip(self._body.joints, joints[:, 0].tolist(), strict=True))
        travelled = self._limbs.travelled(positions)
        has_read = self._eyes.update(now_ns, pixels, positions, travelled)
        if reward:
            self._reward += reward
            if self._owed_since_ns is None:
                self._owed_since_ns = now_ns
        self._feel(now_ns, positions)
        if has_read and self._pushing_since_ns is None:
            self._tell_mind(now_ns)

        button = self._target(now_ns)
        lift = (button.z if button else self._rest_z) - self._finger_z
        speeds: Speeds = {}
        if not self._eyes.lost:
            level = abs(lift - positions["lift"]) < 0.003
            speeds = self._limbs.move(self._eyes.pose, positions, button, push=level)
        turning = self._turning(now_ns, travelled.heading)
        speeds["pan"] = self._eyes.pan_speed(now_ns, positions["pan"], turning)
        lowest, highest = self._lift_range
        return [
            2 * (lift - lowest) / (highest - lowest) - 1
            if name == "lift"
            else speeds.get(name, 0.0) / top_speed
            for name, top_speed in self._motors
        ]

    def _target(self, now_ns: int) -> Disc | None:
        pending = self._mind.pending
        if pending is None or pending[0] > now_ns or self._releasing:
            return None
        return self._buttons[pending[1].button]

    def _feel(self, now_ns: int, positions: Positions) -> None:
        """Follow a press from the last millimetres, through the touch, to letting go."""
        if self._target(now_ns) is None and not self._releasing:
            return
        gap_m = self._limbs.gap_m(self._eyes.pose, positions)
        touching = positions["touch"] > TOUCH_M
        if self._releasing:
            self._releasing = touching or gap_m < RELEASED_M
            return
        if gap_m > COMMITTED_M:
            self._pushing_since_ns = None
        elif self._pushing_since_ns is None:
            self._pushing_since_ns = now_ns
        since_ns = self._pushing_since_ns
        if touching or (since_ns is not None and now_ns - since_ns > PUSH_LIMIT_NS):
            self._mind.pending = self._pushing_since_ns = None
            self._owed_since_ns = now_ns
            self._releasing = True

    def _tell_mind(self, now_ns: int) -> None:
        reading = self._eyes.reading
        assert reading is not None
        if self._owed_since_ns is not None:
            if self._eyes.taken_ns < self._owed_since_ns:
                return  # A reward and the frame that came with it make one observation.
        elif self._told and not reading.differs(self._told):
            return
        reward, self._reward = self._reward, 0.0
        self._told, self._owed_since_ns = reading, None
        self._mind.see(now_ns, reading.panels, reading.lit, reward)

    def _turning(self, now_ns: int, heading: float) -> float:
        """How fast the base turns, for the head to turn against it."""
        (then_ns, before), self._turned = self._turned, (now_ns, heading)
        return wrapped(heading - before) * NS_PER_S / max(now_ns - then_ns, 1)

    def _check_fit(self, rig: str) -> None:
        lowest, highest = self._lift_range
        robot = f"The {self._body.pilot} robot"
        for name, button in self._buttons.items():
            in_height = lowest <= button.z - self._finger_z <= highest
            if not in_height or not self._limbs.can_reach(self._eyes.pose, button):
                raise InputError(
                    f'{robot} cannot reach button "{name}" of rig {rig}. '
                    "Move the button, or use another robot."
                )
        if not self._eyes.sees_all(self._rest_z - self._finger_z):
            raise InputError(
                f"{robot} cannot see the whole wall of rig {rig} at once. Give it a taller "
                "picture with height_px, or a wider one with fov_deg."
            )
