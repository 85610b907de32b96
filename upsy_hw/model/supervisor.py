"""How anything outside the task takes part in a session: a watcher, an operator, a limit."""

from collections.abc import Iterable
from pathlib import Path

from upsy_hw.model.events import Note
from upsy_hw.model.record import Entry, Manifest, OperatorAct


class Supervisor:
    """Override what you need. All calls come from the session's thread, and none may block."""

    def begin(self, folder: Path, manifest: Manifest) -> None:
        """The record exists, and the first item is about to start."""

    def watch(self, entry: Entry) -> None:
        """An entry has been logged. A `Reward` is seen here before it is sent."""

    def intervene(self, time_ns: int) -> Iterable[OperatorAct | Note]:
        """Acts to carry out and notes to log. Asked at every step, so at least every 0.2 s.

        A stop or a pause cancels the rewards on their way, at every seat.
        """
        return ()

    def forbids(self, amount: float, seat: int, at: str = "") -> str | None:
        """Why this reward must not be given, if so.

        For a task's reward that ends the session as `welfare`, once earlier rewards are delivered.
        """
        return None
