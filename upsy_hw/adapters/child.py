"""An adapter in a process of its own, which cannot outlive the task's."""

import secrets
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import cloudpickle
import zmq
from msgspec import Struct

from upsy_hw.adapters import Via
from upsy_hw.bus.task_side import TaskSide
from upsy_hw.config.usercode import imported_files
from upsy_hw.model.adapter import Setup
from upsy_hw.model.errors import FaultError, InputError, describe
from upsy_hw.model.events import Command, Event

CLOSING_LIMIT_S = 600.0
EXIT_GRACE_S = 1.0
_STDERR = 2


class ChildConfig(Struct, frozen=True):
    """Handed to the child through its standard input, which no other process can write to."""

    camera: str | None
    address: str
    routing_id: bytes
    search_path: list[str]
    user_files: dict[str, str]
    via_and_setup: bytes
    """Pickled apart, since users' classes can be found only with the two fields above."""


class ChildAdapter:
    def __init__(self, via: Via, setup: Setup, camera: str | None) -> None:
        try:
            packed = cloudpickle.dumps((via, setup))
        except Exception as error:
            raise InputError(
                f"The agent cannot be sent to the adapter's process ({describe(error)}). "
                "Open files and devices in its first act, not in its __init__."
            ) from error
        self._bus = TaskSide(setup.channels)
        self._bus.socket.bind("tcp://127.0.0.1:*")
        address = self._bus.socket.get_string(zmq.LAST_ENDPOINT)
        routing_id = secrets.token_hex(16).encode()
        config = ChildConfig(camera, address, routing_id, sys.path, imported_files(), packed)
        self._sound = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "upsy_hw.adapters"],
            stdin=subprocess.PIPE,
            stdout=_STDERR,
            start_new_session=True,  # Ctrl-C is for the task process, which closes in good order.
        )
        try:
            self._start(config, via.spec.name)
        except BaseException:
            self.close()
            raise
        self.source = self._bus.source

    def _start(self, config: ChildConfig, name: str) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            cloudpickle.dump(config, self._process.stdin)
            self._process.stdin.flush()
        while True:
            exited = self._process.poll() is not None
            if self._bus.accept(only=config.routing_id):
                self._sound = True
                return
            if exited:
                raise FaultError(f"The {name} adapter stopped as it started. See above.")

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        self._sound = False
        events = self._bus.step(commands, until_ns)
        self._sound = True
        return events

    def close(self) -> None:
        assert self._process.stdin is not None
        try:
            # A sound adapter may take its time, as when it has a video to finish.
            if self._bus.dismiss() and self._sound:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(CLOSING_LIMIT_S)
        finally:
            with suppress(BrokenPipeError):
                self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_GRACE_S)
            self._process.kill()
            self._process.wait()
            self._bus.close()
