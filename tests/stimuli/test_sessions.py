"""Pictures and sounds on their way through a session, to an agent and into the record."""

import shutil
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import pytest
import soundfile

import upsy_hw
from tests.compare.support import command
from tests.stimuli.support import Witness, photograph, pitch, pixels
from upsy_hw import Dots, Grating, Image, Movie, Needs, Noise, Sound, Surface, TaskClass, Tone
from upsy_hw.adapters.direct import DirectAdapter
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import File, Play, Show, Silence
from upsy_hw.stimuli.files import FileStore
from upsy_hw.stimuli.presentation import Presentation
from upsy_hw.stimuli.render import render

SIDES = ("left", "right")


def borrowing(folder):
    store = FileStore()
    store.borrow(folder)
    return store


class Slides(TaskClass):
    """An item holds an array. The task names the right-hand window first."""

    name = "slides"
    item_type = Image

    def needs(self):
        return Needs(buttons=SIDES, screens=SIDES, sounds=True)

    def sample(self, random):
        return Image(np.random.default_rng(random.getrandbits(32)).random((256, 256)))

    async def play(self, stage, item):
        await stage.sound(Sound("call.wav"))
        await stage.show(right=item, left=Image("photo.jpg"), buttons=SIDES)
        await stage.press()
        stage.score = 1


@pytest.fixture
def _slides():
    photograph("photo.jpg", 0)
    soundfile.write("call.wav", np.sin(np.arange(4410) * 2 * np.pi * 700 / 44_100) / 2, 44_100)


@pytest.mark.usefixtures("_slides")
def test_an_agent_gets_the_renderers_pixels_and_samples():
    result = upsy_hw.run(Slides(), witness := Witness(), items=2)
    seen = witness.seen[0]
    assert list(seen.pictures) == ["left", "right"]
    assert (seen.pictures["left"] == pixels(Image("photo.jpg"), (256, 256))).all()
    assert not any(picture.flags.writeable for picture in seen.pictures.values())
    (sound,) = seen.sounds
    assert sound.hz is None and pitch(sound.samples, sound.rate_hz) == 700
    assert (result.folder / "log.jsonl").stat().st_size < 5000


@pytest.mark.usefixtures("_slides")
def test_a_record_replays_and_leads_with_no_original_file_but_not_with_an_altered_one():
    upsy_hw.run(Slides(), first := Witness(), items=3, out="here")
    name = sha256(Path("photo.jpg").read_bytes()).hexdigest()
    shown = [dict(seen.pictures) for seen in first.seen]
    Path("photo.jpg").unlink()
    Path("call.wav").unlink()
    shutil.move("here", "there")
    replay = f"replay there --task {__file__}:Slides"
    assert command(replay)["passed"]
    assert len(list(Path("there/files").iterdir())) == 3 + 2 + 1

    upsy_hw.run(Slides(), second := Witness(), yoke="there", out="follower")
    np.testing.assert_equal([dict(seen.pictures) for seen in second.seen], shown)
    assert command(replay.replace("there", "follower"))["passed"]

    photograph(Path("photo.jpg"), 1)
    shutil.move("photo.jpg", f"there/files/{name}")
    with pytest.raises(upsy_hw.InputError, match="has been altered"):
        borrowing(Path("there")).describe(Image("photo.jpg"))


def test_a_task_that_moved_with_its_record_finds_its_pictures(tmp_path):
    for seed, folder in enumerate(("cats", "dogs")):
        (tmp_path / "old" / folder).mkdir(parents=True)
        photograph(tmp_path / "old" / folder / "1.png", seed)
    store, names = FileStore(), ("cats/1.png", "dogs/1.png")
    before = [store.describe(Image(tmp_path / "old" / name)) for name in names]
    store.save(tmp_path)
    moved = borrowing(tmp_path)
    assert [moved.describe(Image(tmp_path / "new" / name)) for name in names] == before


def test_a_folder_of_pictures_replays_where_it_is_absent():
    Path("set").mkdir()
    for seed in range(3):
        photograph(f"set/{seed}.png", seed)
    command("run matching --set pictures=set --agent ideal --items 3 --out record")
    shutil.rmtree("set")
    assert command("replay record")["passed"]


