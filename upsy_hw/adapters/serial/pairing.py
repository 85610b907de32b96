"""Pairing a rig file with a board, on purpose: each then holds the other's name or id."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from msgspec import structs

from upsy_hw.adapters.serial.finding import open_named, open_port
from upsy_hw.adapters.serial.memory import BoxMemory, new_id
from upsy_hw.adapters.serial.port import SerialPort
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.config.files import save_text
from upsy_hw.hardware.ownrig import with_board
from upsy_hw.hardware.rigfile import RigFile, refuse_misnamed
from upsy_hw.hardware.wiring import board_type
from upsy_hw.model.errors import InputError
from upsy_hw.model.rig import Rig


class Paired(NamedTuple):
    port: str
    id: str


def meet_new_box(draft: RigFile, pattern: RigFile, port: str) -> RigFile:
    """The board takes the name. It takes no wiring from a file that is yet to be edited."""
    rig = draft.rig
    board_type(rig)
    with closing(open_named(port)) as opened:
        visit = Visit(opened, rig)
        old = visit.memory
        if old and not (old.is_design or old.has_name_of(rig) or _is_built_as(old, pattern)):
            raise InputError(
                f'The board at {port} belongs to "{old.name}". Check --port. To take it on '
                f"purpose, drop --port, and then run: upsy rig rewire {rig.name} --port {port}"
            )
        memory = BoxMemory.of(rig, old.id if old else new_id())
        visit.store(structs.replace(memory, pins=old.pins if old else ()))
        return _naming(draft, opened, memory.id)


def meet_flashed_box(file: RigFile, port: str) -> None:
    """New firmware leaves a board's memory as it was, and nothing in that is overruled here."""

    def refuse(changes: list[str]) -> None:
        raise InputError(
            f"The board was not paired. {'. '.join(changes)}. Check the rig and --port. If they "
            f"are right, run: upsy rig rewire RIG --port {port}"
        )

    rewire(file, port, refuse)


def rewire(file: RigFile, port: str | None, approve: Callable[[list[str]], None]) -> Paired:
    """`approve` is told what would be overruled, if anything, and raises to prevent it."""
    rig = file.rig
    board_type(rig)
    refuse_misnamed(file)
    with closing(open_named(port) if port else open_port(rig, None)) as opened:
        visit = Visit(opened, rig)
        old = visit.memory
        if changes := list(_overruled(old, rig)):
            approve(changes)
        memory = BoxMemory.of(rig, old.id if old else new_id())
        visit.store(memory)
        if file.is_one_box and (named := _naming(file, opened, memory.id)).text != file.text:
            save_text(file.path, named.text)
        return Paired(opened.name, memory.id)


def _is_built_as(memory: BoxMemory, design: RigFile) -> bool:
    return memory.has_name_of(design.rig) and not design.is_one_box


def _naming(file: RigFile, port: SerialPort, board_id: str) -> RigFile:
    assert file.rig.board
    number = port.device.serial_number if port.device else file.rig.board.serial_number
    return with_board(file, board_id, number)


def _overruled(memory: BoxMemory | None, rig: Rig) -> Iterator[str]:
    assert rig.board
    if memory and not memory.is_design and not memory.has_name_of(rig):
        yield f'This board belongs to "{memory.name}"'
    if rig.board.id and not (memory and memory.id == rig.board.id):
        yield f'The file of "{rig.name}" names another board'
    if memory:
        yield from memory.disagreements(rig)
