"""What a session's parts share: its log, its supervisors, and whether it is paused or over."""

from collections.abc import Callable, Sequence
from typing import Any, assert_never

from upsy_hw.model.events import Note, Reward
from upsy_hw.model.record import Ending, Entry, OperatorAct
from upsy_hw.model.supervisor import Supervisor


class Control:
    def __init__(
        self, write: Callable[[Entry], None], supervisors: Sequence[Supervisor] = ()
    ) -> None:
        self.supervisors = supervisors
        self.log = self._write_and_tell if supervisors else write
        self.paused = False
        self.ending: Ending | None = None
        self.reason = ""
        self.halted = False
        """Whether the session is ending with no wait for its rewards."""
        self.cancel_reason = ""
        """Why the rewards on their way must be cancelled. The runner clears it as it does so."""
        self.warnings: dict[str, str] = {}
        self.asked_settings: list[dict[str, Any]] = []
        """Changes that wait for the end of the item."""
        self._write = write

    def finish(self, ending: Ending, reason: str = "") -> None:
        """End the session once the rewards on their way have been given.

        The first cause stands, except that a fault is never hidden behind another.
        """
        if self.ending is None or (ending == "fault" and self.ending != "fault"):
            self.ending, self.reason = ending, reason

    def end(self, ending: Ending, reason: str = "") -> None:
        """End the session now, and cancel its rewards. A signal's handler may call this."""
        self.finish(ending, reason)
        self.halted, self.cancel_reason = True, "The session was ended."

    def warn_once(self, about: str, time_ns: int, text: str) -> bool:
        """False if there has been a warning about this already."""
        if about in self.warnings:
            return False
        self.warnings[about] = text
        self.log(Note(time_ns, "warning", {"text": text}))
        return True

    def consult(self, time_ns: int, reward: Callable[[Reward], None]) -> None:
        """Log and carry out whatever the supervisors ask for."""
        for supervisor in self.supervisors:
            for entry in supervisor.intervene(time_ns):
                self.log(entry)
                if isinstance(entry, OperatorAct):
                    self._carry_out(entry, reward)

    def _carry_out(self, act: OperatorAct, reward: Callable[[Reward], None]) -> None:
        match act.act:
            case "stop":
                self.end("welfare" if act.by == "welfare" else "stopped", act.text)
            case "pause":
                self.paused, self.cancel_reason = True, "The session was paused."
            case "resume":
                self.paused = False
            case "reward":
                reward(Reward(0, act.amount, by="operator", at=act.at))
            case "set":
                self.asked_settings.append(act.settings)
            case "note":
                pass
            case _:
                assert_never(act.act)

    def _write_and_tell(self, entry: Entry) -> None:
        self._write(entry)
        for supervisor in self.supervisors:
            supervisor.watch(entry)
