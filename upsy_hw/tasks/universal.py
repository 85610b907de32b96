"""Universal intelligence (Legg and Hutter), sampled: each item is an environment that is a program.

Probes learning in general. Programs for the machine in `tape` are tossed one instruction at a
time, so each is weighted by its length, and those that ignore the subject or overrun are dropped.
Difficulty is log2 of the length, the length being an upper bound on the environment's complexity.
Control: a coin gives the rewards their sign, so whatever ignores rewards expects exactly 0.
"""

from collections import deque
from math import log2, sqrt
from random import Random
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.agent import Agent, Observation
from upsy_hw.model.needs import Needs
from upsy_hw.model.stage import Stage
from upsy_hw.model.task import TaskClass
from upsy_hw.model.traits import Traits
from upsy_hw.tasks.tape import LONGEST_PROGRAM, SYMBOLS, Machine, draw_program
from upsy_hw.tasks.turns import FIVE, Seconds, TurnTaker, one_light, time_limit_s

ACTIONS = dict(zip(FIVE, SYMBOLS, strict=True))
SIGHTS = {symbol: one_light(index) for index, symbol in enumerate(SYMBOLS)}
PROBE_CYCLES, WARM_UP_CYCLES = 100, 5
LAGS = 4
LONG_PROGRAM = 20


class Environment(Struct, frozen=True):
    program: str
    sign: int
    stratum: str


def stratum_of(program: str, random: Random) -> str | None:
    """How a program answers random actions, or None if it is passive or overruns."""
    if "," not in program or "." not in program or len(program) > LONGEST_PROGRAM:
        return None
    luck = random.getrandbits(64)
    runs = []
    for _ in range(2):
        # Both runs have the same luck, so only the actions can make their rewards differ.
        machine, rewards = Machine(program, Random(luck)), []
        actions = random.choices(SYMBOLS, k=PROBE_CYCLES)
        for action in actions:
            rewards.append(machine.cycle(action)[0])
            if machine.overran:
                return None
        runs.append(rewards[WARM_UP_CYCLES:])
    if runs[0] == runs[1]:
        return None
    for lag in range(LAGS):
        pairs = set(zip(actions[WARM_UP_CYCLES - lag :], runs[1], strict=False))
        if len(pairs) <= len(SYMBOLS):
            return "delayed" if lag else "immediate"
    return "long" if len(program) >= LONG_PROGRAM else "short"


class Universal(TaskClass[Environment], frozen=True):
    """Five buttons, one light, and rewards that an unknown program computes from the presses."""

    steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    stratum: Literal["any", "immediate", "delayed", "short", "long"] = "any"
    pause_s: Seconds = 2.0

    name = "universal"
    ability = "learning in any environment"
    item_type = Environment
    default_items = 10
    default_gap_s = 10.0

    @property
    def default_time_limit_s(self) -> float:  # type: ignore[override]
        return time_limit_s(10_000.0, self.steps, self.steps * self.pause_s)

    def needs(self) -> Needs:
        return Needs({"middle": len(SYMBOLS)}, FIVE, penalties=True)

    def sample(self, random: Random) -> Environment:
        while True:
            program = draw_program(random)
            stratum = stratum_of(program, random)
            if stratum and self.stratum in ("any", stratum):
                return Environment(program, random.choice((1, -1)), stratum)

    def traits(self) -> Traits:
        return Traits(difficulty_label="log₂ of the program's length")

    def difficulty(self, item: Environment) -> float:
        return log2(len(item.program))

    def difficulty_range(self) -> tuple[float, float]:
        return 1, log2(LONGEST_PROGRAM)

    async def play(self, stage: Stage, item: Environment) -> None:
        machine = Machine(item.program, stage.random)
        total = sight = 0
        for _ in range(self.steps):
            await stage.show(middle=SIGHTS[sight], buttons=FIVE)
            answer = await stage.press(*FIVE)
            reward, sight = machine.cycle(ACTIONS[answer.button])
            if reward:
                total += item.sign * reward
                stage.score = total / (SYMBOLS[-1] * self.steps)
                await stage.reward(item.sign * reward)
            await stage.wait(self.pause_s)

    def ideal(self, latency_s: float) -> Agent:
        return LagLearner(latency_s)

    def parameters(self, item: Environment) -> dict[str, Any]:
        return {"length": len(item.program), "sign": item.sign, "stratum": item.stratum}


class LagLearner(TurnTaker):
    """Stands in for the ideal agent, which no computer can run.

    It values a button by the rewards of the few steps after each press, tries the less known
    ones, and counts most the delay at which buttons differ most.
    """

    def begin(self) -> None:
        self._recent: deque[str] = deque(maxlen=LAGS)
        self._sums = [dict.fromkeys(FIVE, 0.0) for _ in range(LAGS)]
        self._counts = [dict.fromkeys(FIVE, 0) for _ in range(LAGS)]

    def pressed(self, prompt: Observation, button: str) -> None:
        self._recent.appendleft(button)
        for counts, earlier in zip(self._counts, self._recent, strict=False):
            counts[earlier] += 1

    def credit(self, reward: float) -> None:
        for sums, earlier in zip(self._sums, self._recent, strict=False):
            sums[earlier] += reward

    def choose(self, seen: Observation) -> str:
        def explained(lag: int) -> float:
            sums, counts = self._sums[lag], self._counts[lag]
            return sum(sums[button] ** 2 / (counts[button] or 1) for button in FIVE)

        lag = max(range(LAGS), key=explained)
        sums, counts, tries = self._sums[lag], self._counts[lag], self._counts[0]
        return max(FIVE, key=lambda b: sums[b] / (counts[b] or 1) + 2 / sqrt(tries[b] + 0.01))
