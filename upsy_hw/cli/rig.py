"""`upsy rig`: from a rig file to a working box."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell

if TYPE_CHECKING:
    from upsy_hw.adapters.serial.checkup import Check
    from upsy_hw.hardware.rigfile import RigFile
    from upsy_hw.model.rig import Rig

rig_app = typer.Typer(no_args_is_help=True, help="Make, check, flash, test and emulate rigs.")

RIG_HELP = "A rig's name or file."
RigName = Annotated[str | None, Argument(metavar="[RIG]", help=RIG_HELP, show_default="bench")]
RigOption = Annotated[
    str | None, Option("--rig", help="The same, as an option.", show_default=False)
]
PortOption = Annotated[
    str | None, Option(help="A device or pyserial URL, unless the rig is one box's own.")
]


def chosen_rig(argument: str | None, option: str | None) -> "RigFile":
    from upsy_hw.hardware.rigfile import DEFAULT_RIG, load_rig

    return load_rig(argument or option or DEFAULT_RIG)


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("Give a number.")
    return value


@rig_app.command("list")
def list_rigs(as_json: JsonFlag = False) -> None:
    """List the rigs that ship with upsy, and your own."""
    from upsy_hw.hardware.rigfile import known_rigs, load_rig
    from upsy_hw.model.errors import InputError

    rigs, rows = [], []
    for name, path in known_rigs().items():
        entry: dict[str, object] = {"name": name, "file": path}
        try:
            rig = load_rig(path).rig
        except InputError as error:
            rigs.append(entry | {"problem": str(error)})
            rows.append((name, "", "", "", f"faulty: run upsy rig check {name}"))
            continue
        board, (size, unit) = rig.board and rig.board.type, rig.reward_size
        reward = f"{size:.4g} {unit[:-1] if size == 1 and unit in ('pulses', 'pellets') else unit}"
        parts = {"board": board, "panels": rig.lights(), "buttons": list(rig.buttons)}
        rigs.append(entry | parts | {"reward": reward, "description": rig.description})
        serial_number = rig.board.serial_number if rig.board else ""
        rows.append((name, board or "", serial_number, reward, rig.description))
    if as_json:
        print_json(rigs)
    else:
        print_table(("rig", "board", "USB serial number", "reward of 1", "description"), rows)


@rig_app.command()
def new(
    name: str,
    pattern: Annotated[str, Option("--from", help="The rig to copy.")] = "bench",
    port: Annotated[str | None, Option(help="Where the board is plugged in now.")] = None,
    serial_number: Annotated[str, Option(help="Its USB serial number, if it is not.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Give one physical box its own rig file."""
    from upsy_hw.adapters.serial.pairing import meet_new_box
    from upsy_hw.config.files import save_text
    from upsy_hw.hardware.ownrig import draft_rig
    from upsy_hw.hardware.rigfile import load_rig

    copied = load_rig(pattern)
    file = draft_rig(name, copied, serial_number)
    if port:
        file = meet_new_box(file, copied, port)
    elif file.rig.board:
        tell(f"Once its board is plugged in, pair them with: upsy rig rewire {name} --port PORT")
    save_text(file.path, file.text)
    board = file.rig.board
    if as_json:
        numbers = {"serial_number": board.serial_number, "id": board.id} if board else {}
        print_json({"name": name, "file": file.path, "serial_number": serial_number} | numbers)
    else:
        print(file.path)


