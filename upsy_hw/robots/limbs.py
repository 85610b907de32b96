"""What a pilot needs of the limbs that take its finger to a button."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

from upsy_hw.model.errors import InputError
from upsy_hw.robots.body import Body
from upsy_hw.robots.wall import Disc, clamp

Positions = Mapping[str, float]
"""Each joint's reading."""
Speeds = dict[str, float]


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    def then(self, move: "Pose") -> "Pose":
        """Where a move, given in this pose's own axes, leads."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return Pose(
            self.x + cos * move.x - sin * move.y,
            self.y + sin * move.x + cos * move.y,
            wrapped(self.heading + move.heading),
        )

    def inverse(self) -> "Pose":
        return Pose(heading=-self.heading).then(Pose(-self.x, -self.y))


class Limbs(Protocol):
    """`pose` is always where the robot believes that its base stands."""

    def travelled(self, joints: Positions) -> Pose:
        """The base's pose since the start, by the joints alone."""

    def can_reach(self, pose: Pose, button: Disc) -> bool: ...

    def gap_m(self, pose: Pose, joints: Positions) -> float:
        """From the fingertip to the plane of the buttons' faces."""

    def move(self, pose: Pose, joints: Positions, button: Disc | None, push: bool) -> Speeds:
        """Speeds towards a button, or to rest. Without `push`, the finger keeps off the wall."""

    def lean(self, pose: Pose, joints: Positions, button: Disc, speed: float) -> Speeds:
        """Speeds that move the finger on into the button that it is touching."""


class Skeleton:
    """The measures of a robot's own joints, from its URDF."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._root = ElementTree.parse(body.urdf).getroot()

    def origin(self, joint: str) -> list[float]:
        return [float(value) for value in self._attribute(joint, "origin", "xyz").split()]

    def limits(self, joint: str) -> tuple[float, float]:
        lower, upper = (float(self._attribute(joint, "limit", end)) for end in ("lower", "upper"))
        return lower, upper

    def require(self, control: str, *joints: str) -> None:
        for name in joints:
            if name not in self._body.joints or self._body.joints[name].control != control:
                raise self._lacks(f'a joint "{name}" with control = "{control}"')

    def _attribute(self, joint: str, tag: str, key: str) -> str:
        element = self._root.find(f"joint[@name='{joint}']/{tag}[@{key}]")
        if element is None:
            raise self._lacks(f'a joint "{joint}" with <{tag} {key}="..."> in {self._body.urdf}')
        return element.attrib[key]

    def _lacks(self, what: str) -> InputError:
        return InputError(
            f"The {self._body.pilot} pilot needs {what}. Add it, or give controller=file.py:Class."
        )


def wrapped(angle: float) -> float:
    return math.remainder(angle, math.tau)


def beyond(value: float, slack: float) -> float:
    """What is left of an error outside its tolerance, so that a robot at rest is still."""
    return value - clamp(value, slack)
