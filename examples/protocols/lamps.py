"""Timers, buttons and state from trial to trial. They fit the rig `ports`."""

from upsy_hw import Needs, Stage, TaskClass

PORTS = ("left", "middle", "right")


class Protocol(TaskClass):
    """A trial with nothing to draw beforehand."""

    item_type = dict
    default_gap_s = 0
    default_time_limit_s = 600

    def needs(self):
        return Needs(buttons=PORTS)

    def sample(self, random):
        return {}


class Blinker(Protocol):
    """A lamp goes on and off. `upsy set` changes its pace while it runs."""

    name = "blinker"

    on_s: float = 0.5
    off_s: float = 0.5

    async def play(self, stage: Stage, item):
        await stage.show(buttons=("middle",))
        await stage.wait(self.on_s)
        await stage.show()
        await stage.wait(self.off_s)


class CountPresses(Protocol):
    """Every third press lights a lamp for a second."""

    name = "count-presses"

    presses: int = 3

    async def play(self, stage: Stage, item):
        for _ in range(self.presses):
            await stage.press("middle")
        await stage.show(buttons=("left",))
        await stage.wait(1)


class RandomRatio(Protocol):
    """Each press has the same chance to pay."""

    name = "random-ratio"

    ratio: float = 5

    async def play(self, stage: Stage, item):
        presses = 0
        while not presses or stage.random.random() >= 1 / self.ratio:
            await stage.show(buttons=("left",))
            await stage.press("left")
            stage.note(presses=(presses := presses + 1))
        await stage.reward(1)


class Beacon(Protocol):
    """Presses step through the lamps, while the board flashes an output at its own pace."""

    name = "beacon"

    def needs(self):
        return Needs(buttons=PORTS, outputs=("laser",))

    async def play(self, stage: Stage, item):
        await stage.pulse("laser", pulses=5, width_s=1, gap_s=1)
        while stage.time_s < 10:
            lamp = stage.memory.get("lamp", 0)
            await stage.show(buttons=(PORTS[lamp],))
            if await stage.press_within(10 - stage.time_s, "middle"):
                stage.memory["lamp"] = (lamp + 1) % len(PORTS)
