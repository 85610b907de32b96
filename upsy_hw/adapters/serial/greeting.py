"""What a board says of itself, and whether this host and this rig can use it."""

from typing import NamedTuple

from upsy_hw.adapters.serial import protocol
from upsy_hw.model.errors import InputError


class Greeting(NamedTuple):
    protocol: int
    board: str
    build: str
    boots: int
    reset_cause: str
    id: str


class Greeted(NamedTuple):
    greeting: Greeting
    token: int
    seal: bytes
    """The id and the checksum of what the board remembers."""


def read_greeting(body: bytes, port_name: str, image: str) -> Greeted | None:
    """None for a body that is damaged."""
    if body and body[0] != protocol.PROTOCOL_VERSION:
        fix = f"Load the new firmware with: upsy rig flash RIG --port {port_name}"
        if body[0] > protocol.PROTOCOL_VERSION:
            fix = "Upgrade upsy-hw."
        raise InputError(
            f"The board at {port_name} speaks version {body[0]} of the serial protocol, "
            f"but this upsy-hw speaks version {protocol.PROTOCOL_VERSION}. {fix}"
        )
    if len(body) != protocol.GREETING_BODY.size:
        return None
    version, number, build, boots, flags, token, seal = protocol.GREETING_BODY.unpack(body)
    cause = next((name for bit, name in protocol.RESET_CAUSES.items() if flags & bit), "")
    board = protocol.BOARD_IMAGES.get(number, f"board {number}")
    if board != image:
        raise InputError(
            f'The board at {port_name} is of the type "{board}", but the rig file is for '
            f'"{image}". Check --rig and --port.'
        )
    greeting = Greeting(version, board, f"{build:08x}", boots, cause, seal[:4].hex())
    return Greeted(greeting, token, seal)
