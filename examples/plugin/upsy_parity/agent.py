from upsy_hw import Press
from upsy_parity.task import side_for


class Subitiser:
    """Takes in up to `span` lights at a glance, and guesses beyond that."""

    def __init__(self, random, span=4):
        self.random, self.span = random, span

    def act(self, seen):
        if not seen.lit:
            return None
        count = sum(seen.panels["left"])
        side = side_for(count) if count <= self.span else self.random.choice(seen.lit)
        return Press(side, after_s=0.4)
