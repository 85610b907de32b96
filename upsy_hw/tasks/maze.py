"""Walk through a new maze of 4×4 rooms to a goal that a panel shows.

Probes planning. Difficulty is the number of moves on the only route, which is how far ahead a
subject must look. Control: a second room, just as far away and not shown, ends the item with −1.
A coin says which of the two is the goal, so any search that ignores the goal expects exactly 0.
"""

from collections.abc import Collection, Iterator
from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.pictures import GRID, SIDE, Point, picture, points_of
from upsy_hw.tasks.turns import Seconds, TurnTaker, time_limit_s

MOVES = {"left": (0, -1), "b3": (-1, 0), "b4": (1, 0), "right": (0, 1)}
ROOMS = [(row, column) for row in range(0, SIDE, 2) for column in range(0, SIDE, 2)]
"""Rooms are the lights on even rows and columns. A lit light between two is a door."""
MOVES_PER_STEP = 4


class Layout(Struct, frozen=True):
    doors: tuple[Point, ...]
    start: Point
    goal: Point
    decoy: Point
    route: int


def ways(room: Point, doors: Collection[Point]) -> Iterator[tuple[str, Point]]:
    """Each button that leads out of a room, and where to."""
    row, column = room
    for button, (down, across) in MOVES.items():
        if (row + down, column + across) in doors:
            yield button, (row + 2 * down, column + 2 * across)


def distances(origin: Point, doors: Collection[Point]) -> dict[Point, int]:
    found, queue = {origin: 0}, [origin]
    for room in queue:
        for _, beyond in ways(room, doors):
            if beyond not in found:
                found[beyond] = found[room] + 1
                queue.append(beyond)
    return found


def carve(random: Random) -> tuple[Point, ...]:
    """The doors of a maze without loops, all such mazes being equally likely (Aldous-Broder)."""
    room = random.choice(ROOMS)
    unseen, doors = set(ROOMS) - {room}, []
    while unseen:
        down, across = random.choice(list(MOVES.values()))
        beyond = (room[0] + 2 * down, room[1] + 2 * across)
        if beyond in unseen:
            unseen.remove(beyond)
            doors.append((room[0] + down, room[1] + across))
        if beyond in ROOMS:
            room = beyond
    return tuple(sorted(doors))


class Maze(TaskClass[Layout], frozen=True):
    """The left panel shows where you are, the middle one the paths, the right one the goal."""

    longest_route: Annotated[int, Meta(ge=1, le=6)] = 6
    pause_s: Seconds = 1.0

    name = "maze"
    ability = "planning a route"
    item_type = Layout
    default_items = 30
    default_gap_s = 5.0

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        moves = MOVES_PER_STEP * self.longest_route
        return time_limit_s(300.0, moves, moves * self.pause_s)

    def needs(self) -> Needs:
        return Needs(
            dict.fromkeys(("left", "middle", "right"), GRID),
            tuple(MOVES),
            directions={"left": "left", "b3": "up", "b4": "down", "right": "right"},
        )

    def sample(self, random: Random) -> Layout:
        route = random.randint(1, self.longest_route)
        while True:
            doors, start = carve(random), random.choice(ROOMS)
            ends = [room for room, moves in distances(start, doors).items() if moves == route]
            if len(ends) >= 2:
                goal, decoy = random.sample(ends, 2)
                return Layout(doors, start, goal, decoy, route)

    def traits(self) -> Traits:
        return Traits(difficulty_label="steps in the shortest route")

    def difficulty(self, item: Layout) -> float:
        return item.route

    def difficulty_range(self) -> tuple[float, float]:
        return 0, self.longest_route

    async def play(self, stage: Stage, item: Layout) -> None:
        paths, goal = picture([*ROOMS, *item.doors]), picture([item.goal])
        room = item.start
        for _ in range(MOVES_PER_STEP * item.route):
            exits = dict(ways(room, item.doors))
            await stage.show(left=picture([room]), middle=paths, right=goal, buttons=exits)
            room = exits[(await stage.press(*exits)).button]
            if room == item.decoy:
                stage.score = -1
                return
            if room == item.goal:
                stage.score = 1
                await stage.reward(1)
                return
            await stage.show(left=picture([room]), middle=paths, right=goal)
            await stage.wait(self.pause_s)

    def ideal(self, latency_s: float) -> Agent:
        return Planner(latency_s, len(ROOMS), Random(0))

    def limited(self, latency_s: float, random: Random) -> Agent:
        return Planner(latency_s, 2, random)

    def parameters(self, item: Layout) -> dict[str, Any]:
        return {"route": item.route}


class Planner(TurnTaker):
    """Heads for the goal if it is within `horizon` moves, and wanders if not."""

    def __init__(self, latency_s: float, horizon: int, random: Random) -> None:
        super().__init__(latency_s)
        self._horizon = horizon
        self._random = random

    def choose(self, seen: Observation) -> str:
        here, doors, goals = (points_of(seen.panels[name]) for name in ("left", "middle", "right"))
        if here and goals:
            moves = distances(goals[0], set(doors))
            for button, beyond in ways(here[0], doors):
                leads_there = beyond in moves and moves[beyond] < moves[here[0]] <= self._horizon
                if leads_there and button in seen.lit:
                    return button
        return self._random.choice(sorted(seen.lit))
