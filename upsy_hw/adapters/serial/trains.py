"""A task's sounds and trains on their way through the board, and what became of each."""

from collections import deque
from collections.abc import Iterator

from upsy_hw.adapters.serial.layout import SPEAKER, Layout
from upsy_hw.adapters.serial.link import Report
from upsy_hw.adapters.serial.protocol import INDEX_MASK, BoardCommand, Cause, ToHost
from upsy_hw.hardware.abilities import unplayable, untimeable
from upsy_hw.model.events import Event, Fault, Note, Play, Pulse, Started, alert

_ENDINGS = {Cause.NONE: "done", Cause.CUT: "cut", Cause.LIMIT: "max_on_s"}


class Trains:
    """None is sent twice: after a lost link its item is void, and it would come too late."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._unsent: list[Play | Pulse] = []
        self._starting: deque[Play | Pulse] = deque()
        self._running: dict[str, int] = {}
        """Each output's cue."""
        self._used: set[str] = set()
        self._silence_is_due = False

    def take(self, command: Play | Pulse, time_ns: int) -> Iterator[Fault]:
        rig = self._layout.rig
        if isinstance(command, Pulse):
            problem = untimeable(command, rig.outputs[command.output])
        else:
            problem = unplayable(command.sound, rig) if command.sound else None
        if problem:
            yield Fault(time_ns, f"The rig cannot give this task: {problem}.", fatal=True)
        else:
            self._unsent.append(command)

    def silence(self) -> None:
        self._unsent.clear()
        self._silence_is_due = bool(self._used)

    def orders(self, rate: float) -> Iterator[BoardCommand]:
        """`rate` is the true seconds in one of the board's."""
        if self._silence_is_due:
            self._silence_is_due = False
            yield self._layout.cancel(*self._used)
        unsent, self._unsent = self._unsent, []
        for command in unsent:
            self._starting.append(command)
            if isinstance(command, Pulse):
                self._used.add(command.output)
                yield self._layout.train(command, rate)
            else:
                self._used.add(SPEAKER)
                yield self._layout.sound(command.sound, rate)

    def hear(self, report: Report, time_ns: int, uncertainty_ns: int) -> Iterator[Event]:
        cause = Cause(report.part & ~INDEX_MASK)
        name = self._layout.outputs[report.part - cause]
        if report.kind is ToHost.ENDED:
            ending = {"output": name, "cue": self._running.pop(name), "why": _ENDINGS[cause]}
            yield Note(time_ns, "ended", ending)
            if cause is Cause.LIMIT:
                text = f'"{name}" was kept on for its max_on_s, so the board turned it off.'
                yield alert(time_ns, f"{text} Mend the task, or raise that limit in the rig file.")
            return
        cue = self._starting.popleft().cue
        if report.kind is ToHost.STARTED:
            self._running[name] = cue
            yield Started(time_ns, cue, uncertainty_ns)
            return
        why = "is resting after its max_on_s"
        if cause is Cause.CAP:
            why = "would pass its max_pulses_per_minute"
        reason = f'The board did not start "{name}", which {why}.'
        yield alert(time_ns, reason)
        yield Fault(time_ns, reason)

    def lose(self) -> None:
        self._unsent.clear()
        self._starting.clear()
        self._running.clear()
