"""A program that does in the emulated box what `upsy rig test` asks of a person."""

from collections.abc import Iterator

from upsy_hw.model.agent import Action, Move, Observation, Press
from upsy_hw.model.rig import Rig

_PACE_S = 0.15
_COUNTS = 200


class Tester:
    """Presses the lit button. While all are lit, it trips each sensor and moves each axis."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._round: Iterator[Action] = iter(())
        self._lit: tuple[str, ...] = ()

    def act(self, seen: Observation) -> Action | None:
        if seen.lit != self._lit:
            self._lit, self._round = seen.lit, self._answers(seen.lit)
        return next(self._round, None)

    def _answers(self, lit: tuple[str, ...]) -> Iterator[Action]:
        rig = self._rig
        if lit and len(lit) == len(rig.buttons):
            yield from (Press(name, _PACE_S) for name in rig.subjects_sensors())
            for name, axis in rig.axes.items():
                yield Move(name, _COUNTS * axis.per_count, _PACE_S)
                yield Move(name, -_COUNTS * axis.per_count, _PACE_S)
        if len(lit) == 1:
            yield Press(lit[0], _PACE_S)
