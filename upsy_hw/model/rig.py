"""What the tasks' vocabulary means physically. One rig file gives all of it.

Positions are [x, height] in millimetres on the front wall, as the subject faces it: x runs to
the right from the wall's centre, and height up from the floor. A rig with no board is a shape
alone, which a simulation or a browser can still use.
"""

import datetime
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta, Struct

Length = Annotated[float, Meta(gt=0, le=10_000)]
Position = tuple[
    Annotated[float, Meta(ge=-10_000, le=10_000)], Annotated[float, Meta(ge=0, le=10_000)]
]
Count = Annotated[int, Meta(ge=1, le=64)]
PulseMs = Annotated[float, Meta(ge=1, le=30_000)]
GapMs = Annotated[float, Meta(ge=5, le=30_000)]
PerMinute = Annotated[int, Meta(ge=1, le=60_000)]
Pin = str | int
"""As printed on the board: "D7" or 7, and "A0". A 74HC595 chain's outputs are "Q0", "Q1", ..."""
Cap = Annotated[float, Meta(ge=1, le=100_000)]

MAX_REWARD = MAX_PENALTY = 10.0
MAX_PRESSES_PER_S = 15.0
"""Above any subject's steady rate: licking, the fastest, is about 10 a second."""


class Part(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of a rig file."""


class Chamber(Part, frozen=True, kw_only=True):
    width_mm: Length
    depth_mm: Length
    height_mm: Length


class Board(Part, frozen=True, kw_only=True):
    type: Literal["uno", "nano", "mega"]
    serial_number: str = ""
    id: Annotated[str, Meta(pattern="^([0-9a-f]{8})?$")] = ""
    """What the box's own board holds in its EEPROM. `upsy rig new` and `rewire` write it."""
    recover_s: Annotated[float, Meta(ge=0, le=3600)] = 30
    stuck_s: Annotated[float, Meta(ge=1, le=86_400)] = 30


class Chain(Part, frozen=True, kw_only=True):
    """74HC595 shift registers, end to end."""

    data: Pin
    clock: Pin
    latch: Pin
    enable: Pin


class Matrices(Part, frozen=True, kw_only=True):
    """MAX7219 8×8 matrices, end to end."""

    data: Pin
    clock: Pin
    load: Pin
    intensity: Annotated[int, Meta(ge=0, le=15)] = 4


class Panel(Part, frozen=True, kw_only=True):
    rows: Count
    columns: Count
    position_mm: Position
    pitch_mm: Length
    lights: tuple[Pin, ...] = ()
    matrix: Annotated[int, Meta(ge=0, le=3)] | None = None
    turns: Annotated[int, Meta(ge=0, le=3)] = 0
    mirrored: bool = False

    @property
    def size(self) -> int:
        return self.rows * self.columns


class Input(Part, frozen=True, kw_only=True):
    """A switch, lever or beam. Its pin is pulled up."""

    pin: Pin | None = None
    active_low: bool = True
    debounce_ms: Annotated[int, Meta(ge=1, le=255)] = 10


class Button(Input, frozen=True, kw_only=True):
    position_mm: Position
    diameter_mm: Length = 24
    lamp: Pin | None = None
    max_presses_per_s: Annotated[float, Meta(ge=1, le=1000)] = MAX_PRESSES_PER_S
    """A switch that keeps closing faster than this is chattering."""


class Pulser(Part, frozen=True, kw_only=True):
    """A pin whose pulses the board times and caps."""

    pin: Pin | None = None
    active_low: bool = False
    pulse_ms: PulseMs = 30
    gap_ms: GapMs = 50
    max_pulses_per_minute: PerMinute = 600


class Output(Pulser, frozen=True, kw_only=True):
    frequency_hz: Annotated[float, Meta(ge=500, le=10_000)] | None = None
    steady: bool = False
    """On throughout a session, as a house light is. A pulse then turns it off."""


class Sync(Pulser, frozen=True, kw_only=True):
    mean_interval_s: Annotated[float, Meta(ge=0.5, le=3600)] = 5


class Calibration(Part, frozen=True, kw_only=True):
    """The volume of one pulse at each of several widths."""

    date: datetime.date
    pulse_ms: tuple[PulseMs, ...]
    volume_ul: tuple[Annotated[float, Meta(gt=0, le=1e6)], ...]

    def __post_init__(self) -> None:
        if not self.pulse_ms or len(self.pulse_ms) != len(self.volume_ul):
            raise ValueError("Give one volume_ul for each pulse_ms")
        if any(a >= b for values in (self.pulse_ms, self.volume_ul) for a, b in pairwise(values)):
            raise ValueError("A longer pulse must give a larger volume. Weigh again")

    def volume_at(self, pulse_ms: float) -> float | None:
        return _interpolate(pulse_ms, self.pulse_ms, self.volume_ul)

    def width_for(self, volume_ul: float) -> float | None:
        return _interpolate(volume_ul, self.volume_ul, self.pulse_ms)


class Dispenser(Pulser, frozen=True, kw_only=True):
    kind: Literal["valve", "hopper", "pellet"] = "valve"
    pulses_per_reward: Count = 1
    max_reward: Cap = MAX_REWARD
    """The most that is given at once, where an ordinary reward is 1."""
    drop_sensor: str | None = None
    calibration: Calibration | None = None

    def __post_init__(self) -> None:
        if self.calibration and self.calibration.volume_at(self.pulse_ms) is None:
            raise ValueError("pulse_ms is outside the calibrated widths. Calibrate again")


class Reflex(Part, frozen=True, kw_only=True):
    """An output that the board gives by itself, `delay_ms` after an input, prompt or reward."""

    on: str
    output: str
    delay_ms: Annotated[float, Meta(ge=0, le=30_000)] = 0
    pulses: Count = 1
    when_lit: bool = False


class Rig(Part, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1)]
    name: str
    description: str = ""
    penalty: str | None = None
    """The output that gives a negative reward."""
    max_penalty: Cap = MAX_PENALTY
    """The most that an item's penalties add up to with no press between them."""
    chamber: Chamber
    board: Board | None = None
    chain: Chain | None = None
    matrices: Matrices | None = None
    panels: dict[str, Panel]
    buttons: dict[str, Button]
    sensors: dict[str, Input] = {}
    dispenser: Dispenser
    outputs: dict[str, Output] = {}
    sync: Sync | None = None
    reflexes: list[Reflex] = []

    def lights(self) -> dict[str, int]:
        return {name: panel.size for name, panel in self.panels.items()}

    def inputs(self) -> dict[str, Input]:
        return {**self.buttons, **self.sensors}

    def pulsers(self) -> dict[str, Pulser]:
        return {"reward": self.dispenser, **self.outputs} | (
            {"sync": self.sync} if self.sync else {}
        )

    @property
    def reward_step(self) -> float:
        """The smallest reward or penalty that the rig can give: one pulse."""
        return 1 / self.dispenser.pulses_per_reward

    @property
    def has_penalty(self) -> bool:
        return self.board is None or self.penalty is not None

    @property
    def reward_size(self) -> tuple[float, str]:
        """How much a reward of 1 is, and in which of the dispenser's own units."""
        dispenser, pulses = self.dispenser, self.dispenser.pulses_per_reward
        calibration = dispenser.calibration
        if calibration and (volume_ul := calibration.volume_at(dispenser.pulse_ms)):
            return pulses * volume_ul, "ul"
        if dispenser.kind == "hopper":
            return pulses * dispenser.pulse_ms / 1000, "s"
        return pulses, "pellets" if dispenser.kind == "pellet" else "pulses"


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """None outside the measured range, where a valve's line is not to be trusted."""
    if not xs[0] <= x <= xs[-1]:
        return None
    above = bisect_left(xs, x)
    if xs[above] == x:
        return ys[above]
    share = (x - xs[above - 1]) / (xs[above] - xs[above - 1])
    return ys[above - 1] + share * (ys[above] - ys[above - 1])
