"""What people do to a page while they take a test, in real Chromium."""

import json
import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.person import PHONE, begin, notes, probe, prompt, set_hidden, statuses
from tests.lab.broker import free_port
from tests.lab.watching import logged, wait_for
from tests.support import upsy, wait_until
from upsy_hw.model.events import Fault, Pressed
from upsy_hw.model.record import ItemEnded, SessionEnded

DOUBLE_CLICK = """async ([selector, after_ms]) => {
  const press = (timeStamp) => {
    const event = new PointerEvent("pointerdown", { bubbles: true, clientX: 300, clientY: 500 });
    Object.defineProperty(event, "timeStamp", { value: timeStamp });
    document.querySelector(selector).dispatchEvent(event);
    dispatchEvent(new PointerEvent("pointerup"));
  };
  const first_ms = performance.now();
  for (const later_ms of after_ms) {
    while (!document.querySelector(".lit")) await new Promise(requestAnimationFrame);
    press(first_ms + later_ms);
  }
}"""
"""Each comes at a new prompt, with the stamp that it would have on a computer with no load."""


def ending(folder="s"):
    return logged(folder, SessionEnded)[0].ended


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_one_link_carries_a_person_through_a_battery(start, chromium, device):
    tasks = "number", "contrast", "motion"
    battery = start("battery", *tasks, "--via=browser", "--items=1", "--out=b")
    with chromium.new_context(**device) as context:
        page = context.new_page()
        page.goto(battery.address)
        for part in (1, 2, 3):
            expect(page.get_by_label("Start")).to_contain_text(f"Part {part} of 3")
            page.reload()
            page.get_by_label("Start").click()
            prompt(page).tap() if device else prompt(page).click()
        expect(page.get_by_label("Finished")).to_be_visible()
    battery.finish()
    assert battery.output.read_text().count("http://") == 1
    for name in tasks:
        assert statuses(f"b/{name}") == ["answered"]
        assert battery.address[-20:] not in Path(f"b/{name}/manifest.json").read_text()


def test_a_battery_that_is_cut_short_does_not_show_the_tick(start, page):
    battery = start("battery", probe("Tapping"), "number", "--via=browser", "--out=b")
    page.goto(battery.address)
    page.get_by_label("Start").click()
    for _ in range(3):
        prompt(page)
        page.keyboard.press("1")
    expect(page.get_by_label("Start")).to_contain_text("Part 2 of 2")
    battery.terminate()
    expect(page.get_by_label("Stopped")).to_be_visible()


def test_a_battery_of_no_named_class_leaves_out_what_cannot_be_given():
    done = upsy("battery", "--agent=random", "--rig=bench", "--items=1", "--out=b", "--json")
    given = json.loads(done.stdout)["tasks"]
    assert "number" in given and "maze" not in given and "schedule" not in given
    assert "Left out" in done.stderr and "maze" in done.stderr


def test_switches_of_tab_are_no_fault_and_a_stop_shows_as_one(start, page):
    session = begin(start, page, "number", "--gap=0")
    for switches in range(1, 23):
        prompt(page)
        set_hidden(page, True)
        wait_for("s", ItemEnded, switches)
        set_hidden(page, False)
    prompt(page).click()
    wait_for("s", ItemEnded, 23)
    session.terminate()
    expect(page.get_by_label("Stopped")).to_be_visible()
    assert statuses()[:23] == ["void"] * 22 + ["answered"]
    assert all(fault.away for fault in logged("s", Fault))


def test_minutes_count_only_the_time_in_view(start, page):
    session = begin(start, page, "number", "--minutes=0.05", "--gap=0")
    prompt(page)
    set_hidden(page, True)
    time.sleep(3.5)
    set_hidden(page, False)
    while session.poll() is None:
        page.keyboard.press("ArrowLeft")
        time.sleep(0.5)
    session.finish()
    left_ns, back_ns = logged("s", Fault)[0].time_ns, notes("page")[1].time_ns
    in_view_s = (logged("s", SessionEnded)[0].time_ns - (back_ns - left_ns)) / 1e9
    assert ending() == "minutes" and back_ns - left_ns > 3e9 and in_view_s >= 3
    expect(page.get_by_label("Finished")).to_be_visible()


