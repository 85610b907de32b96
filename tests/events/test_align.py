from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import upsy_hw
from harness.pulse_trains import Recording
from tests.compare.support import DATA, command, needs_data, refusal, rows_of, write
from tests.events.support import write_log
from tests.support import require_tool
from upsy_hw import Alignment
from upsy_hw.model.errors import InputError

VIDEO = {"rate": 30.0, "start": 0.0}


@pytest.mark.parametrize(
    ("recorder", "within_s"),
    [
        ({"pulses": 6}, 5e-5),
        ({"missing": 0.2, "spurious": 0.1, "late": 0.3}, 2e-5),
        ({"spurious": 1.0}, 2e-5),
        ({"rate": 1e9, "start": 1.7e18, "tick": 1000.0}, 2e-6),
        ({"rate": 1000.0, "drift_ppm": -5000, "start": -9e4, "missing": 0.1}, 3e-4),
        ({"wander_s": 0.05, "missing": 0.1}, 2e-3),
        ({"spread": 0.01}, 2e-5),
        ({**VIDEO, "missing": 0.2, "spurious": 0.1}, 6e-3),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_map_is_the_true_one(recorder, within_s, seed):
    recording = Recording(seed, **recorder)
    found = Alignment(recording.ours_s, recording.theirs)
    assert recording.worst_error_s(found) < within_s
    times_s = np.linspace(-50, 2000, 9)
    assert found.to_session(found.to_recorder(times_s)) == approx(times_s, abs=1e-6)


def test_the_residual_is_that_of_the_recorders_ticks():
    recording = Recording(1, **VIDEO)
    found = Alignment(recording.ours_s, recording.theirs).to_dict()
    assert found["residual_s"] == approx(1 / 30 / 12**0.5, rel=0.1)
    assert found["worst_s"] == approx(1 / 60, rel=0.15)
    assert (found["matched"], found["straight"]) == (300, True)
    assert found["rate"] == approx(30 * (1 + 40e-6), rel=5e-6)


def test_both_edges_of_each_pulse_and_a_long_silence_do_no_harm():
    recording = Recording(2, 1500)
    rises = np.delete(recording.theirs, slice(30, 1400))
    found = Alignment(recording.ours_s, np.append(rises + 300, rises))
    assert found.matched == 130 and recording.worst_error_s(found) < 2e-5


def test_a_long_train_is_matched_throughout():
    recording = Recording(3, 20_000, missing=0.1, spurious=0.05, **VIDEO)
    found = Alignment(recording.ours_s, recording.theirs)
    assert found.matched > 16_000 and recording.worst_error_s(found) < 1e-3


@pytest.mark.parametrize(
    "recorder", [{"pulses": 7}, {"pulses": 100}, {"pulses": 40, "spread": 0.05, **VIDEO}]
)
def test_unrelated_trains_are_refused(recorder):
    for seed in range(4):
        with pytest.raises(InputError, match="no better than chance"):
            Alignment(Recording(seed, **recorder).ours_s, Recording(seed + 9, **recorder).theirs)


@pytest.mark.parametrize("pulses", [12, 200])
def test_even_trains_are_refused(pulses):
    recording = Recording(1, pulses, spread=0, missing=0.2)
    with pytest.raises(InputError, match="evenly spaced"):
        Alignment(recording.ours_s, recording.theirs)


def test_trains_that_match_in_two_places_are_refused():
    ours_s = Recording(1, 40).ours_s
    with pytest.raises(InputError, match="more than one way"):
        Alignment(ours_s, np.append(ours_s, ours_s + 1000))
    cycle_s = np.cumsum(np.tile([2.0, 5.0, 3.3, 7.1, 4.2], 20))
    with pytest.raises(InputError, match="more than one way"):
        Alignment(cycle_s, cycle_s[20:60] + 7)


def test_a_clock_that_jumps_is_refused_with_the_place():
    ours_s = Recording(1, 100).ours_s
    with pytest.raises(InputError, match=f"part between {ours_s[59]:.1f} s and {ours_s[60]:.1f}"):
        Alignment(ours_s, ours_s + 2.5 * (ours_s > ours_s[59]))


def test_dropped_frames_bend_the_map():
    ours_s = Recording(1, 200).ours_s
    found = Alignment(ours_s, np.round(ours_s * 30) - 3 * (ours_s > 500))
    assert found.to_session([30 * 300, 30 * 700 - 3]) == approx([300, 700], abs=0.015)


def test_the_boards_sync_pin_puts_its_other_pins_on_the_sessions_clock():
    require_tool("avr-gcc")
    via = "emulator:clock_ppm=2000,pins=pins.csv"
    session = upsy_hw.run("number", "ideal:latency_s=2", via=via, items=16, seed=1)
    pins = pd.read_csv("pins.csv", names=["time_s", "channel", "level"]).query("level == 1")
    samples = np.round(pins.time_s * 30_000) + 777
    found = upsy_hw.align(session, samples[pins.channel == "sync"][1:])
    events = upsy_hw.load(session).events
    presses_s = events[events.kind == "pressed"].time_s.to_numpy()
    mapped_s = found.to_session(samples[pins.channel.str.startswith("contact.")])
    within = (presses_s > found.span_s[0]) & (presses_s < found.span_s[1])
    assert within.sum() > 8 and mapped_s[within] == approx(presses_s[within], abs=2e-4)


@needs_data
def test_a_real_logs_sync_events_are_found():
    command("import --format pycontrol --out log", DATA / "logs" / "pycontrol.tsv")
    events = upsy_hw.load("log").events
    pulses_s = events[events.name == "rsync"].time_s.to_numpy()
    found = upsy_hw.align("log", np.round((pulses_s[100:] - 300) * 2500.1))
    assert found.matched == 380 and found.to_session(0) == approx(300, abs=1e-4)


@pytest.fixture
def pulses():
    recording = Recording(1, 12, rate=1000.0, drift_ppm=0, start=5000.0, tick=0.01)
    write_log("log", [(time_s, "Sync") for time_s in recording.ours_s])
    return [f"{time:.2f}" for time in recording.theirs]


@pytest.mark.parametrize(
    "form",
    [
        lambda times: "\n".join(times),
        lambda times: "NaN,\n" + ",\n".join(times),
        lambda times: "\ufeffTime\r\n" + "\r\n".join(times),
        lambda times: (
            "Box 3\nline;Timestamp\n" + "\n".join(f"7;{t}" for t in times).replace(".", ",")
        ),
    ],
)
def test_a_file_of_pulses_loses_none(form, pulses):
    found = command("align log", write("p.csv", form(pulses)))
    assert (found["matched"], found["session_start"]) == (12, approx(5000, abs=0.02))


def test_the_command_converts_other_times(pulses):
    np.save("p.npy", np.array(pulses, float)[:, None])
    write("spikes.csv", "unit,time,peak\n=a,25000,-1.5\nb,,2\n007,0,3\n")
    assert command("align log p.npy --times spikes.csv --out s.csv")["extrapolated"] == 1
    first, empty, early = rows_of("s.csv")
    assert (first["unit"], first["peak"], early["unit"]) == ("'=a", "-1.5", "007")
    assert float(first["session_time_s"]) == approx(20, abs=1e-4) and not empty["session_time_s"]


def test_slips_are_named(pulses):
    write("p.csv", "\n".join(pulses))
    assert "--column" in refusal("align log", write("two.csv", "rise,fall\n1,2\n"))
    assert "no header" in refusal("align log", write("comma.csv", "1,5\n2,5\n"))
    assert "line 2" in refusal("align log", write("word.csv", "1\nx\n3\n"))
    assert "line 1" in refusal("align log", write("first.csv", "about 1.5\n2\n3\n"))
    assert "needs 5" in refusal("align log", write("few.csv", "1\n2\n"))
    assert "own file" in refusal("align log p.csv --times p.csv --out p.csv")
    assert "in the unit" in refusal("align log p.csv --out o.csv --times", write("s.csv", "2\n3\n"))
    Path("cut.npy").write_bytes(b"\x93NUMPY")
    assert "not a whole array" in refusal("align log cut.npy")
    write_log("plain", [(1, "lick")])
    assert "no sync pulses" in refusal("align plain p.csv")
    assert "2 sessions" in refusal("align . p.csv")
