"""A two-armed bandit whose better side swaps in blocks: probabilistic reversal learning."""

from random import Random
from typing import Annotated

from msgspec import Meta

from upsy_hw.model.agent import Agent
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.turns import SIDES, Gambler, Probability, RewardSize

Choices = Annotated[int, Meta(ge=1, le=100_000)]


class Bandit(TaskClass[float], frozen=True):
    """Each side pays with its own probability, and without warning the two swap."""

    name = "bandit"
    ability = "learning from uncertain rewards"
    item_type = float
    """The luck of one choice: it pays if this is below its side's probability."""
    default_items = 300
    default_time_limit_s = 300.0

    p_better: Probability = 0.8
    p_worse: Probability = 0.2
    shortest_block: Choices = 20
    longest_block: Choices = 40
    start: bool = True
    reward: RewardSize = 1.0
    side_valves: bool = True

    async def play(self, stage: Stage, luck: float) -> None:
        memory = stage.memory
        if not memory.get("to_go"):
            memory["to_go"] = stage.random.randint(self.shortest_block, self.longest_block)
            memory["block"] = memory.get("block", 0) + 1
            memory.setdefault("first", stage.random.randrange(2))
        better = SIDES[(memory["first"] + memory["block"]) % 2]
        chances = {side: self.p_better if side == better else self.p_worse for side in SIDES}
        stage.note(block=memory["block"], p_left=chances["left"], p_right=chances["right"])
        if self.start:
            await stage.show(buttons=("middle",))
            await stage.press("middle", counts=False)
        await stage.show(buttons=SIDES)
        side = (await stage.press(*SIDES)).button
        memory["to_go"] -= 1
        stage.score = 1 if side == better else -1
        stage.note(won=(won := luck < chances[side]))
        if won:
            await stage.reward(self.reward, at=side if self.side_valves else None)

    def __post_init__(self) -> None:
        if self.p_worse > self.p_better:
            raise ValueError(f"p_worse={self.p_worse:g} is above p_better={self.p_better:g}")
        if self.shortest_block > self.longest_block:
            raise ValueError(
                f"shortest_block={self.shortest_block} is above longest_block={self.longest_block}"
            )

    def needs(self) -> Needs:
        buttons = ("left", "middle", "right") if self.start else SIDES
        return Needs(buttons=buttons, dispensers=SIDES if self.side_valves else ())

    def sample(self, random: Random) -> float:
        return random.random()

    def difficulty(self, luck: float) -> float:
        return round(self.p_better - self.p_worse, 9)

    def difficulty_range(self) -> tuple[float, float]:
        return 0, 1

    def traits(self) -> Traits:
        return Traits(
            chance=0.5,
            reward="won",
            independent=False,
            difficulty_label="gap between the probabilities",
            easier="higher",
        )

    def ideal(self, latency_s: float) -> Agent:
        return Believer(latency_s, self)


class Believer(Gambler):
    """Follows by Bayes's rule how likely it is that `right` is the better side."""

    def __init__(self, latency_s: float, task: Bandit) -> None:
        super().__init__(latency_s)
        self._task = task
        self._belief = 0.5

    def learn(self, button: str, won: bool) -> None:
        task = self._task
        if_better, if_worse = (p if won else 1 - p for p in (task.p_better, task.p_worse))
        if_right, if_left = (if_better, if_worse) if button == "right" else (if_worse, if_better)
        right, left = self._belief * if_right, (1 - self._belief) * if_left
        belief = right / (right + left) if right + left else 0.5
        swaps = 2 / (task.shortest_block + task.longest_block)
        self._belief = belief * (1 - swaps) + (1 - belief) * swaps

    def pick(self, buttons: list[str]) -> str:
        return SIDES[self._belief > 0.5]
