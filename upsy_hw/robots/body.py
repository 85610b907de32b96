"""A robot's file: its URDF, camera, joints and start pose."""

import math
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, Protocol

import numpy as np
from msgspec import Meta, Struct, structs
from numpy.typing import ArrayLike, NDArray

from upsy_hw.config.settings import configure, parse_toml, read_text, refuse_newer
from upsy_hw.model.errors import InputError, unknown

ROBOT_VERSION = 1

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float64]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Offset = Annotated[float, Meta(ge=-1e5, le=1e5)]
Side = Annotated[int, Meta(ge=8, le=2048)]


class Controller(Protocol):
    """It may also have `wants_pixels` and `hear(sounds)`.

    While the first is false, no new frame is taken. The second is called before a `step`, once for
    each sound that began since the last one, and with no sounds when the speaker fell silent.
    """

    def step(self, pixels: Pixels, joints: NDArray[np.float32], reward: float) -> ArrayLike:
        """From RGB rows and each joint's (position, velocity), each motor's command in [−1, 1]."""


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Start(_Table, frozen=True, kw_only=True):
    """Where the URDF's origin stands: right of the wall's centre, away from it, and up."""

    x_mm: Offset = 0
    distance_mm: Positive = 300
    height_mm: Offset = 0
    heading_deg: Offset = 0


class Optics(_Table, frozen=True, kw_only=True):
    """`fov_deg` spans the picture's width."""

    fov_deg: Annotated[float, Meta(ge=1, le=170)] = 90
    width_px: Side = 160
    height_px: Side = 120


class Lens(Optics, frozen=True, kw_only=True):
    """A pinhole camera that looks along its link's x axis."""

    link: str

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(math.radians(self.fov_deg) / 2)


class Joint(_Table, frozen=True, kw_only=True):
    """In the URDF's units: radians and newton metres, or metres and newtons."""

    control: Literal["velocity", "position", "spring", "free"]
    speed: Positive = 1
    force: Positive = 10
    start: Offset = 0

    @property
    def is_motor(self) -> bool:
        return self.control in ("velocity", "position")


class Body(_Table, frozen=True, kw_only=True):
    version: int
    urdf: str
    camera: Lens
    joints: dict[str, Joint]
    camera_at_screens: Optics | None = None
    """In place of the camera's own, in a task with pictures."""
    start: Start = Start()
    fixed: bool = False
    control_hz: Annotated[float, Meta(ge=1, le=250)] = 50
    pilot: Literal["wheeled", "arm"] | None = None
    """Which of our pilots can carry an agent in this body."""

    @property
    def motors(self) -> list[str]:
        return [name for name, joint in self.joints.items() if joint.is_motor]


def load_body(name_or_path: str) -> Body:
    """The robot of this name or file, with the path of its URDF made whole."""
    shipped = {path.stem: path for path in sorted(Path(str(files("upsy_hw.sims"))).glob("*.toml"))}
    path = shipped.get(name_or_path, Path(name_or_path))
    if path.suffix.lower() != ".toml":
        raise unknown("robot", name_or_path, shipped, "give a robot's TOML file, naming its URDF")
    table = parse_toml(read_text(path), str(path))
    refuse_newer("robot file format", table.get("version"), ROBOT_VERSION, str(path))
    body = configure(Body, table, str(path))
    urdf = path.parent / body.urdf
    if not urdf.is_file():
        raise InputError(f"{path}: there is no file {urdf}. Give `urdf` relative to {path.name}.")
    if not body.motors:
        raise InputError(f'{path}: no joint has a motor. Give one control = "velocity".')
    return structs.replace(body, urdf=str(urdf.resolve()))
