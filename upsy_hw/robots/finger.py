"""A press from the decision to the letting go, as the robot's one finger makes and feels it."""

import math

from upsy_hw.model.agent import Action, Press, Release
from upsy_hw.model.channels import Channels
from upsy_hw.model.mind import Mind
from upsy_hw.model.time import NS_PER_S, to_ns
from upsy_hw.robots.limbs import beyond
from upsy_hw.robots.wall import Disc, Wall

TOUCH_M = 0.0008
"""The finger's spring is stiffer than a button's, so it gives this far only after the press."""
HOLD_M = 0.002
"""How far it is kept squeezed in a hold. Left alone, wheels would creep back."""
COMMITTED_M = 0.005
RELEASED_M = 0.012
PUSH_LIMIT_NS = NS_PER_S


def holding_speed(squeezed_m: float) -> float:
    return 8 * beyond(HOLD_M - squeezed_m, HOLD_M / 4)


class Finger:
    def __init__(self, mind: Mind, wall: Wall, channels: Channels) -> None:
        self._mind = mind
        self._wall = wall
        self._channels = channels
        self._pushing_since_ns: int | None = None
        self._hold: tuple[Disc, float] | None = None
        """Where the finger is to stay, and until when."""
        self.held: tuple[str, ...] = ()
        self.is_releasing = False

    @property
    def is_pushing(self) -> bool:
        return self._pushing_since_ns is not None

    @property
    def is_holding(self) -> bool:
        return self._hold is not None

    def target(self, now_ns: int) -> Disc | None:
        if self._hold:
            return self._hold[0]
        press = self._due(now_ns)
        return self.spot(press) if isinstance(press, Press) and not self.is_releasing else None

    def spot(self, press: Press) -> Disc:
        """Of a screen and a button with one name, the screen is touched."""
        if press.button in self._channels.screens:
            return self._wall.screens[press.button].spot(*press.at or (0.5, 0.5))
        return self._wall.knobs[press.button]

    def is_at_work(self, now_ns: int) -> bool:
        return bool(self.is_releasing or self._hold or self._due(now_ns))

    def feel(self, now_ns: int, gap_m: float, squeezed_m: float) -> bool:
        """Follow the mind's answer, and say whether it has just been carried out."""
        is_touching, due = squeezed_m > TOUCH_M, self._due(now_ns)
        if self.is_releasing:
            self.is_releasing = is_touching or gap_m < RELEASED_M
            self.held = self.held if is_touching else ()
            return False
        if isinstance(due, Release):
            self._mind.pending = None
            if due.button not in self.held:
                return True
            self._let_go()  # The mind is told once the finger is clear.
        elif self._hold:
            has_slipped = squeezed_m < TOUCH_M / 4
            if due or now_ns >= self._hold[1] or has_slipped:
                self._let_go()
        elif isinstance(due, Press):
            return self._push(due, now_ns, gap_m, is_touching)
        return False

    def _push(self, press: Press, now_ns: int, gap_m: float, is_touching: bool) -> bool:
        if gap_m > COMMITTED_M:
            self._pushing_since_ns = None
        elif self._pushing_since_ns is None:
            self._pushing_since_ns = now_ns
        since_ns = self._pushing_since_ns
        if not is_touching and (since_ns is None or now_ns - since_ns <= PUSH_LIMIT_NS):
            return False
        self._mind.pending = self._pushing_since_ns = None
        self.held = (press.button,) if is_touching and self._channels.releases else ()
        if self.held and (hold_s := press.hold_s):
            self._hold = self.spot(press), now_ns + (to_ns(hold_s) if hold_s < math.inf else hold_s)
        else:
            self._let_go()
        return True

    def _let_go(self) -> None:
        self._hold, self.is_releasing = None, True

    def _due(self, now_ns: int) -> Action | None:
        pending = self._mind.pending
        return pending[1] if pending and pending[0] <= now_ns else None
