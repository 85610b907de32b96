"""A user's film becomes a reel: a ZIP of plain PNGs, each named for the frame at which it ends."""

from bisect import bisect_right
from collections.abc import Iterable
from fractions import Fraction
from io import BytesIO
from typing import Any
from zipfile import ZipFile, ZipInfo

from numpy.typing import NDArray
from PIL import Image, ImageSequence, UnidentifiedImageError

from upsy_hw.model.errors import needs_extra
from upsy_hw.model.stimuli import FRAME_HZ
from upsy_hw.stimuli.images import as_png, check_size, from_array, is_animated, opened, upright_srgb

MAX_MOVIE_S = 120
MAX_REEL_BYTES = 2**28
_CONTAINERS = "mov,mp4,matroska,webm,avi,ogg,mpeg,mpegts"
"""FFmpeg reads more, but some of those are lists of other files and addresses."""
_UNTIMED_S = 0.1
"""What browsers give a frame of an animation that has no duration."""
_SLACK_S = 0.5
"""A video's last frame may stay for longer than the others."""

Stills = Iterable[tuple[Image.Image, float]]
"""Each with the second at which it ends."""


class Reel:
    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        self._names = self._zip.namelist()
        self.ends = [int(name.removesuffix(".png")) for name in self._names]
        """For each still, the first frame that no longer shows it."""

    def still_at(self, frame: int, loop: bool) -> int:
        within = frame % self.ends[-1] if loop else min(frame, self.ends[-1] - 1)
        return bisect_right(self.ends, within)

    def png(self, still: int) -> bytes:
        return self._zip.read(self._names[still])


def clean_movie(data: bytes, longest_px: int) -> bytes:
    try:
        with opened(data) as image:
            if not is_animated(image):
                raise ValueError("it is a still picture. Show it as an Image")
            return as_reel(_animation(image), longest_px)
    except UnidentifiedImageError:
        return as_reel(_video(data), longest_px)


def stills_of(array: NDArray[Any], rate_hz: float) -> Stills:
    if array.ndim not in (3, 4):
        raise ValueError(f"its shape is {array.shape}. Give frames by rows by columns")
    return ((from_array(still), place / rate_hz) for place, still in enumerate(array, 1))


def as_reel(stills: Stills, longest_px: int) -> bytes:
    file, last = BytesIO(), 0
    with ZipFile(file, "w") as reel:
        for still, end_s in stills:
            if end_s > MAX_MOVIE_S or file.tell() > MAX_REEL_BYTES:
                raise _too_long()
            if (end := round(end_s * FRAME_HZ)) > last:
                reel.writestr(ZipInfo(f"{end}.png"), as_png(still, longest_px))
                last = end
    if not last:
        raise ValueError("it has no frames. Use another file")
    return file.getvalue()


def _too_long() -> ValueError:
    most = f"{MAX_MOVIE_S} s, or {MAX_REEL_BYTES >> 20} MB of frames"
    return ValueError(f"it is too long: the most is {most}. Cut it shorter")


def _animation(image: Image.Image) -> Stills:
    end_s = 0.0
    for place, frame in enumerate(ImageSequence.Iterator(image)):
        if place or not image.info.get("default_image"):
            still = upright_srgb(frame)
            end_s += frame.info.get("duration", 0) / 1000 or _UNTIMED_S
            yield still, end_s


def _video(data: bytes) -> Stills:
    with needs_extra("video", "A video file"):
        import av

    with av.open(BytesIO(data), "r", options={"format_whitelist": _CONTAINERS}) as video:
        if not video.streams.video:
            raise ValueError("it holds no pictures. Use another file")
        stream = video.streams.video[0]
        stream.codec_context.options = {"err_detect": "explode"}
        if (video.duration or 0) > MAX_MOVIE_S * av.time_base:
            raise _too_long()
        check_size(stream.width, stream.height)
        period_s = 1 / float(stream.guessed_rate or FRAME_HZ)
        still, count, start_s, time_s = None, 0, 0.0, -period_s
        for frame in video.decode(stream):
            time_s = time_s + period_s if frame.pts is None else frame.time
            if still:
                yield still, time_s - start_s
            else:
                start_s = time_s
            width = round(frame.width * (stream.sample_aspect_ratio or 1))
            still = Image.fromarray(frame.reformat(width, format="rgb24").to_ndarray())
            still, count = still.rotate(frame.rotation, expand=True), count + 1
        stated_s = (stream.duration or 0) * (stream.time_base or 0)
        if not (stated_s or video.streams.audio):
            stated_s = Fraction(video.duration or 0, av.time_base)
        length_s = time_s + period_s - start_s
        if count != stream.frames and stated_s > length_s + _SLACK_S:
            raise ValueError("it is cut off before its end. Copy it again")
        if still:
            yield still, length_s
