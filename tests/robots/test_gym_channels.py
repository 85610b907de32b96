"""Pictures, sounds, holds, axes and a session's memory in the Gymnasium environments."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import upsy_hw
from tests.robots.test_gym import play, robot_env, task_env
from tests.robots.trials import SCREENS, Lever, Protocol, Spot, pitch_hz
from upsy_hw import Move, Needs, Press, Tone
from upsy_hw.model.agent import Release
from upsy_hw.model.errors import InputError

SMALL = {"width_px": 192, "height_px": 72}
PROTOCOLS = ("go-nogo", "five-choice", "two-choice", "schedule", "bandit")
PICTURE_TASKS = ("discrimination", "contrast", "motion")


class Ladder(Protocol, frozen=True):
    """Each right answer pays more, a wrong one brings the item back, and three end the session."""

    name = "ladder"

    def needs(self):
        return Needs({"left": 16}, ("left", "right"))

    def sample(self, random):
        return random.getrandbits(16)

    async def play(self, stage, item):
        await stage.show(left=[item >> bit & 1 for bit in range(16)], buttons=("left", "right"))
        if (await stage.press()).button == "right":
            stage.repeat()
            return
        stage.memory["rung"] = rung = stage.memory.get("rung", 0) + 1
        await stage.reward(rung)
        if rung == 3:
            stage.end_session("top")


class Crank(Protocol, frozen=True):
    name = "crank"

    def needs(self):
        return Needs(buttons=("left",), axes=("wheel",))

    async def play(self, stage, item):
        await stage.show(buttons=("left",))
        if turn := await stage.move_within(3, "wheel", by=35):
            await stage.reward(turn.time_s if turn.position > 0 else 9)


class Squeak(Protocol, frozen=True):
    name = "squeak"
    hz: float = 3000

    def needs(self):
        return Needs(sounds=True)

    async def play(self, stage, item):
        await stage.sound(Tone(self.hz, duration_s=0.3, pan=-1))
        await stage.wait(1)


class Signal(Protocol, frozen=True):
    """The learner is paid when its partner, who hears a tone, has held a button and let go."""

    name = "signal"

    def needs(self):
        return Needs(buttons=("left",), releases=True, sounds=True, seats=2)

    async def play(self, stage, item):
        await stage.sound(Tone(), seat=1)
        await stage.press()
        await stage.reward((await stage.release()).held_s)


def test_a_task_has_only_the_spaces_that_it_needs():
    number, bandit, crank = (task_env(task=task) for task in ("number", "bandit", Crank()))
    assert number.observation_space == spaces.MultiBinary(18)
    assert number.action_space == spaces.Discrete(3)
    assert isinstance(bandit.observation_space, spaces.MultiBinary)
    assert crank.unwrapped.actions[2:] == tuple(Move("wheel", by, 0, 0.2) for by in (-10, 10))
    assert set(task_env(task=Lever()).observation_space) == {"lights", "held", "sound"}
    assert set(task_env(task=Spot()).observation_space) == {f"screen_{name}" for name in SCREENS}
    with robot_env(task="five-choice") as five, robot_env(task="go-nogo") as tones:
        assert set(five.observation_space) == {"pixels", "joints"}
        assert set(tones.observation_space) == {"pixels", "joints", "sound"}


def test_memory_repeats_and_the_end_of_a_session():
    env, items, rewards, ends = task_env(task=Ladder()), [], [], []
    for seed, action in [(1, 1), (None, 2), (None, 1), (None, 1), (None, 1), (None, 1), (1, 1)]:
        items.append(env.reset(seed=seed)[0].tolist())
        _, reward, terminated, _, info = env.step(action)
        assert terminated
        rewards.append(reward)
        ends.append(info.get("session_ended"))
    assert rewards == [1, 0, 2, 3, 1, 2, 1]
    assert ends == [None, None, None, "top", None, None, None]
    assert [items.index(item) for item in items] == [0, 1, 1, 3, 4, 5, 0]


def test_holds_sounds_outputs_and_dispensers():
    env = task_env(task=Lever())
    number = env.unwrapped.actions.index
    env.reset(seed=1)
    assert env.step(number(Press("left", hold_s=math.inf)))[0]["held"].tolist() == [1, 0, 0]
    assert env.step(number(Release("left")))[0]["lights"].tolist() == [0, 1]
    observation, *_, info = env.step(number(Press("middle", hold_s=math.inf)))
    while not observation["sound"].any():
        assert info["pulsed"] == {"laser": 0}
        observation, *_, info = env.step(0)
    assert (info["time_s"], info["pulsed"]) == (pytest.approx(3.6), {"laser": 3})
    assert pitch_hz(observation["sound"][:, 0], 48_000) == pytest.approx(5000, abs=20)
    _, reward, *_, info = env.step(number(Release("middle")))
    assert (reward, info["dispensed"]) == (2, {"left": 0, "right": 2})
    assert not env.step(number(Press("lick")))[2]
    _, _, terminated, _, info = env.step(0)
    assert terminated and info["time_s"] == pytest.approx(4.02)


@pytest.mark.parametrize(("hz", "rate_hz"), [(3000, 48_000), (3000, 16_000), (40_000, 192_000)])
def test_a_sound_is_heard_step_by_step_at_its_pitch_and_side(hz, rate_hz):
    env = task_env(task=Squeak(hz=hz), sound_rate_hz=rate_hz)
    parts = [env.reset(seed=1)[0], env.step(0)[0], env.step(0)[0]]
    left, right = np.concatenate([part["sound"] for part in parts]).T
    assert pitch_hz(left, rate_hz) == hz and not right.any()
    assert np.flatnonzero(left)[-1] / rate_hz == pytest.approx(0.3, abs=0.002)


def test_a_wheel_turns_alike_in_the_environment_and_in_a_session():
    env = task_env(task=Crank())
    assert play(env, lambda *_: 2, seed=1)[0] == 9
    assert play(env, lambda *_: 3)[0] == pytest.approx(0.7)
    session = upsy_hw.run(Crank(), env.unwrapped.agent(lambda seen: 3 * seen[0]), items=1)
    assert session.outcomes[0].rewards == pytest.approx(0.7)


def test_a_policy_touches_pictures_alike_in_the_environment_and_in_a_session():
    env = task_env(task=Spot(), touch_grid=12)

    def policy(observation, reward=None):
        for name in SCREENS:
            if (spot := np.argwhere(observation[f"screen_{name}"][..., 0] > 128)).size:
                down, across = (spot.mean(axis=0) * 12 // 256 + 0.5) / 12
                return env.unwrapped.actions.index(Press(name, at=(across, down)))
        return 0

    assert [play(env, policy, seed)[0] for seed in (1, None, None)] == [1] * 3
    session = upsy_hw.run(Spot(), env.unwrapped.agent(policy), items=3, seed=1)
    assert [outcome.score for outcome in session.outcomes] == [1] * 3


def test_a_partner_hears_and_holds():
    partner = SimpleNamespace(act=lambda s: Press("left", 0.3, 0.5) if s.time_s == 0 else None)
    env = task_env(task=Signal(), partner=partner)
    assert play(env, lambda *_: 0, seed=1) == (0.5, True, False, pytest.approx(0.8))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", [Crank(), Lever(), Spot(), Squeak()], ids=lambda task: task.name)
def test_task_env_passes_the_checker_with_every_kind_of_channel(task):
    check_env(task_env(task=task).unwrapped)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", PROTOCOLS + PICTURE_TASKS)
def test_robot_env_passes_the_checker(task):
    with robot_env(task=task, **SMALL) as env:
        check_env(env.unwrapped)


def test_a_robot_in_the_environment_holds_and_lets_go():
    class Push(Protocol, frozen=True):
        name = "push"

        def needs(self):
            return Needs(screens=("middle",), releases=True)

        async def play(self, stage, item):
            await stage.show(middle=upsy_hw.Shape(colour="red"))
            touch = await stage.press()
            assert touch.at == pytest.approx((0.5, 0.5), abs=0.05)
            await stage.release()
            await stage.reward(1)

    with robot_env(task=Push(), time_limit_s=4, **SMALL) as env:
        pixels = env.reset(seed=1)[0]["pixels"]
        assert ((pixels[..., 0] == 255) & (pixels[..., 1] == 0)).sum() > 50
        lift = 2 * (0.08 + 0.03) / 0.28 - 1
        for speed in [0] * 20 + [0.2] * 45:
            assert env.step([speed, speed, lift, 0])[1:3] == (0, False)
        assert any(env.step([-0.3, -0.3, lift, 0])[1:3] == (1, True) for _ in range(20))


def test_robot_env_refuses_a_wheel():
    with pytest.raises(InputError, match=r'no axes \("wheel"\)'):
        robot_env(task=Crank())
