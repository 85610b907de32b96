"""Nose pokes with a valve at each side. They fit the rig `ports`."""

from msgspec.structs import replace

from upsy_hw import Needs, Stage, TaskClass, Traits

SIDES = ("left", "right")


async def drink(stage, side, grace_s=0.5):
    """Give a drop, and wait until the subject has stayed out of that port for a moment."""
    await stage.reward(1, at=side)
    await stage.release(side)
    while await stage.press_within(grace_s, side, counts=False):
        await stage.release(side)


class AtPorts(TaskClass):
    """An item is a side."""

    item_type = str
    default_time_limit_s = 600

    def needs(self):
        return Needs(buttons=("left", "middle", "right"), releases=True, dispensers=SIDES)

    def sample(self, random):
        return random.choice(SIDES)


class Operant(AtPorts):
    """A poke at either side pays there. As the session goes on, it takes two pokes, then three."""

    name = "operant"

    trials_a_step: int = 5

    async def play(self, stage: Stage, item):
        done = stage.memory.get("done", 0)
        pokes = min(1 + done // self.trials_a_step, 3)
        for _ in range(pokes - 1):
            await stage.release((await stage.press(*SIDES, counts=False)).button)
        await drink(stage, (await stage.press(*SIDES)).button)
        stage.note(pokes=pokes)
        stage.memory["done"] = done + 1


class LightChasing(AtPorts):
    """A poke in the centre flashes one side, until the poke ends at the latest."""

    name = "light-chasing"

    flash_s: float = 0.1

    async def play(self, stage: Stage, side):
        await stage.press("middle", counts=False)
        flash = await stage.show(buttons=(side,))
        await stage.release_within(self.flash_s, "middle")
        await stage.show()
        answer = await stage.press(*SIDES, since=flash)
        stage.score = 1 if answer.button == side else -1
        await (drink(stage, side) if answer.button == side else stage.wait(5))

    def needs(self):
        return replace(super().needs(), cue_lamps=SIDES)


class EarnedReversal(AtPorts):
    """The better side changes some trials after the subject has come to prefer it."""

    name = "earned-reversal"

    threshold: float = 0.75

    async def play(self, stage: Stage, first_side):
        memory = stage.memory
        better, preference = memory.setdefault("better", first_side), memory.get("preference", 0.5)
        await stage.show(buttons=("middle",))
        await stage.press("middle", counts=False)
        await stage.show(buttons=SIDES)
        side = (await stage.press(*SIDES)).button
        won = stage.random.random() < (0.8 if side == better else 0.2)
        stage.note(better=better, won=won)

        memory["preference"] = preference = preference + ((side == better) - preference) / 8
        if "countdown" in memory:
            memory["countdown"] -= 1
        elif preference > self.threshold:
            memory["countdown"] = stage.random.randint(5, 15)
        if memory.get("countdown") == 0:
            del memory["countdown"]
            memory.update(better=SIDES[better == "left"], preference=1 - preference)
        if won:
            await drink(stage, side)

    def traits(self):
        return Traits(reward="won", has_score=False)


class ValveCheck(AtPorts):
    """Poke a side to choose it. Its valve then drips for as long as the centre is held."""

    name = "valve-check"

    async def play(self, stage: Stage, item):
        side = (await stage.press(*SIDES)).button
        await stage.show(buttons=(side,))
        await stage.press("middle")
        await stage.reward(1, at=side)
        while not await stage.release_within(0.25, "middle"):
            await stage.reward(1, at=side)
