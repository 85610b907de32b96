"""A port whose clock is the emulator's own: the chip runs only while the host waits for it."""

from collections import deque
from functools import partial
from random import Random
from typing import Literal

from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.serial.protocol import FAST_BAUD
from upsy_hw.model.task import stream
from upsy_hw.model.time import to_ns

LATENCY_NS = to_ns(0.0005)
"""Each way: half of a USB frame."""


class Line:
    """One direction of a cable. `noise` is the share of bytes dropped, changed, doubled or late."""

    def __init__(self, random: Random, noise: float, jitter_ns: int) -> None:
        self.noise = noise
        self._random, self._jitter_ns = random, jitter_ns
        self._clear_ns = 0

    def carry(self, data: bytes, now_ns: int) -> list[tuple[int, bytes]]:
        """What arrives, and when. Bytes never overtake each other."""
        random = self._random
        self._clear_ns = max(
            self._clear_ns, now_ns + LATENCY_NS + random.randint(0, self._jitter_ns)
        )
        if not self.noise:
            return [(self._clear_ns, data)]
        pieces = [(self._clear_ns, bytearray())]
        for byte in data:
            mishap = random.randrange(4) if random.random() < self.noise else None
            if mishap == 0:
                self._clear_ns += random.randrange(to_ns(0.03))
                pieces.append((self._clear_ns, bytearray()))
            elif mishap == 1:
                continue
            elif mishap == 2:
                pieces[-1][1].append(byte)
            elif mishap == 3:
                byte ^= random.randrange(1, 256)
            pieces[-1][1].append(byte)
        return [(time_ns, bytes(piece)) for time_ns, piece in pieces if piece]


def as_read(data: bytes, sent_baud: int, read_baud: int) -> bytes:
    """What a UART makes of a burst: from each falling edge, it samples the middle of each bit."""
    if abs(sent_baud / read_baud - 1) < 0.04:
        return data
    line = "1" + "".join(f"0{f'{byte:08b}'[::-1]}1" for byte in data)
    step, read, start = sent_baud / read_baud, bytearray(), 0
    while start := line.find("10", start) + 1:
        places = (int(start + (bit + 0.5) * step) for bit in range(9))
        bits = "".join(line[place : place + 1] or "1" for place in places)
        if bits[0] == "0":
            read.append(int(bits[:0:-1], 2))
        start = int(start + (9.5 if bits[0] == "0" else 0.5) * step)
    return bytes(read)


class LockStepPort:
    name = "emulator"
    clock: Literal["simulated", "wall"] = "simulated"
    bootloader_ns = 0

    def __init__(self, box: Box, seed: int = 0, noise: float = 0, jitter_ns: int = 0) -> None:
        self.box = box
        self.baud = FAST_BAUD
        self.seal: bytes | None = None
        self.plugged = True
        self.to_board = Line(stream(seed, "to board"), noise, jitter_ns)
        self.to_host = Line(stream(seed, "to host"), noise, jitter_ns)
        self._arriving: deque[tuple[int, bytes]] = deque()
        self._wake_ns = self._behind_ns = 0

    def now_ns(self) -> int:
        return self.box.chip.now_ns - self._behind_ns

    def read(self, until_ns: int) -> bytes:
        arriving, data = self._arriving, b""
        while self.now_ns() < (stop_ns := min(until_ns, arriving[0][0] if arriving else until_ns)):
            self._run(stop_ns)
        self._check_cable()
        while arriving and arriving[0][0] <= self.now_ns():
            data += arriving.popleft()[1]
        return data

    def write(self, data: bytes) -> None:
        self._check_cable()
        for time_ns, piece in self.to_board.carry(data, self.now_ns()):
            self.box.at(time_ns + self._behind_ns, partial(self._deliver, piece))

    def sleep(self, until_ns: int) -> None:
        while self.now_ns() < until_ns:
            self._run(until_ns)

    def suspend(self, duration_ns: int, clock_stops: bool = False) -> None:
        """The computer sleeps from now: the board runs on, and what it sends is lost."""
        self._wake_ns = self.box.chip.now_ns + duration_ns
        self._behind_ns += duration_ns * clock_stops

    def reopen(self) -> None:
        self._check_cable()
        self._arriving.clear()

    def rule_out(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _deliver(self, data: bytes) -> None:
        self.box.chip.send(as_read(data, self.baud, self.box.chip.baud))

    def _run(self, until_ns: int) -> None:
        box = self.box
        sent = box.run(until_ns + self._behind_ns)
        while box.chip.now_ns < self._wake_ns:
            sent = box.run(self._wake_ns)
        if sent and self.plugged:
            heard = as_read(sent, box.chip.baud, self.baud)
            self._arriving.extend(self.to_host.carry(heard, self.now_ns()))

    def _check_cable(self) -> None:
        if not self.plugged:
            raise OSError("the cable is out")
