"""A task that uses every channel, and records whose events are known exactly."""

from pathlib import Path

import upsy_hw
from upsy_hw import Grating, Move, Needs, Press, TaskClass, Tone, Traits
from upsy_hw.model.record import (
    InterfaceInfo,
    ItemEnded,
    ItemStarted,
    Logged,
    Manifest,
    ProcedureInfo,
    SessionEnded,
    SubjectInfo,
    TaskInfo,
)
from upsy_hw.model.time import to_ns
from upsy_hw.records.writer import RecordWriter


class Everything(TaskClass[int]):
    """A touch, a tone, a held lick, a turn, a train and a reward at the left."""

    name = "everything"
    item_type = int

    drops: float = 1

    def needs(self):
        return Needs(
            screens=("middle",),
            sensors=("lick",),
            releases=True,
            axes=("wheel",),
            dispensers=("left",),
            outputs=("laser",),
            sounds=True,
        )

    def sample(self, random):
        return random.choice((0, 1))

    def parameters(self, item):
        return {"kind": item}

    async def play(self, stage, item):
        await stage.show(middle=Grating(contrast=0.5))
        await stage.press("middle")
        await stage.show()
        await stage.sound(Tone(hz=8000, duration_s=0.3))
        await stage.press("lick")
        await stage.release("lick")
        await stage.move_within(5, "wheel", by=30)
        await stage.pulse("laser", pulses=3)
        stage.note(outcome="=turned", kind="noted", date=item, wait_time="long")
        stage.score = 1
        await stage.reward(self.drops, at="left")


class Player:
    turns_next = False

    def act(self, seen):
        if seen.pictures:
            self.turns_next = False
            return Press("middle", after_s=0.5, at=(0.25, 0.75))
        if seen.sounds and not self.turns_next:
            self.turns_next = True
            return Press("lick", after_s=0.4, hold_s=0.2)
        if self.turns_next and not seen.held and not seen.sounds:
            self.turns_next = False
            return Move("wheel", 40, after_s=0.1, over_s=0.4)
        return None


def run_everything(out="all", **options):
    return upsy_hw.run(Everything(), Player(), items=3, seed=1, out=out, **options)


def write_log(folder, events, *, items=(), subject="m1", started="2024-03-01T09:30:00", end_s=None):
    """An imported log. An event is (time, name), and an item (start, end, whether correct)."""
    timed = [(at_s, 1, Logged(to_ns(at_s), "event", name)) for at_s, name in events]
    for number, (start_s, stop_s, correct) in enumerate(items):
        timed.append((start_s, 0, ItemStarted(to_ns(start_s), number, None)))
        ended = ItemEnded(to_ns(stop_s), number, "answered", 1.0 if correct else -1.0, 0.0)
        timed.append((stop_s, 2, ended))
    timed.sort(key=lambda each: each[:2])
    traits = Traits(chance=0.5, has_difficulty=False, has_score=bool(items))
    source = {"sha256": str(folder), "session": str(folder), "dated": "time", "clocked": True}
    manifest = Manifest(
        package=upsy_hw.__version__,
        started=started,
        task=TaskInfo(
            name="log", settings={}, score_range=(-1, 1), difficulty_range=(0, 1), traits=traits
        ),
        subjects=[SubjectInfo(name=subject)],
        interfaces=[InterfaceInfo(via="import")],
        procedure=ProcedureInfo("import"),
        origin={"import": source},
    )
    with RecordWriter(Path(folder), manifest) as writer:
        for *_, entry in timed:
            writer.write(entry)
        writer.write(SessionEnded(to_ns(end_s or timed[-1][0]), "items"))
    return folder
