"""The subject's page in headless Chromium: frames of moving dots, and memory over many pictures.

The peer for the frames is a bare animation loop in the same browser, which draws nothing.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.figures import Figure
from upsy_hw import Dots, Image, Needs, Stage, TaskClass
from upsy_hw.model.events import Note
from upsy_hw.records.folder import LOG, Record

_BARE_LOOP = """async (seconds) => {
  const first = await new Promise(requestAnimationFrame);
  let [now, shown] = [first, 0];
  for (; now < first + 1000 * seconds; shown++) now = await new Promise(requestAnimationFrame);
  return Math.max(0, 1 - shown / Math.round((now - first) * 0.06));
}"""
_ANSWER = """async (items) => {
  for (let item = 0; item < items; item++) {
    while (!document.querySelector(".lit")) await new Promise(requestAnimationFrame);
    const key = (window.key = window.key === "ArrowLeft" ? "ArrowRight" : "ArrowLeft");
    dispatchEvent(new KeyboardEvent("keydown", { key, code: key }));
    dispatchEvent(new KeyboardEvent("keyup", { key, code: key }));
  }
}"""


class Drifting(TaskClass[int], frozen=True):
    seconds: float = 10

    name = "drifting"
    item_type = int

    def needs(self) -> Needs:
        return Needs(screens=("middle",))

    def sample(self, random: Any) -> int:
        return int(random.getrandbits(32))

    async def play(self, stage: Stage, item: int) -> None:
        await stage.wait(self.seconds, since=await stage.show(middle=Dots(count=200, seed=item)))


class Album(Drifting, frozen=True):
    """Two new pictures in each item."""

    def needs(self) -> Needs:
        return Needs(buttons=("left", "right"), screens=("left", "right"))

    async def play(self, stage: Stage, item: int) -> None:
        left, right = np.random.default_rng(item).integers(0, 256, (2, 32, 32, 3), np.uint8)
        await stage.show(left=Image(left), right=Image(right), buttons=("left", "right"))
        await stage.press()


def measure(seconds: float = 20, items: int = 2000) -> Iterator[Figure]:
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield from _dots(browser, Path(folder), seconds)
        yield from _memory(browser, Path(folder, "album"), items)
        browser.close()


@contextmanager
def _session(browser: Browser, task: str, out: Path, *options: str) -> Iterator[tuple[Page, int]]:
    """The page, and the session's process id. The block's end waits for the session's."""
    run = "run", f"{__file__}:{task}", "--via=browser:autostart=true", "--gap=0", f"--out={out}"
    command = [sys.executable, "-m", "upsy_hw", *run, *options]
    pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as session, browser.new_page() as page:
        try:
            assert session.stderr
            page.goto(next(found[0] for s in session.stderr if (found := re.search(r"http\S+", s))))
            yield page, session.pid
            session.communicate()
        finally:
            session.terminate()
    assert session.returncode == 0


def _dots(browser: Browser, folder: Path, seconds: float) -> Iterator[Figure]:
    lengths, lines, counts = (seconds / 20, seconds), [], []
    for length_s in lengths:
        out = folder / str(length_s)
        with _session(browser, "Drifting", out, "--items=3", f"--set=seconds={length_s}"):
            pass
        notes = Record(out).select(Note)
        counts += [note.data for note in notes if note.topic == "frames"]
        lines.append(len((out / LOG).read_bytes().splitlines()))
    with browser.new_page() as page:
        bare = page.evaluate(_BARE_LOOP, seconds)
    dropped, shown = (sum(each[key] for each in counts) for key in ("dropped", "shown"))
    yield Figure(
        "Page, 200 moving dots at 60 Hz, frames dropped",
        f"{dropped / (dropped + shown):.2%} of {dropped + shown:,}",
        f"a bare loop: {bare:.2%}",
        "under 1%",
        dropped < 0.01 * (dropped + shown),
    )
    yield Figure(
        f"Page, lines of log for 3 items of dots, {lengths[0]:g} s and {lengths[1]:g} s each",
        f"{lines[0]} and {lines[1]}",
        target="no growth with frames",
        met=lines[1] <= lines[0] + 3,
    )


def _memory(browser: Browser, out: Path, items: int) -> Iterator[Figure]:
    early, sizes_mb = items // 4, []
    with _session(browser, "Album", out, f"--items={items + 1}") as (page, pid):
        for count in (early, items - early):
            page.evaluate(_ANSWER, count)
            page.request_gc()
            time.sleep(1)
            found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
            tabs = [each["id"] for each in found["processInfo"] if each["type"] == "renderer"]
            (adapter,) = psutil.Process(pid).children()
            sizes_mb.append([_megabytes(tabs), _megabytes([adapter.pid]), _megabytes([pid])])
        page.evaluate(_ANSWER, 1)
    for name, before, after in zip(("page", "adapter", "task"), *sizes_mb, strict=True):
        yield Figure(
            f"Page, memory of the {name}'s process after {early:,} and {items:,} picture items",
            f"{before:.0f} MB and {after:.0f} MB",
            target="within 15%",
            met=after < 1.15 * before,
        )


def _megabytes(pids: list[int]) -> float:
    return float(sum(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6)
