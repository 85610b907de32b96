"""The five-choice serial reaction time task, a test of sustained attention and of impulsivity."""

from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import EventPlot, Statistic, Traits
from upsy_hw.tasks.responders import Responder, lit_up
from upsy_hw.tasks.turns import Pause, RewardSize, Seconds, time_limit_s

HOLES = ("hole1", "hole2", "hole3", "hole4", "hole5")


def _share(name: str, outcome: str, of: tuple[str, ...], meaning: str) -> Statistic:
    return Statistic(
        name, "share", "outcome", outcome, {"outcome": (outcome, *of)}, meaning=meaning
    )


STATISTICS = (
    _share("accuracy", "correct", ("incorrect",), "Correct pokes, of correct and incorrect ones."),
    _share("omissions", "omission", ("correct", "incorrect"), "The share of flashes with no poke."),
    Statistic("premature", "share", "outcome", "premature", meaning="Trials with an early poke."),
    Statistic("perseverative_pokes", "mean", "perseverative", meaning="After a correct poke."),
    Statistic(
        "correct_latency_s",
        "median",
        "latency_s",
        among={"outcome": ("correct",)},
        meaning="From the flash to a correct poke.",
    ),
    Statistic("collection_latency_s", "median", "collect_s", meaning="From there to the magazine."),
)


class Flash(Struct, frozen=True):
    hole: str
    seconds: float


class FiveChoice(TaskClass[Flash], frozen=True):
    """After a wait one of five holes flashes, and a poke there pays at the magazine."""

    name = "five-choice"
    ability = "sustained attention"
    item_type = Flash

    wait_s: Pause = 5.0
    flash_s: Seconds = 0.5
    levels: Annotated[int, Meta(ge=1, le=6)] = 1
    limited_hold_s: Pause = 5.0
    timeout_s: Pause = 5.0
    reward: RewardSize = 1.0

    async def play(self, stage: Stage, flash: Flash) -> None:
        stage.scored = False
        await stage.show(buttons=("magazine",))
        await stage.press("magazine", counts=False)
        if await stage.press_within(self.wait_s, *HOLES, counts=False):
            return await self._time_out(stage, "premature")
        cue = await stage.show(buttons=(flash.hole,))
        poke = await stage.press_within(flash.seconds, *HOLES, since=cue)
        await stage.show()
        poke = poke or await stage.press_within(self.limited_hold_s, *HOLES, since=cue)
        stage.scored = True
        if not poke:
            return await self._time_out(stage, "omission")
        if poke.button != flash.hole:
            stage.score = -1 / 4
            return await self._time_out(stage, "incorrect")
        stage.score, extra_pokes = 1, 0
        stage.note(outcome="correct", perseverative=0)
        await stage.reward(self.reward)
        await stage.show(buttons=("magazine",))
        while (visit := await stage.press(counts=False)).button != "magazine":
            stage.note(perseverative=(extra_pokes := extra_pokes + 1))
        return stage.note(collect_s=visit.time_s - poke.time_s)

    async def _time_out(self, stage: Stage, outcome: str) -> None:
        stage.note(outcome=outcome)
        await stage.reward(-1 if self.timeout_s else 0)  # The rig's penalty: the house light.
        await stage.wait(self.timeout_s)

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return time_limit_s(
            300.0, 3, self.wait_s + self.flash_s + self.limited_hold_s + self.timeout_s
        )

    def needs(self) -> Needs:
        return Needs(buttons=(*HOLES, "magazine"), penalties=True, cue_lamps=HOLES)

    def sample(self, random: Random) -> Flash:
        return Flash(random.choice(HOLES), self.flash_s / 2 ** random.randrange(self.levels))

    def parameters(self, flash: Flash) -> dict[str, Any]:
        return {"hole": flash.hole, "flash_s": flash.seconds}

    def difficulty(self, flash: Flash) -> float:
        return 1 / flash.seconds

    def score_range(self) -> tuple[float, float]:
        return -1 / 4, 1

    def traits(self) -> Traits:
        return Traits(
            chance=1 / 5,
            difficulty_label="1 / the flash's seconds",
            draw_settings=("flash_s", "levels"),
            statistics=STATISTICS,
            plots=(EventPlot("raster", by="outcome", window_s=(0, 15)),),
        )

    def ideal(self, latency_s: float) -> Agent:
        return Watcher(latency_s)

    def limited(self, latency_s: float, random: Random) -> Agent:
        return Glancer(latency_s, random)


class Watcher(Responder):
    """Pokes where it last saw a lamp light up."""

    def notice(self, before: Observation, seen: Observation) -> None:
        for button in lit_up(before, seen):
            self.plan(Press(button), while_lit=button == "magazine")


class Glancer(Watcher):
    """Looks up at random moments, and guesses if a flash is over before it has."""

    GLANCES_PER_S = 3.0

    def __init__(self, latency_s: float, random: Random) -> None:
        super().__init__(latency_s)
        self._random = random
        self._glance_s = 0.0

    def notice(self, before: Observation, seen: Observation) -> None:
        if seen.lit and (hole := seen.lit[0]) in HOLES and not before.lit:
            unaware_s = self._random.expovariate(self.GLANCES_PER_S)
            self._glance_s = seen.time_s + unaware_s
            self.plan(Press(hole), after_s=unaware_s + self.latency_s)
        elif before.lit and not seen.lit and seen.time_s < self._glance_s:
            self.plan(Press(self._random.choice(HOLES)))
        elif "magazine" in seen.lit:
            self._glance_s = 0.0
            super().notice(before, seen)
