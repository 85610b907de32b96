"""A byte stream to a board, with the clock that the host keeps for it."""

import select
import socket
import sys
import time
from contextlib import ExitStack, suppress
from hashlib import sha256
from typing import Literal, Protocol

import serial
from filelock import FileLock
from platformdirs import user_cache_path

from upsy_hw.adapters.serial import usb
from upsy_hw.adapters.serial.protocol import FAST_BAUD, SLOW_BAUD
from upsy_hw.hardware.host_clock import host_now_ns
from upsy_hw.hardware.portnames import port_name
from upsy_hw.model.time import to_ns, to_s

BOOTLOADER_NS = to_ns(2.5)
_GLANCE_S = 0.002


class Port(Protocol):
    """`reopen`, `read` and `write` raise OSError when the board is out of reach."""

    name: str
    clock: Literal["simulated", "wall"]
    baud: int
    bootloader_ns: int
    """How long a bootloader may yet be listening. Bytes would keep it waiting."""
    seal: bytes | None
    """That of the board which was admitted here. No other may take its place."""

    def now_ns(self) -> int: ...

    def read(self, until_ns: int) -> bytes:
        """What has arrived, as soon as anything has, or nothing by `until_ns`."""

    def write(self, data: bytes) -> None: ...

    def sleep(self, until_ns: int) -> None: ...

    def reopen(self) -> None: ...

    def rule_out(self) -> None:
        """The last reopening led to another board, which is to be left alone from now on."""

    def close(self) -> None: ...


class SerialPort:
    """A device or a pyserial URL. A USB device is found again under any new name."""

    clock: Literal["simulated", "wall"] = "wall"

    def __init__(self, name: str) -> None:
        self.seal: bytes | None = None
        self.device = device = usb.device_at(name)
        self._whereabouts = usb.Whereabouts(device) if device else None
        self._baud = SLOW_BAUD if device and not device.is_fast else FAST_BAUD
        self._open(device.name if device else name)

    def _open(self, name: str) -> None:
        with ExitStack() as stack:
            if "://" not in name:
                stack.enter_context(_lock(name))
            self._serial = serial.serial_for_url(
                name, self._baud, timeout=0, write_timeout=0.5, exclusive=True
            )
            stack.callback(self._serial.close)
            self._held = stack.pop_all()
        self.name, self.bootloader_ns = name, 0 if "://" in name else BOOTLOADER_NS
        # An FTDI bridge and TCP would each hold a short packet back for many milliseconds.
        if sys.platform != "win32":
            with suppress(AttributeError, NotImplementedError, ValueError):
                self._serial.set_low_latency_mode(True)
        if connection := getattr(self._serial, "_socket", None):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._descriptor: int | None = self._serial.fileno()
        except OSError:
            # A Windows port cannot be selected, and each change of its timeout sets it up anew.
            self._descriptor, self._serial.timeout = None, _GLANCE_S

    @property
    def baud(self) -> int:
        return self._baud

    @baud.setter
    def baud(self, baud: int) -> None:
        try:
            self._serial.baudrate = self._baud = baud
        except ValueError as error:
            raise OSError(f"its driver refuses {baud} baud") from error

    def now_ns(self) -> int:
        return host_now_ns()

    def read(self, until_ns: int) -> bytes:
        if self._descriptor is None:
            return self._serial.read(self._serial.in_waiting or 1)
        wait_s = max(0, to_s(until_ns - self.now_ns()))
        ready, _, _ = select.select([self._descriptor], [], [], wait_s)
        return self._serial.read(4096) if ready else b""

    def write(self, data: bytes) -> None:
        self._serial.write(data)

    def sleep(self, until_ns: int) -> None:
        time.sleep(max(0, to_s(until_ns - self.now_ns())))

    def reopen(self) -> None:
        self.close()
        if not self._whereabouts:
            self._open(self.name)
            return
        for device in self._whereabouts.candidates():
            with suppress(OSError):
                self._open(device.name)
                self.device = device
                return
        raise OSError("it is not plugged in")

    def rule_out(self) -> None:
        if self._whereabouts and self.device:
            self._whereabouts.rule_out(self.device)

    def close(self) -> None:
        with suppress(OSError):
            self._held.close()


def _lock(name: str) -> FileLock:
    """Is held before the port is opened, since opening may reset a board that is in a session.

    It lies outside UPSY_HOME, as the ports belong to the computer.
    """
    key = sha256(port_name(name).encode()).hexdigest()[:16]
    path = user_cache_path("upsy", appauthor=False) / "ports" / f"{key}.lock"
    return FileLock(path, blocking=False, thread_local=False)
