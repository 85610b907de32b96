"""From a user's file or array to the plain form that an adapter is sent."""

from io import BytesIO
from typing import assert_never

import numpy as np
from PIL import UnidentifiedImageError

from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import Image, Movie, Sound
from upsy_hw.stimuli import images, movies, recordings

_KINDS = {
    Image: "a PNG, JPEG, GIF, WebP, TIFF or BMP picture",
    Movie: "an animated GIF, WebP or PNG, or an MP4, MOV, WebM or AVI video",
    Sound: "a WAV, FLAC, Ogg or MP3 recording",
}
_IMAGE_PX = 1024
_MOVIE_PX = 512


def clean(stimulus: Image | Movie | Sound, data: bytes, window_px: int) -> bytes:
    """A picture is reduced, but never below the largest window's `window_px`."""
    try:
        return _clean(stimulus, data, window_px)
    except InputError:
        raise
    except Exception as error:  # The decoders raise errors of many kinds for a broken file.
        kind = type(stimulus)
        what = stimulus.path or f"The array given to {kind.__name__}"
        problem = str(error)
        if type(error) is not ValueError:
            detail = "" if isinstance(error, UnidentifiedImageError) else _detail(error)
            problem = f"it is broken, or is not {_KINDS[kind]}{detail}. Save it again as one"
        raise InputError(f"{what} cannot be used: {problem}.") from error


def _detail(error: Exception) -> str:
    text = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
    return f" ({str(text).rstrip('.')})"


def _clean(stimulus: Image | Movie | Sound, data: bytes, window_px: int) -> bytes:
    array, rate_hz = None, 0.0
    if not stimulus.path:
        file = BytesIO(data)
        array, rate_hz = np.load(file), float(np.load(file))
    match stimulus:
        case Image():
            longest_px = max(window_px, _IMAGE_PX)
            if array is None:
                return images.clean_image(data, longest_px)
            return images.as_png(images.from_array(array), longest_px)
        case Movie():
            longest_px = max(window_px, _MOVIE_PX)
            if array is None:
                return movies.clean_movie(data, longest_px)
            return movies.as_reel(movies.stills_of(array, rate_hz), longest_px)
        case Sound():
            if array is None:
                return recordings.as_wav(*recordings.read_sound(data))
            return recordings.as_wav(recordings.from_array(array), round(rate_hz))
        case _:
            assert_never(stimulus)
