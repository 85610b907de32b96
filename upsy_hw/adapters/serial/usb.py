"""The computer's USB serial ports, as far as they can be known without opening any."""

from typing import NamedTuple

from serial.tools.list_ports import comports

from upsy_hw.hardware.portnames import port_name

_FTDI = 0x0403
_FAST_VENDORS = {0x2341, 0x2A03, _FTDI}
"""Arduino's two and FTDI. The drivers of other bridges, such as the CH340, may fail at 1 Mbaud."""


class Device(NamedTuple):
    name: str
    vendor: int
    serial_number: str
    """A clone has none, or shares one with others."""
    location: str
    """The USB socket, where the system tells it."""

    @property
    def is_fast(self) -> bool:
        return self.vendor in _FAST_VENDORS

    def has_number(self, serial_number: str) -> bool:
        shorter, longer = sorted((self.serial_number.upper(), serial_number.upper()), key=len)
        # Windows adds the letter of the chip's channel to FTDI's number.
        return shorter == longer or (self.vendor == _FTDI and longer == f"{shorter}A")


def devices() -> list[Device]:
    return sorted(
        Device(port_name(port.device), port.vid, port.serial_number or "", port.location or "")
        for port in comports()
        if port.vid
    )


def device_at(port: str) -> Device | None:
    name = port_name(port)
    return next((device for device in devices() if device.name == name), None)


def ports_at_hand() -> str:
    if names := [device.name for device in devices()]:
        return f"USB serial ports here: {', '.join(names)}."
    return "No USB serial port is here; `upsy rig emulate` gives an emulated board."


class Whereabouts:
    """Where a device may have come back after it was unplugged, under any name."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._others = {alike for alike in self._alike() if alike.name != device.name}
        self._others_sockets = {other.location for other in self._others} - {"", device.location}

    def candidates(self) -> list[Device]:
        """The likeliest first, and none that is known to be another."""
        ours, alike = self._device, self._alike()
        self._others &= set(alike)  # A name is given out again once its device has gone.
        possible = [
            device
            for device in alike
            if device not in self._others and device.location not in self._others_sockets
        ]
        return sorted(possible, key=lambda d: (d.location != ours.location, d.name != ours.name))

    def rule_out(self, device: Device) -> None:
        self._others.add(device)

    def _alike(self) -> list[Device]:
        vendor, number = self._device.vendor, self._device.serial_number
        return [d for d in devices() if d.vendor == vendor and d.has_number(number)]
