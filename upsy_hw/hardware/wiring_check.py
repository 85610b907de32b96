"""What cannot be wired, or is more than a board can do."""

import re
from collections.abc import Iterator

from upsy_hw.hardware.wiring import (
    ANALOGUE_PINS,
    MATRIX_SIDE,
    WHEEL_PINS,
    LightMap,
    board_type,
    is_on_chain,
    pin_name,
    table_of,
    wires,
)
from upsy_hw.model.errors import unknown
from upsy_hw.model.rig import PHOTODIODE, Rig

# The firmware's limits on any board.
MAX_INPUTS, MAX_REFLEXES, MAX_PLAIN_LIGHTS, MAX_PICTURE_BYTES = 16, 8, 32, 44
MAX_VALVE_MS = 2000
MAX_SAMPLES_PER_S = 1000
"""Of all axes together. More would delay presses on a link at the slow rate."""
_RESERVED = frozenset(("reward", "prompt", "sync"))


def wiring_problems(rig: Rig) -> list[str]:
    """Everything that stands between this rig file and a working box."""
    checks = _BOARD_CHECKS if rig.board else ()
    return [problem for check in (_kind_problems, *checks) for problem in check(rig)]


def _kind_problems(rig: Rig) -> Iterator[str]:
    kinds = {table_of(name): part.kind for name, part in rig.reward_channels().items()}
    if len(set(kinds.values())) > 1:
        listed = ", ".join(f"{table} is a {kind}" for table, kind in kinds.items())
        yield f"A subject's limits count in one unit, but {listed}. Use one kind."


def _name_problems(rig: Rig) -> Iterator[str]:
    for name in (*rig.panels, *rig.inputs(), *rig.outputs, *rig.dispensers, *rig.axes):
        if not re.fullmatch(r"[\w-]+", name):
            yield f'"{name}" cannot name a part. Use letters, digits, - and _.'
    for name in rig.sensors.keys() & rig.buttons.keys():
        yield f'"{name}" is both a button and a sensor. Rename one.'
    reserved = (rig.inputs().keys() | rig.outputs.keys()) & _RESERVED
    for name in reserved | (rig.outputs.keys() & {"speaker"} if rig.board_speaker else set()):
        yield f'The name "{name}" is reserved. Rename that part.'
    if rig.penalty is not None and rig.penalty not in rig.outputs:
        yield f"penalty: {unknown('output', rig.penalty, rig.outputs)}"


def _drop_sensor_problems(rig: Rig) -> Iterator[str]:
    users = {PHOTODIODE: "the screen"} if rig.screens else {}
    for name, dispenser in rig.reward_channels().items():
        table, sensor = table_of(name), dispenser.drop_sensor
        if sensor is None:
            continue
        if sensor not in rig.sensors:
            yield f"{table}.drop_sensor: {unknown('sensor', sensor, rig.sensors)}"
        elif (other := users.setdefault(sensor, table)) != table:
            yield f'{table}.drop_sensor: "{sensor}" is that of {other}. Give each its own.'


def _reflex_problems(rig: Rig) -> Iterator[str]:
    triggers = list(dict.fromkeys((*rig.inputs(), "prompt", "reward", *rig.reward_channels())))
    for number, reflex in enumerate(rig.reflexes, 1):
        if reflex.on not in triggers:
            yield f"reflexes.{number}.on: {unknown('trigger', reflex.on, triggers)}"
        elif reflex.when_lit and reflex.on not in rig.buttons:
            yield f"reflexes.{number}: only a button can be lit. Drop when_lit."
        if reflex.output in ("reward", *rig.reward_channels(), rig.penalty):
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
        elif is_on_chain(pin):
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
    board = board_type(rig)
    tones = [output for output in rig.outputs.values() if output.frequency_hz]
    outputs = len(rig.pulsers()) + bool(rig.board_speaker)
    for what, count, limit in (
        ("buttons and sensors", len(rig.inputs()), MAX_INPUTS),
        ("outputs, with the dispensers, speaker and sync", outputs, board.max_outputs),
        ("reflexes", len(rig.reflexes), MAX_REFLEXES),
        ("outputs with a frequency_hz", len(tones), 1),
    ):
        if count > limit:
            yield f"There are {count} {what}, but the board takes {limit}. Remove some."
    if any(tone.steady for tone in tones):
        yield "An output with a frequency_hz cannot be steady. Drop one of the two."
    for name, dispenser in rig.reward_channels().items():
        if dispenser.kind != "hopper" and dispenser.pulse_ms > MAX_VALVE_MS:
            yield (
                f"{table_of(name)}.pulse_ms is over {MAX_VALVE_MS}, which only a hopper may be. "
                "Lower it."
            )


def _speaker_problems(rig: Rig) -> Iterator[str]:
    board = board_type(rig)
    if not rig.board_speaker:
        return
    if pin_name(rig.board_speaker.pin) != board.speaker_pin:
        yield f"speaker.pin: this board's timer plays tones only on {board.speaker_pin}. Use that."
    if board.image == "uno" and any(output.frequency_hz for output in rig.outputs.values()):
        yield (
            "An Uno has one timer for sound, so it cannot have both a speaker and an output with "
            "a frequency_hz. Drop one, or use a Mega."
        )


def _axis_problems(rig: Rig) -> Iterator[str]:
    limit = board_type(rig).max_axes
    if rig.axes and not limit:
        yield "An Uno or Nano has too little memory for a wheel or an analogue input. Use a Mega."
        return
    if len(rig.axes) > limit:
        yield f"There are {len(rig.axes)} axes, but the board takes {limit}. Remove some."
    for name, axis in rig.axes.items():
        pins = sorted(map(pin_name, axis.pins))
        if axis.kind == "wheel" and pins != list(WHEEL_PINS):
            yield f'axes.{name}: the board counts one wheel, on pins = ["D2", "D3"]. Use those.'
        if axis.kind == "wheel" and axis.zero_count:
            yield f"axes.{name}: a wheel's zero is where a session finds it. Drop zero_count."
        if axis.kind == "analogue" and (len(pins) != 1 or pins[0] not in ANALOGUE_PINS):
            yield f'axes.{name}: an analogue input has one pin from A0 to A7, as in pins = ["A0"].'
    if sum(1000 / axis.period_ms for axis in rig.axes.values()) > MAX_SAMPLES_PER_S:
        yield f"The axes' sample_hz add up to over {MAX_SAMPLES_PER_S}. Lower them."


def _cap_problems(rig: Rig) -> Iterator[str]:
    """The board refuses a train whole if it would pass its output's cap."""
    pulsers = rig.pulsers()
    trains = [("A penalty of 1", rig.penalty, rig.dispenser_at().pulses_per_reward)]
    trains += [("A reward of 1", n, d.pulses_per_reward) for n, d in rig.reward_channels().items()]
    trains += [(f"Reflex {n}", r.output, r.pulses) for n, r in enumerate(rig.reflexes, 1)]
    for train, output, pulses in trains:
        if output in pulsers and pulses > (cap := pulsers[output].max_pulses_per_minute):
            yield (
                f'{train} is {pulses} pulses of "{output}", whose max_pulses_per_minute is {cap}, '
                "so it would never be given. Raise that limit."
            )


_BOARD_CHECKS = (
    _name_problems,
    _drop_sensor_problems,
    _reflex_problems,
    _pin_problems,
    _light_problems,
    _part_problems,
    _speaker_problems,
    _axis_problems,
    _cap_problems,
)
