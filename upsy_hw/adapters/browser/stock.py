"""The renderer's pixels, dots and samples, as a page fetches them.

Each has a random name, and pictures go uncompressed, so that neither a name nor a size tells
one picture from another.
"""

import secrets
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import PIL.Image
from msgspec import Struct
from msgspec.structs import replace

from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import FRAME_HZ, Audio, Dots, Movie, Picture, Surface, moves, rgb
from upsy_hw.stimuli.audio import samples
from upsy_hw.stimuli.dots import dot_corners, dot_side_px
from upsy_hw.stimuli.movies import Reel
from upsy_hw.stimuli.recordings import RATE_HZ
from upsy_hw.stimuli.render import Pixels, render, render_still
from upsy_hw.stimuli.shelf import Shelf

MAX_LOADS = 1024
DOTS_CHUNK_FRAMES = FRAME_HZ
PIXELS_CHUNK_FRAMES = 16
"""One byte for each, which numbers its still, stands before a chunk's pixels."""

Description = dict[str, Any]
"""What `loads.js` is told of a load."""


class _Shown(Struct, frozen=True):
    picture: Picture
    surface: Surface


class Stock:
    """The session's thread names the loads, and the server's threads make their chunks."""

    def __init__(self, surfaces: Mapping[str, Surface], longest_sound_s: float) -> None:
        self.files = files = Shelf()
        self._surfaces = surfaces
        self._longest_sound_s = longest_sound_s
        self._names: OrderedDict[_Shown | Audio, str] = OrderedDict()
        self._loads: dict[str, _Shown | Audio] = {}
        self._lock = Lock()
        self._reel = lru_cache(len(surfaces))(lambda sha256: Reel(files[sha256]))

    def picture(self, picture: Picture, screen: str) -> Description:
        surface = self._surfaces[screen]
        name = self._name(_Shown(picture, surface))
        if not isinstance(picture, Dots):
            frames = PIXELS_CHUNK_FRAMES if moves(picture) else 0
            return {"id": name, "kind": "pixels", "chunk_frames": frames}
        return {
            "id": name,
            "kind": "dots",
            "chunk_frames": DOTS_CHUNK_FRAMES,
            "count": picture.count,
            "side": dot_side_px(picture, surface),
            "colour": rgb(picture.colour),
            "background": rgb(picture.background),
        }

    def sound(self, sound: Audio) -> Description:
        if (sound.duration_s or 0) > self._longest_sound_s:  # As it will be when it is played.
            sound = replace(sound, duration_s=self._longest_sound_s)
        return {"id": self._name(sound), "kind": "sound"}

    def ahead(self, stimuli: Iterable[Picture | Audio]) -> list[Description]:
        """Each picture for every size of window, all in the order of their random names."""
        found: list[Description] = []
        for stimulus in stimuli:
            if isinstance(stimulus, Picture):
                found += [self.picture(stimulus, screen) for screen in self._surfaces]
            else:
                found.append(self.sound(stimulus))
        by_name = {each["id"]: each for each in found}
        return [by_name[name] for name in sorted(by_name)]

    def chunk(self, name: str, number: int) -> bytes | None:
        """None if there is no such load."""
        with self._lock:
            if load := self._loads.get(name):
                self._names.move_to_end(load)
        if not isinstance(load, _Shown):
            return self._samples(load) if load else None
        picture, surface = load.picture, load.surface
        if isinstance(picture, Dots):
            frames = _frames_of(number, DOTS_CHUNK_FRAMES)
            return b"".join(
                dot_corners(picture, surface, f).astype("<i2").tobytes() for f in frames
            )
        steps = list(_frames_of(number, PIXELS_CHUNK_FRAMES)) if moves(picture) else [0]
        draw = partial(render, picture, surface, files=self.files)
        if isinstance(picture, Movie):
            reel = self._reel(picture.sha256)
            steps = [reel.still_at(frame, picture.loop) for frame in steps]
            draw = partial(render_still, picture, reel, surface=surface)
        stills = sorted(set(steps))
        index = bytes(map(stills.index, steps)).ljust(PIXELS_CHUNK_FRAMES, b"\0")
        return b"".join([index, *(_rgba(draw(still)) for still in stills)])

    def _name(self, load: _Shown | Audio) -> str:
        with self._lock:
            name = self._names.setdefault(load, secrets.token_hex(8))
            self._names.move_to_end(load)
            self._loads[name] = load
            if len(self._names) > MAX_LOADS:
                del self._loads[self._names.popitem(last=False)[1]]
        return name

    def _samples(self, sound: Audio) -> bytes:
        stereo, rate_hz = samples(sound, self.files)
        if rate_hz != RATE_HZ:
            raise InputError("The task played ultrasound, which a page cannot. Use another sound.")
        return stereo.T.astype("<f4").tobytes()


def _frames_of(chunk: int, length: int) -> range:
    return range(chunk * length, (chunk + 1) * length)


def _rgba(pixels: Pixels) -> bytes:
    return PIL.Image.fromarray(pixels).convert("RGBA").tobytes()
