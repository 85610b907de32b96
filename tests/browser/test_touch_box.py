"""A page in real Chromium as the screen of a box, whose board is the firmware on simavr."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread, Timer

import pytest
from playwright.sync_api import expect

from harness.emulated_rig import edited_rig, levels
from tests.browser.person import begin, notes, probe, set_hidden, statuses
from tests.lab.watching import logged, wait_for
from tests.support import upsy, wait_until
from upsy_hw.adapters.browser.delay import measure_delay
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.server import Server
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.lab.live.commands import OperatorCommand
from upsy_hw.lab.live.sending import running_session, send_command
from upsy_hw.model.events import Fault, Onset, Paid, Pressed, Released, Show, Started
from upsy_hw.model.record import ItemEnded, SessionEnded

LATE_DISPLAY = """addEventListener("DOMContentLoaded", () => {
  const patch = document.querySelector("#patch");
  new MutationObserver(() => shine(patch.matches(".on"))).observe(patch, { attributes: true });
})"""


class Board:
    """It runs in a thread, by the wall's clock. A test works its contacts and reads its pins."""

    def __init__(self):
        self.pins = []
        self.epoch_ns = float("inf")
        """The time of day at which the chip's clock was 0."""
        self._box = Box(load_rig("screen").rig, None, lambda *change: self.pins.append(change))
        self._contacts = SimpleQueue()
        self.chip = self._box.chip
        self._server = Server(self)
        self.port = self._server.url
        self._thread = Thread(target=self._server.serve)
        self._thread.start()

    @property
    def wake_ns(self):
        return self._box.wake_ns

    def run(self, until_ns):
        self.epoch_ns = min(self.epoch_ns, time.time_ns() - until_ns)
        if not self._contacts.empty():
            contact = self._contacts.get()
            self._box.at(until_ns + 1_000_000, lambda: self._box.contact(*contact))
        return self._box.run(until_ns)

    def contact(self, name, is_closed):
        self._contacts.put((name, is_closed))

    def poke(self, name):
        for is_closed in (True, False):
            self.contact(name, is_closed)
            wait_until(lambda c=is_closed: self.is_on(f"contact.{name}") == c)
            time.sleep(0.05)

    def is_on(self, channel):
        return channel in levels(list(self.pins))

    def rises_ns(self, channel):
        return [time_ns for time_ns, name, on in list(self.pins) if name == channel and on]

    def unplug(self):
        self._server.stopping = True
        self._thread.join()


@pytest.fixture
def board():
    board = Board()
    yield board
    board.unplug()


def enter_box(start, page, board, *options, rig="screen"):
    box = "--rig", rig, "--port", board.port, "--no-limits"
    session = begin(start, page, probe("Collecting"), *box, *options)
    wait_for_picture(board)
    return session


def wait_for_picture(board, count=1):
    wait_until(lambda: sum(bool(show.lit) for show in logged("s", Show)) >= count)
    frame = [show.frame for show in logged("s", Show) if show.lit][-1]
    wait_until(lambda: frame in [onset.frame for onset in logged("s", Onset)])
    wait_until(lambda: board.is_on("lamp.left"))


def touch(page):
    page.locator("[data-screen=left]").click()


