"""The Λ class: in a small graph, be where Good is going to be, and not where Evil is.

Probes learning a pattern in order to act on it. Good and Evil repeat one pattern of actions from
different cells. Difficulty is the pattern's compressed length, since that is what there is to
learn. Control: the two differ only in sign, so whatever cannot tell them apart expects exactly 0.
The defaults are those of Insa-Cabrera and others (2011); the other settings widen the class.
"""

from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.graphs import Graph, draw_graph, phrases
from upsy_hw.tasks.pictures import SIDE
from upsy_hw.tasks.turns import (
    ROW,
    Probability,
    Seconds,
    TurnTaker,
    first_light,
    one_light,
    time_limit_s,
)

FEWEST_CELLS = 3
LONGEST_PATTERN = 30
MOST_PHRASES = 12
"""Where the scale of difficulty ends. About 1 pattern in 100 has more."""
RIVALS_ROW = 2 * SIDE


class Space(Struct, frozen=True):
    graph: Graph
    pattern: tuple[int, ...]
    subject: int
    good: int
    evil: int
    rivals: tuple[tuple[int, int], ...] = ()
    """Where each other agent starts, and whether it follows Good (0) or Evil (1)."""


class GoodEvil(TaskClass[Space], frozen=True):
    """The panels show Good, the subject and Evil. A button is a cell, lit if it is within reach."""

    cells: Annotated[int, Meta(ge=FEWEST_CELLS, le=len(ROW))] = len(ROW)
    steps_per_cell: Annotated[int, Meta(ge=1, le=10_000)] = 10
    trails: bool = False
    noise: Probability = 0.0
    swaps: Probability = 0.0
    rivals: Annotated[int, Meta(ge=0, le=8)] = 0
    pause_s: Seconds = 1.5

    name = "good-evil"
    ability = "learning to predict and act"
    item_type = Space
    default_items = 7
    default_gap_s = 10.0

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        steps = self.steps_per_cell * (self.cells - 1)
        return time_limit_s(1800.0, steps, steps * self.pause_s)

    def needs(self) -> Needs:
        middle = self.cells + (RIVALS_ROW if self.rivals else 0)
        panels = {"left": self.cells, "middle": middle, "right": self.cells}
        return Needs(panels, ROW[: self.cells], penalties=True)

    def sample(self, random: Random) -> Space:
        cells = random.randint(FEWEST_CELLS, self.cells)
        actions = random.randint(2, cells)
        pattern = [random.randrange(actions)]
        while len(pattern) < LONGEST_PATTERN and random.random() >= 1 / cells:
            pattern.append(random.randrange(actions))
        graph, subject = draw_graph(cells, actions, random), random.randrange(cells)
        good, evil = random.sample(range(cells), 2)
        rivals = [(random.randrange(cells), random.randrange(2)) for _ in range(self.rivals)]
        return Space(graph, tuple(pattern), subject, good, evil, tuple(rivals))

    def traits(self) -> Traits:
        return Traits(difficulty_label="phrases in the pattern")

    def difficulty(self, item: Space) -> float:
        return min(phrases(item.pattern), MOST_PHRASES)

    def difficulty_range(self) -> tuple[float, float]:
        return 1, MOST_PHRASES

    async def play(self, stage: Stage, item: Space) -> None:
        world = World(self, item, stage.random)
        steps, total = self.steps_per_cell * (len(item.graph) - 1), 0.0
        for step in range(steps):
            reach = {ROW[cell]: cell for cell in sorted(item.graph[world.subject])}
            await world.show(stage, tuple(reach))
            answer = await stage.press(*reach)
            reward = world.advance(reach[answer.button], item.pattern[step % len(item.pattern)])
            total += reward
            stage.score = total / steps
            if reward:
                await stage.reward(reward)
            await world.show(stage)
            await stage.wait(self.pause_s)

    def ideal(self, latency_s: float) -> Agent:
        return Forecaster(latency_s)

    def parameters(self, item: Space) -> dict[str, Any]:
        pattern = " ".join(map(str, item.pattern))
        return {"cells": len(item.graph), "actions": len(item.graph[0]), "pattern": pattern}


