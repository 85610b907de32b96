"""A list of items that was settled beforehand."""

from collections.abc import Iterable

from upsy_hw.model.procedure import Choice, Procedure
from upsy_hw.model.record import Ending


class Given(Procedure):
    """Gives each choice once, in order, and then ends the session."""

    def __init__(self, choices: Iterable[Choice]) -> None:
        self._choices = iter(choices)

    def choose(self, index: int) -> Choice | Ending:
        return next(self._choices, None) or "items"
