"""An adapter written from docs/bus.md alone, with pyzmq. Its subject counts lights.

upsy run number --via remote:bind=tcp://127.0.0.1:5757 &
python remote_client.py tcp://127.0.0.1:5757 [KEYS_FOLDER]
"""

import json
import sys
from pathlib import Path

import zmq
import zmq.auth

LATENCY_NS = 300_000_000


def choose(panels, lit):
    """The subject. Put your robot here."""
    if "left" not in lit:
        return lit[0] if lit else None
    return "left" if sum(panels.get("left", [])) >= sum(panels.get("right", [])) else "right"


class Body:
    """Keeps a virtual clock. A real robot would say "wall", and stamp with its own clock."""

    def __init__(self):
        self.now_ns = 0
        self.plan = None

    def step(self, commands, until_ns):
        events = [self.carry_out(command) for command in commands]
        if self.plan and self.plan[0] <= until_ns:
            (self.now_ns, button), self.plan = self.plan, None
            return [*events, {"type": "pressed", "time_ns": self.now_ns, "button": button}]
        self.now_ns = max(self.now_ns, until_ns)
        return [*events, {"type": "reached", "time_ns": self.now_ns}]

    def carry_out(self, command):
        if command["type"] == "reward":
            return {"type": "paid", "time_ns": self.now_ns, "id": command["id"], "fate": "paid"}
        button = choose(command.get("panels", {}), command.get("lit", []))
        self.plan = button and (self.now_ns + LATENCY_NS, button)
        return {"type": "onset", "time_ns": self.now_ns, "frame": command["frame"]}


def main(address, keys=None):
    socket = zmq.Context().socket(zmq.DEALER)
    socket.linger = 0
    if keys:
        own_keys = zmq.auth.load_certificate(Path(keys, "adapter.key_secret"))
        socket.curve_publickey, socket.curve_secretkey = own_keys
        socket.curve_serverkey, _ = zmq.auth.load_certificate(Path(keys, "task.key"))
    socket.connect(address)
    socket.send_json({"type": "hello", "version": 1, "clock": "virtual", "perception": "symbols"})

    body = Body()
    while socket.poll(30_000):
        frame = socket.recv()
        if not frame:
            continue  # A probe, which needs no answer.
        message = json.loads(frame)
        if message["type"] == "step":
            events = body.step(message["commands"], message["until_ns"])
            socket.send_json({"type": "events", "seq": message["seq"], "events": events})
        elif message["type"] == "refused":
            sys.exit(message["reason"])
        elif message["type"] == "close":
            return
    sys.exit("The task process does not answer. Check the address and the keys.")


if __name__ == "__main__":
    main(*sys.argv[1:])
