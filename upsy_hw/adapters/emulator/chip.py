"""The emulated chip: firmware/emulator/chip.c, built on first use and called through ctypes."""

import ctypes
import hashlib
import platform
import struct
import subprocess
import weakref
from collections.abc import Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_uint, c_uint8, c_uint64, c_void_p
from functools import cache
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

from upsy_hw.config.files import replacing
from upsy_hw.model.errors import FaultError, InputError

INSTALL = "sudo apt-get install gcc pkg-config libsimavr-dev libelf-dev"
SERIAL = 255
"""Stands for a pin in the log, where the value is a byte that the chip sent."""
FLOATING = 2
"""The level of a pin that the chip does not drive."""


class Counts(ctypes.Structure):
    """Bytes that the receiver lost, and bytes written to the EEPROM."""

    _fields_ = (("overruns", c_uint64), ("eeprom_writes", c_uint64))


_ENTRY = struct.Struct("QII")
_FUNCTIONS = {
    "chip_new": (c_void_p, [c_char_p]),
    "chip_free": (None, [c_void_p]),
    "chip_load": (c_bool, [c_void_p, c_char_p]),
    "chip_run": (c_int, [c_void_p, c_uint64]),
    "chip_log": (c_void_p, [c_void_p]),
    "chip_cycle": (POINTER(c_uint64), [c_void_p]),
    "chip_memory": (POINTER(c_uint8), [c_void_p]),
    "chip_eeprom": (POINTER(c_uint8), [c_void_p]),
    "chip_flash": (POINTER(c_uint8), [c_void_p]),
    "chip_counts": (POINTER(Counts), [c_void_p]),
    "chip_baud": (c_uint, [c_void_p]),
    "chip_asleep_until": (c_uint64, [c_void_p]),
    "chip_send": (c_uint, [c_void_p, c_char_p, c_uint]),
    "chip_drive": (None, [c_void_p, c_int, c_bool]),
    "chip_apply": (None, [c_void_p, c_int, c_uint]),
    "chip_set_speaker": (None, [c_void_p, c_int]),
    "chip_reset": (None, [c_void_p, c_bool]),
    "chip_hang": (None, [c_void_p, c_bool]),
}


class Chip:
    """Its times are true nanoseconds, which its own clock misses by `clock_ppm`."""

    def __init__(self, mcu: str, image: Path, clock_ppm: float = 0) -> None:
        self._library = library = harness()
        self._handle = library.chip_new(mcu.encode())
        weakref.finalize(self, library.chip_free, self._handle).atexit = False
        self.load(image)
        self.memory = library.chip_memory(self._handle)
        self.eeprom = library.chip_eeprom(self._handle)
        self.flash = library.chip_flash(self._handle)
        self.counts: Counts = library.chip_counts(self._handle).contents
        self.now_ns = 0
        self._cycle_ns = 62.5 / (1 + clock_ppm / 1e6)
        self._cycle = library.chip_cycle(self._handle).contents
        self._log = library.chip_log(self._handle)

    def load(self, image: Path) -> None:
        """The chip starts in the image that was loaded last, which may be a bootloader."""
        if not self._library.chip_load(self._handle, bytes(image)):
            raise InputError(f"{image} is not a firmware image. Install upsy-hw again.")

    def run(self, until_ns: int) -> Iterator[tuple[int, int, int]]:
        """Run until then, or until 0.1 ms after the chip acts. Gives each time, pin and level."""
        cycle_ns = self._cycle_ns
        entries = self._library.chip_run(self._handle, int(until_ns / cycle_ns) + 1)
        if entries < 0:
            raise FaultError("The emulated chip crashed. Please report this as a bug.")
        self.now_ns = round(self._cycle.value * cycle_ns)
        log = _ENTRY.iter_unpack(ctypes.string_at(self._log, entries * _ENTRY.size))
        return ((round(cycle * cycle_ns), pin, value) for cycle, pin, value in log)

    @property
    def asleep_until_ns(self) -> int:
        return int(self._library.chip_asleep_until(self._handle) * self._cycle_ns)

    @property
    def baud(self) -> int:
        return int(self._library.chip_baud(self._handle))

    def send(self, data: bytes) -> int:
        """Put bytes on the chip's serial line. Gives how many found room."""
        return int(self._library.chip_send(self._handle, data, len(data)))

    def drive(self, pin: int, high: bool) -> None:
        self._library.chip_drive(self._handle, pin, high)

    def apply(self, channel: int, millivolts: int) -> None:
        """To an input of the converter."""
        self._library.chip_apply(self._handle, channel, millivolts)

    def set_speaker(self, pin: int) -> None:
        """Only the first edge of a sound at this pin ends a run."""
        self._library.chip_set_speaker(self._handle, pin)

    def reset(self, power: bool = False) -> None:
        """By the reset pin, or by a loss of power."""
        self._library.chip_reset(self._handle, power)

    def hang(self, interrupts: bool = False) -> None:
        self._library.chip_hang(self._handle, interrupts)


@cache
def harness() -> ctypes.CDLL:
    source = Path(str(files("upsy_hw.firmware"))) / "emulator" / "chip.c"
    asked = _output("pkg-config", "--cflags", "--libs", "simavr")
    version = _output("pkg-config", "--modversion", "simavr")
    key = hashlib.sha256(source.read_bytes() + f"{version}{platform.machine()}".encode())
    built = user_cache_path("upsy", appauthor=False) / f"chip-{key.hexdigest()[:16]}.so"
    if not built.exists():
        # Several sessions may build at once, so none is shown a half-written file.
        with replacing(built) as draft:
            _output("cc", "-O2", "-shared", "-fPIC", str(source), *asked.split(), f"-o{draft}")
    try:
        library = ctypes.CDLL(str(built))
    except OSError as error:
        raise InputError(f"Cannot load the emulator: {error}. Run: {INSTALL}") from error
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"The emulator needs simavr and a C compiler. Run: {INSTALL}") from error
