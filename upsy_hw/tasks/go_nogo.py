"""Go/no-go: lick after one tone, and hold back after the other."""

from math import log
from random import Random
from typing import Any

from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.stimuli import Tone
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import EventPlot, Statistic, Traits
from upsy_hw.tasks.responders import Judge, new_pitch
from upsy_hw.tasks.turns import Pause, Pitch, Probability, RewardSize, Seconds, time_limit_s

OUTCOMES = {
    (True, True): "hit",
    (True, False): "miss",
    (False, True): "false_alarm",
    (False, False): "correct_rejection",
}
"""By whether the tone said go, and whether the subject licked."""
HIT_LATENCY = Statistic(
    "hit_latency_s", "median", "latency_s", among={"outcome": ("hit",)}, meaning="From the tone."
)


class GoNogo(TaskClass[bool], frozen=True):
    """A lick after the go tone pays, and after the other tone it costs a time-out."""

    name = "go-nogo"
    ability = "telling tones apart, and holding back"
    item_type = bool
    default_items = 200
    default_gap_s = 3.0

    go_hz: Pitch = 6000.0
    nogo_hz: Pitch = 12000.0
    go_share: Probability = 0.5
    quiet_s: Pause = 1.0
    tone_s: Seconds = 0.5
    window_s: Seconds = 2.0
    timeout_s: Pause = 5.0
    reward: RewardSize = 1.0

    async def play(self, stage: Stage, go: bool) -> None:
        stage.scored = False
        quiet_s = self.quiet_s * stage.random.uniform(1, 2)  # So that the tone cannot be timed.
        while await stage.press_within(quiet_s, "lick", counts=False):
            pass
        tone = await stage.sound(Tone(self.go_hz if go else self.nogo_hz, self.tone_s))
        licked = bool(await stage.press_within(self.window_s, "lick", since=tone))
        stage.note(licked=licked, outcome=OUTCOMES[go, licked])
        stage.scored, stage.score = True, 1 if licked == go else -1
        if licked and go:
            await stage.reward(self.reward)
        elif licked:
            await stage.wait(self.timeout_s)
        await stage.wait(self.tone_s, since=tone)

    def __post_init__(self) -> None:
        if self.go_hz == self.nogo_hz:
            raise ValueError(f"go_hz and nogo_hz are both {self.go_hz:g}. Let them differ")

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return time_limit_s(120.0, 1, 2 * self.quiet_s + self.window_s + self.timeout_s)

    def needs(self) -> Needs:
        return Needs(sensors=("lick",), sounds=True)

    def sample(self, random: Random) -> bool:
        return random.random() < self.go_share

    def parameters(self, go: bool) -> dict[str, Any]:
        return {"go": go, "tone_hz": self.go_hz if go else self.nogo_hz}

    def difficulty(self, go: bool) -> float:
        return min(self.go_hz, self.nogo_hz) / max(self.go_hz, self.nogo_hz)

    def difficulty_range(self) -> tuple[float, float]:
        return 0, 1

    def traits(self) -> Traits:
        return Traits(
            chance=0.5,
            signal="go",
            response="licked",
            difficulty_label="ratio of the tones",
            draw_settings=("go_share",),
            statistics=(HIT_LATENCY,),
            plots=(EventPlot("raster", ("lick",), around="sound", by="go", window_s=(-1, 4)),),
        )

    def ideal(self, latency_s: float) -> Agent:
        return Licker(latency_s, self.go_hz, self.nogo_hz)


class Licker(Judge):
    """Its evidence is 1 at the go tone's pitch, and −1 at the other's."""

    def __init__(self, latency_s: float, go_hz: float, nogo_hz: float) -> None:
        super().__init__(latency_s)
        self._go_hz, self._nogo_hz = go_hz, nogo_hz

    def notice(self, before: Observation, seen: Observation) -> None:
        if hz := new_pitch(before, seen):
            evidence = 2 * log(hz / self._nogo_hz) / log(self._go_hz / self._nogo_hz) - 1
            self.plan(Press("lick") if self.decide(evidence) else None)
