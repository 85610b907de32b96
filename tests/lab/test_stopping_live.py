"""Stopping on the wall clock: real processes, and a board behind a socket."""

import signal
from pathlib import Path

import pytest

from harness.emulated_rig import edited_rig
from tests.lab.watching import levels, logged, pulses
from tests.support import require_tool, wait_until
from upsy_hw.model.events import Paid

TASK = """
from upsy_hw import Needs, TaskClass

class Lavish(TaskClass):
    name = "lavish"
    item_type = int

    def needs(self):
        return Needs(buttons=("left",))

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for _ in range(3):
            await stage.wait(0.1)
            await stage.reward(10)
"""


@pytest.mark.parametrize("via", ["serial", "browser:autostart=true"])
def test_a_signal_cuts_the_train_and_the_record_has_its_pulses(via, start, request):
    require_tool("avr-gcc")
    Path("lavish.py").write_text(TASK)
    rig = edited_rig("bench", dispenser={"pulse_ms": 500, "gap_ms": 1000})
    board = start("rig", "emulate", rig, "--pins", "pins.csv")
    options = ["--rig", rig, "--via", via, "--port", board.port, "--no-limits", "--out", "s"]
    session = start("run", "lavish.py:Lavish", *options)
    if via != "serial":
        request.getfixturevalue("page").goto(session.address)
    wait_until(lambda: pulses("pins.csv") >= 2)
    session.send_signal(signal.SIGTERM)
    assert session.wait(60) == 130
    fates = [(paid.fate, paid.given) for paid in logged("s", Paid)]
    assert sorted(fates) == [("refused", 0), ("refused", 0), ("refused", pulses("pins.csv"))]
    assert pulses("pins.csv") < 10 and levels("pins.csv", "reward")[-1] == 0
