"""What a session's parts share: its log, its supervisors, and whether it is paused or over."""

from collections.abc import Callable, Sequence
from typing import assert_never

from upsy_hw.model.events import Note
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
        self.warnings: list[str] = []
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

    def warn(self, time_ns: int, text: str) -> None:
        self.warnings.append(text)
        self.log(Note(time_ns, "warning", {"text": text}))

    def consult(self, time_ns: int, reward: Callable[[float], None]) -> None:
        """Log and carry out whatever the supervisors ask for."""
        for supervisor in self.supervisors:
            for entry in supervisor.intervene(time_ns):
                self.log(entry)
                if isinstance(entry, OperatorAct):
                    self._carry_out(entry, reward)

    def _carry_out(self, act: OperatorAct, reward: Callable[[float], None]) -> None:
        match act.act:
            case "stop":
                self.end("welfare" if act.by == "welfare" else "stopped", act.text)
            case "pause":
                self.paused, self.cancel_reason = True, "The session was paused."
            case "resume":
                self.paused = False
            case "reward":
                reward(act.amount)
            case "note":
                pass
            case _:
                assert_never(act.act)

    def _write_and_tell(self, entry: Entry) -> None:
        self._write(entry)
        for supervisor in self.supervisors:
            supervisor.watch(entry)
