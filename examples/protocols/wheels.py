"""A wheel to run on, and a wheel to answer with."""

import numpy as np

from upsy_hw import Needs, Noise, Sound, Stage, TaskClass


class RunAndRest(TaskClass):
    """Run without a stop for a reward, which is doubled by a sprint. Then keep still."""

    name = "run-and-rest"
    item_type = dict
    default_time_limit_s = 600

    run_s: float = 10
    rest_s: float = 5
    stride: float = 30
    """In the wheel's degrees. A run is a stride in every second, and a sprint one in 0.1 s."""

    async def play(self, stage: Stage, item):
        began_s = last_s = stage.time_s
        sprinted = False
        while last_s - began_s < self.run_s:
            if await stage.move_within(1, "wheel", by=self.stride):
                sprinted |= stage.time_s - last_s < 0.1
            else:
                began_s, sprinted = stage.time_s, False
            last_s = stage.time_s
        stage.note(sprinted=sprinted)
        await stage.reward(2 if sprinted else 1)
        while await stage.move_within(self.rest_s, "wheel", by=self.stride, counts=False):
            pass

    def needs(self):
        return Needs(axes=("wheel",))

    def sample(self, random):
        return {}


class ClickWheel(TaskClass):
    """Keep the wheel still, then turn it to the side with more clicks. A page plays them."""

    name = "click-wheel"
    item_type = float
    """The share of the clicks that are on the right."""
    default_time_limit_s = 600

    clicks_hz: float = 100

    async def play(self, stage: Stage, right_share):
        while await stage.move_within(1, "wheel", by=3, counts=False):
            pass
        rates_hz = self.clicks_hz * np.array([1 - right_share, right_share])
        chance = np.random.default_rng(stage.random.getrandbits(32)).random((48_000, 2))
        clicks = await stage.sound(Sound(0.8 * (chance < rates_hz / 48_000)))
        if not (turn := await stage.move_within(5, "wheel", by=40, since=clicks)):
            return
        is_right = (turn.position > 0) == (right_share > 0.5)
        stage.score = 1 if is_right else -1
        await stage.sound(None if is_right else Noise(duration_s=1))
        await (stage.reward(1) if is_right else stage.wait(3))

    def needs(self):
        return Needs(axes=("wheel",), sounds=True)

    def sample(self, random):
        return random.choice((0.1, 0.25, 0.75, 0.9))

    def parameters(self, right_share):
        return {"right_share": right_share}
