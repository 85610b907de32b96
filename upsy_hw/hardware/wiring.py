"""The boards' pins, where a rig's parts are connected, and what cannot be wired."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.rig import Panel, Pin, Rig

# The firmware's limits.
MAX_INPUTS, MAX_PULSERS, MAX_REFLEXES, MAX_PLAIN_LIGHTS, MAX_PICTURE_BYTES = 16, 6, 8, 32, 44
MAX_VALVE_MS = 2000
MATRIX_SIDE = 8


class BoardType(Struct, frozen=True):
    image: Literal["uno", "mega"]
    mcu: str
    pins: dict[str, int]
    """From the name on the board to 8 × port + bit, with port A as 0."""
    input_ports: str
    """The ports with change interrupts, without which a press cannot be stamped."""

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
)
BOARD_TYPES = {"uno": _UNO, "nano": _UNO, "mega": _MEGA}


class Wire(Struct, frozen=True):
    pin: str
    part: str
    """Its place in the rig file."""
    role: Literal["input", "light", "pulser", "enable", "bus"]
    note: str = ""


def board_type(rig: Rig) -> BoardType:
    if rig.board is None:
        raise InputError(f'The rig "{rig.name}" has no [board]. Add one, with its parts\' pins.')
    return BOARD_TYPES[rig.board.type]


def pin_name(pin: Pin | None) -> str:
    name = "" if pin is None else str(pin).strip().upper()
    return f"D{name}" if name.isdigit() else name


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
        on_chain = [int(place[1:]) for place in places if _is_on_chain(place)]
        matrices = [panel.matrix for panel in rig.panels.values() if panel.matrix is not None]
        plain = [place for place in places if not _is_on_chain(place)]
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
        table = {"reward": "dispenser", "sync": "sync"}.get(name, f"outputs.{name}")
        note = f"10 kΩ to {'5 V' if pulser.active_low else 'GND'} holds it off at start-up"
        yield Wire(pin_name(pulser.pin), f"{table}.pin", "pulser", note)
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


def wiring_problems(rig: Rig) -> list[str]:
    """Everything that stands between this rig file and a working box."""
    if rig.board is None:
        return []
    checks = _name_problems, _pin_problems, _light_problems, _part_problems, _cap_problems
    return [problem for check in checks for problem in check(rig)]


def _is_on_chain(place: str) -> bool:
    return bool(re.fullmatch(r"Q(0|[1-9][0-9]{0,2})", place))


def _name_problems(rig: Rig) -> Iterator[str]:
    for name in (*rig.panels, *rig.inputs(), *rig.outputs):
        if not re.fullmatch(r"[\w-]+", name):
            yield f'"{name}" cannot name a part. Use letters, digits, - and _.'
    for name in rig.sensors.keys() & rig.buttons.keys():
        yield f'"{name}" is both a button and a sensor. Rename one.'
    for name in (rig.inputs().keys() | rig.outputs.keys()) & {"reward", "prompt", "sync"}:
        yield f'The name "{name}" is reserved. Rename that part.'
    if rig.penalty is not None and rig.penalty not in rig.outputs:
        yield f"penalty: {unknown('output', rig.penalty, rig.outputs)}"
    if (sensor := rig.dispenser.drop_sensor) is not None and sensor not in rig.sensors:
        yield f"dispenser.drop_sensor: {unknown('sensor', sensor, rig.sensors)}"
    triggers = [*rig.inputs(), "prompt", "reward"]
    for number, reflex in enumerate(rig.reflexes, 1):
        if reflex.on not in triggers:
            yield f"reflexes.{number}.on: {unknown('trigger', reflex.on, triggers)}"
        elif reflex.when_lit and reflex.on not in rig.buttons:
            yield f"reflexes.{number}: only a button can be lit. Drop when_lit."
        if reflex.output in ("reward", rig.penalty):
            yield (
                f"reflexes.{number}.output: a reflex cannot reward or penalise, since that would "
                "bypass the session's limits. Give it an output of its own."
            )
        elif reflex.output not in rig.outputs:
            yield f"reflexes.{number}.output: {unknown('output', reflex.output, rig.outputs)}"


def _pin_problems(rig: Rig) -> Iterator[str]:
    board = board_type(rig)
    users: dict[str, str] = {}
    for wire in wires(rig):
        pin, part = wire.pin, wire.part
        if not pin:
            yield f'{part} is missing. Add it, as in pin = "D7".'
        elif pin in users:
            yield f"{pin} is used twice, by {users[pin]} and {part}. Move one of them."
        elif _is_on_chain(pin):
            if wire.role != "light":
                yield f"{part}: only lights and lamps can be on the chain. Use a pin of the board."
        elif pin not in board.pins:
            last_digital = [name for name in board.pins if name[0] == "D"][-1]
            choices = f"D2 to {last_digital} and A0 to {list(board.pins)[-1]}"
            yield f"{part}: this board has no pin {pin}. It has {choices}."
        elif pin in ("D0", "D1"):
            yield f"{part}: {pin} is reserved for the serial link. Use another pin."
        elif pin == "D13" and wire.role != "bus":
            yield (
                f"{part}: D13 has the board's own LED, which the bootloader flashes at every "
                "reset. Use it only for the data or clock of a chain or matrices."
            )
        elif wire.role == "input" and pin not in board.inputs():
            free = ", ".join(name for name in board.inputs() if name != "D13")
            yield f"{part}: {pin} has no change interrupt to stamp a press. Use one of {free}."
        users.setdefault(pin, part)


def _light_problems(rig: Rig) -> Iterator[str]:
    users: dict[int, str] = {}
    for name, panel in rig.panels.items():
        if panel.matrix is None:
            if len(panel.lights) != panel.size:
                yield (
                    f"panels.{name} has {panel.size} lights but {len(panel.lights)} pins. "
                    "List each in `lights`, row by row, or name a `matrix`."
                )
        elif panel.lights:
            yield f"panels.{name} has both `lights` and a `matrix`. Keep one."
        elif max(panel.rows, panel.columns) > MATRIX_SIDE:
            yield f"panels.{name} does not fit an 8×8 matrix. Give it fewer rows or columns."
        elif (other := users.setdefault(panel.matrix, name)) != name:
            yield f"Matrix {panel.matrix} is used twice, by panels {other} and {name}. Move one."
    for name, button in rig.buttons.items():
        if button.lamp is None:
            yield f"buttons.{name}.lamp is missing. A subject must see which buttons are lit."
    picture = LightMap.of(rig)
    if picture.registers and not rig.chain:
        yield "Some lights are on a 74HC595 chain. Add [chain], with its pins."
    if picture.matrices and not rig.matrices:
        yield "Some panels are on a MAX7219 matrix. Add [matrices], with its pins."
    if len(picture.plain) > MAX_PLAIN_LIGHTS:
        yield f"At most {MAX_PLAIN_LIGHTS} lights can be on plain pins. Put some on a chain."
    if picture.size_bytes > MAX_PICTURE_BYTES:
        yield f"The board holds at most {8 * MAX_PICTURE_BYTES} lights, unused places included."


def _part_problems(rig: Rig) -> Iterator[str]:
    tones = [output for output in rig.outputs.values() if output.frequency_hz]
    for what, count, limit in (
        ("buttons and sensors", len(rig.inputs()), MAX_INPUTS),
        ("outputs, with the dispenser and sync", len(rig.pulsers()), MAX_PULSERS),
        ("reflexes", len(rig.reflexes), MAX_REFLEXES),
        ("outputs with a frequency_hz", len(tones), 1),
    ):
        if count > limit:
            yield f"There are {count} {what}, but the board takes {limit}. Remove some."
    if any(tone.steady for tone in tones):
        yield "An output with a frequency_hz cannot be steady. Drop one of the two."
    if rig.dispenser.kind != "hopper" and rig.dispenser.pulse_ms > MAX_VALVE_MS:
        yield f"dispenser.pulse_ms is over {MAX_VALVE_MS}, which only a hopper may be. Lower it."


def _cap_problems(rig: Rig) -> Iterator[str]:
    """The board refuses a train whole if it would pass its output's cap."""
    pulsers, per_reward = rig.pulsers(), rig.dispenser.pulses_per_reward
    trains = [("A reward of 1", "reward", per_reward), ("A penalty of 1", rig.penalty, per_reward)]
    trains += [(f"Reflex {n}", r.output, r.pulses) for n, r in enumerate(rig.reflexes, 1)]
    for train, output, pulses in trains:
        if output in pulsers and pulses > (cap := pulsers[output].max_pulses_per_minute):
            yield (
                f'{train} is {pulses} pulses of "{output}", whose max_pulses_per_minute is {cap}, '
                "so it would never be given. Raise that limit."
            )
