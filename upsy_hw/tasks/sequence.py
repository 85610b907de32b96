"""The C-test: continue a series that a short program made.

Probes induction. Difficulty is Levin's Kt on the machine in `series`: the least, over programs
that print the series, of length + log2 steps, which is the log of the work that a universal search
needs to find one. Controls: an item is dropped if a program nearly as short continues it in another
way, and the five options are shuffled. A wrong one scores −1/4, so guessing is 0.
"""

from math import ceil, floor, log2
from operator import attrgetter
from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.events import Lights
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.pictures import GRID, SIDE, picture, points_of
from upsy_hw.tasks.series import (
    LETTERS,
    LONGEST,
    MARGIN,
    REGISTERS,
    Terms,
    explanations,
    is_wasteful,
    run,
)
from upsy_hw.tasks.turns import FIVE, TurnTaker

SHORTEST = 4


class Question(Struct, frozen=True):
    series: Terms
    options: Terms
    answer: int
    kt: float


def plot(terms: Terms) -> Lights:
    """A term a column, as high as its letter, ending at the right edge."""
    return picture((SIDE - 1 - term, SIDE - len(terms) + at) for at, term in enumerate(terms))


def read_plot(lights: Lights) -> Terms:
    rows = {column: row for row, column in points_of(lights)}
    return tuple(SIDE - 1 - rows[column] for column in sorted(rows))


class Sequence(TaskClass[Question], frozen=True):
    """Two panels plot a series. The third shows five ways to go on, one for each lit button."""

    terms: Annotated[int, Meta(ge=SIDE, le=2 * SIDE)] = 12
    shortest: Annotated[int, Meta(ge=SHORTEST, le=LONGEST)] = 6
    """Shorter programs make so few series that a subject could learn them by heart."""

    name = "sequence"
    ability = "induction"
    item_type = Question
    default_items = 35
    default_time_limit_s = 120.0

    def needs(self) -> Needs:
        return Needs(dict.fromkeys(("left", "middle", "right"), GRID), FIVE)

    def sample(self, random: Random) -> Question:
        length = random.randint(self.shortest, LONGEST)
        while True:
            first = random.choices(range(len(LETTERS)), k=random.randint(1, REGISTERS))
            body = "".join(random.choices(".+->", k=length - len(first)))
            if is_wasteful(len(first), body):
                continue
            *series, answer = run(first, body, self.terms + 1)
            rivals = [rival for rival in explanations(series) if rival.length <= length + MARGIN]
            if all(rival.length >= length and rival.next == answer for rival in rivals):
                wrong = [letter for letter in range(len(LETTERS)) if letter != answer]
                options = random.sample(wrong, len(FIVE) - 1)
                options.insert(random.randrange(len(FIVE)), answer)
                kt = min(rival.kt for rival in rivals)
                return Question(tuple(series), tuple(options), answer, round(kt, 1))

    def traits(self) -> Traits:
        return Traits(chance=0.2, difficulty_label="complexity Kt, bits")

    def difficulty(self, item: Question) -> float:
        return item.kt

    def difficulty_range(self) -> tuple[float, float]:
        """A term takes at least one step, and at most a whole body."""
        printed = self.terms + 1
        return floor(self.shortest + log2(printed)), ceil(LONGEST + log2(LONGEST * printed))

    async def play(self, stage: Stage, item: Question) -> None:
        earlier, later = plot(item.series[:-SIDE]), plot(item.series[-SIDE:])
        await stage.show(left=earlier, middle=later, right=plot(item.options), buttons=FIVE)
        answer = await stage.press(*FIVE)
        right = item.options[FIVE.index(answer.button)] == item.answer
        stage.score = 1 if right else -1 / (len(FIVE) - 1)
        if right:
            await stage.reward(1)

    def ideal(self, latency_s: float) -> Agent:
        return Searcher(latency_s, self.terms, LONGEST)

    def limited(self, latency_s: float, random: Random) -> Agent:
        return Searcher(latency_s, self.terms, (self.shortest + LONGEST) // 2)

    def parameters(self, item: Question) -> dict[str, Any]:
        series = "".join(LETTERS[term] for term in item.series)
        return {"series": series, "next": LETTERS[item.answer]}


class Searcher(TurnTaker):
    """Follows the shortest program that prints the series, if there is one up to `longest`."""

    def __init__(self, latency_s: float, terms: int, longest: int) -> None:
        super().__init__(latency_s)
        self._terms = terms
        self._longest = longest

    def choose(self, seen: Observation) -> str:
        series = read_plot(seen.panels["left"]) + read_plot(seen.panels["middle"])
        options = dict(zip(read_plot(seen.panels["right"]), FIVE, strict=False))
        found = explanations(series) if len(series) == self._terms else []
        for program in sorted(found, key=attrgetter("length")):
            if program.length <= self._longest and program.next in options:
                return options[program.next]
        return "middle"
