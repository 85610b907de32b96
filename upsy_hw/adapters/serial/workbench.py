"""Work on a rig outside any session: showing frames, and pulsing it to flush, weigh or try it."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from msgspec import structs

from upsy_hw.adapters.serial.axes import readers_of
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import Report, establish
from upsy_hw.adapters.serial.memory import BoxMemory, new_id
from upsy_hw.adapters.serial.port import Port
from upsy_hw.adapters.serial.protocol import ToHost
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Moved, Show, Watch
from upsy_hw.model.rig import Rig
from upsy_hw.model.stimuli import Audio
from upsy_hw.model.time import to_ns

_ENDINGS = ToHost.DONE, ToHost.REFUSED, ToHost.CUT
SLACK_S = 3


class Workbench:
    def __init__(self, rig: Rig, port: Port) -> None:
        self.rig, self.port = rig, port
        self.layout = Layout(rig)
        self.link = establish(port, self.layout)
        self._reports: deque[Report] = deque()
        self.presses: list[str] = []
        self._axes = readers_of(rig)

    def close(self) -> None:
        self.link.close()

    def pulse(self, output: str) -> None:
        """Give one pulse, and wait out its gap."""
        pulser, index = self.rig.pulsers()[output], self.layout.outputs.index(output)
        self.link.send(self.layout.pulse(output, 1))
        limit_s = (pulser.pulse_ms + pulser.gap_ms) / 1000 + SLACK_S
        end = self.wait_for(
            lambda report: report.kind in _ENDINGS and report.part == index, limit_s
        )
        if not end or end.kind is not ToHost.DONE:
            raise FaultError(f'The board did not finish a pulse of "{output}". Try again.')

    def play(self, sound: Audio) -> None:
        self.link.send(self.layout.sound(sound))
        if not self.wait_for(lambda r: r.kind in (ToHost.ENDED, ToHost.DENIED), SLACK_S):
            raise FaultError("The board did not play a sound. Try again.")

    def wait_for_move(self, name: str, counts: int, limit_s: float) -> int:
        """1 once the axis has risen by that many counts, −1 if it fell, and 0 if it did neither."""
        axis = self.rig.axes[name]
        reader, by = self._axes[name], counts * axis.per_count
        self.link.send(reader.watch(Watch(0, name, -by, by)))
        moves: list[Moved] = []

        def has_moved(report: Report) -> bool:
            if report.kind is ToHost.MOVED:
                moves.extend(reader.moved(report.part, report.rest, 0, 0))
            return bool(moves)

        return (1 if moves[0].position > 0 else -1) if self.wait_for(has_moved, limit_s) else 0

    def show(self, *frames: Show) -> None:
        for frame in frames:
            self.link.send(self.layout.show(frame))
        for _ in frames:
            if not self.wait_for(lambda report: report.kind is ToHost.SHOWN, SLACK_S):
                raise FaultError("The board did not show a frame. Check the cable.")

    def wait_for(self, wanted: Callable[[Report], bool], limit_s: float) -> Report | None:
        until_ns = self.port.now_ns() + to_ns(limit_s)
        while self._reports or self.port.now_ns() < until_ns:
            if not self._reports:
                self._reports.extend(self.link.exchange(until_ns))
                continue
            report = self._reports.popleft()
            if report.kind is ToHost.PRESSED:
                self.presses.append(self.layout.inputs[report.part])
            if wanted(report):
                return report
        return None


@contextmanager
def workbench(
    rig: Rig, port: Port, pulse_ms: float | None = None, *, at: str = "", may_pair: bool = False
) -> Iterator[Workbench]:
    """The rig with no reflexes. With `pulse_ms`, its dispenser `at` has that width and no cap.

    With `may_pair`, a blank board learns the rig's wiring: someone named it, and is watching.
    """
    assert rig.board
    dispenser = rig.dispenser_at(at)
    if pulse_ms is not None:
        most = math.ceil(120_000 / (pulse_ms + dispenser.gap_ms)) + dispenser.max_pulses_per_minute
        dispenser = structs.replace(
            dispenser, pulse_ms=pulse_ms, calibration=None, max_pulses_per_minute=min(most, 60_000)
        )
    plain = structs.replace(rig.with_dispenser(at, dispenser), reflexes=[])
    try:
        with closing(port):
            if may_pair and not rig.board.id and not (visit := Visit(port, rig)).memory:
                visit.store(BoxMemory.of(rig, new_id()))
            with closing(Workbench(plain, port)) as bench:
                yield bench
    except OSError as error:
        raise FaultError(f"The board at {port.name} was lost: {error}. Check the cable.") from error
