"""Tasks with holds, sensors, sounds and pictures, and agents for them."""

import json
import math
from pathlib import Path

import numpy as np

from upsy_hw import Grating, Image, Movie, Needs, Press, Shape, TaskClass, Tone
from upsy_hw.model.agent import Release

SCREENS = ("left", "middle", "right")
SMALL = "width_px=384,height_px=144"
"""A camera that is quick to render."""


class Protocol(TaskClass, frozen=True):
    item_type = int

    def sample(self, random):
        return 0


class Spot(Protocol, frozen=True):
    """Touch the red spot, wherever it is. The user's own picture of a green one is a lure."""

    name = "spot"

    def needs(self):
        return Needs(screens=SCREENS)

    async def play(self, stage, item):
        screen, lure = stage.random.sample(SCREENS, 2)
        at = stage.random.uniform(0.1, 0.9), stage.random.uniform(0.1, 0.9)
        green = np.zeros((20, 20, 3), np.uint8)
        green[8:12, 8:12, 1] = 255
        await stage.show(**{screen: Shape(colour="red", size=0.15, at=at), lure: Image(green)})
        touch = await stage.press()
        stage.note(miss=math.dist(touch.at, at))
        stage.score = 1 if touch.button == screen and math.dist(touch.at, at) < 0.075 else -1
        await stage.reward(max(stage.score, 0))


class Spotter:
    def act(self, seen):
        for screen, pixels in seen.pictures.items():
            rows, columns = (pixels[..., 0] > 128).nonzero()
            if len(rows):
                height, width, _ = pixels.shape
                return Press(screen, at=(columns.mean() / width, rows.mean() / height))
        return None


class Restless(Protocol, frozen=True):
    """A picture that keeps changing by itself, or that the task replaces once."""

    name = "restless"
    kind: str = "drift"

    def needs(self):
        return Needs(buttons=("left",), screens=("middle",), sounds=True)

    async def play(self, stage, item):
        flicker = np.stack([np.full((8, 8), level, np.uint8) for level in (0, 255)])
        picture = {
            "drift": Grating(drift_hz=2),
            "slow movie": Movie(flicker, rate_hz=3, loop=True),
            "replaced": Shape(),
        }[self.kind]
        first = await stage.show(middle=picture, buttons=("left",))
        await stage.sound(Tone(1000, duration_s=0.3))
        if self.kind == "replaced":
            await stage.wait(0.5)
            await stage.show(middle=Shape("cross"), buttons=("left",))
        await stage.press("left", since=first)


class Slow:
    def act(self, seen):
        return Press("left", after_s=0.8) if seen.lit else None


class Lever(Protocol, frozen=True):
    """Hold for a time, then hold until a tone, and then lick."""

    name = "lever"

    def needs(self):
        return Needs(
            buttons=("left", "middle"),
            sensors=("lick",),
            releases=True,
            sounds=True,
            dispensers=("left", "right"),
            outputs=("laser",),
        )

    async def play(self, stage, item):
        await stage.show(buttons=("left",))
        await stage.press("left", counts=False)
        stage.note(timed_s=(await stage.release("left")).held_s)
        await stage.show(buttons=("middle",))
        await stage.press("middle", counts=False)
        if await stage.release_within(3, "middle"):
            return
        await stage.pulse("laser", 3)
        tone = await stage.sound(Tone(5000, duration_s=0.015))
        await stage.release("middle", since=tone)
        await stage.reward(2, at="right")
        await stage.press("lick", counts=False)
        stage.note(tap_s=(await stage.release("lick")).held_s)
        stage.score = 1


def pitch_hz(samples, rate_hz):
    return np.abs(np.fft.rfft(samples, rate_hz)).argmax()


class Holder:
    """Knows the tone by its samples."""

    def act(self, seen):
        if seen.lit:
            return Press(seen.lit[0], hold_s=0.7 if "left" in seen.lit else math.inf)
        if any(abs(pitch_hz(sound.samples, sound.rate_hz) - 5000) < 50 for sound in seen.sounds):
            return Release(*seen.held)
        return Press("lick") if seen.reward == 2 else None


class Above(Protocol, frozen=True):
    name = "above"
    default_time_limit_s = 4

    def needs(self):
        return Needs(buttons=("top", "low"))

    async def play(self, stage, item):
        await stage.show(buttons=("low",))
        await stage.press()


class Climber:
    def act(self, seen):
        return Press("top") if "low" in seen.lit else None


class Drone(Protocol, frozen=True):
    name = "drone"

    def needs(self):
        return Needs(sounds=True)

    async def play(self, stage, item):
        await stage.sound(Tone(440, duration_s=20))
        await stage.wait(20)


class Listener:
    """A controller that stands still, and writes down what it hears and at which of its turns."""

    wants_pixels = False

    def __init__(self):
        self.turns, self.path = 0, Path("heard.jsonl").absolute()

    def hear(self, sounds):
        with self.path.open("a") as file:
            print(json.dumps([self.turns, [sound.hz for sound in sounds]]), file=file)

    def step(self, pixels, joints, reward):
        self.turns += 1
        return [0, 0, 0, 0]
