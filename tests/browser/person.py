"""What a person does at the page, and what the session then holds."""

from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.lab.watching import logged
from tests.support import ROOT
from upsy_hw.model.events import Note
from upsy_hw.model.record import ItemEnded

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
TRUE_SIZE = "browser:display_mm=450"
"""On a display of 1,280 pixels, a window of 90 mm then has exactly its picture's 256."""


def probe(name):
    return f"{ROOT / 'tests' / 'browser' / 'page_tasks.py'}:{name}"


def begin(start, page, task, *options, via="browser"):
    session = start("run", task, "--via", via, "--out", "s", *options)
    page.goto(session.address)
    page.get_by_label("Start").click()
    return session


def set_hidden(page, hidden):
    """A headless tab is never really out of sight."""
    page.evaluate(
        """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }""",
        hidden,
    )


def prompt(page, button="left"):
    lit = page.locator(f"[data-button={button}].lit")
    expect(lit).to_be_visible()
    return lit


def seen_in(page, screen):
    """From a screenshot of the whole page, so that anything over the window would show."""
    box = {k: round(v) for k, v in page.locator(f"[data-screen={screen}]").bounding_box().items()}
    whole = np.asarray(Image.open(BytesIO(page.screenshot())).convert("RGB"))
    return whole[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]


def statuses(folder="s"):
    return [outcome.status for outcome in logged(folder, ItemEnded)]


def notes(topic, folder="s"):
    return [note for note in logged(folder, Note) if note.topic == topic]
