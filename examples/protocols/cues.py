"""One trial with many cues: hold the centre, get a cue, choose a side and wait there for a drop."""

from msgspec.structs import replace

from upsy_hw import Movie, Needs, Noise, Sound, Stage, TaskClass, Tone

SIDES = ("left", "right")


class LightChoice(TaskClass):
    """The side that is lit pays. The other classes change only `needs` and `cue`."""

    name = "light-choice"
    item_type = str
    default_time_limit_s = 600

    hold_s: float = 0.2
    reward_delay_s: float = 0.1

    async def play(self, stage: Stage, side):
        stage.scored = False
        await stage.press("middle", counts=False)
        if await stage.release_within(self.hold_s, "middle"):
            return stage.note(outcome="left the centre")
        cue = await self.cue(stage, side)
        answer = await stage.press_within(5, *SIDES, since=cue)
        stage.scored = True
        if not answer:
            return stage.note(outcome="no choice")
        stage.score = 1 if answer.button == side else -1
        if answer.button != side:
            stage.note(outcome="wrong")
            return await self.punish(stage)
        if await stage.release_within(self.reward_delay_s, side):
            return stage.note(outcome="did not wait")
        stage.note(outcome="rewarded")
        return await stage.reward(1, at=side)

    async def cue(self, stage, side):
        return await stage.show(buttons=(side,))

    async def punish(self, stage):
        await stage.wait(3)

    def needs(self):
        buttons = ("left", "middle", "right")
        return Needs(buttons=buttons, releases=True, dispensers=SIDES, cue_lamps=SIDES)

    def sample(self, random):
        return random.choice(SIDES)


class ToneChoice(LightChoice):
    """A low tone means left and a high one right. An error brings white noise."""

    name = "tone-choice"

    left_hz: float = 500
    right_hz: float = 2000

    async def cue(self, stage, side):
        return await stage.sound(Tone(self.left_hz if side == "left" else self.right_hz, 0.5))

    async def punish(self, stage):
        await stage.sound(Noise(duration_s=2))
        await stage.wait(2)

    def needs(self):
        return replace(super().needs(), sounds=True, cue_lamps=())


class RecordingChoice(ToneChoice):
    """The same with two sound files, which a page plays."""

    name = "recording-choice"

    left: str = "left.wav"
    right: str = "right.wav"

    async def cue(self, stage, side):
        return await stage.sound(Sound(getattr(self, side)))

    def needs(self):
        return replace(super().needs(), files=(Sound(self.left), Sound(self.right)))


class FilmChoice(LightChoice):
    """One film means left and the other right."""

    name = "film-choice"

    left: str = "left.gif"
    right: str = "right.gif"

    async def cue(self, stage, side):
        return await stage.show(middle=Movie(getattr(self, side)))

    def needs(self):
        films = (Movie(self.left), Movie(self.right))
        return replace(super().needs(), screens=("middle",), files=films, cue_lamps=())


class SniffChoice(LightChoice):
    """An analogue input is recorded throughout, and the light waits for it to cross a level."""

    name = "sniff-choice"

    level: float = 4

    async def cue(self, stage, side):
        sniff = await stage.move_within(2, "sniff", above=self.level, counts=False)
        stage.note(sniff_s=sniff.time_s if sniff else None)
        return await super().cue(stage, side)

    def needs(self):
        return replace(super().needs(), axes=("sniff",))
