"""`Task-v0`: a task for a mind alone."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from gymnasium import spaces
from msgspec import Meta, Struct, structs

from upsy_hw.config.settings import configure
from upsy_hw.gym.actions import Pending, chosen, list_actions
from upsy_hw.gym.items import Items
from upsy_hw.gym.senses import Ears, Senses, SoundRate
from upsy_hw.model.agent import Action, Agent, Move, Observation
from upsy_hw.model.time import to_ns, to_s
from upsy_hw.session.stepper import EpisodeStepper
from upsy_hw.stimuli.presentation import Heard
from upsy_hw.stimuli.recordings import RATE_HZ


class _Grain(Struct):
    step_s: Annotated[float, Meta(ge=1e-3, le=1e6)]
    move_by: Annotated[float, Meta(gt=0, le=1e9)]
    touch_grid: Annotated[int, Meta(ge=1, le=64)]
    sound_rate_hz: SoundRate


class TaskEnv(Items):
    """What the task presents in, one action or none out.

    A step lasts `step_s` and ends with the press or release. A new frame, a sound or a reward ends
    it early, without that, just as it would replace an agent's pending answer. Choosing the same
    press again while its button stays lit, or its screen shows a picture, goes on with that press,
    so that an animation can be answered. A move begins at once, and lasts `step_s`.
    """

    def __init__(
        self,
        task: Any = "number",
        settings: Mapping[str, Any] | None = None,
        time_limit_s: float | None = None,
        partner: Any = None,
        step_s: float = 0.2,
        render_mode: None = None,  # Training libraries pass it to every environment.
        rig: str | Path | None = None,
        move_by: float = 10,
        touch_grid: int = 1,
        sound_rate_hz: int = RATE_HZ,
    ) -> None:
        self._stepper = EpisodeStepper(task, settings or {}, time_limit_s, partner, rig)
        given = structs.asdict(_Grain(step_s, move_by, touch_grid, sound_rate_hz))
        grain, channels = configure(_Grain, given, "Task-v0"), self._stepper.channels
        self._step_ns = to_ns(grain.step_s)
        self._pending = Pending(self._step_ns)
        self._senses = Senses(channels, Ears(grain.step_s, grain.sound_rate_hz))
        self._has_screens = bool(channels.screens)
        self.buttons = channels.inputs
        """Action n presses `buttons[n - 1]`, and action 0 waits."""
        self.actions = list_actions(channels, grain.step_s, grain.move_by, grain.touch_grid)
        """What each action does, as an agent would answer it."""
        self.observation_space = self._senses.space
        self.action_space = spaces.Discrete(len(self.actions))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._next_item(seed)
        self._pending.forget()
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        stepper, wanted = self._stepper, chosen(self.actions, action)
        offered = (*stepper.lit, *stepper.pictures) if self._has_screens else stepper.lit
        due_ns = self._pending.due_ns(wanted, offered, stepper.now_ns)
        if isinstance(wanted, Move):
            stepper.act(wanted)
            wanted = None
        if not stepper.wait(due_ns, until_change=True) and wanted:
            self._pending.forget()
            stepper.act(wanted)
        return self._observe(), stepper.take_reward(), *self._ending()

    def agent(self, policy: Callable[[Any], int]) -> Agent:
        """A policy for this environment as an agent, to be measured through any interface."""
        return Policy(policy, self._senses, self.actions, self._step_ns)

    def _observe(self) -> Any:
        stepper, senses = self._stepper, self._senses
        lights = senses.lights(stepper.panels, stepper.lit)
        if senses.are_only_lights:
            return lights
        return senses.everything(lights, stepper.pictures, *stepper.sounding, stepper.held)


class Policy:
    def __init__(
        self,
        policy: Callable[[Any], int],
        senses: Senses,
        actions: tuple[Action | None, ...],
        step_ns: int,
    ) -> None:
        self._policy = policy
        self._senses = senses
        self._actions = actions
        self._pending = Pending(step_ns)
        self._seen_ns = self._due_ns = self._sound_began_ns = 0
        self._sound: Heard | None = None

    def act(self, seen: Observation) -> Action | None:
        now_ns = to_ns(seen.time_s)
        action = chosen(self._actions, self._policy(self._observe(seen, now_ns)))
        if not self._seen_ns <= now_ns < self._due_ns:  # It was made, or this is another session.
            self._pending.forget()
        offered = (*seen.lit, *seen.pictures)
        self._seen_ns, self._due_ns = now_ns, self._pending.due_ns(action, offered, now_ns)
        if action is None or isinstance(action, Move):
            return action
        return structs.replace(action, after_s=to_s(self._due_ns - now_ns))

    def _observe(self, seen: Observation, now_ns: int) -> Any:
        lights = self._senses.lights(seen.panels, seen.lit)
        if self._senses.are_only_lights:
            return lights
        if (sound := seen.sounds[-1] if seen.sounds else None) is not self._sound:
            self._sound, self._sound_began_ns = sound, now_ns
        elapsed_ns = now_ns - self._sound_began_ns
        return self._senses.everything(lights, seen.pictures, seen.sounds, elapsed_ns, seen.held)
