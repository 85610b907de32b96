"""Noticing from the log that a dispenser or a button has failed, and that it works again."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from upsy_hw.model.events import Note, Paid, Pressed, Reward, Show, alert, alert_cleared
from upsy_hw.model.record import Entry, ItemEnded, ItemStarted
from upsy_hw.model.supervisor import Supervisor

MISSED_PRESSES = 15
"""A button is suspect once it has missed this many presses that chance would have given it.

With two lit, that is 30 prompts, which a subject with no bias avoids once in a billion times.
"""
IN_BLOCKS = 4
"""A task with a memory may pay one side for long, so a button that has worked gets more room."""
_tell = logging.getLogger("upsy_hw").warning


class Alerts(Supervisor):
    """Each failure is told once, unless its source has told of it, and cleared when it is over."""

    def __init__(self) -> None:
        self._missed: defaultdict[tuple[int, str], float] = defaultdict(float)
        self._offered: set[tuple[int, str]] = set()
        """Lit since the last press. However many frames show them, they make one prompt."""
        self._worked: set[tuple[int, str]] = set()
        self._rewards: dict[int, Reward] = {}
        self._standing: set[tuple[int, str]] = set()
        self._unlogged: list[Note] = []

    def watch(self, entry: Entry) -> None:
        match entry:
            case Note(topic="alert"):
                _tell("Alert: %s", entry.data.get("text", ""))
                if about := entry.data.get("about"):
                    self._standing.add((entry.seat, str(about)))
            case Note(topic="alert_cleared"):
                _tell("Cleared: %s", entry.data.get("text", ""))
            case ItemStarted():
                self._offered.clear()
            case Show():
                for key in {(entry.seat, button) for button in entry.lit} - self._offered:
                    self._offered.add(key)
                    self._missed[key] += 1 / len(entry.lit)
            case Pressed(seat=seat, button=button):
                self._offered = {key for key in self._offered if key[0] != seat}
                self._missed.pop((seat, button), None)
                self._worked.add((seat, button))
                self._clear(seat, f"unpressed:{button}", f'The button "{button}" works.')
            # A subject that is doing well has its reasons for leaving a button alone.
            case ItemEnded() if entry.given and entry.score <= 0:
                self._suspect_buttons(entry.remembers)
            case Reward():
                self._rewards[entry.id] = entry
            case Paid():
                self._judge_dispenser(entry)

    def intervene(self, time_ns: int) -> Iterable[Note]:
        notes, self._unlogged = self._unlogged, []
        for note in notes:
            note.time_ns = time_ns
        return notes

    def _judge_dispenser(self, paid: Paid) -> None:
        reward = self._rewards.pop(paid.id, None)
        is_penalty, at = (reward.amount < 0, reward.at) if reward else (False, "")
        about, name = (f"dispenser:{at}", f'dispenser "{at}"') if at else ("dispenser",) * 2
        if paid.fate == "jammed":
            text = f"The {name} is jammed or empty: a reward did not come."
            self._raise(paid.seat, about, text)
        elif paid.fate == "refused" and not paid.reason:  # A known cause has been told already.
            self._raise(paid.seat, "refusals", "The rig refused a reward.")
        elif paid.fate == "paid" and not is_penalty:
            self._clear(paid.seat, about, f"The {name} works again.")
            self._clear(paid.seat, "refusals", "The rig gives rewards again.")

    def _suspect_buttons(self, in_blocks: bool) -> None:
        for (seat, button), missed in sorted(self._missed.items()):
            room = IN_BLOCKS if in_blocks and (seat, button) in self._worked else 1
            if missed > MISSED_PRESSES * room:
                text = (
                    f'The button "{button}" is lit again and again but never pressed. '
                    "Check that it works; if it does, the subject avoids it."
                )
                self._raise(seat, f"unpressed:{button}", text)

    def _raise(self, seat: int, about: str, text: str) -> None:
        if (seat, about) not in self._standing:
            self._standing.add((seat, about))
            self._unlogged.append(alert(0, text, about, seat))

    def _clear(self, seat: int, about: str, text: str) -> None:
        if (seat, about) in self._standing:
            self._standing.remove((seat, about))
            self._unlogged.append(alert_cleared(0, text, about, seat))
