"""The soak's board, its cable, its subject and its operator, and all that goes wrong with them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import upsy_hw
from harness.operators import Operator
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.emulator.subject import Finger
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Command, Event
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns, to_s

MISHAPS = (
    *("reset", "hang", "cable", "long_cable", "noise"),
    *("freeze", "sleep", "death"),
    *("stop", "pause", "hand_reward"),
    *("jam", "chatter", "nap"),
)
"""Each is a method of `Ordeal`."""
OUTPUTS = "reward", "tone", "laser", "speaker"


@dataclass
class Observations:
    """What happened around one session, in seconds of the emulator's clock."""

    rises: list[tuple[float, str]] = field(default_factory=list)
    """Of the outputs and the contacts."""
    falls: list[float] = field(default_factory=list)
    """Of the outputs."""
    orders: list[tuple[float, str]] = field(default_factory=list)
    """When the operator asked for each act, which is before the session heard of it."""
    outages: list[tuple[float, float]] = field(default_factory=list)
    """When the session could not reach the board."""


class Subject:
    """Mostly right, and now and then presses in the dark, so that presses fall everywhere."""

    def __init__(self, seed: int) -> None:
        self._random = stream(seed, "soak subject")

    def act(self, seen: upsy_hw.Observation) -> upsy_hw.Press | None:
        random = self._random
        if not seen.lit:
            return upsy_hw.Press("middle", random.uniform(0.1, 8))
        fuller = max(seen.lit, key=lambda side: sum(seen.panels[side]))
        button = fuller if random.random() < 0.8 else random.choice(seen.lit)
        return upsy_hw.Press(button, random.uniform(0.1, 2))


