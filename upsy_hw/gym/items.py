"""What both environments share: a session's items as episodes."""

from typing import Any

import gymnasium

from upsy_hw.model.time import to_s
from upsy_hw.session.stepper import EpisodeStepper


class Items(gymnasium.Env[Any, Any]):
    """After `reset(seed=s)`, the episodes are the items of a session with that seed, in order.

    When the task ends its session, the next episode begins another.
    """

    _stepper: EpisodeStepper
    _has_begun = False

    def _next_item(self, seed: int | None) -> None:
        super().reset(seed=seed)
        stepper = self._stepper
        if seed is None and self._has_begun and stepper.end_reason is None:
            stepper.begin_next_item()
        else:
            stepper.begin_session(int(self.np_random.integers(2**31)) if seed is None else seed)
            self._has_begun = True

    def _info(self) -> dict[str, Any]:
        stepper = self._stepper
        info: dict[str, Any] = {"time_s": to_s(stepper.now_ns)}
        if stepper.channels.dispensers:
            info["dispensed"] = stepper.take_dispensed()
        if stepper.channels.outputs:
            info["pulsed"] = stepper.take_pulsed()
        if stepper.end_reason is not None and stepper.done:
            info["session_ended"] = stepper.end_reason
        return info

    def _ending(self) -> tuple[bool, bool, dict[str, Any]]:
        stepper = self._stepper
        return stepper.done and not stepper.timed_out, stepper.timed_out, self._info()
