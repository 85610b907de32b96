"""What a subject senses, as arrays of fixed sizes."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

import numpy as np
from gymnasium import spaces
from msgspec import Meta
from numpy.typing import NDArray

from upsy_hw.model.channels import Channels
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Lights
from upsy_hw.model.time import NS_PER_S
from upsy_hw.stimuli.presentation import Heard

Bits = NDArray[np.int8]
SoundRate = Annotated[int, Meta(ge=1000, le=192_000)]
LONGEST_SOUND_S = 1.0


class Ears:
    """A step's worth of the sound that is playing, from now on, with a left and a right column."""

    def __init__(self, step_s: float, rate_hz: int) -> None:
        self._rate_hz = rate_hz
        self._length = max(round(min(step_s, LONGEST_SOUND_S) * rate_hz), 1)
        self.space = spaces.Box(-1, 1, (self._length, 2), np.float32)

    def hear(self, sounds: tuple[Heard, ...], elapsed_ns: int) -> NDArray[np.float32]:
        heard = np.zeros((self._length, 2), np.float32)
        if sounds:
            part = self._part(sounds[-1], elapsed_ns)[: self._length]
            heard[: len(part)] = part.clip(-1, 1)
        return heard

    def _part(self, sound: Heard, elapsed_ns: int) -> NDArray[np.float32]:
        start = elapsed_ns * sound.rate_hz // NS_PER_S
        part = sound.stereo[start : start - (-self._length * sound.rate_hz // self._rate_hz)]
        if sound.rate_hz == self._rate_hz or not len(part):
            return part
        from scipy.signal import resample_poly

        return np.asarray(resample_poly(part, self._rate_hz, sound.rate_hz), np.float32)


class Senses:
    """Bits for the lights and lamps. With pictures, sounds or holds, a dictionary of arrays."""

    def __init__(self, channels: Channels, ears: Ears) -> None:
        if unsized := [name for name, size in channels.panels.items() if not size]:
            raise InputError(
                f'Task-v0: panel "{unsized[0]}" varies in size, so no space can hold it. '
                "Choose settings that fix its size."
            )
        self._channels = channels
        self._ears = ears
        self._shapes = {
            name: (surface.height_px, surface.width_px, 3)
            for name, surface in channels.screens.items()
        }
        parts: dict[str, spaces.Space[Any]] = {
            f"screen_{name}": spaces.Box(0, 255, shape, np.uint8)
            for name, shape in self._shapes.items()
        }
        if channels.sounds:
            parts["sound"] = ears.space
        if channels.releases:
            parts["held"] = spaces.MultiBinary(len(channels.inputs))
        self.are_only_lights = not parts
        # A space cannot be empty, so a task with nothing to sense has one light that stays dark.
        self._count = sum(channels.panels.values()) + len(channels.buttons) or int(not parts)
        if self._count:
            parts["lights"] = spaces.MultiBinary(self._count)
        self.space = parts["lights"] if self.are_only_lights else spaces.Dict(parts)

    def lights(self, panels: Mapping[str, Lights], lit: tuple[str, ...]) -> Bits:
        bits = bytearray()
        for name, size in self._channels.panels.items():
            # A rig's panel may be larger than the task's.
            bits += bytes(panels.get(name, ())[:size]).ljust(size, b"\0")
        bits += bytes([button in lit for button in self._channels.buttons])
        return np.frombuffer(bits or bytearray(1), np.int8)

    def everything(
        self,
        lights: Bits,
        pictures: Mapping[str, Any],
        sounds: tuple[Heard, ...],
        sound_elapsed_ns: int,
        held: Collection[str],
    ) -> dict[str, NDArray[Any]]:
        channels = self._channels
        parts: dict[str, NDArray[Any]] = {
            f"screen_{name}": _fitted(pictures.get(name), shape)
            for name, shape in self._shapes.items()
        }
        if channels.sounds:
            parts["sound"] = self._ears.hear(sounds, sound_elapsed_ns)
        if channels.releases:
            parts["held"] = np.array([name in held for name in channels.inputs], np.int8)
        return parts | {"lights": lights} if self._count else parts


def _fitted(picture: NDArray[np.uint8] | None, shape: tuple[int, int, int]) -> NDArray[np.uint8]:
    """A policy may be measured on a rig whose screens have another size than it was trained on."""
    if picture is None:
        return np.zeros(shape, np.uint8)
    if picture.shape == shape:
        return picture.copy()
    from PIL import Image

    return np.array(Image.fromarray(picture).resize(shape[1::-1]))
