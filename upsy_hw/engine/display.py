"""What the subject at one seat has before it, and so from when a press's latency counts."""

from msgspec import Struct

from upsy_hw.engine.waiting import Waiting
from upsy_hw.model.events import Onset, Pressed
from upsy_hw.model.task import Cue


class Timing(Struct, gc=False):
    onset_ns: int | None
    """From which the latency counts. None if the item has shown nothing."""
    was_lit: bool
    has_latency: bool


class SeatDisplay:
    __slots__ = ("coming", "lit", "lit_at_ns", "onset_ns")

    def __init__(self) -> None:
        self.coming: list[Cue] = []
        """Frames that were shown, and are not yet visible."""
        self.onset_ns: int | None = None
        """Of the visible frame."""
        self.lit: tuple[str, ...] = ()
        self.lit_at_ns: dict[str, int] = {}
        """When each button last went from dark to lit, if it has since the previous press."""

    def appear(self, onset: Onset) -> None:
        """Frames that were replaced unseen get this onset too, as on a source that skips none."""
        coming = self.coming
        while coming and coming[0].show.frame <= onset.frame:
            cue = coming.pop(0)
            self.onset_ns = cue.onset_ns = onset.time_ns
            for button in cue.show.lit:
                if button not in self.lit:
                    self.lit_at_ns[button] = onset.time_ns
            self.lit = cue.show.lit

    def press(self, press: Pressed, waiting: Waiting) -> Timing | None:
        """Take note of a press, and time it if it ends this wait."""
        button, since = press.button, waiting.since
        was_lit, is_awaited = button in self.lit, button in waiting.buttons
        onset_ns = self.lit_at_ns.pop(button, None)
        if since is not None and since.show.seat == press.seat:
            onset_ns = since.onset_ns
            is_awaited &= onset_ns is not None
        if self.coming and not was_lit:
            # It may be late for a cue that has gone dark, but not early for the coming one.
            is_early = onset_ns is None or any(button in cue.show.lit for cue in self.coming)
            is_awaited &= not is_early
        if was_lit:
            self.lit = ()
        if was_lit or is_awaited:  # A stray touch of another, dark button restarts nothing.
            self.lit_at_ns.clear()
        if not is_awaited:
            return None
        if onset_ns is None:
            onset_ns = self.onset_ns
        return Timing(onset_ns, was_lit, was_lit or waiting.latency_if_dark)
