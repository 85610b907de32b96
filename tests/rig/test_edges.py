"""Releases, sensors and axes, from the pins to the session's events."""

import pytest

from harness.channel_gauges import HOLDS, hold_errors, wheel_under_load
from harness.emulated_rig import MS, US, EmulatedRig, edited_rig
from upsy_hw import Needs
from upsy_hw.model.events import Fault, Moved, Pressed, Reached, Released, Trace, Watch

LEVER = {"kind": "analogue", "pins": ["A3"], "per_count": 0.5, "zero_count": 500, "sample_hz": 500}
DEGREES = 360 / 4096


@pytest.mark.parametrize("needs", [HOLDS, None], ids=["awaited", "only recorded"])
def test_a_bouncing_hold_is_right_within_a_millisecond(ports, needs):
    assert max(map(abs, hold_errors(ports, needs))) <= 1 * MS


def test_a_break_shorter_than_the_debounce_time_does_not_end_a_hold(ports):
    emulated = EmulatedRig(ports, needs=HOLDS)
    emulated.press("left", 50 * MS, 100 * MS)
    emulated.press("left", 154 * MS, 46 * MS)
    emulated.run(0.3)
    (press,), (release,) = emulated.of(Pressed), emulated.of(Released)
    assert release.time_ns - press.time_ns == pytest.approx(150 * MS, abs=100 * US)


@pytest.mark.parametrize(("needs", "order"), [(HOLDS, [0, 1, 2]), (None, [0, 2, 1])])
def test_only_an_awaited_release_holds_back_what_follows_it(ports, needs, order):
    emulated = EmulatedRig(ports, needs=needs)
    emulated.press("lick", 50 * MS, 20 * MS)
    emulated.press("left", 72 * MS, 1000 * MS)
    edges = [e for e in emulated.run(0.2) if isinstance(e, Pressed | Released)]
    assert [sorted(edges, key=lambda edge: edge.time_ns).index(edge) for edge in edges] == order


@pytest.mark.parametrize(("needs", "last"), [(HOLDS, Released), (None, Reached)])
def test_a_release_ends_a_step_only_for_a_task_that_waits_for_them(needs, last):
    emulated = EmulatedRig("ports", needs=needs)
    emulated.press("left", 50 * MS, 100 * MS)
    emulated.run(0.1)
    events = []
    while not any(isinstance(event, Released) for event in events):
        events = emulated.adapter.step([], 200 * MS)
    assert isinstance(events[-1], last)


def test_an_endless_flicker_stops_neither_the_clock_nor_the_order(ports):
    emulated = EmulatedRig(ports, needs=HOLDS)
    emulated.press("lick", 50 * MS, 10 * MS)
    for flicker in range(1000):
        emulated.press("lick", (62 + 3 * flicker) * MS, 300 * US)
    emulated.press("left", 1000 * MS)
    emulated.run(1.1)
    assert emulated.chip.now_ns < 1200 * MS
    emulated.run(2.5)
    edges = emulated.of(Pressed | Released | Fault)
    assert [edge.button for edge in edges] == ["lick", "left", "left", "lick"]
    assert edges == sorted(edges, key=lambda edge: edge.time_ns)


def test_a_drop_sensor_and_a_photodiode_are_never_presses():
    rig = edited_rig("five", sensors={"photodiode": {"pin": "A15"}}, board={"stuck_s": 1})
    emulated = EmulatedRig(rig)
    emulated.press("photodiode", 50 * MS, 1500 * MS)
    emulated.run(2, emulated.reward())
    assert not emulated.of(Pressed | Released) and not emulated.notes("alert")
    assert [note.data for note in emulated.notes("sensor")] == [{"name": "chute"}]
    on, off = emulated.notes("photodiode")
    assert (on.data, off.data) == ({"on": True}, {"on": False})
    assert off.time_ns - on.time_ns == pytest.approx(1500 * MS, abs=1 * MS)


def test_a_fast_wheel_loses_no_count_and_delays_no_stamp_among_licks_and_a_tone():
    loaded = wheel_under_load()
    assert (loaded.lost_counts, loaded.overruns) == (0, 0)
    assert len(loaded.stamp_errors) == 430
    assert 0 <= min(loaded.stamp_errors) <= max(loaded.stamp_errors) <= 50 * US
    assert abs(loaded.threshold_error_ns) <= 100 * US


