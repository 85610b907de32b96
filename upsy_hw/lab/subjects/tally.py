"""A session's counts so far, as its summary will give them."""

from msgspec import Struct, field, structs

from upsy_hw.model.record import ItemEnded


class Counts(Struct):
    items: int = 0
    answered: int = 0
    correct: int = 0
    rewarded: int = 0
    pressed: int = 0
    """Fewer than were answered, where holding back is an answer too."""
    pressed_rightly: int = 0

    def count(self, outcome: ItemEnded) -> None:
        self.items += 1
        self.answered += outcome.status == "answered"
        self.correct += outcome.score > 0
        self.rewarded += outcome.rewards > 0
        if outcome.action is not None:
            self.pressed += 1
            self.pressed_rightly += outcome.score > 0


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
        rest = structs.asdict(self.unscored)
        return Counts(*(getattr(self, name) - count for name, count in rest.items()))

    @property
    def score(self) -> float | None:
        """Ψ. Scores through different interfaces are never pooled."""
        is_defined = self.total_weight and len(self.interfaces) == 1
        return self.total_score / self.total_weight if is_defined else None
