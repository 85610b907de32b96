"""Counting a session's items as they end."""

from msgspec import Struct

from upsy_hw.model.record import ItemEnded


class Tally(Struct):
    items: int = 0
    answered: int = 0
    correct: int = 0
    void: int = 0
    total_score: float = 0.0

    def add(self, outcome: ItemEnded) -> bool:
        """Count the outcome as the measures would, and say whether it was an item."""
        self.void += outcome.status == "void"
        if not outcome.scored or outcome.status not in ("answered", "unanswered"):
            return False
        self.items += 1
        self.answered += outcome.status == "answered"
        self.correct += outcome.score > 0
        self.total_score += outcome.score
        return True
