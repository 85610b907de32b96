"""Finding a box among USB devices. Each is a pseudo-terminal with an emulated board behind it."""

import os
import select
import socket
import threading
import tty
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

import upsy_hw
from harness.emulated_rig import MS, S, edited_rig, levels
from upsy_hw.adapters import connect_here
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.server import Server
from upsy_hw.adapters.emulator.subject import Finger
from upsy_hw.adapters.serial import usb
from upsy_hw.adapters.serial.finding import open_named, open_port
from upsy_hw.adapters.serial.protocol import FAST_BAUD, SLOW_BAUD
from upsy_hw.hardware.portnames import port_name
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Paid
from upsy_hw.testing.probes import Counter, entries

ARDUINO, CH340, FTDI = 0x2341, 0x1A86, 0x0403


class UsbBoard:
    """It is reset when its port is opened, as an Uno is."""

    def __init__(self, rig_path, vid, serial_number, location, board_id):
        self.rig = load_rig(rig_path).rig
        self.vid, self.serial_number, self.location = vid, serial_number, location
        self.device, self.names, self.pins, self.opened = None, [], [], 0
        self.on_change = lambda *_: None
        self.box = Box(self.rig, Finger(Counter(), self.rig), self._trace, board_id=board_id)
        self.server = Server(self.box)
        threading.Thread(target=self.server.serve, daemon=True).start()
        self.plug()

    def plug(self):
        # The last name is still taken when the next is given, so the two differ.
        master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.names.append(os.ttyname(self._slave))
        self.device = self.names[-1]
        threading.Thread(target=self._relay, args=(master, self._slave), daemon=True).start()

    def unplug(self):
        self.device = None

    def _relay(self, master, slave):
        name, address = self.device, ("127.0.0.1", int(self.server.url.rpartition(":")[2]))
        with suppress(OSError), socket.create_connection(address) as board:
            board.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.device == name:
                ready = select.select([master, board], [], [], 0.01)[0]
                if master in ready:
                    board.sendall(os.read(master, 4096))
                if board in ready:
                    os.write(master, board.recv(4096))
        os.close(master)

    def _trace(self, *change):
        self.pins.append(change)
        self.on_change(*change)


@pytest.fixture
def plug_in(monkeypatch):
    boards, open_url = [], serial.serial_for_url

    def open_and_reset(name, *arguments, **options):
        board = next((board for board in boards if board.device == name), None)
        if board:
            board.opened += 1
        port = open_url(name, *arguments, **options)
        if board:
            board.box.at(0, board.box.chip.reset)
        return port

    def add(name, vid=CH340, serial_number=None, location=None, paired=True, **changes):
        board_id = f"{len(boards) + 1:08x}"
        board = {"serial_number": serial_number or ""} | ({"id": board_id} if paired else {})
        path = Path(edited_rig("bench", name=name, board=board, **changes))
        path = path.rename(f"{board_id}.toml")
        boards.append(UsbBoard(path, vid, serial_number, location, board_id))
        boards[-1].path = str(path)
        return boards[-1]

    monkeypatch.setattr(usb, "comports", lambda: [board for board in boards if board.device])
    monkeypatch.setattr(serial, "serial_for_url", open_and_reset)
    yield add
    for board in boards:
        board.unplug()
        board.server.stopping = True


def found(rig, port=None):
    with closing(open_port(rig, port)) as opened:
        return opened.name


@pytest.mark.parametrize(
    ("spelt", "listed"),
    [
        ("com3", "COM3"),
        (r"\\.\COM12", "COM12"),
        ("COM3: ", "COM3"),
        ("/dev/tty.usbmodem1101", "/dev/cu.usbmodem1101"),
    ],
)
def test_a_port_spelt_another_way_is_the_same_device(monkeypatch, spelt, listed):
    device = SimpleNamespace(device=listed, vid=ARDUINO, serial_number="B6", location=None)
    monkeypatch.setattr(usb, "comports", lambda: [device])
    assert port_name(spelt) == listed
    with pytest.raises(InputError, match="has the USB serial number B6"):
        open_port(load_rig(edited_rig("bench", board={"serial_number": "A5"})).rig, spelt)


