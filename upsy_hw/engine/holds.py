"""What the subjects are holding down."""

from collections.abc import Collection, Iterable

from upsy_hw.model.events import Pressed, Released


class Holds:
    def __init__(self, inputs: Collection[str], presses: Iterable[Pressed] = ()) -> None:
        """Only the task's own `inputs` are followed."""
        self._inputs = inputs
        self._down = {(press.seat, press.button): press for press in presses}
        self._ended: dict[str, tuple[Released, int]] = {}

    @property
    def presses(self) -> tuple[Pressed, ...]:
        return tuple(self._down.values())

    def press(self, press: Pressed) -> None:
        if press.button in self._inputs:
            self._down[press.seat, press.button] = press

    def release(self, release: Released) -> int | None:
        """How long the hold was. None if its press is unknown, as one from before the session."""
        press = self._down.pop((release.seat, release.button), None)
        if press is None:
            return None
        self._ended[release.button] = release, release.time_ns - press.time_ns
        return release.time_ns - press.time_ns

    def any_of(self, buttons: Collection[str]) -> bool:
        return any(button in buttons for _, button in self._down)

    def latest_ended(self, buttons: Iterable[str]) -> tuple[Released, int] | None:
        """The last release of any of these, with its hold's length."""
        ended = [self._ended[button] for button in buttons if button in self._ended]
        return max(ended, key=lambda hold: hold[0].time_ns, default=None)
