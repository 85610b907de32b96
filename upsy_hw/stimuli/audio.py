"""The one renderer of sounds."""

from collections.abc import Mapping
from typing import assert_never

import numpy as np

from upsy_hw.model.agent import NOTHING
from upsy_hw.model.stimuli import Audio, Noise, Sound, Tone
from upsy_hw.stimuli.chance import uniform
from upsy_hw.stimuli.recordings import HIGHEST_HZ, RATE_HZ, ULTRASONIC_RATE_HZ, Samples, read_sound


def samples(audio: Audio, files: Mapping[str, bytes] = NOTHING) -> tuple[Samples, int]:
    """A sound's read-only samples, with a left and a right column, and their rate.

    A `Sound` must be as `FileStore.describe` gives it, with its data in `files`.
    """
    match audio:
        case Sound():
            wave, rate_hz = read_sound(files[audio.sha256])
            if audio.duration_s:
                wave = wave[: round(audio.duration_s * rate_hz)]
        case Tone() | Noise():
            wave, rate_hz = _synthesise(audio)
        case _:
            assert_never(audio)
    gains = audio.volume * np.minimum([1 - audio.pan, 1 + audio.pan], 1)
    stereo = wave * gains.astype(np.float32)
    stereo.flags.writeable = False
    return stereo, rate_hz


def _synthesise(audio: Tone | Noise) -> tuple[Samples, int]:
    rate_hz = ULTRASONIC_RATE_HZ if isinstance(audio, Tone) and audio.hz > HIGHEST_HZ else RATE_HZ
    wave = np.empty(max(round(audio.duration_s * rate_hz), 1), np.float32)
    for start in range(0, len(wave), rate_hz):  # A second at a time, to spare memory.
        steps = np.arange(start, min(start + rate_hz, len(wave)))
        if isinstance(audio, Tone):
            wave[steps] = np.sin(2 * np.pi * audio.hz / rate_hz * steps)
        else:
            wave[steps] = 2 * uniform(audio.seed, steps) - 1
    if ramp := min(round(audio.ramp_s * rate_hz), len(wave) // 2):
        rise = np.sin(np.pi / 2 * np.arange(ramp) / ramp) ** 2
        wave[:ramp] *= rise
        wave[-ramp:] *= rise[::-1]
    return wave[:, None], rate_hz
