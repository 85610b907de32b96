"""A drawn subject walks into the regions of a video, whose frames' times are known."""

import csv
import os
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

import upsy_hw
from tests.lab.watching import levels
from tests.support import require_tool
from upsy_hw.adapters.camera.film import Film
from upsy_hw.adapters.camera.sources import Frame
from upsy_hw.adapters.direct import DirectAdapter
from upsy_hw.lab.training.shaping import PressLit
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Note, Onset, Pressed, Show
from upsy_hw.session.replay import replay
from upsy_hw.testing import AdapterConformance
from upsy_hw.testing.probes import Idler, entries

FPS = 20
REGIONS = "left=0,0,50,90,right=110,0,50,90"
PLACES = {"left": 25, "middle": 80, "right": 135}
VISITS = {"left": (1.0, 1.5), "right": (2.5, 2.6)}


def film(name="in.avi", seconds=5, visits=VISITS):
    """With a camera's noise, and a room that grows lighter."""
    noise = np.random.default_rng(1)
    video = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*"MJPG"), FPS, (160, 90))
    for number in range(seconds * FPS):
        time_s = number / FPS
        side = next((s for s, (start, end) in visits.items() if start <= time_s < end), "middle")
        image = noise.normal(140 + time_s, 4, (90, 160, 3)).astype(np.uint8)
        video.write(cv2.circle(image, (PLACES[side], 45), 22, (40, 40, 40), -1))
    video.release()
    return name


def run(camera, agent=None, **options):
    options = {"items": 2, "gap_s": 0.2, "time_limit_s": 2, "seed": 1} | options
    return upsy_hw.run("number", agent or Idler(), camera=camera, **options)


def presses(result):
    return [(press.button, round(press.time_ns / 1e9, 3)) for press in entries(result, Pressed)]


def times(folder):
    with (folder / "camera.csv").open() as file:
        return [(float(row["time_s"]), int(row["dropped_before"])) for row in csv.DictReader(file)]


def pictures(path):
    video, found = cv2.VideoCapture(str(path)), []
    while (read := video.read())[0]:
        found.append(read[1])
    return found


class TestConformance(AdapterConformance):
    """An empty region changes nothing of the adapter within."""

    def run(self, task, agent, **options):
        camera = f"{film(seconds=15, visits={})},{REGIONS}"
        return upsy_hw.run(task, agent, camera=camera, **options)


@pytest.mark.parametrize("via", ["direct", "emulator", "emulator:pace=wall"])
def test_entering_a_region_is_one_press_at_that_frames_time(via):
    if via != "direct":
        require_tool("avr-gcc")
    result = run(f"{film()},{REGIONS}", via=via)
    assert presses(result) == [("left", 1.0), ("right", 2.5)]
    assert [outcome.action for outcome in result.outcomes] == ["left", "right"]
    assert replay(result).passed

    saved, stamps = pictures(result.folder / "camera.avi"), times(result.folder)
    assert stamps == [(pytest.approx(n / FPS), 0) for n in range(len(saved))]
    at_left = [n / FPS for n, image in enumerate(saved) if image[45, 25, 0] < 90]
    assert (at_left[0], len(at_left)) == (1.0, 10)


def test_a_region_darkens_the_lamps_as_a_button_does():
    class Lingering(PressLit, frozen=True):
        async def play(self, stage, item):
            await stage.show(buttons=[item])
            await stage.wait(2)

    sights = []
    witness = SimpleNamespace(act=lambda seen: sights.append((seen.time_s, seen.lit)))
    task = Lingering(buttons=("left",))
    result = upsy_hw.run(task, witness, camera=f"{film()},left=0,0,50,90", items=1, gap_s=0)
    assert sights[1:3] == [(0, ("left",)), (1, ())]
    assert len(entries(result, Onset)) == len(entries(result, Show))


def test_a_visit_shorter_than_the_dwell_is_no_press():
    assert presses(run(f"{film()},{REGIONS},dwell_s=0.3")) == [("left", 1.3)]


