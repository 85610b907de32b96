"""Nothing lost and nothing twice, through noise, resets and pulled cables."""

from functools import partial

import pytest

from harness.emulated_rig import MS, EmulatedRig, S, edited_rig, levels
from upsy_hw.adapters.emulator.subject import Finger
from upsy_hw.adapters.serial import protocol
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.lab.training.shaping import PressLit
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Fault, Note, Onset, Paid, Pressed, Released, Reward
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import Counter, entries


def test_500_rewards_and_presses_through_a_noisy_link(rig_name):
    emulated = EmulatedRig(rig_name, Counter(), noise=1 / 200)
    result = emulated.session("number", settings={"ties": False}, items=520, gap_s=0.1)

    assert not entries(result, Fault)
    assert [paid.fate for paid in entries(result, Paid)] == ["paid"] * 520
    assert len(emulated.edges("reward")) == len(entries(result, Reward)) == 520
    closed = [channel for _, channel, on in emulated.pins if channel.startswith("contact") and on]
    assert closed == [f"contact.{press.button}" for press in entries(result, Pressed)]
    assert len(closed) == 520
    health = [note.data for note in entries(result, Note) if note.topic == "link"][-1]
    assert health["damaged"] > 300 and health["resent"] > 50


@pytest.mark.parametrize("delay_ns", [0, 600_000, 1_100_000, 10 * MS, 50 * MS, 80_700_000])
def test_a_reset_at_any_stage_of_a_reward_never_pays_it_twice(rig_name, delay_ns):
    emulated = EmulatedRig(rig_name)
    emulated.run(0.1)
    emulated.later(delay_ns, emulated.chip.reset)
    emulated.run(3, emulated.reward(), emulated.reward(2))
    first, second = (paid.fate for paid in emulated.of(Paid))
    assert (first, second) in [("unknown", "refused"), ("paid", "unknown")]
    if first == "unknown":
        assert len(emulated.edges("reward")) == (delay_ns > 900_000)
    else:
        assert 1 <= len(emulated.edges("reward")) <= 3


@pytest.mark.parametrize("mishap", ["reset", "cable"])
def test_a_session_voids_the_spoiled_item_and_goes_on(rig_name, mishap):
    emulated = EmulatedRig(rig_name, Counter())
    second_item_ns = 1300 * MS
    if mishap == "reset":
        emulated.later(second_item_ns, emulated.chip.reset)
    else:
        emulated.later(second_item_ns, setattr, emulated.port, "plugged", False)
        emulated.later(second_item_ns + 10 * S, setattr, emulated.port, "plugged", True)
    result = emulated.session("number", items=4, gap_s=1)

    assert result.end.ended == "items" and replay(result).passed
    assert [o.status for o in result.outcomes] == ["answered", "void"] + ["answered"] * 3
    # The session's clock runs on through the outage.
    presses = entries(result, Pressed)
    closed = [time_ns for time_ns, channel, on in emulated.pins if "contact" in channel and on]
    assert presses[-1].time_ns - presses[0].time_ns == pytest.approx(closed[-1] - closed[0], abs=MS)
    stamps = [event.time_ns for event in entries(result, Onset | Pressed | Fault)]
    assert stamps == sorted(stamps)


def test_a_board_that_stays_away_ends_the_session_as_a_fault():
    emulated = EmulatedRig(edited_rig("bench", board={"recover_s": 5}), Counter())
    emulated.later(1300 * MS, setattr, emulated.port, "plugged", False)
    result = emulated.session("number", items=4, gap_s=1)
    assert result.end.ended == "fault" and "not found again in 5 s" in result.end.reason
    assert [o.status for o in result.outcomes] == ["answered", "void"]
    assert 6 * S < emulated.chip.now_ns < 7.5 * S


def test_a_silent_board_is_given_up_though_its_port_stays_open():
    emulated = EmulatedRig(edited_rig("bench", board={"recover_s": 5}))
    emulated.run(0.1)
    emulated.port.to_host.carry = lambda data, now_ns: []
    emulated.run(60, emulated.reward(), emulated.reward())
    assert [fault.fatal for fault in emulated.of(Fault)] == [False, True]
    assert [paid.fate for paid in emulated.of(Paid)] == ["unknown", "refused"]
    assert len(emulated.edges("reward")) == 1


