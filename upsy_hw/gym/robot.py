"""`Robot-v0`: a task for a mind in a body."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from upsy_hw.adapters.sim import Sim
from upsy_hw.adapters.sim.conditions import Conditions
from upsy_hw.config.settings import configure
from upsy_hw.gym.items import Items
from upsy_hw.gym.senses import Ears, SoundRate
from upsy_hw.model.agent import Press, Release
from upsy_hw.model.errors import InputError, needs_extra
from upsy_hw.model.task import stream
from upsy_hw.session.stepper import EpisodeStepper
from upsy_hw.stimuli.recordings import RATE_HZ
from upsy_hw.tasks import load_task

JOINT_BOUND = 1e9


class _Settings(Conditions, frozen=True, kw_only=True):
    sound_rate_hz: SoundRate = RATE_HZ


class RobotEnv(Items):
    """Pixels, joint readings and any sound in, motor commands out, at the rate of control."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 50}

    def __init__(
        self,
        task: Any = "number",
        settings: Mapping[str, Any] | None = None,
        time_limit_s: float | None = None,
        partner: Any = None,
        robot: str | Path = "wheeled",
        rig: str | Path | None = None,
        render_mode: str | None = None,
        **conditions: Any,
    ) -> None:
        with needs_extra("sim", "Robot-v0"):
            from upsy_hw.adapters.sim.bullet import Bullet

        task = load_task(task, settings or {})
        self._stepper = stepper = EpisodeStepper(task, {}, time_limit_s, partner, rig, "sim")
        if problems := list(Sim().misfits(task.needs(), stepper.rig, ())):
            raise InputError(f"Robot-v0 cannot give {task.name}: {'; '.join(problems)}.")
        self._conditions = configure(_Settings, conditions | {"robot": str(robot)}, "Robot-v0")
        self._body = body = self._conditions.body(at_screens=bool(stepper.channels.screens))
        self._ears = Ears(1 / body.control_hz, self._conditions.sound_rate_hz)
        self._bullet = Bullet(self._conditions.window)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": body.control_hz}
        size = (body.camera.height_px, body.camera.width_px, 3)
        self.observation_space = spaces.Dict(
            pixels=spaces.Box(0, 255, size, np.uint8),
            joints=spaces.Box(-JOINT_BOUND, JOINT_BOUND, (len(body.joints), 2), np.float32),
        )
        if stepper.channels.sounds:
            self.observation_space["sound"] = self._ears.space
        self.action_space = spaces.Box(-1, 1, (len(body.motors),), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        from upsy_hw.adapters.sim.world import World

        self._next_item(seed)
        stepper = self._stepper
        assert stepper.rig is not None
        # Built anew, since the physics remembers contacts and a seed must reproduce an episode.
        self._world = World(
            self._bullet,
            stepper.rig,
            self._body,
            self._conditions,
            stream(stepper.seed, "world", stepper.index).getrandbits(63),
            stepper.channels.screens,
            stepper.presentation.pictures,
        )
        return self._sense()[0], self._info()

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        from upsy_hw.adapters.sim.driver import as_commands

        stepper, world, motors = self._stepper, self._world, self._body.motors
        commands = as_commands(action, len(motors))
        if commands is None:
            raise InputError(f"{action!r:.80} is no action. Give a number for each of {motors}.")
        world.drive(commands)
        end_ns = world.time_ns + world.control_ns
        while world.time_ns < end_ns:
            for button, closed, at in world.step():
                stepper.wait(world.time_ns)
                stepper.act(Press(button, hold_s=math.inf, at=at) if closed else Release(button))
        stepper.wait(end_ns)
        reward = stepper.take_reward()
        if reward:
            world.reward(reward)
        return *self._sense(), *self._ending()

    def render(self) -> Any:
        return self._world.outside_view().copy() if self.render_mode else None

    def close(self) -> None:
        self._bullet.close()

    def _sense(self) -> tuple[dict[str, Any], float]:
        stepper = self._stepper
        self._world.chamber.show(stepper.panels, stepper.lit)
        pixels, joints, reward = self._world.sense()
        sound = {"sound": self._ears.hear(*stepper.sounding)} if stepper.channels.sounds else {}
        return {"pixels": pixels.copy(), "joints": joints, **sound}, reward
