"""A touch screen with a board beside it, which gives the rewards."""

import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from upsy_hw.model.adapter import Adapter
from upsy_hw.model.events import Command, Event, Fault, Note, Paid, Reached, Show


class Dispensing:
    """The page's clock is the session's. The board's reports take the page's latest stamp."""

    def __init__(self, page: Adapter, board: Adapter) -> None:
        details = {"dispenser": board.source.details}
        self.source = replace(page.source, details=details, accepts=board.source.accepts)
        self._page = page
        self._board = board
        self._now_ns = self._board_ns = 0
        self._asked_ns: int | None = None
        self._board_is_up = False

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        events = list(self._serve_board([c for c in commands if not isinstance(c, Show)]))
        faults = [event for event in events if isinstance(event, Fault)]
        for event in self._page.step(self._page.source.known(commands), until_ns):
            self._now_ns = event.time_ns
            withheld = isinstance(event, Reached) and (faults or not self._board_is_up)
            if not withheld and not isinstance(event, Paid):
                events.append(event)
        return events

    def close(self) -> None:
        try:
            self._board.close()
        finally:
            self._page.close()

    def _serve_board(self, commands: list[Command]) -> Iterator[Event]:
        """Asks only for the time that has passed already, so that the page is not kept waiting."""
        passed_ns = time.monotonic_ns() - (self._asked_ns or time.monotonic_ns())
        events = self._board.step(commands, self._board_ns + max(passed_ns, 0))
        self._asked_ns = time.monotonic_ns()
        for event in events:
            self._board_ns = max(self._board_ns, event.time_ns)
            if isinstance(event, Reached | Fault):
                self._board_is_up = isinstance(event, Reached)
            if isinstance(event, Paid | Note | Fault):
                yield replace(event, time_ns=self._now_ns)