def test_presses_wait_for_a_frozen_host_and_a_full_queue_is_reported(rig_name):
    emulated = EmulatedRig(edited_rig(rig_name, sync=None))
    room = {"bench": 31, "box": 63}[rig_name]
    for presses in (room // 2, 40):
        emulated.run(0.1)
        for press in range(presses):
            emulated.press("left", press * 50 * MS)
        emulated.freeze(2.5)
        events = emulated.run(4)
        edges = sum(isinstance(event, Pressed | Released) for event in events)
        lapses = sum(isinstance(event, Fault) and "nothing" in event.reason for event in events)
        assert edges + lapses == room
    *lapses, last = ["overflowed" in fault.reason for fault in emulated.of(Fault)]
    assert last and lapses and not any(lapses)


@pytest.mark.parametrize("clock_stops", [False, True])
@pytest.mark.parametrize("asleep_s", [20, 1500, 2147.5])
def test_a_computer_that_sleeps_voids_one_item_and_goes_on_at_once(asleep_s, clock_stops):
    """25 minutes is over half a wrap of the board's clock, and the last is one whole wrap."""
    emulated = EmulatedRig("bench", Counter())
    asleep_ns = emulated.chip.now_ns + 1300 * MS
    awake_ns = asleep_ns + int(asleep_s * S)
    emulated.later(1300 * MS, setattr, emulated.box, "subject", None)
    emulated.later(1300 * MS, emulated.port.suspend, awake_ns - asleep_ns, clock_stops)
    emulated.box.at(
        awake_ns, partial(setattr, emulated.box, "subject", Finger(Counter(), emulated.rig))
    )
    result = emulated.session("number", items=3, gap_s=1, time_limit_s=10)

    assert [o.status for o in result.outcomes] == ["answered", "void", "answered", "answered"]
    assert entries(result, Fault) and replay(result).passed
    assert not levels([pin for pin in emulated.pins if pin[0] < asleep_ns + S])
    assert not [pin for pin in emulated.pins if asleep_ns + S < pin[0] < awake_ns]
    assert emulated.chip.now_ns < awake_ns + 6 * S
    first, *_, last = entries(result, Pressed)
    closed = [time_ns for time_ns, channel, on in emulated.pins if "contact" in channel and on]
    if not clock_stops:
        assert last.time_ns - first.time_ns == pytest.approx(closed[-1] - closed[0], abs=10 * MS)


def test_a_press_made_as_the_computer_fell_asleep_is_not_rewarded_when_it_wakes():
    emulated = EmulatedRig()
    emulated.later(1000 * MS, emulated.port.suspend, 30 * S)
    emulated.press("left", 1300 * MS)
    record = emulated.session(PressLit(buttons=("left",)), items=1, time_limit_s=3)
    assert not emulated.edges("reward")
    assert [(paid.fate, paid.given) for paid in entries(record, Paid)] == [("refused", 0)]


def test_the_host_knows_its_board(monkeypatch):
    emulated = EmulatedRig("box")
    firmware = emulated.adapter.source.details["firmware"]
    assert (firmware["board"], firmware["boots"], firmware["reset_cause"]) == ("mega", 1, "power")
    with pytest.raises(InputError, match=r'"mega", but the rig file is for "uno"'):
        SerialAdapter(load_rig("bench").rig, emulated.port)
    monkeypatch.setattr(protocol, "PROTOCOL_VERSION", 0)
    with pytest.raises(InputError, match=r"version 2 of the serial protocol.*Upgrade"):
        SerialAdapter(emulated.rig, emulated.port)


def test_on_the_wall_clock_news_is_handed_over_at_once_and_not_with_the_next_press():
    emulated = EmulatedRig()
    emulated.run(0.1)
    emulated.port.clock = "wall"
    emulated.press("left", 10 * MS)
    events = emulated.adapter.step([emulated.reward()], 10 * S)
    assert not any(isinstance(event, Pressed) for event in events)
