"""A session's counts so far, as its summary will give them."""

from msgspec import Struct, field

from upsy_hw.model.record import ItemEnded


class Counts(Struct):
    items: int = 0
    answered: int = 0
    correct: int = 0

    def count(self, outcome: ItemEnded) -> None:
        self.items += 1
        self.answered += outcome.status == "answered"
        self.correct += outcome.score > 0


class Tally(Counts):
    void: int = 0
    unscored: Counts = field(default_factory=Counts)
    """The correction trials among the items, and others that no estimate may use."""
    total_score: float = 0.0
    total_weight: float = 0.0
    """These two are sums over the scored items, each with its weight."""
    interfaces: list[int] = []

    def add(self, outcome: ItemEnded) -> bool:
        """Count the outcome, and say whether it was an item."""
        self.void += outcome.status == "void"
        if not outcome.given:
            return False
        self.count(outcome)
        if outcome.counts:
            self.total_score += outcome.weight * outcome.score
            self.total_weight += outcome.weight
            if outcome.interface not in self.interfaces:
                self.interfaces = [*self.interfaces, outcome.interface]
        else:
            self.unscored.count(outcome)
        return True

    @property
    def scored(self) -> Counts:
        rest = self.unscored
        return Counts(
            self.items - rest.items, self.answered - rest.answered, self.correct - rest.correct
        )

    @property
    def score(self) -> float | None:
        """Ψ. Scores through different interfaces are never pooled."""
        is_defined = self.total_weight and len(self.interfaces) == 1
        return self.total_score / self.total_weight if is_defined else None
