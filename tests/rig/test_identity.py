"""A board knows its box and its outputs' off levels, and no other rig file moves them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from harness.emulated_rig import MS, US, EmulatedRig, edited_rig
from tests.support import ROOT, upsy, upsy_json
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.chip import SERIAL
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.emulator.server import Server
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.adapters.serial.memory import BoxMemory
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.adapters.serial.workbench import workbench
from upsy_hw.hardware.rigfile import load_rig, own_folder
from upsy_hw.hardware.wiring import board_type
from upsy_hw.model.errors import InputError

ACTIVE_LOW = {"active_low": True}
RUN = "run", "number", "--via", "serial", "--no-limits", "--items", 1, "--time-limit", 0.05


def rig(base="bench", **changes):
    return load_rig(edited_rig(base, **changes)).rig


class Board:
    def __init__(self, rig, eeprom=None):
        self.pins = []
        box = Box(rig, trace=lambda *change: self.pins.append(change))
        self.chip, self.port = box.chip, LockStepPort(box)
        for address, byte in enumerate(eeprom or ()):
            self.chip.eeprom[address] = byte

    def refuses(self, rig, message):
        before = self.chip.eeprom[2:128]
        self.pins.clear()
        with pytest.raises(InputError, match=message):
            SerialAdapter(rig, self.port)
        self.port.sleep(self.port.now_ns() + 100 * MS)
        assert not self.pins and self.chip.eeprom[2:128] == before

    def takes(self, rig):
        SerialAdapter(rig, self.port).close()


@pytest.mark.parametrize("restart", ["power", "hang"])
def test_outputs_are_driven_off_as_the_board_starts_with_no_host(rig_name, restart):
    wired = rig(rig_name, dispenser=ACTIVE_LOW)
    chip, codes = Board(wired).chip, board_type(wired).pins

    def edges(until_ns):
        while chip.now_ns < until_ns:
            yield from (edge for edge in chip.run(until_ns) if edge[1] != SERIAL)

    if restart == "hang":
        list(edges(20 * MS))
        chip.hang(interrupts=True)
    seen = list(edges(220 * MS))
    off = {codes[part.pin]: int(part.active_low) for part in wired.pulsers().values()}
    assert {pin: level for _, pin, level in seen} == off
    assert all(level != 1 - off[pin] for _, pin, level in seen)
    assert seen[-1][0] - (seen[0][0] if restart == "hang" else 0) < 1500 * US


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "D8 is the dispenser with active_low = true on the board, but the dispenser with"),
        ({"dispenser": {"pin": "A2"} | ACTIVE_LOW}, "D8 is the dispenser .* but no output in"),
        (
            {"dispenser": {"pin": "D9"}, "outputs": {"tone": {"pin": "D8"} | ACTIVE_LOW}},
            "D9 is an output .* but the dispenser",
        ),
        ({"dispenser": ACTIVE_LOW, "outputs": {"house": ACTIVE_LOW}}, "A0 is an output"),
    ],
)
def test_other_wiring_is_refused_before_any_output_moves(changes, message):
    Board(rig(dispenser=ACTIVE_LOW)).refuses(rig(**changes), f"{message}.*upsy rig rewire")


def test_other_changes_need_no_rewiring_and_new_outputs_are_remembered():
    board = Board(rig(name="north"))
    laser = {"pin": "A2"} | ACTIVE_LOW
    board.takes(rig(name="north", outputs={"laser": laser}, sync=None, dispenser={"pulse_ms": 9}))
    board.chip.reset(power=True)
    board.refuses(rig(name="north", outputs={"laser": {"pin": "A2"}}), "A2 is an output")


def test_a_box_takes_only_its_own_file():
    own = {"id": "0000beef"}
    board = Board(rig(name="north", board=own))
    board.refuses(rig(), 'belongs to "north"')
    board.refuses(rig(name="south"), 'belongs to "north"')
    board.refuses(rig(name="south", board=own), 'belongs to "north"')
    board.refuses(rig(name="north", board={"id": "0000f00d"}), "belongs to another box")
    board.takes(rig(name="north", board=own))


def test_long_names_in_any_script_are_told_apart():
    name = "ห้องทดลองที่สอง-"
    board = Board(rig(name=f"{name}1"))
    board.refuses(rig(name=f"{name}2"), 'belongs to "ห้องทดลอ"')
    board.takes(rig(name=f"{name}1"))


def test_a_board_built_as_a_shipped_rig_becomes_that_of_the_first_box_with_no_board():
    board = Board(rig())
    board.takes(rig())
    board.refuses(rig(name="north", board={"id": "0000beef"}), 'is not that of "north"')
    board.takes(rig(name="south"))
    board.refuses(rig(), 'belongs to "south"')


@pytest.mark.parametrize("eeprom", [b"\xff" * 1024, bytes(1024), Random(1).randbytes(1024)])
def test_a_blank_or_foreign_eeprom_runs_no_session_until_someone_has_watched_the_box(eeprom):
    board, wired = Board(rig(), eeprom), rig(dispenser={"max_pulses_per_minute": 3})
    board.refuses(wired, "has not been told.*upsy rig rewire")
    with workbench(wired, board.port, may_pair=True) as bench:
        bench.pulse("reward")
    board.chip.reset(power=True)
    with workbench(wired, board.port) as bench:
        bench.pulse("reward")
    assert [level for _, channel, level in board.pins if channel == "reward"] == [1, 0, 1, 0]
    board.takes(wired)


def test_power_lost_at_any_moment_of_a_rewiring_leaves_the_old_memory_or_the_new():
    before, after = rig(name="north"), rig(name="a much longer name", dispenser=ACTIVE_LOW)
    old, new, found = BoxMemory.of(before, "00000001"), BoxMemory.of(after, "00000002"), []
    for cut_ms in range(2, 200, 5):
        board = Board(before)
        visit = Visit(board.port, before)
        box = board.port.box
        box.at(board.chip.now_ns + cut_ms * MS, lambda b=board: b.chip.reset(power=True))
        box.at(board.chip.now_ns + cut_ms * MS, lambda b=board: setattr(b.port, "plugged", False))
        try:
            visit.store(new)
        except InputError:
            board.port.plugged = True
            found.append(Visit(board.port, before).memory)
    assert set(found) == {old, new} and found == sorted(found, key=[old, new].index)


def test_another_board_on_the_same_port_does_not_take_over_a_session():
    emulated = EmulatedRig(edited_rig("bench", board={"recover_s": 3}))
    emulated.run(0.1)
    pins = []
    twin = Box(emulated.rig, trace=lambda *change: pins.append(change), board_id="00000002")
    while twin.chip.now_ns < emulated.chip.now_ns:
        twin.run(emulated.chip.now_ns)
    emulated.port.box = twin
    assert emulated.run(10, emulated.reward())[-1].fatal and not pins


def test_a_board_with_the_released_firmware_is_told_how_to_reflash():
    board = Board(rig())
    board.chip.load(ROOT / "tests/rig/version-1.hex")
    board.refuses(rig(), "version 1 .* upsy rig flash")


class TestCommands:
    def test_a_forgotten_rig_opens_no_valve_and_rewiring_must_be_meant(self, emulate):
        board = emulate(edited_rig("bench", dispenser=ACTIVE_LOW))
        at = "--port", board.port
        assert "active_low = true on the board" in upsy(*RUN, *at, expect=2).stderr
        upsy("rig", "flush", *at, expect=2)
        assert "--confirm" in upsy("rig", "rewire", "bench", *at, input="", expect=2).stderr
        assert not board.pins() and not Path("runs").exists()
        upsy("rig", "rewire", "bench", *at, input="yes\n")
        upsy(*RUN, *at)

    def test_a_blank_board_does_not_learn_the_wiring_of_a_rig_that_was_left_out(self):
        path = edited_rig("bench", dispenser=ACTIVE_LOW)
        board = Board(load_rig(path).rig, b"\xff" * 1024)
        server = Server(board.port.box)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(server.serve)
            try:
                flush = "rig", "flush", "--port", server.url, "--pulses", 1
                upsy(*flush, expect=2)
                assert not board.pins
                upsy(*flush, path)
            finally:
                server.stopping = True
        assert [level for _, channel, level in board.pins if channel == "reward"] == [1, 0]

    def test_a_box_through_a_copy_and_a_new_name(self, emulate):
        at = "--port", emulate().port
        made = upsy_json("rig", "new", "north", *at)
        assert load_rig("north").rig.board.id == made["id"] != ""
        assert 'belongs to "north"' in upsy("rig", "new", "south", *at, expect=2).stderr

        south = Path(shutil.copy(made["file"], own_folder() / "south.toml"))
        with pytest.raises(InputError, match="upsy rig new south --from north"):
            load_rig("south")
        south.write_text(south.read_text().replace('"north"', '"south"'))
        assert 'belongs to "north"' in upsy(*RUN, "--rig", "south", *at, expect=2).stderr
        upsy("rig", "rewire", "south", *at, "--confirm")
        upsy(*RUN, "--rig", "south", *at)

    def test_a_released_file_runs_and_is_paired_with_its_comments_kept(self, emulate):
        own_folder().mkdir()
        path = own_folder() / "kept.toml"
        text = "# By the door\n" + (ROOT / "tests/released/1/home/rigs/kept.toml").read_text()
        path.write_text(text)
        at = "--port", emulate("kept").port
        upsy(*RUN, "--rig", "kept", *at)
        paired = upsy_json("rig", "rewire", "kept", *at)
        assert path.read_text().replace(f'id = "{paired["id"]}"\n', "") == text

    def test_with_jam_no_pellet_passes_the_sensor(self, emulate):
        pellets = {"kind": "pellet", "drop_sensor": "chute"}
        wired = edited_rig("bench", dispenser=pellets, sensors={"chute": {"pin": "A2"}})
        board = emulate(wired, "--jam")
        assert upsy_json("rig", "flush", wired, "--port", board.port)["drops"] == 0
        assert {channel for _, channel, _ in board.pins()} == {"house", "reward"}
