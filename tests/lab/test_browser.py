"""The subject's page, in real Chromium."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

import upsy_hw
from tests.lab.broker import free_port
from tests.lab.watching import logged, pulses, wait_for
from tests.support import upsy, wait_until
from upsy_hw.adapters.browser import link, presence
from upsy_hw.adapters.browser.interface import Page
from upsy_hw.hardware.host_clock import host_now_ns
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Fault, Note, Onset, Paid, Pressed
from upsy_hw.model.mind import Mind
from upsy_hw.model.record import ItemEnded
from upsy_hw.model.time import to_ns
from upsy_hw.records.folder import Record
from upsy_hw.testing import AdapterConformance

EYES = """() => {
  window.sights = [];
  let last, sign;
  new MutationObserver(() => {
    const all = (root, selector) => [...root.querySelectorAll(selector)];
    const lights = (panel) => all(panel, ".light").map((light) => +light.matches(".on"));
    const panels = {};
    for (const panel of all(document, "[data-panel]")) panels[panel.dataset.panel] = lights(panel);
    const lit = all(document, ".lit").map((button) => button.dataset.button);
    const shown = +(document.querySelector("#feedback").dataset.sign ?? 0);
    const reward = shown === sign ? 0 : shown;
    if (reward || JSON.stringify([panels, lit]) !== last) sights.push({ panels, lit, reward });
    [last, sign] = [JSON.stringify([panels, lit]), shown];
  }).observe(document.body, { attributes: true, subtree: true });
}"""


def take_test(page, agent, is_over):
    """Be the agent's eyes and hand: read the page, and click where it says."""
    mind = Mind(agent, Channels({}, ("left", "middle", "right")))
    expect(page.get_by_label("Start")).to_be_visible()
    page.evaluate(EYES)
    page.get_by_label("Start").click()
    while not is_over():
        for sight in page.evaluate("sights.splice(0)"):
            panels = {name: tuple(lights) for name, lights in sight["panels"].items()}
            mind.see(time.monotonic_ns(), panels, tuple(sight["lit"]), sight["reward"])
        if mind.pending and mind.pending[0] <= time.monotonic_ns():
            button, mind.pending = mind.pending[1].button, None
            box = page.locator(f"[data-button={button}]").bounding_box()
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        time.sleep(0.02)


class TestConformance(AdapterConformance):
    items = 6
    slowness_s = 20

    @pytest.fixture(autouse=True)
    def _seat(self, page, capfd):
        self.page, self.capfd = page, capfd

    def run(self, task, agent, **options):
        with ThreadPoolExecutor() as pool:
            session = pool.submit(upsy_hw.run, task, via="browser", **options)
            address = wait_until(lambda: re.search(r"http://\S+", self.capfd.readouterr().err))
            self.page.goto(address[0])
            take_test(self.page, agent, session.done)
        sign = "Broken off" if session.result().end.ended == "fault" else "Finished"
        expect(self.page.get_by_label(sign)).to_be_visible()
        return session.result()


def begin(start, page, *options, via="browser"):
    session = start("run", "number", "--via", via, "--out", "s", "--gap", 0.1, *options)
    page.goto(session.address)
    page.get_by_label("Start").click()
    expect(page.locator(".lit")).to_have_count(2)
    return session


def statuses():
    return [outcome.status for outcome in logged("s", ItemEnded)]


def test_keys_answer_and_the_latency_is_the_pages_own(start, page):
    page.add_init_script("addEventListener('keydown', (e) => (window.keyMs = e.timeStamp), true)")
    session = begin(start, page, "--items", 2)
    assert not re.search(r"\w", page.inner_text("body"))
    page.keyboard.press("ArrowRight")
    first_ms = page.evaluate("keyMs")
    expect(page.locator(".lit")).to_have_count(2)
    page.keyboard.press("1")
    session.finish()

    assert [outcome.action for outcome in logged("s", ItemEnded)] == ["right", "left"]
    first, second = (press.time_ns - press.uncertainty_ns for press in logged("s", Pressed))
    assert second - first == pytest.approx((page.evaluate("keyMs") - first_ms) * 1e6, abs=1000)
    assert "Chrome" in logged("s", Note)[0].data["browser"]
    assert all(onset.uncertainty_ns > 0 for onset in logged("s", Onset))


def test_a_finger_answers_on_a_phone(start, chromium):
    with chromium.new_context(viewport={"width": 390, "height": 780}, has_touch=True) as phone:
        page = phone.new_page()
        session = begin(start, page, "--items", 1)
        assert page.locator("[data-button=left] .lamp").bounding_box()["width"] >= 44
        page.locator("[data-button=left]").tap()
        session.finish()
    assert [press.button for press in logged("s", Pressed)] == ["left"]


def test_a_press_made_in_time_counts_though_its_message_is_late(start, page):
    session = start("run", "number", "--via=browser", "--items=1", "--time-limit=2", "--out=s")
    page.goto(session.address)
    expect(page.get_by_label("Start")).to_be_visible()
    page.evaluate("""async () => {
        document.querySelector("#start").click();
        while (!document.querySelector(".lit")) await new Promise(requestAnimationFrame);
        const [send, held] = [WebSocket.prototype.send, []];
        WebSocket.prototype.send = function (text) { held.push([this, text]); };
        dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
        setTimeout(() => {
            WebSocket.prototype.send = send;
            for (const [socket, text] of held) socket.send(text);
        }, 2200);
    }""")
    session.finish()
    assert statuses() == ["answered"]


