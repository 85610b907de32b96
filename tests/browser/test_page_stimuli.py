"""Pictures, sounds, holds and the wheel in real Chromium, against the renderer."""

import json
import wave

import numpy as np
import PIL.Image
import pytest
from playwright.sync_api import expect

from tests.browser.page_tasks import MOVING, SOUNDS, STILLS, WINDOWS
from tests.browser.person import TRUE_SIZE, begin, notes, probe, prompt, seen_in, set_hidden
from tests.lab.watching import logged, wait_for
from tests.support import upsy, wait_until
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.events import Paid, Play, Pressed, Released, Started, Trace
from upsy_hw.model.record import ItemEnded, ItemStarted
from upsy_hw.stimuli.audio import samples
from upsy_hw.stimuli.files import FileStore
from upsy_hw.stimuli.render import render

SURFACE = load_rig("screen").rig.surface("left")
HOLD_FRAMES = """{
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (draw) =>
    request((ms) => (window.isHeld ? requestAnimationFrame(draw) : draw(ms)));
}"""
ALL_HAVE_GOT_TO = """(step) =>
  [...document.querySelectorAll("canvas")].filter((c) => c.dataset.step >= step).length == 3"""
EARS = """{
  window.heard = [];
  const { start, stop } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function (...when) {
    const sides = [0, 1].map((side) => [...this.buffer.getChannelData(side).slice(0, 9600)]);
    heard.push((this.entry = { sides, rate: this.buffer.sampleRate, ms: performance.now() }));
    start.apply(this, when);
  };
  AudioBufferSourceNode.prototype.stop = function (...when) {
    this.entry.stopped = true;
    stop.apply(this, when);
  };
}"""


@pytest.fixture(autouse=True)
def store():
    """A user's files, and the renderer's copies of them."""
    random = np.random.default_rng(1)
    stills = [PIL.Image.fromarray(random.integers(0, 256, (40, 60, 3), np.uint8)) for _ in range(5)]
    stills[0].save("photo.png")
    stills[0].save("film.gif", save_all=True, append_images=stills[1:], duration=70)
    with wave.open("call.wav", "wb") as file:
        file.setparams((2, 2, 22_050, 0, "NONE", ""))
        file.writeframes(random.integers(-9000, 9000, (3000, 2), np.int16).tobytes())
    return FileStore(SURFACE.width_px)


def test_a_screenshot_has_the_renderers_pixels_and_a_touch_its_place(start, page, store):
    session = begin(start, page, probe("Gallery"), via=TRUE_SIZE)
    prompt(page)
    for screen, picture in zip(WINDOWS, STILLS, strict=True):
        expected = render(store.describe(picture), SURFACE, files=store.files)
        assert np.array_equal(seen_in(page, screen), expected)
    middle = page.locator("[data-screen=middle]").bounding_box()
    page.mouse.click(middle["x"] + 128, middle["y"] - 128)
    page.mouse.click(middle["x"] + 64, middle["y"] + 192)
    session.finish()

    (outcome,) = logged("s", ItemEnded)
    assert outcome.action == "middle" and outcome.notes == {"x": 0.25, "y": 0.75}
    assert notes("blank_touch")[0].data["at_mm"] == pytest.approx([0, 130 + 90], abs=0.5)
    size = notes("page_size")[0].data
    assert size["windows_mm"]["left"] == [90, 90] and size["windows_px"]["left"] == [256, 256]
    upsy("replay", "s")


def test_a_display_that_is_too_small_is_told_with_the_real_size(start, page):
    begin(start, page, probe("Gallery"), via="browser:display_mm=145")
    assert "50%" in wait_until(lambda: notes("alert"))[0].data["text"]
    assert notes("page_size")[0].data["windows_mm"]["left"] == [45, 45]


def test_moving_pictures_are_the_renderers_and_dropped_frames_are_counted(start, page, store):
    page.add_init_script(HOLD_FRAMES)
    session = begin(start, page, probe("Gallery"), "--set=moving=true", via=TRUE_SIZE)
    for least in (5, 125):  # In a chunk that was loaded ahead, and in one that came later.
        page.evaluate("isHeld = false")
        page.wait_for_function(ALL_HAVE_GOT_TO, arg=least, polling=100)
        page.evaluate("isHeld = true")
        page.wait_for_timeout(300)
        for screen, picture in zip(WINDOWS, MOVING, strict=True):
            step = int(page.get_attribute(f"[data-screen={screen}]", "data-step"))
            expected = render(store.describe(picture), SURFACE, step, store.files)
            assert np.array_equal(seen_in(page, screen), expected)
    page.evaluate("isHeld = false")
    prompt(page).click()
    session.finish()

    frames = [note.data for note in notes("frames")]
    assert [each["screen"] for each in frames] == list(WINDOWS) and len(notes("alert")) == 1
    (outcome,) = logged("s", ItemEnded)
    for each in frames:
        assert each["dropped"] >= 2 * 0.3 * 60 - 2 and each["shown"] > 2
        assert each["shown"] + each["dropped"] >= outcome.latency_ns / 1e9 * 60 - 2


