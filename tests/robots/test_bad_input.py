"""Each mistake is refused before anything is written, with its cause and its fix."""

from pathlib import Path

import pytest

from tests.robots import minds
from tests.support import ROOT, upsy
from upsy_hw.adapters import Via
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.adapter import Setup
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError

DIARY = minds.Diary("unused")


def refusal(settings, agent=DIARY, rig="bench"):
    rig = load_rig(rig).rig
    channels = Channels(rig.lights(), tuple(rig.buttons))
    with pytest.raises(InputError) as caught:
        setup = Setup(channels=channels, rig=rig, agent=agent, seed=1, folder=Path())
        Via.parse(f"sim:{settings}").interface.connect(setup)
    return str(caught.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("robot=weeled", 'Did you mean "wheeled"'),
        ("robot=mine.urdf", "give a robot's TOML file"),
        ("robot=missing.toml", "Cannot read missing.toml"),
        ("blur=1", 'Did you mean "blur_px"'),
        ("noise=-1", "noise"),
        ("noise=nan", "noise"),
        ("camera=maybe", "Choose from"),
        ("start_distance_mm=100", "inside a wall"),
        ("height_px=40", "height_px"),
        ("video=a.gif", ".mp4"),
        ("video=taken.mp4", "never overwritten"),
        ("video=taken.mp4/a.mp4", "cannot write"),
        ("window=true", "needs a screen"),
        (f"controller={minds.__file__}:Backer", "Drop --agent"),
    ],
)
def test_settings(settings, message, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    Path("taken.mp4").touch()
    assert message in refusal(settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "--agent"),
        ("controller=fast", "file.py:Class"),
        ("controller=missing.py:Fast", "no Python file"),
        (f"controller={minds.__file__}:Path", "step(pixels, joints, reward)"),
        (f"robot={ROOT}/examples/robot/gantry.toml", "Add controller="),
    ],
)
def test_who_drives(settings, message):
    assert message in refusal(settings, agent=None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "Upgrade"),
        ('urdf = "wheeled', 'urdf = "other', "there is no file"),
        ('link = "head"', 'link = "haed"', 'Did you mean "head"'),
        ("lift = {", "lifts = {", 'Did you mean "lift"'),
        ('pan = { control = "velocity"', 'pan = { control = "position"', "no range"),
        ('touch = { control = "spring"', 'touch = { control = "free"', "pilot needs"),
        ('<child link="finger"/>', '<child link="thumb"/>', "joint touch"),
        ("</robot>", "", "cannot load"),
    ],
)
def test_robot_files(old, new, message, capfd):
    for name in ("wheeled.toml", "wheeled.urdf"):
        Path(name).write_text((ROOT / "sims" / name).read_text().replace(old, new))
    assert message in refusal("robot=wheeled.toml")
    assert capfd.readouterr() == ("", "")


def test_a_button_out_of_reach():
    Path("wide.toml").write_text(
        """version = 1
        name = "wide"
        chamber = { width_mm = 1200, depth_mm = 600, height_mm = 300 }
        dispenser = {}
        panels.left = { rows = 1, columns = 1, position_mm = [0, 140], pitch_mm = 12 }
        buttons.far.position_mm = [500, 50]"""
    )
    assert 'cannot reach button "far"' in refusal("robot=arm", rig="wide.toml")


def test_a_refusal_leaves_nothing_behind():
    done = upsy("run", "number", "--via", "sim:robot=weeled", "--agent", "ideal", expect=2)
    assert "wheeled" in done.stderr
    assert not list(Path().iterdir())
