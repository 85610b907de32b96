"""What passes between a task and a source: commands go out, stamped events come back.

The same structures travel on the bus and stand in the record.
"""

import re
from typing import Any, Literal

from msgspec import Struct

Lights = tuple[int, ...]
"""A panel's lights, row by row: 1 is on."""


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Message(Struct, tag_field="type", tag=_snake_case, omit_defaults=True, gc=False):
    """Anything that is written as a JSON object with a `type`."""


class Show(Message):
    """A whole frame. Panels that are not named, and lights past a tuple's end, are dark."""

    frame: int
    item: int
    panels: dict[str, Lights] = {}
    lit: tuple[str, ...] = ()
    seat: int = 0


class Reward(Message):
    """Above zero a drop or pellet, below zero a tone or the house light."""

    id: int
    amount: float
    seat: int = 0


class Onset(Message):
    """A frame became visible. A frame that was replaced unseen may have no onset."""

    time_ns: int
    frame: int
    uncertainty_ns: int = 0
    seat: int = 0


class Pressed(Message):
    """A button went down, lit or not. If it was lit, the source darkened all lamps."""

    time_ns: int
    button: str
    uncertainty_ns: int = 0
    seat: int = 0


class Reached(Message):
    """The source's clock got here, and everything before it has been reported."""

    time_ns: int


class Paid(Message):
    """What became of a reward. Each has exactly one, sent when its delivery is over."""

    time_ns: int
    id: int
    fate: Literal["paid", "refused", "jammed", "unknown"]
    seat: int = 0
    given: float = 0.0
    """Of a `refused` reward, the part that came out before it was cut short."""


class Fault(Message):
    """The running item is spoiled. Unless it is fatal, the next `Reached` means recovery."""

    time_ns: int
    reason: str
    fatal: bool = False
    seat: int = 0


class Note(Message):
    """Something for the record that the task ignores, such as a sync pulse.

    The topic `alert` asks for an operator's attention, and its data has a `text`.
    """

    time_ns: int
    topic: str
    data: dict[str, Any] = {}
    seat: int = 0


Command = Show | Reward
Event = Onset | Pressed | Reached | Paid | Fault | Note
