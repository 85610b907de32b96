"""Each protocol through a serial port on the wall clock, as at a real box."""

import pytest

from tests.protocols.scripts import logged, played
from tests.rig.conftest import _simavr, emulate, spawn  # noqa: F401
from tests.support import wait_until
from upsy_hw.model.events import Reward

PATIENT = {
    "go-nogo": ("ports", {"quiet_s": 0.1, "tone_s": 0.1, "go_share": 1, "window_s": 60}),
    "five-choice": ("five", {"wait_s": 0.1, "flash_s": 0.2, "limited_hold_s": 60}),
    "two-choice": ("ports", {"levels": 1, "laser_share": 1, "response_s": 60}),
    "schedule": ("bench", {"ratio": 2}),
    "bandit": ("ports", {"p_worse": 1, "p_better": 1}),
}
"""With windows that a busy computer cannot miss, and a reward in every item."""


@pytest.mark.parametrize("name", PATIENT)
def test_the_ideal_agent_is_paid_at_the_pins(name, emulate):  # noqa: F811
    rig, settings = PATIENT[name]
    pairs = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    board = emulate(rig, "--task", name, "--agent", "ideal:latency_s=0.1", *pairs)
    options = {"via": "serial", "port": board.port, "rig": rig, "no_limits": True, "gap_s": 0.2}
    session = played(name, None, 2, settings=settings, **options)

    def opened():
        return [pin for _, pin, level in board.pins() if level and pin.startswith("reward")]

    assert [item.rewards for item in session.outcomes] == [1, 1]
    wait_until(lambda: len(opened()) >= 2, "the pins to be written")
    assert opened() == [f"reward.{r.at}" if r.at else opened()[0] for r in logged(session, Reward)]