def test_a_page_whose_session_is_killed_does_not_show_the_tick(start, page):
    session = begin(start, page, "number")
    prompt(page)
    session.kill()
    expect(page.locator("body")).to_have_attribute("data-state", re.compile("broken|away"))


def test_the_tab_in_view_has_the_session_and_only_a_touch_takes_it(start, page):
    via = f"browser:port={free_port()},autostart=true"
    session = start("run", "number", "--via", via, "--items=3", "--gap=0", "--out=s")
    old = page.context.new_page()
    old.add_init_script(
        "Object.defineProperty(document, 'hidden', {value: true, configurable: true})"
    )
    page.goto(session.address)
    prompt(page)
    old.goto(session.address)
    expect(old.locator("body")).to_have_attribute("data-state", "waiting")
    set_hidden(old, False)
    expect(old.get_by_label("Go on here")).to_be_visible()
    prompt(page).click()
    assert wait_for("s", ItemEnded) and not logged("s", Fault)

    old.get_by_label("Go on here").click()
    expect(page.get_by_label("Go on here")).to_be_visible()
    prompt(old, "right").click()
    wait_until(lambda: statuses().count("answered") == 2)
    old.close()
    prompt(page, "right").click()
    session.finish()
    assert [press.button for press in logged("s", Pressed)] == ["left", "right", "right"]


def test_closing_the_tab_after_the_last_answer_ends_the_command(start, page):
    session = begin(start, page, "number", "--items=1", "--gap=600")
    prompt(page).click()
    wait_for("s", ItemEnded)
    page.close()
    session.finish()
    assert ending() == "items" and statuses() == ["answered"]


def test_only_the_first_click_of_the_main_button_answers(start, page):
    session = begin(start, page, "number", "--items=2", "--gap=0")
    for other in ({"button": "right"}, {"button": "middle"}, {"modifiers": ["Control"]}):
        prompt(page).click(**other)
    page.evaluate(DOUBLE_CLICK, ["[data-button=left]", [0, 150, 300]])
    wait_until(lambda: len(notes("double_press")) == 2)
    page.keyboard.press("ArrowRight")
    session.finish()
    assert [press.button for press in logged("s", Pressed)] == ["left", "right"]


def test_quick_presses_within_an_item_all_count(start, page):
    session = begin(start, page, probe("Tapping"))
    page.evaluate(DOUBLE_CLICK, ["[data-button=left]", [0, 100, 200]])
    session.finish()
    assert len(logged("s", Pressed)) == 3


def test_the_mazes_arrows_are_its_directions(start, page):
    begin(start, page, "maze")
    expect(page.locator(".lit").first).to_be_visible()
    arrows = {"left": "←", "b3": "↑", "b4": "↓", "right": "→"}
    buttons = page.locator("[data-button]").all()
    assert {each.get_attribute("data-button"): each.text_content() for each in buttons} == arrows
    for key in ("ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert [press.button for press in wait_for("s", Pressed, 4)] == list(arrows)


@pytest.mark.parametrize("task", ["sequence", "number"])
def test_lights_and_buttons_are_large_on_a_phone_either_way_up(start, chromium, task):
    with chromium.new_context(**PHONE) as phone:
        page = phone.new_page()
        page.add_init_script("delete Element.prototype.requestFullscreen")  # As on an iPhone.
        begin(start, page, task, "--rig=box")
        expect(page.locator(".lit").first).to_be_visible()
        for width, height in ((390, 780), (780, 390)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise(requestAnimationFrame)")
            boxes = "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"
            lights, lamps = (page.eval_on_selector_all(s, boxes) for s in (".light", ".lamp"))
            assert min(box["width"] for box in lights) >= 13
            assert min(box["width"] for box in lamps) >= 44
            for box in lights + lamps:
                assert 0 <= box["left"] < box["right"] <= width
                assert 0 <= box["top"] < box["bottom"] <= height
