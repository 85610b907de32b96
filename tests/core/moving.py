"""Tasks whose frame changes between the cue and the answer, and a subject with a stopwatch."""

from itertools import count

from upsy_hw import Needs, Press, TaskClass


class Masked(TaskClass):
    """The lamp lights for 0.3 s, and a mask follows."""

    name = "masked"
    item_type = int

    def needs(self):
        return Needs(panels={"left": 8}, buttons=("left", "right"))

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 1

    async def play(self, stage, item):
        await stage.show(left=[0, 1], buttons=["right"])
        await stage.wait(0.3)
        await stage.show(left=[1] * 8)
        await stage.press("right")
        stage.score = 1


class Spinner(Masked):
    """Forty frames a second. The sooner the answer, the higher its score."""

    name = "spinner"

    async def play(self, stage, item):
        for turn in count():
            await stage.show(left=[0] * (turn % 8) + [1], buttons=["right"])
            if answer := await stage.press_within(0.025, "right"):
                stage.score = 1 - answer.latency_s
                return


class Stopwatch:
    """Presses once, this long after an item's first lamp, and `step_s` later in each next item."""

    def __init__(self, after_s, step_s=0):
        self.after_s, self.step_s, self.item, self.due_s = after_s, step_s, None, 0

    def act(self, seen):
        if seen.lit and seen.item != self.item:
            self.item, self.due_s = seen.item, seen.time_s + self.after_s + seen.item * self.step_s
        return Press("right", self.due_s - seen.time_s) if self.due_s > seen.time_s + 1e-6 else None