def test_a_hidden_tab_and_a_reload_each_void_an_item_and_the_session_resumes(start, page):
    def set_hidden(hidden):  # A headless tab is never really out of sight.
        page.evaluate(
            """(value) => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
            hidden,
        )

    session = begin(start, page, "--items", 1)
    set_hidden(True)
    wait_for("s", ItemEnded)
    set_hidden(False)
    expect(page.locator(".lit")).to_have_count(2)
    page.reload()
    page.locator("[data-button=left].lit").click()
    session.finish()

    assert statuses() == ["void", "void", "answered"]
    assert logged("s", Fault)[0].reason == "The page was hidden."
    stamps = [event.time_ns for event in logged("s", Onset | Pressed | Fault)]
    assert stamps == sorted(stamps)
    upsy("replay", "s")


def test_a_page_that_falls_silent_voids_the_item(start, page):
    session = begin(start, page, "--items", 1)
    page.evaluate(
        "() => { window.send = WebSocket.prototype.send; WebSocket.prototype.send = () => {} }"
    )
    wait_for("s", ItemEnded)
    frame = page.locator(".wall").get_attribute("data-frame")
    page.evaluate("() => { WebSocket.prototype.send = send }")
    expect(page.locator(".wall")).not_to_have_attribute("data-frame", frame)
    page.locator("[data-button=left].lit").click()
    session.finish()
    assert statuses() == ["void", "answered"]


def test_a_sleep_that_stops_the_pages_clock_too_voids_the_item(page, capfd, monkeypatch):
    slept_s = []
    for module in (presence, link):
        monkeypatch.setattr(module, "host_now_ns", lambda: host_now_ns() + to_ns(sum(slept_s)))
    monkeypatch.setattr(Page, "own_process", False)
    with ThreadPoolExecutor(1) as pool:
        options = {"via": "browser:autostart=true", "items": 1, "time_limit_s": 60, "out": "s"}
        session = pool.submit(upsy_hw.run, "number", **options)
        page.goto(wait_until(lambda: re.search(r"http://\S+", capfd.readouterr().err))[0])
        expect(page.locator("[data-button=left].lit")).to_be_visible()
        frame = page.locator(".wall").get_attribute("data-frame")
        slept_s.append(1500)
        expect(page.locator(".wall")).not_to_have_attribute("data-frame", frame)
        page.locator("[data-button=left].lit").click()
    assert statuses() == ["void", "answered"] and session.result().end.time_ns > to_ns(1500)


def test_a_screen_on_a_fixed_port_finds_the_next_session_by_itself(start, page):
    via = f"browser:port={free_port()},autostart=true"
    for out in ("first", "second"):
        session = start("run", "number", "--via", via, "--items", 1, "--out", out)
        if out == "first":
            page.goto(session.address)
        page.locator("[data-button=left].lit").click()
        session.finish()
        assert Record(Path(out)).outcomes[0].action == "left"
        assert session.address.partition("=")[2] not in Path(out, "manifest.json").read_text()


def test_a_board_beside_the_screen_gives_the_rewards(start, page):
    board = start("rig", "emulate", "--pins", "pins.csv")
    session = begin(
        start, page, "--items", 1, "--set", "ties=false", "--port", board.port, "--no-limits"
    )
    left, right = (page.locator(f"[data-panel={side}] .on").count() for side in ("left", "right"))
    page.keyboard.press("ArrowLeft" if left > right else "ArrowRight")
    session.finish()
    assert [paid.fate for paid in logged("s", Paid)] == ["paid"]
    assert pulses("pins.csv") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--via", "browser", "--agent", "ideal"], "Leave out --agent"),
        (["--via", "browser:prot=1"], 'Did you mean "port"'),
    ],
)
def test_bad_input(options, message):
    assert message in upsy("run", "number", *options, expect=2).stderr
    assert not Path("runs").exists()


def test_the_page_works_where_there_is_no_wake_lock_and_a_socket_is_not_self(start, page):
    """As over plain HTTP from another computer, and as Safari 15 reads a content policy."""

    def as_old_safari(route):
        response = route.fetch()
        policy = response.headers["content-security-policy"]
        rules = dict(rule.strip().split(" ", 1) for rule in policy.split(";"))
        rules["connect-src"] = rules.get("connect-src", "").replace("'self'", "") or "'none'"
        policy = "; ".join(map(" ".join, rules.items()))
        route.fulfill(
            response=response, headers=response.headers | {"content-security-policy": policy}
        )

    page.add_init_script("delete Navigator.prototype.wakeLock")
    page.context.grant_permissions(
        ["local-network-access"]
    )  # A page that the test serves has none.
    page.route(re.compile(r"/\?token="), as_old_safari)
    page.goto(start("run", "number", "--via", "browser", "--out", "s").address)
    page.get_by_label("Start").click()
    assert wait_for("s", Note)[0].data["awake_by"] == "video"
    is_playing = "video => !video.paused && !video.muted && video.videoWidth > 0"
    wait_until(lambda: page.locator("video").evaluate(is_playing))
    expect(page.locator("video")).to_be_in_viewport(ratio=1)