def test_no_name_size_or_order_of_loading_tells_which_picture_pays(monkeypatch):
    """Up to the first answer, an adapter is told the same whichever of the two is rewarded."""
    files, sent, step = (
        (photograph("pays.png", 1, 30), photograph("not.jpg", 2, 900)),
        [],
        DirectAdapter.step,
    )

    def spy(self, commands, until_ns):
        sent.extend(commands)
        return step(self, commands, until_ns)

    def told(rewarded, unrewarded, seed):
        sent.clear()
        settings = {"rewarded": rewarded, "unrewarded": unrewarded}
        result = upsy_hw.run(
            "discrimination", witness := Witness(), settings=settings, items=1, seed=seed
        )
        assert {picture.shape for picture in witness.seen[0].pictures.values()} == {(256, 256, 3)}
        end = next(n for n, each in enumerate(sent) if isinstance(each, Show) and each.pictures)
        assert sum(isinstance(each, File) and each.last for each in sent[:end]) == 2
        return result.outcomes[0].parameters["side"], msgspec.msgpack.encode(sent[: end + 1])

    monkeypatch.setattr(DirectAdapter, "step", spy)
    one = dict(told(*files, seed) for seed in range(4))
    other = dict(told(*files[::-1], seed) for seed in range(4))
    assert one["left"] == other["right"] and one["right"] == other["left"]
    assert b"pays" not in one["left"] and b".jpg" not in one["left"]


@pytest.mark.parametrize("name", ["contrast", "motion", "discrimination"])
def test_a_pixel_agent_gets_the_same_items_right_behind_the_bus(name):
    direct, bus = (
        upsy_hw.run(name, "ideal:latency_s=0.3", via=via, rig="screen", items=15, seed=3).outcomes
        for via in ("direct", "zmq")
    )
    assert [(o.score, o.latency_ns) for o in direct] == [(o.score, o.latency_ns) for o in bus]
    assert sum(outcome.score for outcome in direct) >= 9


@pytest.mark.parametrize(
    ("name", "settings"),
    [("contrast", {}), ("matching", {"pictures": ".", "longest_delay_s": 1})],
)
def test_a_pixel_agent_gets_the_same_items_right_in_a_robot(name, settings):
    pytest.importorskip("pybullet")
    for seed in range(5):
        photograph(f"{seed}.png", seed)
    alike = {"rig": "screen", "items": 4, "seed": 2, "gap_s": 1, "settings": settings}
    direct, robot = (
        [outcome.score for outcome in upsy_hw.run(name, "ideal", via=via, **alike).outcomes]
        for via in ("direct", "sim:robot=arm")
    )
    assert direct == robot and sum(direct) >= 2


def presenting(**pictures):
    shown, store = Presentation(Channels({}, (), screens={"left": Surface()})), FileStore()
    described = {screen: store.describe(picture) for screen, picture in pictures.items()}
    for name, data in store.files.items():
        shown.take(File(name, data[:9], last=False), 0)  # A transfer that was broken off.
        shown.take(File(name, data), 0)
    shown.take(Show(0, 0, pictures=described), 1000)
    return shown


def change_times_ns(shown, most):
    times_ns = [1000]
    while len(times_ns) <= most and (next_ns := shown.next_change_ns(times_ns[-1])):
        times_ns.append(next_ns)
    return times_ns


def test_dots_move_at_60_hz_and_run_on_into_a_frame_that_keeps_them():
    shown = presenting(left=Dots())
    times_ns = change_times_ns(shown, 60)
    assert times_ns[60] == 10**9 + 1000
    shown.take(Show(1, 0, pictures={"left": Dots()}, lit=("left",)), times_ns[5])
    for frame, time_ns in ((6, times_ns[7] - 1), (7, times_ns[7])):
        assert (shown.pictures(time_ns)["left"] == render(Dots(), Surface(), frame)).all()


def test_only_what_moves_wakes_an_agent():
    assert presenting(left=Grating()).next_change_ns(1000) is None
    shown = presenting(left=Movie(np.linspace(0, 1, 3).reshape(3, 1, 1), rate_hz=30))
    levels = [shown.pictures(at_ns)["left"][0, 0, 0] for at_ns in change_times_ns(shown, 99)]
    assert levels == [0, 0, 128, 128, 255, 255]


def test_a_sound_lasts_until_its_end_another_or_silence():
    shown = presenting()
    shown.take(Play(0, 0, Tone(500, 0.2)), 0)
    assert [sound.hz for sound in shown.sounds(199_999_999)] == [500]
    assert shown.next_change_ns(0) == 200_000_000 and not shown.sounds(200_000_000)
    shown.take(Play(1, 0, Noise(1)), 10)
    assert [sound.hz for sound in shown.sounds(10)] == [None]
    shown.take(Silence(), 20)
    assert not shown.sounds(20) and shown.next_change_ns(20) is None


def test_the_log_of_moving_dots_does_not_grow_with_their_frames():
    def lines(latency_s):
        result = upsy_hw.run("motion", f"ideal:latency_s={latency_s}", items=4, seed=1)
        return (result.folder / "log.jsonl").read_bytes().count(b"\n")

    assert lines(0) == lines(30)