class Ordeal:
    """It stands in for each session's adapter, which dies by vanishing with no goodbye."""

    def __init__(self, rig_name: str, seed: int, mean_interval_s: float) -> None:
        self.mishaps: Counter[str] = Counter()
        self.longest_pulse_s = 0.0
        self.operator = Operator()
        self._rig = rig = load_rig(rig_name).rig
        self._seen = Observations()
        self._random, self._mean_interval_s = stream(seed, "soak"), mean_interval_s
        self._finger = Finger(Subject(seed), rig)
        self._box = Box(rig, self._finger, self._trace, ppm=1500)
        self._port = LockStepPort(self._box, seed, jitter_ns=to_ns(0.002))
        self._opened_s = self._freeze_s = self._awake_s = 0.0
        self._dying = self._dead = self._in_session = self._paused = False
        self._plan()

    @property
    def now_s(self) -> float:
        return to_s(self._box.chip.now_ns)

    def wait(self, seconds: float) -> None:
        self._port.sleep(self._port.now_ns() + to_ns(seconds))

    def take_observations(self) -> Observations:
        seen = self._seen
        self._seen = Observations(outages=seen.outages[-5:])
        return seen

    def connect(self, *_: object) -> "Ordeal":
        self._adapter = SerialAdapter(self._rig, self._port)
        self._dying = self._dead = self._paused = False
        self._in_session, self.source = True, self._adapter.source
        self.operator.orders.clear()
        return self

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        if self._dead:
            raise FaultError("The adapter died.")
        events = self._adapter.step(commands, until_ns)
        if self._dying:
            self._dead = True
            self._note_outage(1)
            raise FaultError("The adapter died.")
        freeze_s, self._freeze_s = self._freeze_s, 0
        if freeze_s:
            self._note_outage(freeze_s)
            self.wait(freeze_s)
        return events

    def close(self) -> None:
        self._in_session = False
        if not self._dead:
            self._adapter.close()

    def reset(self) -> None:
        self._box.chip.reset(power=self._random.random() < 0.5)

    def hang(self) -> None:
        self._note_outage(0.3)
        self._box.chip.hang(interrupts=self._random.random() < 0.5)

    def cable(self, out_s: float | None = None) -> None:
        out_s = out_s or self._random.uniform(0, 5)
        self._note_outage(out_s)
        self._set_for(out_s, self._port, "plugged", False, True)

    def long_cable(self) -> None:
        self.cable(40)

    def noise(self) -> None:
        for line in (self._port.to_board, self._port.to_host):
            self._set_for(120, line, "noise", 1 / 200, 0)

    def freeze(self) -> None:
        self._freeze_s = self._random.uniform(0.1, 3)

    def sleep(self) -> None:
        """The longest passes half the wrap of the board's clock."""
        if self.now_s < self._awake_s:
            return
        asleep_s = self._random.choices([3, 20, 1500], [10, 10, self._mean_interval_s / 90])[0]
        self._awake_s = self.now_s + asleep_s
        self._note_outage(asleep_s)
        self._port.suspend(to_ns(asleep_s))

    def death(self) -> None:
        self._dying = True

    def stop(self) -> None:
        self._order("stop")

    def pause(self) -> None:
        if not self._paused:
            self._order("pause")
            self._later(self._random.uniform(0.5, 2), partial(self._order, "resume"))

    def hand_reward(self) -> None:
        if not self._paused:
            self._order("reward")

    def jam(self) -> None:
        self._set_for(self._random.uniform(0.2, 12), self._box, "jammed", True, False)

    def chatter(self) -> None:
        """The subject stands back meanwhile, so that each edge at the pins is a press."""
        random, box = self._random, self._box
        button, edges = random.choice(list(self._rig.buttons)), random.randint(15, 200)
        if self._send_subject_away(0.03 * edges + 0.2):
            for edge in range(edges):
                self._later(0.1 + 0.03 * edge, partial(box.contact, button, True))
                self._later(0.103 + 0.03 * edge, partial(box.contact, button, False))

    def nap(self) -> None:
        self._send_subject_away(self._random.uniform(10, 60))

    def _send_subject_away(self, away_s: float) -> bool:
        box = self._box
        if box.subject is None:
            return False
        self._set_for(away_s, box, "subject", None, self._finger)
        for button in self._rig.buttons:
            self._later(0.02, partial(box.contact, button, False))
        return True

    def _order(self, act: str) -> None:
        if (self._in_session and self.now_s >= self._awake_s) or act == "resume":
            self._paused = act == "pause" or (self._paused and act != "resume")
            self._seen.orders.append((self.now_s, act))
            self.operator.orders.append((0, act, 3.0 if act == "reward" else 0.0))

    def _note_outage(self, seconds: float) -> None:
        self._seen.outages.append((self.now_s, self.now_s + seconds))

    def _set_for(self, seconds: float, owner: object, name: str, now: object, then: object) -> None:
        setattr(owner, name, now)
        self._later(seconds, partial(setattr, owner, name, then))

    def _trace(self, time_ns: int, channel: str, level: int) -> None:
        time_s = to_s(time_ns)
        if (channel, level) == ("speaker", 1):
            return  # Its pitch is told instead, also for a tone that takes another's place.
        if channel == "speaker.hz":
            channel, level = "speaker", 1
        if level and (channel in OUTPUTS or channel.startswith("contact.")):
            self._seen.rises.append((time_s, channel))
        elif channel in OUTPUTS:
            self._seen.falls.append(time_s)
        if channel == "reward" and level:
            self._opened_s = time_s
            if self._random.random() < 0.5 / self._mean_interval_s:
                self._later(self._random.uniform(0, 0.05), self._strike)  # The worst moment.
        elif channel == "reward":
            self.longest_pulse_s = max(self.longest_pulse_s, time_s - self._opened_s)

    def _later(self, delay_s: float, action: Callable[[], object]) -> None:
        self._box.at(self._box.chip.now_ns + to_ns(delay_s), action)

    def _plan(self) -> None:
        delay_s = self._random.expovariate(1 / self._mean_interval_s)
        self._later(delay_s, self._strike)
        self._later(delay_s, self._plan)

    def _strike(self) -> None:
        mishap = self._random.choice(MISHAPS)
        self.mishaps[mishap] += 1
        getattr(self, mishap)()
