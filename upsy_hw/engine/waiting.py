"""What a task hands to the engine when it suspends."""

from collections.abc import Generator

from msgspec import Struct

from upsy_hw.model.task import Answer, Cue


class Waiting(Struct):
    """For one of some buttons, a time, or whichever is first. The rest is as in `Stage.press`."""

    buttons: tuple[str, ...]
    wake_ns: int | None
    counts: bool = False
    since: Cue | None = None
    latency_if_dark: bool = True

    def __await__(self) -> Generator["Waiting", Answer | None, Answer | None]:
        return (yield self)
