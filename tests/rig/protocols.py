"""Tasks that use every channel of `ports`, and an agent for them. `upsy` can load this file."""

import math

from upsy_hw import Move, Needs, Noise, Press, Release, TaskClass, Tone


class Everything(TaskClass, frozen=True):
    """Hold through a tone, let go at its end, turn the wheel the way it said, and lick."""

    name = "everything"
    item_type = int
    default_gap_s = 0.1

    def needs(self):
        return Needs(
            buttons=("middle",),
            sensors=("lick",),
            releases=True,
            axes=("wheel",),
            dispensers=("left", "right"),
            outputs=("laser",),
            sounds=True,
        )

    def sample(self, random):
        return random.choice((3000, 12_000))

    async def play(self, stage, item):
        await stage.show(buttons=["middle"])
        await stage.press("middle")
        await stage.sound(Tone(item, 0.2))
        held = await stage.release("middle")
        await stage.pulse("laser", 2)
        turned = await stage.move_within(60, "wheel", by=20)
        await stage.reward(1, at="right" if turned.position > 0 else "left")
        await stage.press("lick")
        stage.note(held_s=held.held_s, turned=turned.position)
        stage.score = 1 if (turned.position > 0) == (item > 6000) else -1


class Mouse:
    """It knows the side from the pitch alone, and turns until it is paid, however slow the link."""

    way = 0

    def act(self, seen):
        if seen.lit or seen.reward:
            self.way = 0
            return Press("middle", 0.05, hold_s=math.inf) if seen.lit else Press("lick", 0.15)
        if seen.sounds:
            self.way = 1 if seen.sounds[0].hz > 6000 else -1
        elif seen.held:
            return Release("middle", 0.1) if self.way else None
        elif self.way:
            return Move("wheel", 20 * self.way, 0.1, over_s=0.05)
        return None


class Glaring(TaskClass, frozen=True):
    name = "glaring"
    item_type = int

    then_s: float = 8.0
    noise: bool = False

    def needs(self):
        return Needs(outputs=("laser",), sounds=True)

    def sample(self, random):
        return 0

    async def play(self, stage, item):
        await stage.pulse("laser", width_s=9)
        await stage.sound(Noise(9) if self.noise else Tone(500, 9))
        await stage.wait(self.then_s)