def test_dropped_frames_are_recorded_and_a_long_gap_voids_the_item():
    keep = "select='not(between(n,4,5)+between(n,30,44))'"
    cut = ["-i", film(), "-vf", keep, "-fps_mode", "passthrough", "-c:v", "mjpeg", "gaps.mkv"]
    subprocess.run([require_tool("ffmpeg"), "-v", "error", *cut], check=True)
    result = run(f"gaps.mkv,{REGIONS}")
    assert [gap for gap in times(result.folder) if gap[1]] == [(0.3, 2), (2.25, 15)]
    assert [note.data for note in entries(result, Note)] == [{"dropped": 2}, {"dropped": 15}]
    assert [outcome.status for outcome in result.outcomes][:2] == ["answered", "void"]


def test_frames_that_a_slow_disk_cannot_take_are_counted(tmp_path):
    os.mkfifo("camera.csv")  # Writing blocks until this test reads.
    reel, image = Film(tmp_path, FPS, (160, 90), can_wait=False), np.zeros((90, 160, 3), np.uint8)
    taken = sum(reel.add(Frame(number, image, 0)) for number in range(100))
    with Path("camera.csv").open() as file:
        rows = [file.readline() for _ in range(taken + 1)]
        assert reel.add(Frame(100, image, 0))
        reel.close()
        assert file.read().strip().endswith(f",{100 - taken}")
    assert len(rows) < 100


def test_a_camera_that_ends_is_a_fault_only_if_it_was_a_button():
    assert run(f"{film(seconds=1)},{REGIONS}").end.ended == "fault"
    result = run("in.avi")
    assert result.end.ended == "items"
    assert [note.topic for note in entries(result, Note)] == ["alert"]


def test_a_live_stream_is_stamped_on_the_sessions_clock():
    """A pipe is no file, so it is read as a camera is. The subject enters when the lamps light."""
    require_tool("avr-gcc")
    os.mkfifo("live.y4m")
    done = threading.Event()

    def shoot():
        with suppress(BrokenPipeError), Path("live.y4m").open("wb", buffering=0) as pipe:
            pipe.write(f"YUV4MPEG2 W160 H90 F{FPS}:1 Cmono\n".encode())
            lit_frames = 0
            while not done.wait(1 / FPS):
                lit_frames += Path("pins.csv").exists() and 1 in levels("pins.csv", "lamp.left")
                image = np.full((90, 160), 140, np.uint8)
                image[:, :50] = 40 if lit_frames > FPS // 2 else 140
                pipe.write(b"FRAME\n" + image.tobytes())

    threading.Thread(target=shoot, daemon=True).start()
    via = "emulator:pace=wall,pins=pins.csv"
    result = run(f"live.y4m,{REGIONS}", via=via, items=1, time_limit_s=60)
    done.set()

    ((button, time_s),) = presses(result)
    assert button == "left"
    assert result.outcomes[0].latency_ns > 0.4e9
    saved = pictures(result.folder / "camera.avi")
    entered = next(n for n, image in enumerate(saved) if image[45, 25, 0] < 90)
    late_s = entries(result, Pressed)[0].uncertainty_ns / 1e9
    assert time_s - late_s <= times(result.folder)[entered][0] <= time_s + 0.001


def test_a_camera_that_breaks_as_it_opens_lets_go_of_the_rig(monkeypatch):
    closed = []
    monkeypatch.setattr(DirectAdapter, "close", lambda adapter: closed.append(adapter))
    monkeypatch.setattr(cv2, "VideoCapture", Mock(side_effect=cv2.error))
    with pytest.raises(cv2.error):
        run(film(seconds=1))
    assert len(closed) == 1


def test_two_interfaces_cannot_both_write_the_video():
    with pytest.raises(InputError, match="only one --via"):
        run(film(seconds=1), via=["direct", "zmq"], procedure="anytime")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("0", "runs in real time"),
        ("notes.txt", "no picture comes"),
        ("in.avi,lfet=0,0,9,9", 'Did you mean "left"'),
        ("in.avi,left=0,0,9", "X,Y,WIDTH,HEIGHT"),
        ("in.avi,left=100,0,100,9", "160×90"),
        ("in.avi,cover=2", "cover"),
    ],
)
def test_bad_input(spec, message):
    film(seconds=1)
    Path("notes.txt").write_text("Not a video.")
    with pytest.raises(InputError, match=message):
        run(spec)
    assert not Path("runs").exists()
