"""A user's recording becomes a plain WAV: two channels of 24 bits, and nothing but samples."""

import re
from fractions import Fraction
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 48_000
ULTRASONIC_RATE_HZ = 192_000
"""For a sound that the usual rate cannot hold, such as a mouse's call."""
HIGHEST_HZ = 22_000
MAX_SAMPLES = 30_000_000
_ULTRASONIC_SHARE = 0.01
_UNKNOWN_SIZE = 0x7FFF0000
"""A recorder that cannot go back to its header writes this or more as the samples' size."""

Samples = NDArray[np.float32]


def read_sound(data: bytes) -> tuple[Samples, int]:
    import soundfile

    with soundfile.SoundFile(BytesIO(data)) as file:
        _check_length(file.frames, file.samplerate)
        samples = file.read(dtype="float32", always_2d=True)
        # An MP3's length may be only an estimate.
        if len(samples) < 0.9 * file.frames or _is_cut_off(file.extra_info):
            raise ValueError("it is cut off before its end. Copy it again")
        return samples, file.samplerate


def _is_cut_off(log: str) -> bool:
    """The library reads what there is of such a file, and says so only in its log."""
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)", log):
        return int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE
    return "lacks an end-of-stream bit" in log and "Junk after the last page" in log


def duration_s(wav: bytes) -> float:
    import soundfile

    return float(soundfile.info(BytesIO(wav)).duration)


def from_array(array: NDArray[Any]) -> Samples:
    if array.ndim not in (1, 2) or array.shape[1:] not in ((), (1,), (2,)):
        raise ValueError(f"its shape is {array.shape}. Give samples, with two columns for stereo")
    if array.dtype != np.int16 and array.dtype.kind != "f":
        raise ValueError(f"it holds {array.dtype}. Give floats from -1 to 1, or int16")
    scaled = array / 2**15 if array.dtype == np.int16 else array
    if scaled.size and not np.abs(scaled).max() <= 1 + 1e-6:
        raise ValueError(f"its peak is {np.abs(scaled).max():g}. Scale it to lie from -1 to 1")
    return np.asarray(scaled if array.ndim == 2 else scaled[:, None], np.float32)


def as_wav(samples: Samples, rate_hz: int) -> bytes:
    import soundfile

    _check_length(len(samples), rate_hz)
    if not len(samples) or not np.isfinite(samples).all():
        raise ValueError("it has no samples, or some that are not numbers. Use another recording")
    if samples.shape[1] > 2:
        samples = samples.mean(axis=1, keepdims=True)
    new_hz = ULTRASONIC_RATE_HZ if _is_ultrasonic(samples, rate_hz) else RATE_HZ
    _check_length(len(samples) * new_hz // rate_hz, new_hz)
    stereo = np.tile(resampled(samples, rate_hz, new_hz), 2 // samples.shape[1]).clip(-1, 1)
    # Not floats: for those the library adds a chunk with the time of writing.
    soundfile.write(file := BytesIO(), stereo, new_hz, "PCM_24", format="WAV")
    return file.getvalue()


def resampled(samples: Samples, rate_hz: int, new_hz: int) -> Samples:
    if rate_hz == new_hz:
        return samples
    from scipy.signal import resample_poly

    ratio = Fraction(new_hz, rate_hz).limit_denominator(10_000)
    return np.asarray(resample_poly(samples, ratio.numerator, ratio.denominator), np.float32)


def _is_ultrasonic(samples: Samples, rate_hz: int) -> bool:
    if rate_hz <= RATE_HZ:
        return False
    power = (np.abs(np.fft.rfft(samples, axis=0)) ** 2).sum(axis=1)
    is_high = np.fft.rfftfreq(len(samples), 1 / rate_hz) > HIGHEST_HZ
    return bool(power[is_high].sum() > _ULTRASONIC_SHARE * power[1:].sum())


def _check_length(count: int, rate_hz: int) -> None:
    if count > MAX_SAMPLES:
        lengths = f"{count / rate_hz:.0f} s, and the most is {MAX_SAMPLES / rate_hz:.0f} s"
        raise ValueError(f"it lasts {lengths}. Cut it shorter")
