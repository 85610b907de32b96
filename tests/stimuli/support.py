import numpy as np
import PIL.Image

from upsy_hw import Press
from upsy_hw.model.stimuli import Surface
from upsy_hw.stimuli.audio import samples
from upsy_hw.stimuli.files import FileStore
from upsy_hw.stimuli.render import render

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def pixels(picture, size=(64, 64), frame=0):
    store = FileStore()
    return render(store.describe(picture), Surface(*size), frame, store.files).astype(int)


def heard(sound):
    store = FileStore()
    return samples(store.describe(sound), store.files)


def pitch(wave, rate_hz):
    return np.fft.rfftfreq(len(wave), 1 / rate_hz)[np.abs(np.fft.rfft(wave)).argmax()]


def quarters(width=64, height=64):
    """Red and green above, blue and white below: any turn or flip changes it."""
    corners = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
    return PIL.Image.fromarray(corners).resize((width, height), PIL.Image.Resampling.NEAREST)


def photograph(path, seed, side=48):
    """Coarse blotches, which a camera can tell apart."""
    blotches = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    PIL.Image.fromarray(blotches).resize((side, side)).save(path)
    return str(path)


class Witness:
    """Keeps each observation of pictures, and presses the first lit button."""

    def __init__(self, after_s=0.1):
        self.after_s, self.seen = after_s, []

    def act(self, seen):
        if seen.pictures or seen.sounds:
            self.seen.append(seen)
        return Press(seen.lit[0], self.after_s) if seen.lit else None
