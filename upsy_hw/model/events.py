"""What passes between a task and a source: commands go out, stamped events come back.

The same structures travel on the bus and stand in the record.
"""

import re
from typing import Any, Literal

from msgspec import Struct

Lights = tuple[int, ...]
"""A panel's lights, row by row: 1 is on."""
Giver = Literal["task", "operator"]
Fate = Literal["paid", "refused", "jammed", "unknown"]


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
    by: Giver = "task"


class Cancel(Message):
    """End every reward and penalty that has no `Paid` yet, at once. Each still gets its `Paid`.

    Only an adapter whose `Source.accepts` has "cancel" is sent one.
    """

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
    fate: Fate
    seat: int = 0
    given: float = 0.0
    """Of a `refused` or `jammed` reward, the part of its amount that did come out."""
    reason: str = ""
    """Why it was not given whole, if that is known."""


class Fault(Message):
    """The running item is spoiled. Unless it is fatal, the next `Reached` means recovery."""

    time_ns: int
    reason: str
    fatal: bool = False
    seat: int = 0


class Note(Message):
    """Something for the record that the task ignores, such as a sync pulse or an `alert`."""

    time_ns: int
    topic: str
    data: dict[str, Any] = {}
    seat: int = 0


TaskCommand = Show | Reward
Command = TaskCommand | Cancel
Event = Onset | Pressed | Reached | Paid | Fault | Note


def alert(time_ns: int, text: str, about: str | None = None, seat: int = 0) -> Note:
    """Asks for an operator's attention. One that says what it is `about` can be cleared."""
    return Note(time_ns, "alert", {"text": text} | ({"about": about} if about else {}), seat)


def alert_cleared(time_ns: int, text: str, about: str, seat: int = 0) -> Note:
    return Note(time_ns, "alert_cleared", {"text": text, "about": about}, seat)