class World:
    """Who is where during one episode."""

    def __init__(self, rules: GoodEvil, space: Space, random: Random) -> None:
        self._rules, self._space, self._random = rules, space, random
        self.subject, self._good, self._evil = space.subject, space.good, space.evil
        self._rivals = [start for start, _ in space.rivals]
        self._worth = [0.0] * len(space.graph)

    async def show(self, stage: Stage, buttons: tuple[str, ...] = ()) -> None:
        middle = one_light(self.subject)
        if self._rivals:
            middle += (0,) * (RIVALS_ROW - len(middle))
            middle += tuple(int(cell in self._rivals) for cell in range(len(self._worth)))
        good, evil = one_light(self._good), one_light(self._evil)
        await stage.show(left=good, middle=middle, right=evil, buttons=buttons)

    def advance(self, cell: int, action: int) -> float:
        """Everyone moves at once. Gives the subject's share of what lies in its new cell."""
        self.subject = cell
        self._move_rivals()
        self._move_objects(action)
        self._worth = [worth / 2 if self._rules.trails else 0.0 for worth in self._worth]
        self._worth[self._good], self._worth[self._evil] = 1.0, -1.0
        share = self._worth[cell] / (1 + self._rivals.count(cell))
        for eaten in (cell, *self._rivals):
            self._worth[eaten] = 0.0
        return share

    def _move_rivals(self) -> None:
        for rival, (_, follows) in enumerate(self._space.rivals):
            reach, aim = self._space.graph[self._rivals[rival]], (self._good, self._evil)[follows]
            self._rivals[rival] = aim if aim in reach else self._random.choice(reach)

    def _move_objects(self, action: int) -> None:
        random, before = self._random, (self._good, self._evil)
        good, evil = (
            random.choice(reach) if random.random() < self._rules.noise else reach[action]
            for reach in (self._space.graph[cell] for cell in before)
        )
        if good == evil:
            # One stays, by a coin. Where that frees no cell, it is the mover that gives way.
            good, evil = random.choice(((self._good, evil), (good, self._evil)))
            if good == evil:
                good, evil = before
        swapped = random.random() < self._rules.swaps
        self._good, self._evil = (evil, good) if swapped else (good, evil)


class Forecaster(TurnTaker):
    """Expects Good and Evil to do what they did after the most similar stretch of their past."""

    def begin(self) -> None:
        self._past: list[tuple[int, int]] = []
        self._reach: dict[str, tuple[str, ...]] = {}
        self._hungry_steps = 0

    def pressed(self, prompt: Observation, button: str) -> None:
        self._past.append(self._objects(prompt))
        self._reach[ROW[first_light(prompt.panels["middle"]) % len(ROW)]] = prompt.lit
        self._hungry_steps += 1

    def credit(self, reward: float) -> None:
        self._hungry_steps = 0

    def choose(self, seen: Observation) -> str:
        path = [*self._past[-4 * LONGEST_PATTERN :], self._objects(seen)]
        good, evil = (self._forecast(path, which) for which in (0, 1))
        likeliest = [ROW.index(max(chances, key=chances.__getitem__)) for chances in (good, evil)]
        good_later = self._forecast([*path, (likeliest[0], likeliest[1])], 0)
        # On a ring, the only way to Good may be to let Evil pass.
        fear = 1 if self._hungry_steps <= len(self._reach) else -1

        def worth(button: str) -> float:
            # Where Good is out of reach, a cell that leads to it, or an unknown one, is next best.
            onward = self._reach.get(button)
            nearness = 0.5 if onward is None else sum(good_later.get(cell, 0) for cell in onward)
            return good.get(button, 0) - fear * evil.get(button, 0) + nearness / 10

        return max(sorted(seen.lit), key=worth)

    @staticmethod
    def _objects(seen: Observation) -> tuple[int, int]:
        good, evil = (first_light(seen.panels[side]) % len(ROW) for side in ("left", "right"))
        return good, evil

    @staticmethod
    def _forecast(path: list[tuple[int, int]], which: int) -> dict[str, float]:
        """The chance of each next cell, with both objects' moves as evidence."""
        own = [cells[which] for cells in path]
        votes = {ROW[own[-1]]: 1.0}
        for witness in (0, 1):
            trail = [cells[witness] for cells in path]
            for end in range(1, len(trail)):
                alike = 0
                while (
                    alike < min(end, LONGEST_PATTERN) and trail[end - 1 - alike] == own[-1 - alike]
                ):
                    alike += 1
                if alike:
                    votes[ROW[trail[end]]] = votes.get(ROW[trail[end]], 0) + 3**alike
        total = sum(votes.values())
        return {cell: count / total for cell, count in votes.items()}
