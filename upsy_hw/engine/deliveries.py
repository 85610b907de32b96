"""One interface's rewards from the gate to their fates. Each gets exactly one."""

from collections import Counter
from collections.abc import Iterable
from math import copysign

from upsy_hw.engine.control import Control
from upsy_hw.model.events import Cancel, Command, Note, Paid, Reward

MAX_JAMS_IN_A_ROW = 3


class Deliveries:
    def __init__(self, control: Control, can_cancel: bool) -> None:
        self.can_cancel = can_cancel
        self.owed: dict[int, Reward] = {}
        self._control = control
        self._cancelled: dict[int, str] = {}
        self._jams: Counter[tuple[int, str]] = Counter()
        """In a row, by seat and dispenser: a sound one must not hide another's jams."""

    def settle(self, paid: Paid) -> None:
        reward = self.owed.pop(paid.id, None)
        if reward is None:
            data = {"reward": paid.id, "fate": paid.fate}
            self._control.log(Note(paid.time_ns, "stray_fate", data, paid.seat))
            return
        if self._cancelled:
            reason = self._cancelled.pop(paid.id, "")
            if paid.fate == "refused" and not paid.reason:
                paid.reason = reason
        if paid.given:
            # The ledger follows this, and an adapter may be anyone's.
            paid.given = copysign(min(abs(paid.given), abs(reward.amount)), reward.amount)
        self._control.log(paid)
        if reward.amount > 0 and (self._jams or paid.fate == "jammed"):
            self._count_jams(paid, reward.at)

    def cancel(self, outbox: Iterable[Command], time_ns: int, reason: str) -> list[Command]:
        """The outbox without its rewards, and with a `Cancel` for those that have left."""
        kept: list[Command] = []
        for command in outbox:
            if isinstance(command, Reward):
                self.settle(Paid(time_ns, command.id, "refused", command.seat, reason=reason))
            else:
                kept.append(command)
        running = [reward for reward in self.owed.values() if reward.id not in self._cancelled]
        if self.can_cancel:
            self._cancelled |= {reward.id: reason for reward in running}
            for seat in sorted({reward.seat for reward in running}):
                self._control.log(cancel := Cancel(seat))
                kept.append(cancel)
        return kept

    def write_off(self, ids: Iterable[int], time_ns: int) -> None:
        """Record that nobody knows what became of those of these that are still unreported."""
        for reward in filter(None, map(self.owed.get, ids)):
            self.settle(Paid(time_ns, reward.id, "unknown", reward.seat))

    def _count_jams(self, paid: Paid, at: str) -> None:
        if paid.fate == "paid":
            del self._jams[paid.seat, at]
        elif paid.fate == "jammed":
            self._jams[paid.seat, at] += 1
        if self._jams[paid.seat, at] >= MAX_JAMS_IN_A_ROW:
            whose = "partner's dispenser" if paid.seat else "dispenser"
            which = f'{whose} "{at}"' if at else whose
            self._control.end(
                "fault",
                f"The {which} jammed {MAX_JAMS_IN_A_ROW} times in a row. Clear or fill it, and try "
                "it with: upsy rig flush",
            )
