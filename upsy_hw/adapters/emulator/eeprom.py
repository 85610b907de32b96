"""An emulated board's EEPROM, as firmware/core/memory.c leaves it."""

from upsy_hw.adapters.emulator.chip import Chip
from upsy_hw.adapters.serial.memory import BoxMemory
from upsy_hw.adapters.serial.protocol import checksum
from upsy_hw.model.rig import Rig

MEMORY_ADDRESS, COPIES = 4, 2


def remember(chip: Chip, rig: Rig, board_id: str) -> None:
    """Make a chip that has yet to start the board of this rig."""
    assert rig.board
    body = BoxMemory.of(rig, rig.board.id or board_id).pack()
    for address, byte in enumerate((body + checksum(body)) * COPIES, MEMORY_ADDRESS):
        chip.eeprom[address] = byte
