"""What the subjects are holding down, and how their latest holds ended."""

from collections.abc import Collection, Iterable

from upsy_hw.model.events import Pressed, Released


class Holds:
    def __init__(self, inputs: Collection[str], edges: Iterable[Pressed | Released] = ()) -> None:
        """Only the task's own `inputs` are followed."""
        self._inputs = inputs
        self._latest: dict[tuple[int, str], tuple[Pressed, Released | None]] = {}
        for edge in edges:
            self.follow(edge)

    @property
    def edges(self) -> tuple[Pressed | Released, ...]:
        """From which another `Holds` can go on."""
        return tuple(edge for hold in self._latest.values() for edge in hold if edge)

    @property
    def presses(self) -> list[Pressed]:
        """Those not yet released."""
        return [press for press, release in self._latest.values() if release is None]

    def follow(self, edge: Pressed | Released) -> int | None:
        """Gives the length of the hold that this ends, unless its press is unknown."""
        key = edge.seat, edge.button
        if isinstance(edge, Pressed):
            if edge.button in self._inputs:
                self._latest[key] = edge, None
        elif (hold := self._latest.get(key)) and hold[1] is None:
            self._latest[key] = hold[0], edge
            return edge.time_ns - hold[0].time_ns
        return None

    def any_of(self, buttons: Collection[str]) -> bool:
        return any(press.button in buttons for press in self.presses)

    def latest_ended(self, buttons: Collection[str]) -> tuple[Released, int] | None:
        """The last release of any of these, with its hold's length."""
        ended = [
            (release, release.time_ns - press.time_ns)
            for press, release in self._latest.values()
            if release and release.button in buttons
        ]
        return max(ended, key=lambda hold: hold[0].time_ns, default=None)
