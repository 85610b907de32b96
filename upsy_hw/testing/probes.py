"""Agents and tasks whose results are known, and so show what an interface did to them."""

from random import Random
from typing import Any

from upsy_hw.model.agent import Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.records.folder import Record


class Counter:
    """Presses under the panel with more lights, after 0.2 s. It breaks ties to the left."""

    def act(self, seen: Observation) -> Press | None:
        if "left" not in seen.lit:
            return None
        fuller = "left" if sum(seen.panels["left"]) >= sum(seen.panels["right"]) else "right"
        return Press(fuller, after_s=0.2)


class Idler:
    """Never presses."""

    def act(self, seen: Observation) -> None:
        return None


class Echo:
    """Presses the lit button, if there is just one; with several, tells the last reward's sign."""

    def __init__(self) -> None:
        self.sensed: list[float] = []

    def act(self, seen: Observation) -> Press | None:
        if seen.reward:
            self.sensed.append(seen.reward)
        if len(seen.lit) > 1:
            return Press("left" if self.sensed and self.sensed[-1] > 0 else "right", 0.1)
        return Press(seen.lit[0], 0.1) if seen.lit else None


class Dialogue(TaskClass[int], frozen=True):
    """The same prompt twice, then a reward or a penalty, whose sign the subject must report."""

    name = "dialogue"
    item_type = int

    def needs(self) -> Needs:
        return Needs({"left": 1}, ("left", "middle", "right"), penalties=True)

    def sample(self, random: Random) -> int:
        return random.choice((-1, 1))

    def difficulty(self, item: int) -> float:
        return 0

    async def play(self, stage: Stage, item: int) -> None:
        for _ in range(2):
            await stage.show(left=[1], buttons=["middle"])
            assert (await stage.press("middle")).was_lit, "the press came while its lamp was dark"
            await stage.wait(0.5)
        await stage.reward(item)
        await stage.wait(2)
        await stage.show(left=[1], buttons=["left", "right"])
        press = await stage.press("left", "right")
        stage.score = 1 if (press.button == "left") == (item > 0) else -1


class Breakdown(Dialogue, frozen=True):
    """Raises while a large reward is still being given."""

    name = "breakdown"

    async def play(self, stage: Stage, item: int) -> None:
        await stage.reward(10)
        await stage.wait(0.05)
        raise RuntimeError("on purpose")


def entries(record: Record, kind: Any) -> list[Any]:
    """The log's entries of one type, or of a union of types."""
    return [entry for entry in record.entries() if isinstance(entry, kind)]