@rig_app.command()
def rewire(
    name: Annotated[str, Argument(metavar="RIG", help=RIG_HELP)],
    port: PortOption = None,
    confirm: Annotated[bool, Option("--confirm", help="Overrule the board unasked.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Tell a board that it is this rig's, and is wired as the file now says."""
    from upsy_hw.adapters.serial import pairing
    from upsy_hw.hardware.rigfile import load_rig
    from upsy_hw.model.errors import InputError

    def approve(changes: list[str]) -> None:
        tell("\n".join(f"{change}." for change in changes))
        tell("An output with the wrong active_low would be held on, so keep the box empty.")
        if not (confirm or agrees("Is the file right?")):
            raise InputError("Nothing was changed. If the file is right, add --confirm.")

    file = load_rig(name)
    paired = pairing.rewire(file, port, approve)
    if as_json:
        print_json({"name": file.rig.name, **paired._asdict()})
    tell(f'The board at {paired.port} is now that of "{file.rig.name}", and holds its outputs off.')


def agrees(question: str) -> bool:
    tell(f"{question} (yes or no)")
    try:
        return input().strip().casefold() in ("y", "yes")
    except EOFError:
        return False


@rig_app.command()
def check(name: RigName = None, rig: RigOption = None, as_json: JsonFlag = False) -> None:
    """Check a rig file and print its wiring."""
    from upsy_hw.config.settings import read_text
    from upsy_hw.hardware.rigfile import DEFAULT_RIG, find_rig, parse_rig
    from upsy_hw.hardware.wiring import wiring_table
    from upsy_hw.hardware.wiring_check import wiring_problems

    path = find_rig(name or rig or DEFAULT_RIG)
    parsed = parse_rig(read_text(path), str(path))
    problems, table = wiring_problems(parsed), wiring_table(parsed)
    if as_json:
        wiring = [{"pin": wire.pin, "part": wire.part, "note": wire.note} for wire in table]
        print_json(
            {"name": parsed.name, "passed": not problems, "problems": problems, "wiring": wiring}
        )
    elif parsed.board:
        rows = [(wire.pin, wire.part, wire.note) for wire in table]
        print_table(("pin", "part", "wiring"), rows, f"{parsed.name} ({parsed.board.type})")
    for problem in problems:
        tell(f"{path}: {problem}")
    if problems:
        raise typer.Exit(1)
    tell(f"{path} is sound." + ("" if parsed.board else " It has no [board], so no wiring."))


@rig_app.command()
def flash(
    name: RigName = None,
    rig: RigOption = None,
    port: PortOption = None,
    baud: Annotated[int, Option(min=300, help="The bootloader's.")] = 115_200,
    as_json: JsonFlag = False,
) -> None:
    """Load the firmware into a rig's board."""
    from upsy_hw.adapters.serial import flash as flasher
    from upsy_hw.adapters.serial.finding import open_port
    from upsy_hw.adapters.serial.pairing import meet_flashed_box
    from upsy_hw.hardware.wiring import board_type

    file = chosen_rig(name, rig)
    board = board_type(file.rig)
    # A wrong or busy port is found at once, where avrdude would try for a long time.
    opened = open_port(file.rig, port)
    opened.close()
    tell(f"Flashing {opened.name}. A board with no bootloader takes a while to be given up.")
    flasher.flash(board, opened.name, baud)
    tell(f"The {board.image} firmware is written to {opened.name}, and verified.")
    if file.is_one_box:
        meet_flashed_box(file, opened.name)
        tell(f'The board is that of "{file.rig.name}".')
    if as_json:
        print_json({"port": opened.name, "image": flasher.image_path(board)})


@rig_app.command()
def test(
    name: RigName = None,
    rig: RigOption = None,
    port: PortOption = None,
    dwell: Annotated[float, Option(min=0, callback=finite, help="Seconds a light.")] = 0.2,
    wait: Annotated[float, Option(min=0, callback=finite, help="Seconds for a press.")] = 10,
    page: Annotated[
        str | None, Option(help="Measure a screen's delay through this, as in browser:host=HOST.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the link, then walk each light, input and output while you watch."""
    from upsy_hw.adapters.serial.checkup import check_up
    from upsy_hw.adapters.serial.finding import open_port
    from upsy_hw.adapters.serial.workbench import workbench
    from upsy_hw.model.rig import PHOTODIODE

    loaded = chosen_rig(name, rig).rig
    with workbench(loaded, open_port(loaded, port), may_pair=bool(name or rig)) as bench:
        checks = list(check_up(bench, dwell, wait, tell))
    if loaded.screens and PHOTODIODE in loaded.sensors:
        checks.append(_display_check(loaded, bench.port.name, page))
    passed = all(check.result != "failed" for check in checks)
    if as_json:
        print_json({"passed": passed, "checks": checks})
    else:
        print_table(("part", "result", "detail"), [(c.name, c.result, c.detail) for c in checks])
        tell('The board cannot sense a part marked "driven": it works if you saw or heard it.')
    if not passed:
        raise typer.Exit(1)


def _display_check(rig: "Rig", port: str, via: str | None) -> "Check":
    """Someone must open the page, so a script that does not ask for this is not kept waiting."""
    import sys

    from upsy_hw.adapters import Via
    from upsy_hw.adapters.browser.interface import Page
    from upsy_hw.adapters.serial.checkup import Check
    from upsy_hw.model.errors import InputError, needs_extra

    if not (via or sys.stdin.isatty()):
        return Check("display", "warning", "its delay was not measured. Add --page browser")
    page = Via.parse(via or "browser").interface
    if not isinstance(page, Page):
        raise InputError("--page takes the browser's settings, as in browser:host=192.168.1.20.")
    with needs_extra("lab", "Measuring the display's delay"):
        from upsy_hw.adapters.browser.delay import measure_delay
    delay = measure_delay(rig, port, page)
    return Check("display", "passed" if delay.passed else "failed", str(delay))


@rig_app.command()
def flush(
    name: RigName = None,
    rig: RigOption = None,
    port: PortOption = None,
    seconds: Annotated[
        float, Option(min=0.001, max=600, callback=finite, help="How long a valve is open.")
    ] = 5,
    pulses: Annotated[
        int | None, Option(min=1, max=10_000, help="Ordinary pulses instead, as for pellets.")
    ] = None,
    only: Annotated[str, Option("--dispenser", help="Only this one, of several.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Fill or rinse each valve's tube, or prime another dispenser."""
    from upsy_hw.adapters.serial.finding import open_port
    from upsy_hw.adapters.serial.workbench import workbench
    from upsy_hw.hardware.wiring_check import MAX_VALVE_MS
    from upsy_hw.model.errors import unknown

    loaded, flushed = chosen_rig(name, rig).rig, {}
    if only and only not in loaded.dispensers:
        raise unknown("dispenser", only, loaded.dispensers)
    for at in (
        [only] if only else [channel.partition(".")[2] for channel in loaded.reward_channels()]
    ):
        dispenser = loaded.dispenser_at(at)
        count, pulse_ms, sensor = pulses or 1, dispenser.pulse_ms, dispenser.drop_sensor
        if pulses is None and dispenser.kind == "valve":
            count = math.ceil(seconds * 1000 / MAX_VALVE_MS)
            pulse_ms = seconds * 1000 / count
        opened = open_port(loaded, port)
        with workbench(loaded, opened, pulse_ms, at=at, may_pair=bool(name or rig)) as bench:
            for _ in range(count):
                bench.pulse(loaded.reward_channel(at))
        drops = bench.presses.count(sensor) if sensor else None
        flushed[at] = {"pulses": count, "pulse_ms": pulse_ms, "drops": drops}
        tell(f"Gave {count} × {pulse_ms:.0f} ms" + (f' at "{at}".' if at else "."))
        if drops is not None:
            tell(f"The drop sensor saw {drops or 'none, so the dispenser may be jammed or empty'}.")
    if as_json:
        print_json(flushed.pop("", {}) | ({"dispensers": flushed} if flushed else {}))


@rig_app.command()
def emulate(
    name: RigName = None,
    rig: RigOption = None,
    agent: Annotated[str | None, Option(help="Sees, hears and acts through the pins.")] = None,
    task: Annotated[str, Option(help="The task that the agent is to take.")] = "number",
    settings: Annotated[list[str] | None, Option("--set", help="The task's KEY=VALUE.")] = None,
    seed: Annotated[int, Option(help="For the agent.")] = 0,
    tester: Annotated[bool, Option("--tester", help="Do what upsy rig test asks.")] = False,
    pins: Annotated[Path | None, Option(help="Gets time_s,channel,level at each change.")] = None,
    jam: Annotated[bool, Option("--jam", help="No pellet passes a drop sensor.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run an emulated board until stopped. The first line is its port."""
    import json
    import sys
    from contextlib import ExitStack, redirect_stdout

    from upsy_hw.adapters.emulator import at_any_part, pin_file
    from upsy_hw.adapters.emulator.box import Box
    from upsy_hw.adapters.emulator.server import Server
    from upsy_hw.adapters.emulator.subject import Finger
    from upsy_hw.adapters.emulator.tester import Tester
    from upsy_hw.adapters.serial.memory import new_id
    from upsy_hw.agents import make_agent
    from upsy_hw.config.settings import split_pairs
    from upsy_hw.tasks import load_task

    if agent and tester:
        raise typer.BadParameter("Give --agent or --tester, but not both.")
    loaded, out = chosen_rig(name, rig).rig, sys.stdout
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        finger: Finger | None = None
        if agent:
            taken = load_task(task, split_pairs(settings or ()))
            mind = make_agent(agent, taken, seed)
            finger = stack.enter_context(at_any_part(mind, loaded, taken.needs()))
        elif tester:
            finger = stack.enter_context(at_any_part(Tester(loaded), loaded))
        trace = stack.enter_context(pin_file(pins)) if pins else None
        box = Box(loaded, finger, trace, board_id=new_id())
        box.jammed = jam
        server = Server(box)
        print(json.dumps({"port": server.url}) if as_json else server.url, file=out, flush=True)
        tell(f'An emulated "{loaded.name}" is running. Stop it with Ctrl-C.')
        server.serve()


def register(app: typer.Typer) -> None:
    app.add_typer(rig_app, name="rig")
