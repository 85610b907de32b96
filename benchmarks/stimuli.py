"""What pictures cost a session: the size of its log, and its memory."""

from pathlib import Path
from tempfile import TemporaryDirectory

import upsy_hw
from benchmarks.figures import Figure, run_upsy

OWN_TASK = '''
import numpy as np
from upsy_hw import Image, Needs, Press, TaskClass


class Novel(TaskClass):
    """Each item is a picture that never comes again, and that cannot be compressed."""

    name = "novel"
    item_type = Image

    def needs(self):
        return Needs(buttons=("left",), screens=("left",))

    def sample(self, random):
        chance = np.random.default_rng(random.getrandbits(64))
        return Image(chance.integers(0, 256, (256, 256, 3), np.uint8))

    async def play(self, stage, item):
        await stage.show(left=item, buttons=("left",))
        await stage.press("left")
        stage.score = 1


class Looker:
    def act(self, seen):
        return Press("left", 0.5) if seen.pictures and seen.pictures["left"].any() else None
'''
PICTURE_MB = 256 * 256 * 3 / 1e6


class Waiter:
    def __init__(self, seconds):
        self.seconds = seconds

    def act(self, seen):
        return upsy_hw.Press("left", self.seconds) if seen.lit else None


def log_bytes(folder, items, seconds):
    out = folder / f"{items}-{seconds}"
    upsy_hw.run("motion", Waiter(seconds), items=items, seed=1, out=out)
    return (out / "log.jsonl").stat().st_size


def log_growth(folder, items=200):
    base = log_bytes(folder, items, 0.5)
    for name, size, target in (
        ("10 times the items", log_bytes(folder, 10 * items, 0.5), 10),
        ("100 times the frames in each item", log_bytes(folder, items, 50), 1),
    ):
        yield Figure(
            f"The log of `motion` with {name}",
            f"{size / base:.2f} times the size",
            f"{items} items of 30 frames: {base / items:.0f} bytes each",
            f"≤ {1.05 * target:g} times",
            size <= 1.05 * target * base,
        )


def memory(folder, via, items=2000):
    (folder / "novel.py").write_text(OWN_TASK)
    line = f"run novel.py:Novel --agent novel.py:Looker --via {via} --seed 1"
    few, many = (
        1000 * run_upsy(folder, f"{line} --items {count} --out {via}-{count}")[1]
        for count in (items // 10, items)
    )
    kept_mb = 0.9 * items * PICTURE_MB
    return Figure(
        f"Peak memory over {items:,} items of new pictures, via `{via}`",
        f"{many:.0f} MB, {many - few:+.1f} MB beyond {items // 10} items",
        f"keeping the pictures: +{kept_mb:.0f} MB",
        "< 5% of that",
        many - few < 0.05 * kept_mb,
    )


def measure():
    with TemporaryDirectory() as name:
        yield from log_growth(folder := Path(name))
        yield from (memory(folder, via) for via in ("direct", "zmq"))
