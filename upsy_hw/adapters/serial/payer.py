"""Rewards on their way through one output, and what became of each."""

from collections import deque
from collections.abc import Iterator
from math import copysign

from upsy_hw.adapters.serial.link import Report
from upsy_hw.adapters.serial.protocol import ToHost
from upsy_hw.model.events import Event, Fate, Note, Paid, Reward, alert, alert_cleared
from upsy_hw.model.rig import Dispenser, Rig

MAX_TRAIN = 255


class Payer:
    """One train at a time is with the board, so a fault leaves at most one fate unknown."""

    def __init__(self, output: str, rig: Rig) -> None:
        self.output = output
        self.drops = 0
        pulser = rig.pulsers()[output]
        dispenser = pulser if isinstance(pulser, Dispenser) else None
        self.drop_sensor = dispenser.drop_sensor if dispenser else None
        self._counts_time = dispenser is None or dispenser.kind == "hopper"
        self._width_ns = pulser.pulse_ms * 1e6
        self._pulses_per_reward = (dispenser or rig.dispenser_at()).pulses_per_reward
        self._shares_cap = dispenser is not None and len(rig.reward_channels()) > 1
        self._waiting: deque[Reward] = deque()
        self._paying: Reward | None = None
        """Only while one of its trains is with the board, or is about to be."""
        self._ordered = self._begun = 0
        self._with_board = self._cancelled = self._at_cap = False
        self._cancel_reason = ""

    def take(self, reward: Reward) -> None:
        self._waiting.append(reward)

    def next_train(self) -> int:
        """How many pulses to ask the board for now, if any."""
        if self._with_board or not (self._paying or self._waiting):
            return 0
        if not self._paying:
            self._paying, self.drops = self._waiting.popleft(), 0
        pulses = min(self._pulses - self._ordered, MAX_TRAIN)
        self._ordered += pulses
        self._with_board = True
        return pulses

    def cancel(self, time_ns: int, reason: str = "") -> Iterator[Paid]:
        """Give up all that the board does not have. What it has, it must be told to cut."""
        self._cancelled, self._cancel_reason = self._with_board, reason
        if self._paying and not self._with_board:
            yield self._settle(time_ns, "refused", self._begun, reason)
        while self._waiting:
            yield Paid(time_ns, self._waiting.popleft().id, "refused", reason=reason)

    def hear(self, report: Report, time_ns: int) -> Iterator[Event]:
        assert self._paying
        if report.kind is ToHost.PULSED:
            self._begun += 1
            yield Note(time_ns, "pulse", {"output": self.output, "reward": self._paying.id})
            return
        self._with_board = False
        if report.kind is ToHost.REFUSED:
            yield from self._refused(time_ns)
        elif report.kind is ToHost.CUT:
            yield self._cut(report.cut_on_ns, time_ns)
        elif self._begun == self._pulses:
            yield from self._done(time_ns)
        elif self._cancelled:
            yield self._settle(time_ns, "refused", self._begun, self._cancel_reason)

    def lose(self, time_ns: int, reason: str) -> Iterator[Paid]:
        """The board may or may not have paid what it was last asked, so it is not asked again."""
        if self._with_board:
            self._with_board = False
            yield self._settle(time_ns, "unknown")
        yield from self.cancel(time_ns, reason)

    @property
    def _pulses(self) -> int:
        assert self._paying
        return max(1, round(abs(self._paying.amount) * self._pulses_per_reward))

    def _refused(self, time_ns: int) -> Iterator[Event]:
        shared = ", alone or with the other dispensers" if self._shares_cap else ""
        self._at_cap, text = True, f'"{self.output}" has reached its max_pulses_per_minute{shared}.'
        yield alert(time_ns, text, f"cap:{self.output}")
        yield self._settle(time_ns, "refused", self._begun, text)

    def _cut(self, cut_on_ns: int, time_ns: int) -> Paid:
        """A pulse that was cut counts whole: its pellet may fall, and a valve is not linear."""
        if self._begun == self._pulses and not cut_on_ns:
            # Only the last gap was cut, in which a pellet may still be on its way to the sensor.
            in_doubt = self.drop_sensor and self.drops < self._begun
            return self._settle(time_ns, "unknown" if in_doubt else "paid")
        missing = 1 - min(cut_on_ns / self._width_ns, 1) if self._counts_time and cut_on_ns else 0
        return self._settle(time_ns, "refused", self._begun - missing, self._cancel_reason)

    def _done(self, time_ns: int) -> Iterator[Event]:
        if self._at_cap:
            self._at_cap = False
            yield alert_cleared(time_ns, f'"{self.output}" is below its cap.', f"cap:{self.output}")
        if self.drop_sensor and self.drops < self._begun:
            _, _, name = self.output.partition(".")
            which = f'The dispenser "{name}"' if name else "The dispenser"
            text = f"{which} is jammed or empty: {self.drops} of {self._begun} dropped."
            yield alert(time_ns, text, "dispenser")
            yield self._settle(time_ns, "jammed", self.drops, text)
        else:
            yield self._settle(time_ns, "paid")

    def _settle(self, time_ns: int, fate: Fate, pulses: float = 0, reason: str = "") -> Paid:
        reward, self._paying = self._paying, None
        assert reward
        self._ordered = self._begun = 0
        self._cancelled, self._cancel_reason = False, ""
        paid = Paid(time_ns, reward.id, fate, reason=reason)
        if pulses:
            paid.given = copysign(pulses / self._pulses_per_reward, reward.amount)
        return paid
