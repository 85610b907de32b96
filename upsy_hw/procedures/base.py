"""What the procedures share."""

from typing import Annotated, Any

from msgspec import Meta

from upsy_hw.model.procedure import Choice, Procedure
from upsy_hw.model.record import Ending, ItemEnded

Precision = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]

OPEN_ENDED_SESSIONS = 20
"""Unless told a length, a procedure that stops by itself gives up after so many usual sessions."""


class Wrapper(Procedure):
    """Changes one thing about another procedure."""

    def __init__(self, inner: Procedure) -> None:
        self._inner = inner
        self.default_items = inner.default_items

    def choose(self, index: int) -> Choice | Ending:
        return self._inner.choose(index)

    def observe(self, outcome: ItemEnded) -> None:
        self._inner.observe(outcome)

    def indicators(self) -> dict[str, Any]:
        return self._inner.indicators()
