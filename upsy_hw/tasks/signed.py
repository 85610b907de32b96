"""What the classes share whose stimulus has a strength, and favours the left or the right."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, Any, ClassVar, Literal, Protocol

from msgspec import Meta, Struct, structs

from upsy_hw.model.agent import Action, Agent, Move, Observation, Press
from upsy_hw.model.errors import InputError
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Cue, Stage
from upsy_hw.model.stimuli import Picture
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.turns import SIDES, Pause

BLOCK_ITEMS = (20, 100)
Unit = Literal["percent", "share"]
FULL: dict[Unit, float] = {"percent": 100.0, "share": 1.0}
_LIMITED_NOISE = 0.15


class Signed(Struct, frozen=True, omit_defaults=True):
    strength: float
    """In the class's unit."""
    side: str
    seed: int
    is_tie: bool = False
    """A table of signed stimuli has no right answer at 0, so its follower has none either."""


class Reader(Protocol):
    """Looks at one item."""

    def read(self, seen: Observation) -> float | None:
        """The signed strength as a share, once it has seen enough."""


class SignedTask(TaskClass[Signed], frozen=True):
    answer: Literal["press", "touch", "wheel"] = "press"
    turn: Annotated[float, Meta(gt=0, le=1e6)] = 35.0
    block_bias: Annotated[float, Meta(ge=0.5, le=1)] = 0.5
    timeout_s: Pause = 0.0
    unit: Unit | None = None

    item_type = Signed
    quantity: ClassVar[str]
    usual_unit: ClassVar[Unit]
    screens: ClassVar[tuple[str, ...]]

    def levels(self) -> tuple[float, ...]:
        """The strengths that are drawn, in the usual unit."""
        raise NotImplementedError

    def pictures(self, share: float, side: str, seed: int) -> dict[str, Picture]:
        raise NotImplementedError

    def reader(self) -> Reader:
        raise NotImplementedError

    @property
    def full(self) -> float:
        return FULL[self.unit or self.usual_unit]

    @property
    def has_blocks(self) -> bool:
        return self.block_bias > 0.5

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return 60 + self.timeout_s

    def needs(self) -> Needs:
        return Needs(
            buttons=SIDES if self.answer == "press" else (),
            axes=("wheel",) if self.answer == "wheel" else (),
            screens=self.screens,
        )

    def traits(self) -> Traits:
        return Traits(
            chance=0.5,
            stimulus="stimulus",
            choice="choice",
            difficulty_label=f"{self.quantity}, {'share' if self.full == 1 else '%'}",
            easier="higher",
        )

    def sample(self, random: Random) -> Signed:
        side = SIDES[random.random() < self.block_bias]
        return Signed(random.choice(self._strengths()), side, random.getrandbits(32))

    def support(self) -> list[tuple[Signed, float]] | None:
        kinds = [Signed(strength, side, 0) for strength in self._strengths() for side in SIDES]
        return None if self.has_blocks else [(kind, 1 / len(kinds)) for kind in kinds]

    def _strengths(self) -> list[float]:
        return [round(level * self.full / FULL[self.usual_unit], 12) for level in self.levels()]

    def difficulty(self, item: Signed) -> float:
        return item.strength

    def difficulty_range(self) -> tuple[float, float]:
        return 0.0, self.full

    async def play(self, stage: Stage, item: Signed) -> None:
        if self.has_blocks:
            item = self._in_block(stage, item)
        pictures = self.pictures(item.strength / self.full, item.side, item.seed)
        cue = await stage.show(buttons=self.needs().buttons, seat=0, **pictures)
        choice = await self._choice(stage, cue)
        stage.note(choice=choice)
        if item.is_tie:
            return
        stage.score = 1 if choice == item.side else -1
        if choice == item.side:
            await stage.reward(1)
        elif self.timeout_s:
            await stage.show()
            await stage.wait(self.timeout_s)

    async def _choice(self, stage: Stage, cue: Cue) -> str:
        while self.answer == "wheel":
            if move := await stage.move_within(3600, "wheel", by=self.turn, since=cue):
                return SIDES[move.position > 0]
        return (await stage.press(*SIDES, since=cue)).button

    def _in_block(self, stage: Stage, item: Signed) -> Signed:
        """An item is drawn as for a block that favours the right, and mirrored in the others."""
        block, to_come = stage.memory.get("block", (None, 0))
        if not to_come:
            random = Random(item.seed)  # The item's own, so that a follower gets the same blocks.
            block = SIDES[block == "left"] if block else random.choice(SIDES)
            to_come = random.randint(*BLOCK_ITEMS)
        stage.memory["block"] = [block, to_come - 1]
        item = structs.replace(item, side=SIDES[item.side == block])
        stage.note(block=block, **_columns(item))
        return item

    def parameters(self, item: Signed) -> dict[str, Any]:
        return {} if self.has_blocks else _columns(item)

    def correct_side(self, item: Signed) -> str | None:
        return None if self.has_blocks or item.is_tie else item.side

    def item_from(self, parameters: Mapping[str, Any], random: Random) -> Signed:
        if self.has_blocks or not parameters:
            raise InputError(
                f"Blocks of {self.name} can be given again only under their own settings. "
                "Leave out --set."
            )
        is_signed, value = "stimulus" in parameters, _value(parameters)
        if not (-self.full if is_signed else 0) <= value <= self.full:
            raise InputError(
                f"An item has the {self.quantity} {value:g}, but the full {self.quantity} is "
                f"{self.full:g} in the unit {self.unit or self.usual_unit}. Check --set unit, and "
                "import signed values with --task choice."
            )
        side = SIDES[value > 0] if is_signed and value else parameters.get("side")
        seed, is_tie = random.getrandbits(32), is_signed and not side
        return Signed(abs(value), side or random.choice(SIDES), seed, is_tie)

    def settings_to_hold(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """A follower takes its table's unit, so that the two lie on one axis."""
        largest = max((abs(_value(row)) for row in rows if row), default=0)
        if self.unit or not largest or (largest > 1) == (self.usual_unit == "percent"):
            return {}
        if largest > 1:
            return {"unit": "percent"}
        raise InputError(
            f"The table's largest {self.quantity} is {largest:g}, which may mean {largest:g}% or "
            f"{100 * largest:g}%. Add --set unit=percent for the first, or --set unit=share."
        )

    def ideal(self, latency_s: float) -> Agent:
        return Judge(self, latency_s)

    def limited(self, latency_s: float, random: Random) -> Agent:
        return Judge(self, latency_s, Flaws(_LIMITED_NOISE * self.full), random)


def _columns(item: Signed) -> dict[str, Any]:
    stimulus = item.strength if item.side == "right" else 0 - item.strength
    return {"stimulus": stimulus} | ({} if item.is_tie else {"side": item.side})


def _value(row: Mapping[str, Any]) -> float:
    value = row.get("stimulus", row.get("level"))
    if not isinstance(value, int | float):
        raise InputError(
            "The table does not give each trial's strength as a number. Import it with --task "
            "choice and a stimulus column, or with --task table and a difficulty column."
        )
    return float(value)


class Flaws(Struct, frozen=True):
    """The parameters of a psychometric function, with the first two in the class's unit."""

    sigma: float = 0.0
    bias: float = 0.0
    lapse_left: float = 0.0
    lapse_right: float = 0.0

    def side(self, stimulus: float, random: Random) -> str:
        luck = random.random()
        if luck < self.lapse_left + self.lapse_right:
            return SIDES[luck < self.lapse_left]
        return SIDES[random.gauss(stimulus, self.sigma) > self.bias]


class Judge:
    """Reads the pictures, decides once, and keeps to that however often a body asks."""

    def __init__(
        self,
        task: SignedTask,
        latency_s: float,
        flaws: Flaws | None = None,
        random: Random | None = None,
    ) -> None:
        self._task = task
        self._latency_s = latency_s
        self._flaws = flaws or Flaws()
        self._random = random or Random(0)
        self._begin(-1)

    def _begin(self, item: int) -> None:
        self._item, self._reader = item, self._task.reader()
        self._decision: tuple[str, float] | None = None

    def act(self, seen: Observation) -> Action | None:
        task = self._task
        is_shown = all(screen in seen.pictures for screen in task.screens)
        if seen.item != self._item or not is_shown:
            self._begin(seen.item)
        if is_shown and not self._decision and (share := self._reader.read(seen)) is not None:
            side = self._flaws.side(share * task.full, self._random)
            self._decision = side, seen.time_s + self._latency_s
        if not self._decision:
            return None
        side, due_s = self._decision
        after_s = max(due_s - seen.time_s, 0)
        if task.answer == "wheel":
            return Move("wheel", task.turn * (1.2 if side == "right" else -1.2), after_s)
        return Press(side, after_s)
