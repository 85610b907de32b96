"""Two hosts that answer each press with a reward: a task class, and the least that could do it."""

import sys

from upsy_hw import Needs, TaskClass
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import HEARTBEAT_NS, establish
from upsy_hw.adapters.serial.port import SerialPort
from upsy_hw.adapters.serial.protocol import Decoder, ToBoard, ToHost, encode
from upsy_hw.hardware.rigfile import load_rig


class Echo(TaskClass, frozen=True):
    name = "echo"
    item_type = int

    def needs(self):
        return Needs({}, ("left",))

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        while True:
            await stage.press("left")
            await stage.reward(1)


def bare_loop(rig: str, url: str) -> None:
    """One process on the same firmware, with no task, record, clock or resending."""
    layout, port, decoder = Layout(load_rig(rig).rig), SerialPort(url), Decoder()
    establish(port, layout)
    number, ack, (pulse, body) = len(list(layout.set_up())), 0, layout.pulse("reward", 1)
    while True:
        for kind, event, *_ in decoder.feed(port.read(port.now_ns() + HEARTBEAT_NS)):
            if kind >= ToHost.PRESSED:
                ack = (event + 1) % 256
            if kind == ToHost.PRESSED:
                port.write(encode(pulse, number % 256, ack, body))
                number += 1
            elif kind == ToHost.DONE:
                port.write(encode(ToBoard.ACK, 0, ack))


if __name__ == "__main__":
    bare_loop(*sys.argv[1:])
