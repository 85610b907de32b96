"""The boards' pins, and where a rig's parts are connected."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from upsy_hw.model.errors import InputError
from upsy_hw.model.rig import Panel, Pin, Rig

MATRIX_SIDE = 8
WHEEL_PINS = "D2", "D3"
"""They have an interrupt to themselves, which keeps up with a fast wheel."""
ANALOGUE_PINS = tuple(f"A{channel}" for channel in range(8))


class BoardType(Struct, frozen=True):
    image: Literal["uno", "mega"]
    mcu: str
    pins: dict[str, int]
    """From the name on the board to 8 × port + bit, with port A as 0."""
    input_ports: str
    """The ports with change interrupts, without which a press cannot be stamped."""
    speaker_pin: str
    """A timer toggles it, so that no interrupt can bend a tone."""
    max_tone_hz: int
    """Up to here, that timer is within 1% of any pitch."""
    max_outputs: int
    max_axes: int

    def inputs(self) -> list[str]:
        ports = {ord(letter) - ord("A") for letter in self.input_ports}
        return [name for name, code in self.pins.items() if code // 8 in ports]


def _pins(digital: str, analogue: str) -> dict[str, int]:
    return {
        f"{prefix}{number}": 8 * (ord(port_and_bit[0]) - ord("A")) + int(port_and_bit[1])
        for prefix, places in (("D", digital), ("A", analogue))
        for number, port_and_bit in enumerate(places.split())
    }


_UNO = BoardType(
    "uno",
    "atmega328p",
    _pins("D0 D1 D2 D3 D4 D5 D6 D7 B0 B1 B2 B3 B4 B5", "C0 C1 C2 C3 C4 C5"),
    "BCD",
    speaker_pin="D11",
    max_tone_hz=16_000,
    max_outputs=6,
    max_axes=0,
)
_MEGA = BoardType(
    "mega",
    "atmega2560",
    _pins(
        "E0 E1 E4 E5 G5 E3 H3 H4 H5 H6 B4 B5 B6 B7 J1 J0 H1 H0 D3 D2 D1 D0 A0 A1 A2 A3 A4 A5 A6 A7 "
        "C7 C6 C5 C4 C3 C2 C1 C0 D7 G2 G1 G0 L7 L6 L5 L4 L3 L2 L1 L0 B3 B2 B1 B0",
        "F0 F1 F2 F3 F4 F5 F6 F7 K0 K1 K2 K3 K4 K5 K6 K7",
    ),
    "BK",
    speaker_pin="D6",
    max_tone_hz=20_000,
    max_outputs=8,
    max_axes=3,
)
BOARD_TYPES = {"uno": _UNO, "nano": _UNO, "mega": _MEGA}


class Wire(Struct, frozen=True):
    pin: str
    part: str
    """Its place in the rig file."""
    role: Literal["input", "axis", "light", "pulser", "enable", "bus"]
    note: str = ""


def board_type(rig: Rig) -> BoardType:
    if rig.board is None:
        raise InputError(f'The rig "{rig.name}" has no [board]. Add one, with its parts\' pins.')
    return BOARD_TYPES[rig.board.type]


def pin_name(pin: Pin | None) -> str:
    name = "" if pin is None else str(pin).strip().upper()
    return f"D{name}" if name.isdigit() else name


def table_of(channel: str) -> str:
    """Where in the rig file one of `Rig.pulsers` is."""
    if channel.startswith("reward."):
        return channel.replace("reward", "dispensers", 1)
    return {"reward": "dispenser", "sync": "sync"}.get(channel, f"outputs.{channel}")


def light_places(panel: Panel) -> list[str]:
    """Each light's pin, row by row. On a matrix it is "M" and the light's bit among them all."""
    if panel.matrix is None:
        return [pin_name(light) for light in panel.lights]
    places, last = [], MATRIX_SIDE - 1
    for light in range(panel.size):
        row, column = divmod(light, panel.columns)
        if panel.mirrored:
            column = last - column
        for _ in range(panel.turns):
            row, column = column, last - row
        places.append(f"M{(panel.matrix * MATRIX_SIDE + row) * MATRIX_SIDE + last - column}")
    return places


class LightMap(Struct, frozen=True):
    """What holds a rig's lights: plain pins, then shift registers, then matrices."""

    plain: list[str]
    registers: int
    matrices: int

    @classmethod
    def of(cls, rig: Rig) -> "LightMap":
        places = [wire.pin for wire in wires(rig) if wire.role == "light"]
        on_chain = [int(place[1:]) for place in places if is_on_chain(place)]
        matrices = [panel.matrix for panel in rig.panels.values() if panel.matrix is not None]
        plain = [place for place in places if not is_on_chain(place)]
        return cls(plain, max(on_chain, default=-1) // 8 + 1, max(matrices, default=-1) + 1)

    @property
    def size_bytes(self) -> int:
        return self._chain_start // 8 + self.registers + MATRIX_SIDE * self.matrices

    @property
    def _chain_start(self) -> int:
        return -(-len(self.plain) // 8) * 8

    def bit(self, place: str) -> int:
        if place in self.plain:
            return self.plain.index(place)
        return self._chain_start + int(place[1:]) + (8 * self.registers if place[0] == "M" else 0)


def wires(rig: Rig) -> Iterator[Wire]:
    for name, part in rig.inputs().items():
        table = "buttons" if name in rig.buttons else "sensors"
        note = "closes to GND" if part.active_low else "at GND until pressed or broken"
        yield Wire(pin_name(part.pin), f"{table}.{name}.pin", "input", note)
    for name, button in rig.buttons.items():
        if button.lamp is not None:
            yield Wire(pin_name(button.lamp), f"buttons.{name}.lamp", "light", "LED and resistor")
    for name, panel in rig.panels.items():
        for number, light in enumerate(panel.lights):
            note = "LED and resistor, row {}, column {}".format(
                *(n + 1 for n in divmod(number, panel.columns))
            )
            yield Wire(pin_name(light), f"panels.{name}.lights", "light", note)
    for name, pulser in rig.pulsers().items():
        note = f"10 kΩ to {'5 V' if pulser.active_low else 'GND'} holds it off at start-up"
        yield Wire(pin_name(pulser.pin), f"{table_of(name)}.pin", "pulser", note)
    if rig.board_speaker:
        note = "through 10 kΩ and 1 µF to an amplifier"
        yield Wire(pin_name(rig.board_speaker.pin), "speaker.pin", "pulser", note)
    for name, axis in rig.axes.items():
        notes = ("the encoder's A", "the encoder's B") if axis.kind == "wheel" else ("0 to 5 V",)
        for pin, note in zip(axis.pins, notes, strict=False):
            yield Wire(pin_name(pin), f"axes.{name}.pins", "axis", note)
    if chain := rig.chain:
        yield Wire(pin_name(chain.data), "chain.data", "bus", "SER of the first 74HC595")
        yield Wire(pin_name(chain.clock), "chain.clock", "bus", "SRCLK of each")
        yield Wire(pin_name(chain.latch), "chain.latch", "bus", "RCLK of each")
        yield Wire(pin_name(chain.enable), "chain.enable", "enable", "OE of each; 10 kΩ to 5 V")
    if matrices := rig.matrices:
        yield Wire(pin_name(matrices.data), "matrices.data", "bus", "DIN of the first MAX7219")
        yield Wire(pin_name(matrices.clock), "matrices.clock", "bus", "CLK of each")
        yield Wire(pin_name(matrices.load), "matrices.load", "enable", "CS of each; 10 kΩ to 5 V")


def wiring_table(rig: Rig) -> list[Wire]:
    """In the order of the pins, and then each matrix in its place along their chain."""
    wired = (wire for wire in wires(rig) if wire.pin)
    return sorted(wired, key=lambda w: ("DAQ".find(w.pin[0]), len(w.pin), w.pin)) + [
        Wire(f"matrix {panel.matrix}", f"panels.{name}", "light", "DOUT goes to the next one's DIN")
        for name, panel in rig.panels.items()
        if panel.matrix is not None
    ]


def is_on_chain(place: str) -> bool:
    return bool(re.fullmatch(r"Q(0|[1-9][0-9]{0,2})", place))
