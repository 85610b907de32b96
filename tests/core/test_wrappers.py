"""An adapter that wraps others must not stand between them and a cancel, or their close."""

from pathlib import Path

import pytest

import upsy_hw
from upsy_hw.adapters.browser.box import ScreenAndBoard
from upsy_hw.adapters.seats import Seats
from upsy_hw.agents.advised import Advised
from upsy_hw.model.adapter import Source
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Cancel, Reached, Reward
from upsy_hw.testing.probes import Idler

WRAPPERS = {
    "adviser": lambda inner, other: Advised(inner, Idler(), Channels({}, ("left",))),
    "seats": lambda inner, other: Seats([inner, other]),
    "screen with a board": lambda inner, other: ScreenAndBoard(other, inner),
}


class Listener:
    def __init__(self, *accepts):
        self.source = Source("wall", "senses", accepts=accepts)
        self.heard, self.closes = [], 0

    def step(self, commands, until_ns):
        self.heard += commands
        return [Reached(until_ns)]

    def close(self):
        self.closes += 1


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_cancel_and_a_close_reach_the_adapter_inside(wrap):
    inner, other = Listener("cancel"), Listener()
    wrapper = wrap(inner, other)
    assert wrapper.source.accepts == ("cancel",)
    wrapper.step([Reward(0, 1), Cancel(), Reward(1, 1)], 1)
    wrapper.close()
    assert inner.heard == [Reward(0, 1), Cancel(), Reward(1, 1)] and inner.closes == 1
    assert Cancel() not in other.heard


def test_a_seat_that_does_not_accept_a_cancel_is_sent_none():
    seats = Listener("cancel"), Listener()
    Seats(seats).step([Cancel(0), Cancel(1)], 1)
    assert [seat.heard for seat in seats] == [[Cancel()], []]


def test_an_advised_session_closes_its_adapter():
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "from upsy_hw import Interface\n"
        "from upsy_hw.adapters.direct import DirectAdapter\n"
        "class Adapter(DirectAdapter):\n"
        "    def close(self):\n"
        "        Path('closed').touch(exist_ok=False)\n"
        "class Mine(Interface):\n"
        "    own_process = False\n"
        "    def connect(self, setup):\n"
        "        return Adapter(setup.agent, setup.channels)\n"
    )
    upsy_hw.run("number", "random", adviser="ideal", via="mine.py:Mine", items=2)
    assert Path("closed").exists()
