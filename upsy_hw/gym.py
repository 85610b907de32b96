"""Gymnasium environments: `Task-v0` for a mind alone, and `Robot-v0` for a mind in a body.

An episode is one item. It gives rewards, never the score.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from upsy_hw.config.settings import configure
from upsy_hw.hardware.compatibility import misfits
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.agent import Agent, Observation, Press
from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError, needs_extra
from upsy_hw.model.events import Lights
from upsy_hw.model.task import TaskClass, stream
from upsy_hw.model.time import to_ns, to_s
from upsy_hw.session.stepper import EpisodeStepper
from upsy_hw.tasks import load_task

with needs_extra("sim", "upsy_hw.gym"):
    import gymnasium
    from gymnasium import spaces

Bits = NDArray[np.int8]
JOINT_BOUND = 1e9


class _Pace(Struct):
    step_s: Annotated[float, Meta(ge=1e-3, le=1e6)]


class _Items(gymnasium.Env[Any, Any]):
    """After `reset(seed=s)`, the episodes are the items of a session with that seed, in order."""

    _stepper: EpisodeStepper
    _seed: int | None = None
    _index = 0

    def _next_item(self, seed: int | None) -> None:
        super().reset(seed=seed)
        if seed is None and self._seed is not None:
            self._index += 1
        else:
            self._seed = int(self.np_random.integers(2**31)) if seed is None else seed
            self._index = 0
        self._stepper.begin(self._seed, self._index)

    def _info(self) -> dict[str, Any]:
        return {"time_s": to_s(self._stepper.now_ns)}

    def _ending(self) -> tuple[bool, bool, dict[str, Any]]:
        stepper = self._stepper
        return stepper.done and not stepper.timed_out, stepper.timed_out, self._info()


class _PendingPress:
    """When a chosen button is to be pressed."""

    def __init__(self, step_ns: int) -> None:
        self._step_ns = step_ns
        self._button: str | None = None
        self._due_ns = 0

    def due_ns(self, button: str | None, lit: tuple[str, ...], now_ns: int) -> int:
        lit_button = button if button in lit else None
        if lit_button is None or lit_button != self._button:
            self._due_ns = now_ns + self._step_ns
        self._button = lit_button
        return self._due_ns

    def forget(self) -> None:
        self._button = None


class TaskEnv(_Items):
    """Lights and lamps in, one button or none out.

    A step lasts `step_s` and ends with the press. A new frame or a reward ends it early, with no
    press, just as it would replace an agent's pending answer. Choosing the same button
    again while it stays lit goes on with that press, so that an animation can be answered.
    """

    def __init__(
        self,
        task: Any = "number",
        settings: Mapping[str, Any] | None = None,
        time_limit_s: float | None = None,
        partner: Any = None,
        step_s: float = 0.2,
        render_mode: None = None,  # Training libraries pass it to every environment.
    ) -> None:
        self._stepper = EpisodeStepper(task, settings or {}, time_limit_s, partner)
        self._step_s = configure(_Pace, {"step_s": step_s}, "Task-v0").step_s
        self._pending = _PendingPress(to_ns(self._step_s))
        self._channels = channels = self._stepper.channels
        if unsized := [name for name, size in channels.panels.items() if not size]:
            raise InputError(
                f'Task-v0: panel "{unsized[0]}" varies in size, so no space can hold it. '
                "Choose settings that fix its size."
            )
        self.buttons = channels.buttons
        """Action n presses `buttons[n - 1]`, and action 0 waits."""
        lights = sum(channels.panels.values())
        self.observation_space = spaces.MultiBinary(lights + len(self.buttons))
        self.action_space = spaces.Discrete(1 + len(self.buttons))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Bits, dict[str, Any]]:
        self._next_item(seed)
        self._pending.forget()
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[Bits, float, bool, bool, dict[str, Any]]:
        stepper, button = self._stepper, _button(self._channels, action)
        due_ns = self._pending.due_ns(button, stepper.lit, stepper.now_ns)
        if not stepper.wait(due_ns, until_change=True) and button:
            self._pending.forget()
            stepper.press(button)
        return self._observe(), stepper.take_reward(), *self._ending()

    def agent(self, policy: Callable[[Bits], int]) -> Agent:
        """A policy for this environment as an agent, to be measured through any interface."""
        return Policy(policy, self._channels, self._step_s)

    def _observe(self) -> Bits:
        return _bits(self._channels, self._stepper.panels, self._stepper.lit)


class Policy:
    def __init__(self, policy: Callable[[Bits], int], channels: Channels, step_s: float) -> None:
        self._policy = policy
        self._channels = channels
        self._pending = _PendingPress(to_ns(step_s))
        self._seen_ns = self._due_ns = 0

    def act(self, seen: Observation) -> Press | None:
        button = _button(self._channels, self._policy(_bits(self._channels, seen.panels, seen.lit)))
        now_ns = to_ns(seen.time_s)
        if not self._seen_ns <= now_ns < self._due_ns:  # It was made, or this is another session.
            self._pending.forget()
        self._seen_ns, self._due_ns = now_ns, self._pending.due_ns(button, seen.lit, now_ns)
        return Press(button, to_s(self._due_ns - now_ns)) if button else None


def _bits(channels: Channels, panels: Mapping[str, Lights], lit: tuple[str, ...]) -> Bits:
    bits: list[int] = []
    for name, size in channels.panels.items():
        lights = panels.get(name, ())[:size]  # A rig's panel may be larger than the task's.
        bits += lights + (0,) * (size - len(lights))
    return np.array(bits + [button in lit for button in channels.buttons], np.int8)


def _button(channels: Channels, action: int) -> str | None:
    if action not in range(len(channels.buttons) + 1):
        raise InputError(f"{action!r:.80} is no action. Use 0 to {len(channels.buttons)}.")
    return channels.buttons[int(action) - 1] if action else None


def _smallest_rig(task: TaskClass[Any]) -> str:
    return "box" if any(misfits(task.needs(), load_rig("bench").rig)) else "bench"


class RobotEnv(_Items):
    """Pixels and joint readings in, motor commands out, at the robot's rate of control."""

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
            from upsy_hw.adapters.sim.conditions import Conditions

        task = load_task(task, settings or {})
        self._stepper = EpisodeStepper(
            task, {}, time_limit_s, partner, str(rig or _smallest_rig(task))
        )
        self._conditions = configure(Conditions, conditions | {"robot": str(robot)}, "Robot-v0")
        self._body = body = self._conditions.body()
        self._bullet = Bullet(self._conditions.window)
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": body.control_hz}
        size = (body.camera.height_px, body.camera.width_px, 3)
        self.observation_space = spaces.Dict(
            pixels=spaces.Box(0, 255, size, np.uint8),
            joints=spaces.Box(-JOINT_BOUND, JOINT_BOUND, (len(body.joints), 2), np.float32),
        )
        self.action_space = spaces.Box(-1, 1, (len(body.motors),), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        from upsy_hw.adapters.sim.world import World

        self._next_item(seed)
        assert self._seed is not None and self._stepper.rig is not None
        # Built anew, since the physics remembers contacts and a seed must reproduce an episode.
        chance = stream(self._seed, "world", self._index).getrandbits(63)
        self._world = World(self._bullet, self._stepper.rig, self._body, self._conditions, chance)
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
            for button, closed in world.step():
                if closed:
                    stepper.wait(world.time_ns)
                    stepper.press(button)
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
        self._world.chamber.show(self._stepper.panels, self._stepper.lit)
        pixels, joints, reward = self._world.sense()
        return {"pixels": pixels.copy(), "joints": joints}, reward


gymnasium.register("Task-v0", f"{__name__}:TaskEnv")
gymnasium.register("Robot-v0", f"{__name__}:RobotEnv")