def test_nothing_that_is_loaded_tells_the_answer_and_all_comes_before_its_item(start, page):
    orders, sizes, items = [], {}, 12
    page.on("websocket", lambda socket: socket.on("framereceived", orders.append))
    page.on("response", lambda r: sizes.update({r.url: r.headers["content-length"]}))
    held = []
    page.route("**/load/**", lambda route: held.append(route), times=1)
    session = begin(start, page, probe("Telltale"), f"--items={items}", "--seed=1")
    while not held:
        page.wait_for_timeout(20)
    page.wait_for_timeout(500)
    assert not logged("s", ItemStarted)
    held[0].continue_()
    for item in range(items):
        prompt(page, ("left", "right")[item % 2]).click()
    session.finish()

    assert len({size for url, size in sizes.items() if "/load/" in url}) == 1
    assert not any("photo" in text or "contrast" in text or "sha256" in text for text in orders)
    loaded, at_left = [], set()
    for order in map(json.loads, orders):
        if order["type"] == "load":
            loaded = [load["id"] for load in order["loads"]]
        elif order["type"] == "show" and order["lit"]:
            assert order["lit"] == list(order["pictures"]) == ["left", "right"]
            assert {picture["id"] for picture in order["pictures"].values()} <= set(loaded)
            assert loaded == sorted(loaded)
            at_left.add(order["pictures"]["left"]["id"])
    assert len(at_left) > 1


def test_a_load_that_fails_is_made_again(start, page):
    page.route("**/load/**", lambda route: route.abort(), times=1)
    session = begin(start, page, probe("Gallery"))
    prompt(page).click()
    session.finish()
    assert [outcome.status for outcome in logged("s", ItemEnded)] == ["answered"]


def test_sounds_are_the_renderers_samples_and_end_when_the_page_is_left(start, page, store):
    page.add_init_script(EARS)
    session = begin(start, page, probe("Concert"))
    prompt(page)
    heard = page.evaluate("heard")
    for sound, played in zip(SOUNDS, heard, strict=False):
        expected, rate_hz = samples(store.describe(sound), store.files)
        assert played["rate"] == rate_hz
        assert np.array_equal(np.transpose(played["sides"]), expected[:9600])
    assert [each.get("stopped", False) for each in heard] == [True, True, True, False]
    started = wait_for("s", Started, 4)
    assert [each.cue for each in started] == [play.cue for play in logged("s", Play)]
    assert min(np.diff([each.time_ns for each in started])) >= 0.25e9

    set_hidden(page, True)
    assert page.evaluate("heard[3].stopped")
    set_hidden(page, False)
    prompt(page)
    session.terminate()
    expect(page.get_by_label("Stopped")).to_be_visible()
    assert page.evaluate("heard.length == 8 && heard[7].stopped")


def test_a_task_with_sounds_does_not_start_on_a_page_that_is_mute(start, page):
    page.add_init_script(
        "Object.defineProperty(AudioContext.prototype, 'state', { get: () => 'suspended' })"
    )
    begin(start, page, probe("Concert"), via="browser:autostart=true")
    expect(page.get_by_label("No sound")).to_be_visible()
    assert not logged("s", ItemStarted)


@pytest.mark.parametrize("hand", ["pointer", "keys"])
def test_holds_a_sensor_and_the_wheel(start, page, hand):
    page.add_init_script(
        "window.stamps = [];"
        "for (const type of ['pointerdown', 'pointerup', 'keydown', 'keyup'])"
        "  addEventListener(type, (event) => stamps.push(event.timeStamp), true);"
    )
    session = begin(start, page, probe("Handiwork"), "--rig=ports")
    if hand == "pointer":
        prompt(page).click(delay=300)
        page.get_by_label("lick").click()
        prompt(page)
        page.mouse.move(900, 40)
        page.mouse.down()
        page.mouse.move(500, 40, steps=20)
    else:
        prompt(page)
        page.keyboard.press("1", delay=300)
        page.keyboard.press(" ")
        prompt(page)
        page.keyboard.press("ArrowLeft")
    session.finish()

    noted, stamps_ms = logged("s", ItemEnded)[0].notes, page.evaluate("stamps")
    late_s = sum(event.uncertainty_ns for event in logged("s", Pressed | Released)) / 1e9
    held_s = (stamps_ms[3] - stamps_ms[2]) / 1000
    assert noted["held_s"] == pytest.approx(held_s, abs=late_s + 1e-6)
    assert -38 < noted["position"] <= -35
    assert logged("s", Trace)[-1].positions[-1] <= -35
    assert [paid.fate for paid in logged("s", Paid)] == ["paid"]
    upsy("replay", "s")


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("Laser", [], 'A page alone has no output "laser"'),
        ("Concert", ["--set=hz=40000"], "up to 20,000 Hz"),
    ],
)
def test_what_a_page_cannot_give_is_refused_by_name(task, options, message):
    assert message in upsy("run", probe(task), "--via=browser", *options, expect=2).stderr
