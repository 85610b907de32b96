"""Task classes that are each wrong in one way, beside the sound one that they spoil."""

import random as global_random
from itertools import count

from examples.symmetry import Inspector, Symmetry, flaws
from upsy_hw import TurnTaker
from upsy_hw.model.traits import Traits

SIDES = ("left", "right")


def right_side(item):
    return "right" if flaws(item["left"]) else "left"


async def ask(stage, item, buttons=SIDES):
    await stage.show(**item, buttons=buttons)
    return (await stage.press(*SIDES)).button == right_side(item)


async def settle(stage, right):
    stage.score = 1 if right else -1
    await stage.reward(int(right))


class OutOfRange(Symmetry):
    async def play(self, stage, item):
        await super().play(stage, item)
        stage.score *= 3


class Unbounded(Symmetry):
    def score_range(self):
        return -1, float("inf")


class NoPenalty(Symmetry):
    async def play(self, stage, item):
        await super().play(stage, item)
        stage.score = max(stage.score, 0)


class MostlyLeft(Symmetry):
    def sample(self, random):
        item = super().sample(random)
        return item if right_side(item) == "left" else super().sample(random)


class AnswerNamedFirst(Symmetry):
    async def play(self, stage, item):
        order = sorted(SIDES, key=lambda side: side != right_side(item))
        await settle(stage, await ask(stage, item, order))


class PaysForNothing(Symmetry):
    async def play(self, stage, item):
        stage.score = 0.5
        await super().play(stage, item)


class Impossible(Symmetry):
    default_time_limit_s = 1

    async def play(self, stage, item):
        await stage.wait(2)
        await super().play(stage, item)


class IgnoresWhatIsShown(Symmetry):
    """Proposition 6."""

    async def play(self, stage, item):
        await ask(stage, item)
        await settle(stage, stage.random.random() < 0.5)


class WeighsItsTwin(Symmetry):
    """Proposition 5."""

    async def play(self, stage, item):
        await super().play(stage, item)
        stage.score *= stage.random.choice((1, -1))


class NeverRewards(Symmetry):
    async def play(self, stage, item):
        stage.score = 1 if await ask(stage, item) else -1


class PaysEitherWay(Symmetry):
    async def play(self, stage, item):
        stage.score = 1 if await ask(stage, item) else -1
        await stage.reward(1)


class ShowsTheScore(Symmetry):
    async def play(self, stage, item):
        await super().play(stage, item)
        await stage.show(left=(1, 0) if stage.score > 0 else (0, 1))
        await stage.wait(1)


class Whispers(Symmetry):
    told = []

    async def play(self, stage, item):
        self.told.append(right_side(item))
        await super().play(stage, item)

    def ideal(self, latency_s):
        return Eavesdropper(latency_s)


class Eavesdropper(TurnTaker):
    def choose(self, seen):
        return Whispers.told[-1]


class Backwards(Symmetry):
    def difficulty(self, item):
        return -super().difficulty(item)


class Level(Symmetry):
    def difficulty(self, item):
        return 1


class DrawsElsewhere(Symmetry):
    def sample(self, random):
        return super().sample(global_random.Random())


class KeepsCount(Symmetry):
    played = count()

    async def play(self, stage, item):
        await stage.wait(next(self.played) / 1e6)
        await super().play(stage, item)


class StoresBadly(Symmetry):
    item_type = dict[str, tuple[int, ...]]


class ScoreComesLate(Symmetry):
    async def play(self, stage, item):
        right = await ask(stage, item)
        stage.score = None
        await stage.wait(1)
        await settle(stage, right)


class TidiesUp(Symmetry):
    async def play(self, stage, item):
        try:
            await super().play(stage, item)
        finally:
            await stage.wait(1)


class Raises(Symmetry):
    def sample(self, random):
        raise KeyError("oops")


class TossesTies(Symmetry):
    """Sound, though its ideal agent has an unseeded habit of its own."""

    def ideal(self, latency_s):
        return Dreamer(latency_s)


class Dreamer(Inspector):
    def choose(self, seen):
        return global_random.choice(SIDES) if global_random.random() < 0.1 else super().choose(seen)


class MisnamesColumn(Symmetry):
    def parameters(self, item):
        return {side: flaws(item[side]) for side in SIDES}

    def traits(self):
        return Traits(magnitudes=("left", "rigth"))
