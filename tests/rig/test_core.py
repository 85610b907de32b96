"""The portable core under the address and undefined-behaviour sanitizers, and both decoders."""

import subprocess
from binascii import crc_hqx
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.emulated_rig import MS
from tests.support import ROOT, require_tool
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import establish
from upsy_hw.adapters.serial.memory import BoxMemory
from upsy_hw.adapters.serial.protocol import FAST_BAUD, TICK_NS, Decoder, ToHost, encode
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.hardware.rigfile import load_rig

LAYOUT = Layout(load_rig("bench").rig)
VALVE, LEFT = LAYOUT.board.pins["D8"], LAYOUT.board.pins["D2"]

packets = st.binary(min_size=3, max_size=49)
wires = packets.map(lambda packet: encode(*packet[:3], packet[3:]))
damaged = st.builds(
    lambda wire, at, cut, put: wire[: at % len(wire)] + put + wire[at % len(wire) + cut :],
    wires,
    st.integers(0, 60),
    st.integers(0, 2),
    st.binary(max_size=2),
)
streams = st.lists(wires | damaged | st.binary(max_size=300), max_size=8).map(b"".join)


def build(folder, program, sanitizers):
    firmware = ROOT / "firmware"
    sources = [*firmware.glob("core/*.c"), firmware / "boards/host/board.c"]
    flags = f"-g -O1 -Wall -Wextra -Werror -fsanitize={sanitizers} -fno-sanitize-recover=all"
    includes = [f"-I{firmware / 'core'}", f"-I{firmware / 'boards/host'}"]
    source = ROOT / "tests/rig/native" / f"{program}.c"
    command = [require_tool("clang"), *flags.split(), *includes, *sources, source]
    subprocess.run([*command, "-o", folder / program], check=True)
    return folder / program


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return build(tmp_path_factory.mktemp("native"), "driver", "address,undefined")


class NativePort:
    name, clock, bootloader_ns, baud = "native", "simulated", 0, FAST_BAUD

    def __init__(self, process):
        self.opened_ns, self.closed_ns = [], []
        self._process, self._ticks, self._sent = process, 0, b""

    def ask(self, line):
        print(line, file=self._process.stdin, flush=True)
        *words, ticks = self._process.stdout.readline().split()
        for word in words:
            if word[0] == "s":
                self._sent += bytes.fromhex(word[1:])
            elif word[0] == "o":
                pin, on, after = map(int, word[1:].split(","))
                if pin == VALVE:
                    edges = self.opened_ns if on else self.closed_ns
                    edges.append((self._ticks + after) * TICK_NS)
        self._ticks += int(ticks)
        return [bytes.fromhex(word[1:]) for word in words if word[0] == "p"]

    def now_ns(self):
        return self._ticks * TICK_NS

    def write(self, data):
        self.ask(f"receive {data.hex()}")

    def read(self, until_ns):
        self.ask(f"run {max(0, -((self.now_ns() - until_ns) // TICK_NS))}")
        sent, self._sent = self._sent, b""
        return sent


@contextmanager
def native(driver):
    with subprocess.Popen(driver, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield NativePort(run)
    assert run.returncode == 0


@pytest.fixture(scope="module")
def decoder_in_c(driver):
    with native(driver) as port:
        yield lambda data: port.ask(f"decode {data.hex()}")


def test_the_checksum_is_the_catalogued_one():
    assert crc_hqx(b"123456789", 0xFFFF) == 0x29B1
    assert encode(*b"123", b"456789") == b"\x0c123456789\xb1\x29\0"


@given(noise=streams, packet=packets)
def test_both_decoders_find_the_packet_after_any_noise(decoder_in_c, noise, packet):
    data = noise + b"\0" + encode(*packet[:3], packet[3:])
    assert decoder_in_c(data)[-1] == Decoder().feed(data)[-1] == packet


@settings(max_examples=400)
@given(data=streams, piece=st.integers(1, 70))
def test_both_decoders_agree_on_any_bytes_however_they_are_cut(decoder_in_c, data, piece):
    decoder = Decoder()
    found = [p for at in range(0, len(data), piece) for p in decoder.feed(data[at : at + piece])]
    assert found == decoder_in_c(data)


def test_an_endless_packet_takes_no_memory():
    decoder = Decoder()
    for _ in range(1000):
        assert not decoder.feed(b"\1" * 10_000)
    assert len(decoder._unfinished) < 100
    assert decoder.feed(b"\0" + encode(1, 2, 3)) == [b"\1\2\3"]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 3), st.binary(max_size=140)), min_size=1, max_size=12))
def test_overruns_lose_no_reward_or_press_and_double_none(driver, rounds):
    with native(driver) as port:
        Visit(port, LAYOUT.rig).store(BoxMemory.of(LAYOUT.rig, "0000002a"))
        link, heard = establish(port, LAYOUT), []
        for number, (pulses, burst) in enumerate(rounds, 1):
            # The burst fills the board's buffer, so part or all of the command is lost.
            port.write(burst.ljust(120, b"\xaa") + b"\0")
            link.send(LAYOUT.pulse("reward", pulses))
            link.transmit()
            port.ask(f"input {LEFT} 1")
            port.ask(f"run {MS // TICK_NS}")
            port.ask(f"input {LEFT} 0")
            while heard.count(ToHost.DONE) < number:
                heard += [report.kind for report in link.exchange(port.now_ns() + 100 * MS)]
        assert link.resent >= len(rounds) == heard.count(ToHost.PRESSED)
        widths = [b - a for a, b in zip(port.opened_ns, port.closed_ns, strict=True)]
        assert widths == [30 * MS] * sum(pulses for pulses, _ in rounds)


def test_the_fuzz_target_finds_nothing(tmp_path):
    fuzzer = build(tmp_path, "fuzz", "fuzzer,address,undefined")
    arguments = ["-seed=1", "-runs=20000", "-max_len=400", "-len_control=0"]
    done = subprocess.run([fuzzer, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and "Done 20000 runs" in done.stderr, done.stderr[-3000:]
