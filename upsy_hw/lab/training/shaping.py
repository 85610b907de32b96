"""First steps of training. These teach a subject the box, and measure no ability."""

from collections.abc import Iterable
from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from upsy_hw.config.programme import ProcedureMaker
from upsy_hw.config.spec import Spec
from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.errors import InputError
from upsy_hw.model.needs import Needs
from upsy_hw.model.procedure import Plan, Procedure
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.procedures import make_procedure

Buttons = Annotated[tuple[str, ...], Meta(min_length=1)]
MAX_DRAWS = 10_000


class PressLit(TaskClass[str], frozen=True):
    """One button lights up, and pressing it is rewarded."""

    name = "press-lit"
    item_type = str

    buttons: Buttons = ("left", "middle", "right")
    side_valves: bool = False
    """Whether each button has a dispenser of its own name."""

    async def play(self, stage: Stage, item: str) -> None:
        await stage.show(buttons=(item,))
        await stage.press(item)
        stage.score = 1
        await stage.reward(1, at=item if self.side_valves else None)

    def needs(self) -> Needs:
        return Needs(buttons=self.buttons, dispensers=self.buttons if self.side_valves else ())

    def sample(self, random: Random) -> str:
        return random.choice(self.buttons)

    def difficulty(self, item: str) -> float:
        return 0

    def score_range(self) -> tuple[float, float]:
        return 0, 1

    def parameters(self, item: str) -> dict[str, Any]:
        return {"lit": item}

    def ideal(self, latency_s: float) -> Agent:
        return Presser(latency_s)


class FreeRewards(PressLit, frozen=True):
    """One button lights up and a reward follows anyway; a press only brings it sooner."""

    name = "free-rewards"

    after_s: Annotated[float, Meta(ge=0, le=3600)] = 8.0

    async def play(self, stage: Stage, item: str) -> None:
        await stage.show(buttons=(item,))
        if await stage.press_within(self.after_s, item):
            stage.score = 1
        await stage.reward(1, at=item if self.side_valves else None)


class FindSpout(TaskClass[str], frozen=True):
    """A lick is rewarded. If none comes, a free drop shows where the spout is."""

    name = "find-spout"
    item_type = str
    default_time_limit_s = 3601.0

    sensor: str = "lick"
    after_s: Annotated[float, Meta(ge=0, le=3600)] = 20.0

    async def play(self, stage: Stage, item: str) -> None:
        if await stage.press_within(self.after_s, item):
            stage.score = 1
        await stage.reward(1)

    def needs(self) -> Needs:
        return Needs(sensors=(self.sensor,))

    def sample(self, random: Random) -> str:
        return self.sensor

    def score_range(self) -> tuple[float, float]:
        return 0, 1

    def ideal(self, latency_s: float) -> Agent:
        return Presser(max(latency_s, 1.0), unprompted=self.sensor)


SHAPING: dict[str, type[TaskClass[Any]]] = {
    kind.name: kind for kind in (FindSpout, FreeRewards, PressLit)
}


class Presser(Struct):
    latency_s: float
    unprompted: str | None = None

    def act(self, seen: Observation) -> Press | None:
        button = seen.lit[0] if seen.lit else self.unprompted
        return Press(button, self.latency_s) if button else None


class EasyItems:
    """Makes a procedure that is offered only the items that are no harder than a difficulty."""

    name = "easy"

    def __init__(self, procedure: Spec | ProcedureMaker, max_difficulty: float) -> None:
        self._procedure = procedure
        self._most = max_difficulty

    def __call__(self, plan: Plan) -> Procedure:
        task = self._narrow(plan.task)
        task.sample(Random(0))  # Refuses now, and not with the subject waiting.
        return make_procedure(self._procedure, replace(plan, task=task))

    def _narrow(self, task: TaskClass[Any]) -> TaskClass[Any]:
        is_reversed = task.traits().easier == "higher"
        sign, easier, mend = (-1, "more", "Lower") if is_reversed else (1, "less", "Raise")

        def is_easy(item: Any) -> bool:
            return sign * task.difficulty(item) <= sign * self._most

        def sample(_: object, random: Random) -> Any:
            for _attempt in range(MAX_DRAWS):
                if is_easy(item := task.sample(random)):
                    return item
            raise InputError(
                f"Next to no item of {task.name} has a difficulty of {self._most:g} or {easier}. "
                f"{mend} the stage's max_difficulty."
            )

        def support(_: object) -> Iterable[tuple[Any, float]] | None:
            kinds = [(item, p) for item, p in task.support() or () if is_easy(item)]
            total = sum(p for _, p in kinds)
            return [(item, p / total) for item, p in kinds] or None

        narrowed = type("Easy", (type(task),), {"sample": sample, "support": support})
        easy: TaskClass[Any] = narrowed(**task.settings())
        return easy
