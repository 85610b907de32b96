"""The one gate that every reward passes, the operator's too."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from upsy_hw.engine.control import Control
from upsy_hw.model.errors import unknown
from upsy_hw.model.events import Paid, Reward, alert
from upsy_hw.model.rig import MAX_PENALTY, Rig

_ROUNDING = 1e-9


def deliverable(amount: float, rig: Rig | None, had: float = 0.0, at: str = "") -> float:
    """The amount in the dispenser's whole steps, within what its cap leaves after `had`."""
    if rig is None:
        return amount
    dispenser = rig.dispenser_at(at)
    cap, step = dispenser.max_reward if amount > 0 else rig.max_penalty, dispenser.reward_step
    room = max(math.floor((cap - had) / step + _ROUNDING), 0)
    steps = math.floor(min(abs(amount) / step + 0.5, room))
    return math.copysign(steps * step, amount)


class RewardGate:
    """Fits a reward to its rig, holds it against the welfare limits, and logs it.

    A cap is on a sum, or a loop would get round it: on the rewards of one instant, and on the
    penalties of one item with no press between them.
    """

    def __init__(self, control: Control, rigs: Sequence[Rig | None]) -> None:
        """`rigs` has each seat's, or None where amounts are exact."""
        self._control = control
        self.rigs = rigs
        self._next_id = 0
        self._instant_ns = 0
        self._rewards_now: dict[int, float] = {}
        self._penalties: dict[int, float] = {}

    def renew_caps(self) -> None:
        """Call at each press, and at an item's start."""
        if self._rewards_now or self._penalties:
            self._rewards_now, self._penalties = {}, {}

    def admit(self, asked: Reward, time_ns: int) -> Reward | None:
        """A task's reward as it is to be sent. One that a limit forbids ends the session."""
        control = self._control
        amount = self._fit(asked, time_ns)
        if not amount:
            return None
        if control.halted or control.paused:
            self._refuse(self._enter(asked, amount), time_ns, self._interruption())
        elif control.supervisors and (reason := self._forbidden(asked, amount)):
            control.finish("welfare", reason)
        else:
            return self._enter(asked, amount)
        return None

    def admit_operators(self, asked: Reward, time_ns: int, source_is_up: bool) -> Reward | None:
        """An operator's reward is always logged, so that a refusal shows. The session goes on."""
        amount, reason = asked.amount, self._misfit(asked)
        if self._control.ending:
            reason = self._interruption()
        elif not source_is_up:
            reason = "The link to the rig is down."
        elif not reason:
            amount = deliverable(amount, self.rigs[0], at=asked.at)
            reason = self._forbidden(asked, amount)
        if (rig := self.rigs[0]) and asked.at not in rig.dispensers:
            asked = replace(asked, at="")  # Whoever reads the log looks the dispenser up.
        reward = self._enter(asked, amount)
        if not reason:
            return reward
        self._refuse(reward, time_ns, reason)
        return None

    def _misfit(self, asked: Reward) -> str | None:
        rig = self.rigs[0]
        if rig is None:
            return None
        if asked.at and asked.at not in rig.dispensers:
            return str(unknown("dispenser", asked.at, rig.dispensers))
        dispenser = rig.dispenser_at(asked.at)
        if asked.amount > dispenser.max_reward:
            return f"The rig's max_reward is {dispenser.max_reward:g}."
        if not deliverable(asked.amount, rig, at=asked.at):
            return f"The rig's smallest reward is {dispenser.reward_step:g}."
        return None

    def _enter(self, asked: Reward, amount: float) -> Reward:
        reward = Reward(self._next_id, amount, asked.seat, asked.by, asked.at)
        self._next_id += 1
        self._control.log(reward)
        return reward

    def _refuse(self, reward: Reward, time_ns: int, reason: str) -> None:
        self._control.log(Paid(time_ns, reward.id, "refused", reward.seat, reason=reason))

    def _interruption(self) -> str:
        return f"The session was {'ended' if self._control.ending else 'paused'}."

    def _forbidden(self, asked: Reward, amount: float) -> str | None:
        supervisors = self._control.supervisors
        reasons = (supervisor.forbids(amount, asked.seat, asked.at) for supervisor in supervisors)
        return next(filter(None, reasons), None)

    def _fit(self, asked: Reward, time_ns: int) -> float:
        rig = self.rigs[asked.seat]
        if rig is None and asked.amount > 0:
            return asked.amount
        if time_ns != self._instant_ns:
            self._instant_ns, self._rewards_now = time_ns, {}
        sums = self._rewards_now if asked.amount > 0 else self._penalties
        had = sums.get(asked.seat, 0.0)
        amount = deliverable(asked.amount, rig, had, asked.at) if rig or had < MAX_PENALTY else 0.0
        sums[asked.seat] = had + abs(amount)
        if math.isclose(amount, asked.amount):
            return amount
        step = rig.dispenser_at(asked.at).reward_step if rig else 0
        if rig and abs(amount - asked.amount) <= step / 2 + _ROUNDING:
            text = (
                f"Rewards were rounded to the rig's step of {step:g}: "
                f"the first such, {asked.amount:g}, became {amount + 0:g}."
            )
            self._control.warn_once("rounding", time_ns, text)
        else:
            self._tell_of_cap(asked, had, time_ns)
        return amount

    def _tell_of_cap(self, asked: Reward, had: float, time_ns: int) -> None:
        rig, total = self.rigs[asked.seat], had + abs(asked.amount)
        if rig and asked.amount > 0:
            key, cap = "max_reward", rig.dispenser_at(asked.at).max_reward
            excess = f"a reward of {total:g} at once, where 1 is the rig's ordinary reward"
        else:
            key, cap = "max_penalty", rig.max_penalty if rig else MAX_PENALTY
            excess = f"penalties of {total:g} with no press between them"
        text = (
            f"The task asked for {excess}. No more than {cap:g} is given. "
            f"Mend the task, or raise {key} in the rig file."
        )
        if self._control.warn_once(key, time_ns, text):
            self._control.log(alert(time_ns, text, seat=asked.seat))
