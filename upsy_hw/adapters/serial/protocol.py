"""The packets of firmware/PROTOCOL.md."""

import struct
from binascii import crc_hqx
from enum import IntEnum

from cobs import cobs

PROTOCOL_VERSION = 2
FAST_BAUD, SLOW_BAUD = 1_000_000, 115_200
TICK_NS = 500
HEADER_BYTES = 3
MAX_WIRE_BYTES = 52
BOARD_IMAGES = {1: "uno", 2: "mega"}
RESET_CAUSES = {1: "power", 8: "watchdog", 4: "brown-out", 2: "reset pin"}
ACTIVE_LOW = 0x80
IN_PULSE = 0x80
INDEX_MASK = 0x0F
"""Of an ENDED's or DENIED's index. The rest is its `Cause`."""
AXIS_BITS = 2
WHEEL = 0x80
MAX_BATCH = 8
MIN_SPAN_TICKS, MAX_SPAN_TICKS = 2000, 2_000_000_000
CYCLES_PER_S = 16_000_000


class ToBoard(IntEnum):
    HELLO = 0x01
    PROBE = 0x02
    ACK = 0x03
    RECALL = 0x04
    STORE = 0x05
    ADD_INPUT = 0x10
    ADD_OUTPUT = 0x11
    ADD_LIGHT = 0x12
    SET_CHAIN = 0x13
    SET_MATRICES = 0x14
    SET_LAMPS = 0x15
    ADD_REFLEX = 0x16
    ADD_AXIS = 0x17
    SHOW = 0x20
    PULSE = 0x21
    CANCEL = 0x22
    HANG = 0x23
    TRAIN = 0x24
    WATCH = 0x25


class ToHost(IntEnum):
    GREETING = 0x81
    STATUS = 0x82
    MEMORY = 0x83
    PRESSED = 0x90
    SHOWN = 0x91
    PULSED = 0x92
    DONE = 0x93
    REFUSED = 0x94
    CUT = 0x95
    LAPSED = 0x96
    OVERFLOWED = 0x97
    REJECTED = 0x98
    SPIKED = 0x99
    RELEASED = 0x9A
    STARTED = 0x9B
    ENDED = 0x9C
    DENIED = 0x9D
    MOVED = 0x9E
    SAMPLED = 0x9F


class Role(IntEnum):
    PLAIN = 0
    STEADY = 1
    DISPENSER = 2
    SPEAKER = 3


class Cause(IntEnum):
    NONE = 0
    CAP = 0x20
    CUT = 0x40
    LIMIT = 0x80


class Trigger(IntEnum):
    PRESS = 0x00
    LIT_PRESS = 0x10
    PROMPT = 0x20
    REWARD = 0x21
    PULSE = 0x30


GREETING_BODY = struct.Struct("<BBIHBI6s")
STATUS_BODY = struct.Struct("<BIHHH")
EVENT_BODY = struct.Struct("<BI")
MOVED_REST = struct.Struct("<i")
SAMPLED_REST = struct.Struct(f"<i{MAX_BATCH - 1}h")
TRAIN_BODY = struct.Struct("<BHIIII")
WATCH_BODY = struct.Struct("<B?ii")

BoardCommand = tuple[ToBoard, bytes]
"""A command to the board: its type and its body."""


def encode(kind: int, number: int, ack: int, body: bytes = b"") -> bytes:
    packet = bytes((kind, number, ack)) + body
    stuffed: bytes = cobs.encode(packet + checksum(packet))
    return stuffed + b"\0"


def other_baud(baud: int) -> int:
    return SLOW_BAUD if baud == FAST_BAUD else FAST_BAUD


def lead_in(baud: int) -> bytes:
    """Zeros to go before packets that a bootloader may hear, after a reset that nobody has seen.

    Optiboot listens at the slow rate, and erases the firmware if it reads a first byte of 0x64.
    These last for two of its bytes, which are no command, and so send it back to the firmware.
    """
    return bytes(2 * baud // SLOW_BAUD + 2)


class Decoder:
    """Finds the sound packets in a stream of any bytes, in constant memory."""

    def __init__(self) -> None:
        self.damaged = 0
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        *pieces, rest = (self._unfinished + data).split(b"\0")
        self._unfinished = rest[: MAX_WIRE_BYTES + 1]
        packets = []
        for piece in filter(None, pieces):
            if packet := _decode(piece):
                packets.append(packet)
            else:
                self.damaged += 1
        return packets


def _decode(piece: bytes) -> bytes | None:
    if not 1 + HEADER_BYTES + 2 <= len(piece) <= MAX_WIRE_BYTES:
        return None
    try:
        checked: bytes = cobs.decode(piece)
    except cobs.DecodeError:
        return None
    return checked[:-2] if checksum(checked[:-2]) == checked[-2:] else None


def checksum(packet: bytes) -> bytes:
    return crc_hqx(packet, 0xFFFF).to_bytes(2, "little")
