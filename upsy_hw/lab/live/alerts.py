"""Noticing from the log that a dispenser or a button has failed."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from upsy_hw.model.events import Note, Paid, Pressed, Show
from upsy_hw.model.record import Entry, ItemEnded
from upsy_hw.model.supervisor import Supervisor

MISSED_PRESSES = 15
"""A button is suspect once it has missed this many presses that chance would have given it.

With two lit, that is 30 prompts, which a subject with no bias avoids once in a billion times.
"""
FAILURES = {
    "jammed": "The dispenser is jammed or empty: a reward did not come.",
    "refused": "The rig refused a reward.",
}


class Alerts(Supervisor):
    """Each failure is told once, and again only after the part has worked in between."""

    def __init__(self) -> None:
        self._missed: defaultdict[tuple[int, str], float] = defaultdict(float)
        self._suspected: set[tuple[int, str]] = set()
        self._fates: dict[int, str] = {}
        self._raised: list[tuple[int, str]] = []
        self._alerted_ns = -1
        """Of the latest alert. A source may tell of a failure itself, in better words."""

    def watch(self, entry: Entry) -> None:
        if isinstance(entry, Note) and entry.topic == "alert":
            self._alerted_ns = entry.time_ns
            logging.getLogger("upsy_hw").warning("Alert: %s", entry.data.get("text", ""))
        elif isinstance(entry, Show):
            for button in entry.lit:
                self._missed[entry.seat, button] += 1 / len(entry.lit)
        elif isinstance(entry, Pressed):
            self._missed.pop((entry.seat, entry.button), None)
            self._suspected.discard((entry.seat, entry.button))
        elif isinstance(entry, ItemEnded):
            # A subject that is doing well has its reasons for leaving a button alone.
            if entry.status in ("answered", "unanswered") and entry.score <= 0:
                self._suspect_buttons()
        elif isinstance(entry, Paid):
            is_news = self._fates.get(entry.seat) != entry.fate
            if entry.fate in FAILURES and is_news and entry.time_ns != self._alerted_ns:
                self._raised.append((entry.seat, FAILURES[entry.fate]))
            self._fates[entry.seat] = entry.fate

    def intervene(self, time_ns: int) -> Iterable[Note]:
        raised, self._raised = self._raised, []
        return [Note(time_ns, "alert", {"text": text}, seat) for seat, text in raised]

    def _suspect_buttons(self) -> None:
        for (seat, button), missed in self._missed.items():
            if missed > MISSED_PRESSES and (seat, button) not in self._suspected:
                self._suspected.add((seat, button))
                text = (
                    f'The button "{button}" is lit again and again but never pressed. '
                    "Check that it works; if it does, the subject avoids it."
                )
                self._raised.append((seat, text))
