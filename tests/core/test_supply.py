"""Users' files on their way to an adapter that speaks only the bus's JSON."""

import base64
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import upsy_hw
from tests.core.test_remote import HELLO, peer, receive
from tests.support import wait_until
from upsy_hw import Image, InputError, Needs, TaskClass
from upsy_hw.session.replay import replay

PIXELS = np.random.default_rng(0).integers(0, 256, (640, 640, 3), np.uint8)
"""Noise does not compress, so this is more than one message can hold."""


class Gallery(TaskClass):
    name = "gallery"
    item_type = str
    default_gap_s = 1

    def needs(self):
        return Needs(screens=("left",))

    def sample(self, random):
        return "secret-name.png"

    async def play(self, stage, item):
        await stage.show(left=Image(item))
        stage.note(x=(await stage.press("left")).at[0])


class Client:
    """Touches each picture after a second, and checks that it has the whole file by then."""

    def __init__(self, socket, address, **hello):
        self.socket, self.files, self.kinds, self.now_ns = socket, {}, [], 0
        socket.connect(address)
        socket.send_json(HELLO | hello)
        self.greeting = receive(socket)

    def serve(self, leaves_at=None):
        while (step := receive(self.socket))["type"] == "step":
            assert "secret" not in json.dumps(step)
            events = [event for command in step["commands"] for event in self.obey(command)]
            if leaves_at in self.kinds:
                return
            if not any(event["type"] == "pressed" for event in events):
                self.now_ns = max(self.now_ns, step["until_ns"])
                events.append({"type": "reached", "time_ns": self.now_ns})
            self.socket.send_json({"type": "events", "seq": step["seq"], "events": events})

    def obey(self, command):
        self.kinds.append("picture" if "pictures" in command else command["type"])
        if command["type"] == "file":
            before = self.files.get(command["sha256"], b"")[: command.get("start", 0)]
            self.files[command["sha256"]] = before + base64.b64decode(command["data"])
        if command["type"] == "show":
            yield {"type": "onset", "time_ns": self.now_ns, "frame": command["frame"]}
        if "pictures" in command:
            data = self.files[command["pictures"]["left"]["sha256"]]
            assert np.array_equal(PIL.Image.open(io.BytesIO(data)), PIXELS)
            self.now_ns += 10**9
            yield {"type": "pressed", "time_ns": self.now_ns, "button": "left", "at": [0.25, 1]}


@contextmanager
def session(caplog):
    PIL.Image.fromarray(PIXELS).save("secret-name.png")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(upsy_hw.run, Gallery(), via="remote:wait_s=60,rejoin_s=60", items=2)
        yield wait_until(lambda: re.search(r"tcp://\S+", caplog.text))[0]
        record = running.result(60)
    assert [each.notes for each in record.outcomes if each.given] == [{"x": 0.25}] * 2
    Path("secret-name.png").unlink()
    assert replay(record, Gallery()).passed


def test_a_file_is_sent_once_in_parts_and_prepared_before_each_item(caplog):
    with session(caplog) as address:
        with peer() as socket:
            assert "needs screens" in Client(socket, address).greeting["reason"]
        with peer() as socket:
            client = Client(socket, address, serves=["screens"], accepts=["prepare"])
            client.serve()
    assert client.kinds == ["show", *["file"] * 3, *["prepare", "picture", "show"] * 2]


def test_an_adapter_that_joins_in_mid_file_gets_it_whole(caplog):
    with session(caplog) as address:
        with peer() as socket:
            Client(socket, address, serves=["screens"]).serve(leaves_at="file")

        def takes_over():
            with peer() as socket:
                client = Client(socket, address, serves=["screens"])
                if is_welcome := client.greeting["type"] == "welcome":
                    client.serve()
                return is_welcome

        wait_until(takes_over, "the first adapter to be missed")


def test_a_file_that_only_play_names_is_missed_before_the_session():
    with pytest.raises(InputError, match=r"Cannot read secret-name\.png"):
        upsy_hw.run(Gallery(), "nothing")
    assert not Path("runs").exists()
