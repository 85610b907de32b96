"""The images that ship: their source, their memory, their pins and their way into a board."""

import hashlib
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from harness.emulated_rig import MS, EmulatedRig
from harness.gauges import UNO_RAM, free_ram_bytes
from tests.rig.arduino import arduino_file, bootloader
from tests.support import ROOT, require_tool, upsy, wait_until
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.chip import Chip
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.adapters.serial.workbench import workbench
from upsy_hw.hardware.rigfile import load_rig, own_folder
from upsy_hw.hardware.wiring import BOARD_TYPES
from upsy_hw.model.errors import InputError

FIRMWARE = ROOT / "firmware"


def test_each_image_greets_with_the_hash_of_todays_source(rig_name):
    patterns = "core/*", "boards/*.h", "boards/avr/*"
    sources = sorted(path.as_posix() for pattern in patterns for path in FIRMWARE.glob(pattern))
    digest = hashlib.sha256(b"".join(Path(path).read_bytes() for path in sources)).hexdigest()
    build = EmulatedRig(rig_name).adapter.source.details["firmware"]["build"]
    assert build == digest[:8], "Run: make -C firmware"


def test_the_source_compiles_to_the_images(tmp_path):
    require_tool("avr-gcc")
    subprocess.run(["make", "-s", "-C", FIRMWARE, f"OUT={tmp_path}"], check=True)
    shipped = FIRMWARE / "images"
    if (tmp_path / "compiler.txt").read_text() != (shipped / "compiler.txt").read_text():
        pytest.skip("It compiles, but another version of avr-gcc gives other bytes.")
    for name in ("uno.hex", "mega.hex"):
        assert (tmp_path / name).read_text() == (shipped / name).read_text()


def test_the_uno_leaves_a_quarter_of_its_ram_free():
    assert free_ram_bytes() >= len(UNO_RAM) / 4


@pytest.mark.parametrize(("board", "variant"), [("uno", "standard"), ("mega", "mega")])
def test_pin_names_are_arduinos(board, variant):
    header = arduino_file(f"variants/{variant}/pins_arduino.h").read_text()
    header = re.sub(r"//.*|/\*.*?\*/", "", header)
    ports = re.findall(r"P([A-L])\b", re.search(r"to_port_PGM.*?}", header, re.S)[0])
    bits = re.findall(r"_BV\(\D*(\d)", re.search(r"to_bit_mask_PGM.*?}", header, re.S)[0])
    codes = [8 * (ord(port) - ord("A")) + int(bit) for port, bit in zip(ports, bits, strict=True)]
    assert list(BOARD_TYPES[board].pins.values()) == codes


def serve_bootloader(listener, box, pairs=False):
    """The chip runs only on hearing something, so a slow computer cannot time it out."""
    for _ in ("upsy tries the port", "avrdude uses it"):
        connection = listener.accept()[0]
        box.chip.reset()
        box.run(box.chip.now_ns + 20 * MS)
        with connection:
            while data := connection.recv(1024):
                box.chip.send(data)
                answer, quiet_ns = b"", 3 * MS + len(data) * 300_000
                while sent := box.run(box.chip.now_ns + quiet_ns):
                    answer, quiet_ns = answer + sent, 3 * MS
                connection.sendall(answer)
    if pairs:
        port = LockStepPort(box)
        port.sleep(port.now_ns() + 1500 * MS)
        with listener.accept()[0] as connection:
            while data := connection.recv(1024):
                port.write(data)
                port.sleep(port.now_ns() + 400 * MS)
                connection.sendall(port.read(0))


def test_flash_loads_a_blank_board_through_its_bootloader(rig_name):
    require_tool("avrdude")
    rig = load_rig(rig_name).rig
    box, board = Box(rig), BOARD_TYPES[rig.board.type]
    box.chip = Chip(board.mcu, bootloader(board.image))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(60)
        pool.submit(serve_bootloader, listener, box)
        upsy("rig", "flash", rig_name, "--port", f"socket://127.0.0.1:{listener.getsockname()[1]}")
    port = LockStepPort(box)
    port.bootloader_ns = 2500 * MS
    with pytest.raises(InputError, match="has not been told which box"):
        SerialAdapter(rig, port)
    with workbench(rig, port, may_pair=True):
        pass
    assert SerialAdapter(rig, port).source.details["firmware"]["protocol"] == 2


def test_flashing_a_box_of_the_release_under_its_name_pairs_it():
    require_tool("avrdude")
    own_folder().mkdir()
    shutil.copy(ROOT / "tests/released/1/home/rigs/kept.toml", own_folder())
    box = Box(load_rig("kept").rig)
    box.chip = Chip("atmega328p", ROOT / "tests/rig/version-1.hex")
    box.chip.load(bootloader("uno"))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(60)
        pool.submit(serve_bootloader, listener, box, pairs=True)
        upsy("rig", "flash", "kept", "--port", f"socket://127.0.0.1:{listener.getsockname()[1]}")
    kept, port = load_rig("kept").rig, LockStepPort(box)
    with pytest.raises(InputError, match='belongs to "kept"'):
        SerialAdapter(load_rig("bench").rig, port)
    assert SerialAdapter(kept, port).source.details["firmware"]["id"] == kept.board.id


def test_avrdude_does_not_spin_on_when_its_board_and_upsy_have_gone():
    require_tool("avrdude")
    script = (
        "from upsy_hw.adapters.serial import flash; from upsy_hw.cli import main;"
        "flash._PROCESSOR_LIMIT_S = 1; main()"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"socket://127.0.0.1:{listener.getsockname()[1]}"
        with psutil.Popen([sys.executable, "-c", script, "rig", "flash", "--port", url]) as flasher:
            listener.accept()[0].close()  # upsy tries the port first.
            with listener.accept()[0] as connection:
                connection.recv(64)  # From here on it prints nothing, so no broken pipe ends it.
                (avrdude,) = flasher.children()
                flasher.kill()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return avrdude.status() == psutil.STATUS_ZOMBIE
        return True

    try:
        wait_until(has_ended, "avrdude to end")
    finally:
        with suppress(psutil.NoSuchProcess):
            avrdude.kill()
