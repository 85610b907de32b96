"""A cancelled train stops at the pins, and the host learns what was given."""

import pytest

from harness.emulated_rig import MS, US, EmulatedRig, edited_rig, levels
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import establish
from upsy_hw.adapters.serial.protocol import ToHost


class Conversation:
    """Commands straight to a board whose valve has pulses of 100 ms and gaps of 200 ms."""

    def __init__(self, rig_name):
        shape = {"pulse_ms": 100, "gap_ms": 200}
        self.emulated = EmulatedRig(edited_rig(rig_name, dispenser=shape))
        self.layout = Layout(self.emulated.rig)
        self._link = establish(self.emulated.port, self.layout)

    def endings(self, for_ms, *commands):
        for command in commands:
            self._link.send(command)
        port, reports = self.emulated.port, []
        until_ns = port.now_ns() + for_ms * MS
        while port.now_ns() < until_ns:
            reports += self._link.exchange(until_ns)
        return [r for r in reports if r.kind in (ToHost.DONE, ToHost.CUT, ToHost.REFUSED)]


@pytest.mark.parametrize(
    ("after_ms", "whole", "cut_ms"), [(40, 0, 40), (150, 1, 0), (670, 2, 70), (800, 3, 0)]
)
def test_a_cancel_reports_what_the_pin_gave(rig_name, after_ms, whole, cut_ms):
    board = Conversation(rig_name)
    assert not board.endings(after_ms, board.layout.pulse("reward", 3))
    cancelled_ns = board.emulated.chip.now_ns
    (cut,) = board.endings(1500, board.layout.cancel("reward", "tone"))

    assert (cut.kind, cut.whole_pulses) == (ToHost.CUT, whole)
    assert cut.cut_on_ns == pytest.approx(cut_ms * MS, abs=MS)
    given_ns = [100 * MS] * whole + [cut.cut_on_ns] * bool(cut_ms)
    assert board.emulated.widths("reward") == pytest.approx(given_ns, abs=100 * US)
    assert levels(board.emulated.pins) == {"house"}
    assert board.emulated.pins[-1][0] < cancelled_ns + 2 * MS


def test_a_cancel_spares_other_outputs_and_the_gap_before_the_next_pulse(rig_name):
    board = Conversation(rig_name)
    pulse = board.layout.pulse
    board.endings(40, pulse("reward", 5), pulse("tone", 2))
    endings = board.endings(1000, board.layout.cancel("reward"), pulse("reward", 1))

    assert [(board.layout.outputs[r.part], r.kind, r.whole_pulses) for r in endings] == [
        ("reward", ToHost.CUT, 0),
        ("tone", ToHost.DONE, 2),
        ("reward", ToHost.DONE, 1),
    ]
    gap_ns = board.emulated.edges("reward")[1] - board.emulated.edges("reward", 0)[0]
    assert gap_ns == pytest.approx(200 * MS, abs=100 * US)
