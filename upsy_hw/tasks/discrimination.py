"""Visual discrimination: of two pictures, touching one pays wherever it is.

Probes learning, and with a reversal, flexibility. The rule lasts from item to item, so there is
no difficulty. Control: the side of the picture that pays is a fair coin.
"""

from collections.abc import Mapping
from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.stimuli import Image, Picture, Shape
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Statistic, Traits
from upsy_hw.tasks.turns import SIDES, Pause, TurnTaker

SHAPES = (Shape("cross", size=0.75), Shape("ring", size=0.757))
"""They have the same area, so that brightness does not tell them apart."""
CORRECTIONS = Statistic(
    "correction_trials",
    "total",
    "scored",
    equals=False,
    meaning="Repeats after an error, in a session",
)
BLANK_TOUCHES = Statistic(
    "blank_touches", "total", "blank_touches", meaning="Touches on the blank window, in a session"
)


class Placing(Struct, frozen=True):
    side: str
    """Of the picture that pays."""


class Discrimination(TaskClass[Placing], frozen=True):
    """Two pictures change places at random; touching the same one each time is rewarded."""

    name = "discrimination"
    ability = "learning to tell pictures apart"
    item_type = Placing
    default_items = 60

    rewarded: str = ""
    unrewarded: str = ""
    corrections: bool = True
    reversals: Annotated[int, Meta(ge=0, le=1000)] = 0
    reversed: bool = False
    criterion: Annotated[int, Meta(ge=1, le=1000)] = 16
    out_of: Annotated[int, Meta(ge=1, le=1000)] = 20
    answer: Literal["press", "touch"] = "press"
    blank_window: bool = True
    timeout_s: Pause = 0.0

    def __post_init__(self) -> None:
        if len({self.rewarded, self.unrewarded} - {""}) != (2 if self.rewarded else 0):
            raise ValueError("give two different pictures, as rewarded and unrewarded")
        if self.criterion > self.out_of:
            raise ValueError(f"criterion={self.criterion} cannot be met with out_of={self.out_of}")

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return 60 + self.timeout_s

    def _files(self) -> tuple[Picture, ...]:
        return (Image(self.rewarded), Image(self.unrewarded)) if self.rewarded else ()

    def needs(self) -> Needs:
        return Needs(
            buttons=SIDES if self.answer == "press" else (),
            screens=("left", "middle", "right") if self.blank_window else SIDES,
            files=self._files(),
            hint="--set answer=touch or --set blank_window=false",
        )

    def sample(self, random: Random) -> Placing:
        return Placing(random.choice(SIDES))

    async def play(self, stage: Stage, item: Placing) -> None:
        reversals = stage.memory.setdefault("reversals", 0)
        is_reversed = (reversals + self.reversed) % 2 == 1
        stage.note(reversals=reversals, reversed=is_reversed, blank_touches=0)
        left, right = self._files() or SHAPES
        if (item.side == "right") != is_reversed:
            left, right = right, left
        cue = await stage.show(left=left, right=right, buttons=self.needs().buttons)
        blank_touches = 0
        while (touch := await stage.press(counts=SIDES, since=cue)).button not in SIDES:
            stage.note(blank_touches=(blank_touches := blank_touches + 1))

        is_right = touch.button == item.side
        stage.score = 1 if is_right else -1
        if stage.scored:
            self._count(stage.memory, is_right)
        if is_right:
            await stage.reward(1)
            return
        if self.corrections and stage.memory["reversals"] == reversals:
            stage.repeat()
        if self.timeout_s:
            await stage.show()
            await stage.wait(self.timeout_s)

    def _count(self, memory: dict[str, Any], is_right: bool) -> None:
        """Reverse the rule once the criterion is met."""
        if memory["reversals"] < self.reversals:
            recent = memory["recent"] = [*memory.get("recent", ()), is_right][-self.out_of :]
            if len(recent) == self.out_of and sum(recent) >= self.criterion:
                memory.update(reversals=memory["reversals"] + 1, recent=[])

    def traits(self) -> Traits:
        statistics = [self._to_criterion("trials_to_criterion", 0, "Trials")]
        if self.reversals:
            statistics.append(
                self._to_criterion("trials_to_reverse", 1, "Trials after the reversal")
            )
        if self.corrections:
            statistics.append(CORRECTIONS)
        if self.blank_window:
            statistics.append(BLANK_TOUCHES)
        return Traits(chance=0.5, independent=False, statistics=tuple(statistics))

    def _to_criterion(self, name: str, reversals: int, trials: str) -> Statistic:
        return Statistic(
            name,
            "criterion",
            "correct",
            among={"scored": (True,), "answered": (True,), "reversals": (reversals,)},
            criterion=(self.criterion, self.out_of),
            meaning=f"{trials} until {self.criterion} of the latest {self.out_of} were right",
        )

    def parameters(self, item: Placing) -> dict[str, Any]:
        return {"side": item.side}

    def correct_side(self, item: Placing) -> str:
        return item.side

    def item_from(self, parameters: Mapping[str, Any], random: Random) -> Placing:
        return Placing(parameters["side"])

    def ideal(self, latency_s: float) -> Agent:
        return PictureKeeper(latency_s)


class PictureKeeper(TurnTaker):
    """Keeps to the picture that last paid, and leaves it at the first miss."""

    _touched: Any = None
    _paid = False
    _pair: dict[str, Any] | None = None

    def begin(self) -> None:
        self._pair = None

    def notice(self, seen: Observation) -> None:
        """Its first sight counts, since a robot's arm is soon in the way."""
        if not self._pair and all(side in seen.pictures for side in SIDES):
            self._pair = dict(seen.pictures)

    def choose(self, seen: Observation) -> str | None:
        from upsy_hw.stimuli.reading import more_alike

        if not self._pair:
            return None
        if self._touched is None:
            return "left"
        same = more_alike(self._pair, self._touched)
        return same if self._paid else SIDES[same == "left"]

    def pressed(self, prompt: Observation, button: str) -> None:
        self._touched, self._paid = self._pair and self._pair[button], False

    def credit(self, reward: float) -> None:
        self._paid = True