@pytest.mark.parametrize("pins", [["D2", "D3"], ["D3", "D2"]])
@pytest.mark.parametrize(
    ("watch", "degrees"),
    [
        (Watch(7, "wheel", -9, 9), -9),
        (Watch(7, "wheel", None, 20, relative=False), 20),
        (Watch(7, "wheel", 12, None, relative=False), 10),  # It is there already.
    ],
)
def test_a_watch_gives_one_move_at_its_first_count_past_a_bound(pins, watch, degrees):
    emulated = EmulatedRig(edited_rig("ports", axes={"wheel": {"pins": pins}}))
    emulated.run(0.01)
    emulated.turn("wheel", range(1, 115), 200 * US)
    emulated.run(0.1, Watch(6, "wheel", -30, 30))
    emulated.turn("wheel", [*range(113, -300, -1), *range(-300, 400)], 200 * US, 5 * MS)
    emulated.run(0.4, watch)
    (moved,) = emulated.of(Moved)
    assert moved.cue == 7 and abs(degrees) <= abs(moved.position) < abs(degrees) + DEGREES
    assert moved.position * degrees > 0


def test_a_trace_is_the_pins_and_a_still_wheel_has_none():
    emulated = EmulatedRig("ports")
    emulated.run(2)
    assert [trace.positions[-1] for trace in emulated.of(Trace)] == [0]
    emulated.press("lick", MS)
    emulated.turn("wheel", range(-1, -1001, -1), MS, MS)
    emulated.run(4)
    start_ns = emulated.of(Pressed)[0].time_ns
    samples = {
        trace.time_ns + n * trace.period_ns - start_ns: position / DEGREES
        for trace in emulated.of(Trace)[1:]
        for n, position in enumerate(trace.positions)
    }
    assert 100 <= len(samples) <= 116
    assert all(abs(at + min(max(t / MS, 0), 1000)) <= 1.01 for t, at in samples.items())


def test_a_wheel_goes_on_from_its_position_after_a_reset():
    emulated = EmulatedRig("ports")
    emulated.turn("wheel", range(1, 101), MS, 50 * MS)
    emulated.later(400 * MS, emulated.chip.reset)
    emulated.run(2)
    emulated.turn("wheel", range(101, 201), MS, 5 * MS)
    emulated.run(0.4, Watch(1, "wheel", None, 150 * DEGREES, relative=False))
    assert len(emulated.of(Fault)) == 1
    assert emulated.of(Moved)[0].position == pytest.approx(150 * DEGREES)
    assert emulated.of(Trace)[-1].positions[-1] == pytest.approx(200 * DEGREES)


def test_analogue_inputs_are_watched_each_millisecond_and_traced_apart():
    other = LEVER | {"pins": ["A7"], "zero_count": 0, "sample_hz": 10}
    emulated = EmulatedRig(edited_rig("ports", axes={"lever": LEVER, "force": other}))
    emulated.run(0.01, Watch(1, "lever", -20, None, relative=False), Watch(2, "force", -9, 9))
    emulated.press("lick", 0)
    emulated.turn("lever", [10, -39, -41, -600], 50 * MS)
    emulated.turn("force", [17], 50 * MS)
    emulated.run(0.5)
    (moved,) = emulated.of(Moved)
    assert (moved.axis, moved.position) == ("lever", -20.5)
    late_ns = moved.time_ns - emulated.of(Pressed)[0].time_ns - 150 * MS
    assert 0 <= late_ns <= 1.15 * MS and moved.uncertainty_ns >= late_ns
    seen = {name: [] for name in emulated.rig.axes}
    for trace in emulated.of(Trace):
        seen[trace.axis] += trace.positions
    assert {name: list(dict.fromkeys(positions)) for name, positions in seen.items()} == {
        "wheel": [0],
        "lever": [0, 5, -19.5, -20.5, -250],
        "force": [8.5],
    }


def test_a_trace_gives_way_when_the_computer_stalls():
    rig = edited_rig("ports", axes={"wheel": {"sample_hz": 1000}})
    emulated = EmulatedRig(rig, needs=Needs(axes=("wheel",)))
    emulated.run(0.01)
    emulated.turn("wheel", range(1, 1001), MS)
    emulated.press("left", 650 * MS)
    emulated.freeze(0.7)
    emulated.run(1.2)
    assert not emulated.of(Fault) and len(emulated.of(Pressed)) == 1
    assert emulated.of(Trace)[-1].positions[-1] == pytest.approx(1000 * DEGREES)
