"""What a board remembers of its box, and whether a rig file agrees with that."""

import secrets
import struct
from binascii import crc32
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self

from msgspec import Struct

from upsy_hw.adapters.serial.protocol import ACTIVE_LOW
from upsy_hw.hardware.rigfile import shipped_folder
from upsy_hw.hardware.wiring import board_type, pin_name
from upsy_hw.model.rig import Dispenser, Rig

_PLACES, _NO_PIN, _NAME_BYTES = 8, b"\xff", 24
_BODY = struct.Struct(f"<4s{_PLACES}sBI{_NAME_BYTES}s")
MEMORY_BYTES = _BODY.size


class HeldPin(NamedTuple):
    """An output that the board holds off from the moment it starts."""

    code: int
    active_low: bool
    dispenses: bool


class BoxMemory(Struct, frozen=True):
    id: str
    """Drawn at random when the board is first met, so it tells any two boards apart."""
    name: str
    """The rig's, cut short if it is long."""
    name_crc: int
    pins: tuple[HeldPin, ...]
    """There are none while the box's wiring has yet to be told."""

    @classmethod
    def of(cls, rig: Rig, board_id: str) -> Self:
        codes = board_type(rig).pins
        pins = tuple(
            HeldPin(codes[pin_name(part.pin)], part.active_low, isinstance(part, Dispenser))
            for part in rig.pulsers().values()
        )
        if speaker := rig.board_speaker:
            pins += (HeldPin(codes[pin_name(speaker.pin)], active_low=False, dispenses=False),)
        name = rig.name.encode()
        return cls(board_id, name[:_NAME_BYTES].decode(errors="ignore"), crc32(name), pins)

    @classmethod
    def unpack(cls, body: bytes) -> Self:
        board_id, codes, dispensers, name_crc, name = _BODY.unpack(body)
        pins = tuple(
            HeldPin(code & ~ACTIVE_LOW, bool(code & ACTIVE_LOW), bool(dispensers >> place & 1))
            for place, code in enumerate(codes.rstrip(_NO_PIN))
        )
        return cls(board_id.hex(), name.rstrip(b"\0").decode(errors="replace"), name_crc, pins)

    def pack(self) -> bytes:
        codes = bytes(pin.code | ACTIVE_LOW * pin.active_low for pin in self.pins)
        dispensers = sum(pin.dispenses << place for place, pin in enumerate(self.pins))
        return _BODY.pack(
            bytes.fromhex(self.id),
            codes.ljust(_PLACES, _NO_PIN),
            dispensers,
            self.name_crc,
            self.name.encode(),
        )

    @property
    def is_design(self) -> bool:
        """Whether the board knows only which shipped rig it was built as, and so is nobody's."""
        return self.name in _designs()

    def has_name_of(self, rig: Rig) -> bool:
        return self.name_crc == crc32(rig.name.encode())

    def is_box_of(self, rig: Rig) -> bool:
        assert rig.board
        return self.has_name_of(rig) and rig.board.id in ("", self.id)

    def disagreements(self, rig: Rig) -> Iterator[str]:
        """Where the rig file would drive a dispenser wrongly, or hold any output on."""
        if not self.pins:
            return
        names = {code: name for name, code in board_type(rig).pins.items()}
        held = {pin.code: pin for pin in self.pins}
        wanted = {pin.code: pin for pin in self.of(rig, self.id).pins}
        for code in sorted(held.keys() | wanted.keys()):
            old, new = held.get(code), wanted.get(code)
            if old != new and ((old and new) or any(pin and pin.dispenses for pin in (old, new))):
                name = names.get(code, "a pin of another type of board")
                yield f"{name} is {_role(old)} on the board, but {_role(new)} in the file"


def new_id() -> str:
    """Never 0, which is what a blank board greets with."""
    return f"{1 + secrets.randbelow(2**32 - 1):08x}"


def _role(pin: HeldPin | None) -> str:
    if pin is None:
        return "no output"
    part = "the dispenser" if pin.dispenses else "an output"
    return f"{part} with active_low = {str(pin.active_low).lower()}"


@cache
def _designs() -> frozenset[str]:
    return frozenset(path.stem for path in shipped_folder().glob("*.toml"))
