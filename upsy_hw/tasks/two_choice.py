"""Two alternatives at three nose pokes: hold the centre through a cue, then choose a side."""

from math import log2
from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation, Press, Release
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.stimuli import Tone
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import EventPlot, Statistic, Traits
from upsy_hw.tasks.responders import Judge, lit_up, new_pitch
from upsy_hw.tasks.turns import SIDES, Pause, Pitch, Probability, RewardSize, Seconds, time_limit_s

STATISTICS = (
    Statistic("aborts", "share", "outcome", "abort", meaning="Trials whose hold was cut short."),
    Statistic("movement_time_s", "median", "movement_s", meaning="From the centre to a side."),
)


class Cue(Struct, frozen=True):
    signed: float
    """Its strength, up to 1. It is above 0 where the answer is `right`."""
    laser: bool = False


class TwoChoice(TaskClass[Cue], frozen=True):
    """Hold the centre poke through a tone or a light, then go to the side that it named."""

    name = "two-choice"
    ability = "perceptual decisions"
    item_type = Cue
    default_items = 200

    cue: Literal["tone", "light"] = "tone"
    levels: Annotated[int, Meta(ge=1, le=8)] = 4
    boundary_hz: Pitch = 8000.0
    delay_s: Pause = 0.1
    cue_s: Seconds = 0.3
    response_s: Seconds = 5.0
    timeout_s: Pause = 3.0
    reward: RewardSize = 1.0
    side_valves: bool = True
    laser_share: Probability | None = None
    laser_pulses: Annotated[int, Meta(ge=1, le=1000)] = 6

    async def play(self, stage: Stage, cue: Cue) -> None:
        stage.scored = False
        await stage.show(buttons=("middle",))
        await stage.press("middle", counts=False)
        if await stage.release_within(self.delay_s, "middle") or await self._leaves(stage, cue):
            stage.note(outcome="abort")
            return await stage.wait(self.timeout_s)
        go = await stage.show(buttons=SIDES)
        answer = await stage.press_within(self.response_s, *SIDES, since=go)
        stage.scored = True
        if not answer:
            return stage.note(outcome="omission")
        is_right = answer.button == self.correct_side(cue)
        stage.score = 1 if is_right else -1
        stage.note(outcome="correct" if is_right else "incorrect")
        if left_centre := await stage.release_within(0, "middle"):
            stage.note(movement_s=answer.time_s - left_centre.time_s)
        if not is_right:
            return await stage.wait(self.timeout_s)
        await stage.reward(self.reward, at=answer.button if self.side_valves else None)
        return stage.note(drink_s=(await stage.release(answer.button)).held_s)

    async def _leaves(self, stage: Stage, cue: Cue) -> bool:
        """Give the cue, and end it at once if the subject leaves the centre."""
        if cue.laser:
            await stage.pulse("laser", self.laser_pulses)
        if self.cue == "tone":
            await stage.sound(Tone(self.boundary_hz * 2**cue.signed, self.cue_s))
            if leaves := await stage.release_within(self.cue_s, "middle"):
                await stage.sound(None)
        else:
            await stage.show(buttons=(self.correct_side(cue),))
            leaves = await stage.release_within(lit_s := self.cue_s * abs(cue.signed), "middle")
            await stage.show()
            leaves = leaves or await stage.release_within(self.cue_s - lit_s, "middle")
        if leaves and cue.laser:
            await stage.pulse("laser", 0)
        return bool(leaves)

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return time_limit_s(300.0, 2, self.delay_s + self.cue_s + self.response_s + self.timeout_s)

    def needs(self) -> Needs:
        return Needs(
            buttons=("left", "middle", "right"),
            releases=True,
            sounds=self.cue == "tone",
            cue_lamps=SIDES if self.cue == "light" else (),
            dispensers=SIDES if self.side_valves else (),
            outputs=() if self.laser_share is None else ("laser",),
        )

    def sample(self, random: Random) -> Cue:
        signed = random.choice((-1, 1)) / 2 ** random.randrange(self.levels)
        return Cue(signed, random.random() < (self.laser_share or 0))

    def parameters(self, cue: Cue) -> dict[str, Any]:
        return {"cue": cue.signed, "side": self.correct_side(cue), "laser": cue.laser}

    def correct_side(self, cue: Cue) -> str:
        return SIDES[cue.signed > 0]

    def difficulty(self, cue: Cue) -> float:
        return abs(cue.signed)

    def difficulty_range(self) -> tuple[float, float]:
        return 0, 1

    def traits(self) -> Traits:
        return Traits(
            chance=0.5,
            stimulus="cue",
            condition=None if self.laser_share is None else "laser",
            difficulty_label="pitch, octaves" if self.cue == "tone" else "share of the cue lit",
            easier="higher",
            draw_settings=("levels",),
            statistics=STATISTICS,
            plots=(EventPlot("raster", SIDES, around="middle", by="outcome", window_s=(-1, 4)),),
        )

    def ideal(self, latency_s: float) -> Agent:
        return Poker(latency_s, self.boundary_hz, self.cue_s)

    def limited(self, latency_s: float, random: Random) -> Agent:
        poker = Poker(latency_s, self.boundary_hz, self.cue_s)
        poker.decide = lambda evidence: random.gauss(evidence, 0.4) > 0
        return poker


class Poker(Judge):
    """Its evidence is the signed cue: a tone's octaves, or the share of the time a side is lit."""

    def __init__(self, latency_s: float, boundary_hz: float, cue_s: float) -> None:
        super().__init__(latency_s)
        self._boundary_hz, self._cue_s = boundary_hz, cue_s
        self._evidence = 0.0
        self._side: str | None = None

    def notice(self, before: Observation, seen: Observation) -> None:
        if hz := new_pitch(before, seen):
            self._evidence = log2(hz / self._boundary_hz)
        lead = ("right" in before.lit) - ("left" in before.lit)
        self._evidence += lead * (seen.time_s - before.time_s) / self._cue_s
        if "middle" in lit_up(before, seen):
            self._evidence, self._side = 0.0, None
            self.plan(Press("middle", hold_s=float("inf")), while_lit=True)
        elif len(seen.lit) == len(SIDES) and not self._side:
            self._side = SIDES[self.decide(self._evidence)]
            self.plan(Release("middle"))
        elif self._side and self._side in seen.lit and not self.planned:
            self.plan(Press(self._side), after_s=0, while_lit=True)
