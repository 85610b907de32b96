from contextlib import suppress

import pytest
from msgspec.structs import replace

from upsy_hw.adapters.direct import DirectAdapter
from upsy_hw.model.events import Onset, Paid, Pressed, Reward, Show
from upsy_hw.model.interface import Interface
from upsy_hw.testing import AdapterConformance


class TestDirect(AdapterConformance):
    via = "direct"


class TestZmq(AdapterConformance):
    via = "zmq"


def mirrored(show):
    return replace(show, panels=dict(zip(show.panels, reversed(show.panels.values()), strict=True)))


FLAWS = {
    "none": (Show, lambda show: [show]),
    "mirrors the panels": (Show, lambda show: [mirrored(show)]),
    "pays for penalties": (Reward, lambda reward: [replace(reward, amount=abs(reward.amount))]),
    "reports no onset": (Onset, lambda onset: []),
    "stamps onsets late": (Onset, lambda onset: [replace(onset, time_ns=onset.time_ns + 10**8)]),
    "reports no reward": (Paid, lambda paid: []),
    "bounces": (Pressed, lambda press: [press, press]),
}


class FlawedAdapter(DirectAdapter):
    def step(self, commands, until_ns):
        return self.spoil(super().step(self.spoil(commands), until_ns))

    def spoil(self, messages):
        kind, change = FLAWS[self.flaw]
        return [new for old in messages for new in (change(old) if type(old) is kind else [old])]


class Flawed(Interface):
    own_process = False
    flaw: str

    def connect(self, setup):
        adapter = FlawedAdapter(setup.agent, setup.channels)
        adapter.flaw = self.flaw
        return adapter


@pytest.mark.parametrize("flaw", FLAWS)
def test_the_suite_fails_an_adapter_if_and_only_if_it_has_a_flaw(flaw, tmp_path):
    suite = AdapterConformance()
    suite.via = f"{__name__}:Flawed,flaw={flaw}"
    failed = {name for name in dir(suite) if name.startswith("test_")}
    for name in sorted(failed):
        suite._folder = tmp_path / name
        with suppress(AssertionError):
            getattr(suite, name)()
            failed.remove(name)
    assert bool(failed) == (flaw != "none")