def test_touches_and_pokes_are_rewarded_at_the_pins_and_stamped_on_one_clock(start, page, board):
    page.add_init_script(
        "addEventListener('pointerdown', (e) => (window.ms = performance.timeOrigin + e.timeStamp))"
    )
    session = enter_box(start, page, board, "--items=2")
    assert page.locator("[data-button]").count() == 0
    touch(page)
    touched_ns = page.evaluate("ms") * 1e6
    wait_until(lambda: board.rises_ns("reward") and not board.is_on("lamp.left"))
    board.poke("magazine")
    wait_for_picture(board, 2)
    board.poke("left")
    wait_for("s", Paid, 2)
    board.poke("magazine")
    session.finish()

    assert [paid.fate for paid in logged("s", Paid)] == ["paid"] * 2
    assert len(board.rises_ns("reward")) == 2
    presses = logged("s", Pressed)
    assert [(each.button, each.at is not None) for each in presses] == [
        ("left", True), ("magazine", False), ("left", False), ("magazine", False)
    ]  # fmt: skip
    poked_ns = board.epoch_ns + board.rises_ns("contact.magazine")[0]
    doubt_ns = (
        presses[0].uncertainty_ns + presses[1].uncertainty_ns + 3e6
    )  # The page's time of day.
    measured_ns = presses[1].time_ns - presses[0].time_ns
    assert measured_ns == pytest.approx(poked_ns - touched_ns, abs=doubt_ns)
    stamps = [event.time_ns for event in logged("s", Onset | Started | Pressed | Released)]
    assert stamps == sorted(stamps) and len(logged("s", Started)) >= 3
    upsy("replay", "s")


@pytest.mark.parametrize("cause", ["stop", "pause", "lost page"])
def test_a_reward_and_an_output_are_cut_short(start, page, board, cause):
    rig = edited_rig("screen", dispenser={"kind": "hopper", "pulse_ms": 30_000})
    session = enter_box(start, page, board, "--subject=pip", rig=rig)
    touch(page)
    wait_until(lambda: board.is_on("reward") and not board.is_on("house"))
    if cause == "lost page":
        page.close()
    else:
        send_command(running_session("pip"), OperatorCommand(cause))
    (paid,) = wait_for("s", Paid)
    assert paid.fate == "refused" and 0 < paid.given < 1
    wait_until(lambda: not board.is_on("reward"))
    if cause == "stop":
        session.finish()
        expect(page.get_by_label("Stopped")).to_be_visible()
    else:
        wait_until(lambda: board.is_on("house"))
        board.poke("left")
        wait_for("s", Pressed, 2)
    assert len(board.rises_ns("reward")) == 1


def test_a_lost_page_is_told_of_and_no_item_is_given_until_it_is_back(start, page, board):
    session = enter_box(start, page, board)
    set_hidden(page, True)
    assert wait_for("s", Fault)[0].away
    wait_until(lambda: not board.is_on("lamp.left"))
    board.poke("left")
    wait_for("s", Pressed)
    assert statuses() == ["void"] and not board.rises_ns("reward")
    set_hidden(page, False)
    wait_until(lambda: notes("alert_cleared") and board.is_on("lamp.left"))
    session.terminate()
    assert [note.data["about"] for note in notes("alert")] == ["page"]


def test_a_lost_board_darkens_the_page_and_ends_the_session(start, page, board):
    session = enter_box(start, page, board, rig=edited_rig("screen", board={"recover_s": 1}))
    board.unplug()
    wait_for("s", ItemEnded)
    expect(page.get_by_label("Broken off")).to_be_visible()
    assert session.wait(60) == 1 and statuses() == ["void"]
    assert "not found again" in logged("s", SessionEnded)[0].reason


@pytest.mark.parametrize("is_wired", [True, False])
def test_a_photodiode_measures_the_displays_delay(page, board, capfd, is_wired):
    def shine(is_on):
        if is_wired:
            Timer(0.06, board.contact, ("photodiode", is_on)).start()

    page.expose_function("shine", shine)
    page.add_init_script(LATE_DISPLAY)
    with ThreadPoolExecutor(1) as pool:
        measuring = pool.submit(measure_delay, load_rig("screen").rig, board.port, flashes=3)
        page.goto(wait_until(lambda: re.search(r"http://\S+", capfd.readouterr().err))[0])
        page.get_by_label("Start").click()
        while not measuring.done():
            page.wait_for_timeout(50)
    delay = measuring.result()
    assert delay.passed == is_wired and ("missed 3 of 3" in str(delay)) != is_wired
    assert len(delay.delays_ms) == 3 * is_wired and all(ms > 45 for ms in delay.delays_ms)
