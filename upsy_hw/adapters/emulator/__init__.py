"""The real firmware image on an emulated chip, behind the same adapter as a physical rig."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from upsy_hw.adapters.emulator.box import Box, Trace
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.emulator.server import Server
from upsy_hw.adapters.emulator.subject import Finger, Subject
from upsy_hw.adapters.interfaces import Emulator
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.adapters.serial.port import Port, SerialPort
from upsy_hw.model.adapter import Setup
from upsy_hw.model.agent import Agent
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import FaultError, InputError
from upsy_hw.model.events import Command, Event
from upsy_hw.model.mind import briefed
from upsy_hw.model.needs import Needs
from upsy_hw.model.rig import Rig
from upsy_hw.model.time import to_ns, to_s


class EmulatorAdapter:
    def __init__(
        self,
        setup: Setup,
        subject: Subject,
        perception: Literal["symbols", "pixels"],
        details: dict[str, Any],
        settings: Emulator,
    ) -> None:
        assert setup.rig is not None
        self._check_board: Callable[[], None] = lambda: None
        with ExitStack() as stack:
            trace = stack.enter_context(pin_file(Path(settings.pins))) if settings.pins else None
            box = Box(setup.rig, subject, trace, settings.clock_ppm)
            port: Port
            if settings.pace == "wall":
                port = SerialPort(self._serve(box, stack))
            else:
                port = LockStepPort(box, setup.seed, settings.noise, to_ns(settings.jitter_s))
            self._serial = SerialAdapter(setup.rig, port, setup.seed, setup.channels)
            stack.callback(self._serial.close)
            self.close = stack.pop_all().close
        board = self._serial.source
        self.source = replace(board, perception=perception, details=board.details | details)

    def step(self, commands: Sequence[Command], until_ns: int) -> Sequence[Event]:
        events = self._serial.step(commands, until_ns)
        self._check_board()
        return events

    def _serve(self, box: Box, stack: ExitStack) -> str:
        server = Server(box)
        serving = stack.enter_context(ThreadPoolExecutor(1, "emulator")).submit(server.serve)
        stack.callback(setattr, server, "stopping", True)
        self._check_board = lambda: serving.result() if serving.done() else None
        return server.url


def connect(setup: Setup, settings: Emulator) -> EmulatorAdapter:
    if settings.pace == "wall" and (settings.noise or settings.jitter_s):
        raise InputError("--via emulator: noise and jitter_s work only in lock step. Drop pace.")
    if setup.agent is None:
        raise InputError(
            "The emulated box is empty. Put a program in it with --agent (say, ideal)."
        )
    assert setup.rig is not None
    finger = Finger(setup.agent, setup.rig, setup.channels)
    return EmulatorAdapter(setup, finger, "symbols", {}, settings)


def connect_subject(
    setup: Setup,
    subject: Subject,
    perception: Literal["symbols", "pixels"],
    details: dict[str, Any] | None = None,
) -> EmulatorAdapter:
    """The emulated board in lock step with any subject at its pins, such as a robot."""
    return EmulatorAdapter(setup, subject, perception, details or {}, Emulator())


@contextmanager
def at_any_part(agent: Agent, rig: Rig, needs: Needs | None = None) -> Iterator[Finger]:
    """An agent in a box that any session may use, so that it can reach every sensor and axis."""
    needs = replace(needs or Needs(), screens=())
    whole = replace(needs, sensors=rig.subjects_sensors(), axes=tuple(rig.axes))
    with briefed(agent, Channels.of(needs, rig)):
        yield Finger(agent, rig, Channels.of(whole, rig))


@contextmanager
def pin_file(path: Path) -> Iterator[Trace]:
    """Writes a line `time_s,channel,level` at once for each change."""
    try:
        file = path.open("wb", buffering=0)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the path.") from error

    def trace(time_ns: int, channel: str, level: int) -> None:
        try:
            file.write(f"{to_s(time_ns):.7f},{channel},{level}\n".encode())
        except OSError as error:
            raise FaultError(f"Cannot write {path}: {error.strerror}.") from error

    with file:
        yield trace
