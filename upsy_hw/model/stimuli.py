"""Pictures and sounds as small descriptions. `upsy_hw.stimuli` makes them pixels and samples."""

from msgspec import Struct


class Stimulus(Struct, frozen=True, tag_field="kind", tag=str.lower, omit_defaults=True):
    """Anything that is shown on a screen or played at the speaker."""


class Surface(Struct, frozen=True):
    """A screen as the renderer needs it.

    Attributes:
        width_px: Of its picture.
        height_px: Of its picture.
        px_per_degree: Of visual angle, if the rig says how far away the screen is.
    """

    width_px: int = 256
    height_px: int = 256
    px_per_degree: float | None = None


class Tone(Stimulus, frozen=True):
    hz: float
    duration_s: float = 0.2


class Noise(Stimulus, frozen=True):
    duration_s: float = 0.2


class Grating(Stimulus, frozen=True):
    contrast: float = 1.0


Picture = Grating
Audio = Tone | Noise