def test_a_board_with_its_own_number_is_found_without_opening_another(plug_in):
    north, south = plug_in("north", ARDUINO, "A5"), plug_in("south", ARDUINO, "B6")
    Path("by-id").symlink_to(north.device)
    with pytest.raises(InputError, match="has the USB serial number A5"):
        open_port(south.rig, "by-id")
    assert found(south.rig) == south.device and not north.opened


def test_the_letter_that_windows_adds_to_ftdis_number_is_allowed_for(plug_in):
    board = plug_in("north", FTDI, "AB0KQ1ZC")
    board.serial_number = "AB0KQ1ZCA"
    assert found(board.rig) == found(board.rig, board.device) == board.device


@pytest.mark.parametrize(("vid", "baud"), [(ARDUINO, FAST_BAUD), (CH340, SLOW_BAUD)])
def test_the_rate_suits_the_bridge(plug_in, vid, baud):
    with closing(open_named(plug_in("north", vid).device)) as port:
        assert port.baud == baud


@pytest.mark.parametrize(("vid", "number"), [(CH340, None), (FTDI, "A50285BI")])
def test_a_clone_is_found_by_its_memory_and_one_in_a_session_is_never_opened(plug_in, vid, number):
    busy, idle, ours = (plug_in(name, vid, number) for name in ("east", "south", "north"))
    with closing(open_named(busy.device)):
        assert found(ours.rig) == ours.device
        ours.unplug()
        with pytest.raises(InputError, match=r'(?s)not found(?=.*in use)(?=.*is "south")'):
            open_port(ours.rig, None)
    assert busy.opened == 1 and not idle.pins


@pytest.mark.parametrize(
    ("vid", "numbers", "locations"),
    [(ARDUINO, "AB", "12"), (CH340, (None, None), "12"), (FTDI, "AA", (None, None))],
    ids=["own numbers", "clones", "clones with no known socket"],
)
def test_a_port_that_goes_in_mid_reward_and_returns_under_another_name(
    plug_in, monkeypatch, vid, numbers, locations
):
    # Two boxes of one design: their rig files could not tell them apart.
    hopper = {"kind": "hopper", "pulse_ms": 1200}
    other, ours = (
        plug_in("bench", vid, number, location, paired=False, dispenser=hopper)
        for number, location in zip(numbers, locations, strict=True)
    )
    gone_ns = []

    def pull_at_the_first_reward(time_ns, channel, on):
        if (channel, on) == ("reward", 1) and not gone_ns:
            gone_ns.append(time_ns)
            ours.unplug()
            ours.box.at(time_ns + 2 * S, ours.plug)

    ours.on_change = pull_at_the_first_reward
    monkeypatch.setattr("upsy_hw.adapters.connect", connect_here)
    options = {"rig": ours.path, "port": ours.device, "items": 2, "gap_s": 0.1, "no_limits": True}
    result = upsy_hw.run("number", via="serial", settings={"ties": False}, **options)

    assert result.end.ended == "items" and len(set(ours.names)) == 2
    away = range(gone_ns[0] + 900 * MS, gone_ns[0] + 2 * S)
    outputs = [pin for pin in ours.pins if not pin[1].startswith("contact")]
    assert not levels([pin for pin in outputs if pin[0] < away.start])
    assert not [pin for pin in outputs if pin[0] in away]
    fates = [paid.fate for paid in entries(result, Paid)]
    opened = [pin for pin in ours.pins if pin[1:] == ("reward", 1)]
    assert fates[0] == "unknown" and len(opened) == 1 + fates.count("paid") > 1
    assert not other.opened and not other.pins


def test_a_stranger_that_comes_while_the_board_is_away_is_asked_once_and_moves_nothing(
    plug_in, monkeypatch
):
    ours, strangers = plug_in("bench", paired=False), []
    stranger = plug_in("bench", paired=False)
    stranger.unplug()

    def swap(time_ns, channel, on):
        if (channel, on) == ("reward", 0) and not strangers:
            strangers.append(stranger)
            ours.unplug()
            stranger.plug()
            ours.box.at(time_ns + 2 * S, ours.plug)

    ours.on_change = swap
    monkeypatch.setattr("upsy_hw.adapters.connect", connect_here)
    options = {"port": ours.device, "items": 2, "gap_s": 0.5, "no_limits": True}
    result = upsy_hw.run("number", via="serial", settings={"ties": False}, **options)
    assert result.end.ended == "items" and stranger.opened == 1 and not stranger.pins
