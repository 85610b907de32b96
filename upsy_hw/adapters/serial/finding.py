"""From a rig file, and perhaps --port, to the open port of its board."""

from contextlib import ExitStack

from filelock import Timeout

from upsy_hw.adapters.serial import usb
from upsy_hw.adapters.serial.port import SerialPort
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.model.errors import InputError
from upsy_hw.model.rig import Rig


def open_port(rig: Rig, port: str | None) -> SerialPort:
    number = rig.board.serial_number if rig.board else ""
    if port is None:
        return _find(rig, number)
    device = usb.device_at(port)
    if number and device and device.serial_number and not device.has_number(number):
        raise InputError(
            f'{port} has the USB serial number {device.serial_number}, but "{rig.name}" has '
            f"{number}. Use that box's own rig file, or drop --port. If you changed its board on "
            f"purpose, run: upsy rig rewire RIG --port {port}"
        )
    return open_named(port)


def open_named(port: str) -> SerialPort:
    try:
        return SerialPort(port)
    except Timeout as error:
        raise InputError(
            f"The port {port} is in use by another upsy command. Wait for that to end."
        ) from error
    except (OSError, ValueError) as error:
        reason = getattr(error.__context__, "strerror", None) or error
        raise InputError(
            f"Cannot open the port {port}: {reason}. Check --port and the cable, that you may use "
            f"the port, and that no other program has it. {usb.ports_at_hand()}"
        ) from error


def _find(rig: Rig, number: str) -> SerialPort:
    if not (rig.board and (number or rig.board.id)):
        raise InputError(f"Say where the board is, with --port. {usb.ports_at_hand()}")
    alike = [device for device in usb.devices() if device.has_number(number)]
    if number and len(alike) == 1:
        return open_named(alike[0].name)
    # Only a clone's own memory tells it from its like. One that is in a session stays locked.
    seen = []
    for device in alike:
        with ExitStack() as stack:
            try:
                port = open_named(device.name)
                stack.callback(port.close)
                memory = Visit(port, rig).memory
            except InputError as error:
                seen.append(str(error).removesuffix(f" {usb.ports_at_hand()}"))
                continue
            if memory and memory.is_box_of(rig) and not memory.is_design:
                stack.pop_all()
                return port
            seen.append(
                f'{device.name} is "{memory.name}".' if memory else f"{device.name} is blank."
            )
    label = f" (USB serial number {number})" if number else ""
    raise InputError(
        "\n".join(
            [
                f'The board of "{rig.name}"{label} was not found. Plug it in, or give --port. '
                f"{usb.ports_at_hand()}",
                *seen,
            ]
        )
    )
