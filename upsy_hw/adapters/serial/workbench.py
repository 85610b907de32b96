"""Work on a rig outside any session: trying its parts, flushing it and pulsing it for weighing."""

import math
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Literal

from msgspec import Struct, structs

from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import Report, establish
from upsy_hw.adapters.serial.memory import BoxMemory, new_id
from upsy_hw.adapters.serial.port import Port
from upsy_hw.adapters.serial.protocol import ToHost
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Show
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns

PROBES = 200
_ENDINGS = ToHost.DONE, ToHost.REFUSED, ToHost.CUT
_SLACK_S = 3


class Check(Struct, frozen=True):
    """`driven` is for a part that the board cannot sense: only someone watching can pass it."""

    name: str
    result: Literal["passed", "failed", "driven"]
    detail: str


class Workbench:
    def __init__(self, rig: Rig, port: Port) -> None:
        self._rig, self._port = rig, port
        self._layout = Layout(rig)
        assert rig.board
        # Someone is watching the box, so a blank board may learn its wiring here.
        if not (visit := Visit(port, rig)).memory and not rig.board.id:
            visit.store(BoxMemory.of(rig, new_id()))
        self._link = establish(port, self._layout)
        self._reports: deque[Report] = deque()
        self._presses: list[str] = []

    def close(self) -> None:
        self._link.close()

    def pulse(self, output: str) -> None:
        """Give one pulse, and wait out its gap."""
        pulser, index = self._rig.pulsers()[output], self._layout.outputs.index(output)
        self._link.send(self._layout.pulse(output, 1))
        limit_s = (pulser.pulse_ms + pulser.gap_ms) / 1000 + _SLACK_S
        end = self._await(lambda report: report.kind in _ENDINGS and report.part == index, limit_s)
        if not end or end.kind is not ToHost.DONE:
            raise FaultError(f'The board did not finish a pulse of "{output}". Try again.')

    def walk(self, dwell_s: float, wait_s: float, tell: Callable[[str], None]) -> Iterator[Check]:
        """Each part in turn. `tell` says what to watch or do."""
        rig = self._rig
        yield self._measure_link()
        for name, size in rig.lights().items():
            tell(f'Watch the panel "{name}": one light at a time, row by row.')
            for light in range(size):
                self._show(Show(0, 0, {name: (0,) * light + (1,)}))
                self._await(lambda _: False, dwell_s)
            yield Check(f"panel {name}", "driven", f"{size} lights")
        for name in rig.inputs():
            if name != rig.dispenser.drop_sensor:
                tell(f'Press "{name}", which is lit.' if name in rig.buttons else f'Trip "{name}".')
                yield self._try_input(name, wait_s)
        self._show(Show(0, 0))
        for name, pulser in rig.pulsers().items():
            tell(f'One pulse of "{name}".')
            self._presses.clear()
            self.pulse(name)
            if name != "reward" or not (sensor := rig.dispenser.drop_sensor):
                yield Check(f"output {name}", "driven", f"one pulse of {pulser.pulse_ms:g} ms")
            elif sensor in self._presses:
                yield Check("output reward", "passed", "a drop was sensed")
            else:
                yield Check("output reward", "failed", "no drop was sensed: jammed or empty?")

    def _measure_link(self) -> Check:
        link, trips_ms = self._link, []
        for _ in range(PROBES):
            asked_ns = self._port.now_ns()
            while not any(r.kind is ToHost.STATUS for r in link.exchange(asked_ns + to_ns(60), 0)):
                pass
            trips_ms.append((self._port.now_ns() - asked_ns) / 1e6)
        assert link.greeting
        detail = (
            f"round trip {statistics.median(trips_ms):.2f} ms, at worst {max(trips_ms):.2f} ms, "
            f"in {PROBES}; {link.damaged} damaged packets; build {link.greeting.build}"
        )
        return Check("link", "failed" if link.damaged > PROBES / 100 else "passed", detail)

    def _try_input(self, name: str, wait_s: float) -> Check:
        title, index = f"input {name}", self._layout.inputs.index(name)
        self._show(Show(0, 0, lit=(name,) if name in self._rig.buttons else ()))
        self._presses.clear()
        if self._await(lambda _: name in self._presses, wait_s):
            return Check(title, "passed", "pressed")
        status = self._await(lambda report: report.kind is ToHost.STATUS, _SLACK_S)
        if status and status.part >> index & 1:
            return Check(title, "failed", "always held: stuck, or is active_low wrong?")
        if self._presses:
            return Check(title, "failed", f'"{self._presses[0]}" came instead: wires swapped?')
        return Check(title, "failed", f"not pressed in {wait_s:g} s")

    def _show(self, frame: Show) -> None:
        self._link.send(self._layout.show(frame))
        if not self._await(lambda report: report.kind is ToHost.SHOWN, _SLACK_S):
            raise FaultError("The board did not show a frame. Check the cable.")

    def _await(self, wanted: Callable[[Report], bool], limit_s: float) -> Report | None:
        until_ns = self._port.now_ns() + to_ns(limit_s)
        while self._reports or self._port.now_ns() < until_ns:
            if not self._reports:
                self._reports.extend(self._link.exchange(until_ns))
                continue
            report = self._reports.popleft()
            if report.kind is ToHost.PRESSED:
                self._presses.append(self._layout.inputs[report.part])
            if wanted(report):
                return report
        return None


@contextmanager
def workbench(rig: Rig, port: Port, pulse_ms: float | None = None) -> Iterator[Workbench]:
    """The rig with no reflexes. With `pulse_ms`, its dispenser has that width and no cap."""
    dispenser = rig.dispenser
    if pulse_ms is not None:
        most = math.ceil(120_000 / (pulse_ms + dispenser.gap_ms)) + dispenser.max_pulses_per_minute
        dispenser = structs.replace(
            dispenser, pulse_ms=pulse_ms, calibration=None, max_pulses_per_minute=min(most, 60_000)
        )
    plain = structs.replace(rig, dispenser=dispenser, reflexes=[])
    try:
        with closing(port), closing(Workbench(plain, port)) as bench:
            yield bench
    except OSError as error:
        raise FaultError(f"The board at {port.name} was lost: {error}. Check the cable.") from error
