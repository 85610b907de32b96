"""Pictures and sounds as small descriptions. `upsy_hw.stimuli` makes them pixels and samples.

A size is a share of the window's shorter side. One in degrees of visual angle, if it is given,
stands in its place. A place is from the window's left edge and from its top, each from 0 to 1.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from upsy_hw.model.stimulus import Colour, Stimulus, Stored
from upsy_hw.model.stimulus import rgb as rgb

FRAME_HZ = 60
"""A moving picture's frames in a second."""

Share = Annotated[float, Meta(ge=0, le=1)]
Size = Annotated[float, Meta(gt=0, le=2)]
Degrees = Annotated[float, Meta(gt=0, le=180)]
Angle = Annotated[float, Meta(ge=-360, le=360)]
Duration = Annotated[float, Meta(gt=0, le=600)]
Pan = Annotated[float, Meta(ge=-1, le=1)]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Form = Literal["circle", "ring", "square", "triangle", "diamond", "cross", "star", "bar"]
_CENTRE = (0.5, 0.5)


class Surface(Struct, frozen=True):
    """A screen as the renderer needs it.

    Attributes:
        width_px: Of its picture.
        height_px: Of its picture.
        px_per_degree: Of visual angle, if the rig says how far away the screen is.
        gamma: Its luminance is a pixel's value to this power. Gratings are corrected for it.
    """

    width_px: int = 256
    height_px: int = 256
    px_per_degree: float | None = None
    gamma: float = 1.0


class Image(Stored, frozen=True, kw_only=True):
    """A photograph or a drawing, upright and whole, with its proportions kept.

    Attributes:
        path: A picture file, or an array of rows by columns, with 1, 3 or 4 channels or none.
            Whole numbers run from 0 to 255 (to 65,535 if `uint16`), and floats from 0 to 1.
        size: 1 is as large as fits in the window.
        size_deg: Of its longer side.
        at: Where its centre is.
        background: Around it, and behind what is transparent.
        sha256: What a session calls it, in place of its path.

    Example:
        await stage.show(left=Image("pictures/cat.jpg"), right=Image(array, size_deg=10))
    """

    size: Size = 1.0
    size_deg: Degrees | None = None
    at: tuple[Share, Share] = _CENTRE
    background: Colour = "black"


class Movie(Stored, frozen=True, kw_only=True):
    """A silent film. It is placed as an `Image` is, and stays on its last frame.

    Attributes:
        path: An animated GIF, WebP or PNG, a video file, or an array of frames.
        loop: Whether it starts again at its end.
        rate_hz: An array's frames in a second. A file has its own.

    Example:
        await stage.show(middle=Movie("clips/walk.mp4", loop=True))
    """

    size: Size = 1.0
    size_deg: Degrees | None = None
    at: tuple[Share, Share] = _CENTRE
    background: Colour = "black"
    loop: bool = False
    rate_hz: Annotated[float, Meta(ge=0.1, le=1000)] = 30.0

    def _array_rate_hz(self) -> float:
        return self.rate_hz


class Shape(Stimulus, frozen=True):
    """A plain figure.

    Attributes:
        form: circle, ring, square, triangle, diamond, cross, star or bar.
        colour: A name, "#rrggbb", or red, green and blue from 0 to 255.
        size: The side of the square that holds it.
        at: Where its centre is.
        turn_deg: Anticlockwise.

    Example:
        await stage.show(left=Shape("star", "yellow"), right=Shape("ring", size_deg=12))
    """

    form: Form = "circle"
    colour: Colour = "white"
    size: Size = 0.6
    size_deg: Degrees | None = None
    at: tuple[Share, Share] = _CENTRE
    turn_deg: Angle = 0.0
    background: Colour = "black"


class Shapes(Stimulus, frozen=True):
    """Several shapes in one window, each on top of those before it.

    Example:
        Shapes([Shape(size=0.1, at=(x, 0.5)) for x in (0.2, 0.5, 0.8)])
    """

    shapes: Annotated[tuple[Shape, ...], Meta(max_length=1000)] = ()
    background: Colour = "black"


class Grating(Stimulus, frozen=True):
    """Sinusoidal bars about mid-grey. At contrast 0 it is an even grey.

    Attributes:
        contrast: Michelson's, from 0 to 1.
        cycles: In the window's shorter side.
        cycles_per_degree: In place of `cycles`.
        turn_deg: Anticlockwise. At 0 the bars are upright.
        phase: In cycles. At 0 a light bar is at its centre.
        drift_hz: Cycles a second, to the right if it is not turned.
        size: The diameter of a round patch. Without it, the grating fills the window.
        gabor: Whether the patch fades as a Gaussian whose σ is a sixth of its size.

    Example:
        await stage.show(left=Grating(contrast=0.25), right=Grating(contrast=0))
    """

    contrast: Share = 1.0
    cycles: Annotated[float, Meta(gt=0, le=2048)] = 4.0
    cycles_per_degree: Annotated[float, Meta(gt=0, le=1000)] | None = None
    turn_deg: Angle = 0.0
    phase: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    drift_hz: Annotated[float, Meta(gt=-FRAME_HZ / 2, lt=FRAME_HZ / 2)] = 0.0
    size: Size | None = None
    size_deg: Degrees | None = None
    at: tuple[Share, Share] = _CENTRE
    gabor: bool = False


class Dots(Stimulus, frozen=True):
    """Moving dots in a round field. Some go one way, and each of the others goes its own.

    Attributes:
        coherence: The share that go together, from 0 to 1.
        direction_deg: Theirs. 0 is to the right, 90 up, and 180 to the left.
        count: How many there are in every frame.
        seed: Another seed gives other dots.
        speed: In the window's shorter sides a second. `speed_deg` is in degrees a second.
        life_s: After this long, a dot starts again at a new place.
        size: The field's diameter.
        dot_size: The side of a dot, which is square.

    Example:
        await stage.show(middle=Dots(0.128, direction_deg=180, seed=stage.random.getrandbits(32)))
    """

    coherence: Share = 0.5
    direction_deg: Angle = 0.0
    count: Annotated[int, Meta(ge=1, le=5000)] = 200
    seed: Seed = 0
    speed: Annotated[float, Meta(ge=0, le=10)] = 0.25
    speed_deg: Annotated[float, Meta(ge=0, le=1000)] | None = None
    life_s: Annotated[float, Meta(ge=2 / FRAME_HZ, le=3600)] = 0.5
    size: Size = 0.95
    size_deg: Degrees | None = None
    dot_size: Annotated[float, Meta(gt=0, le=0.25)] = 0.016
    dot_size_deg: Degrees | None = None
    at: tuple[Share, Share] = _CENTRE
    colour: Colour = "white"
    background: Colour = "black"


class Tone(Stimulus, frozen=True):
    """A pure tone.

    Attributes:
        hz: Its pitch.
        duration_s: With its ramps.
        volume: Its peak, as a share of the speaker's full scale.
        pan: From −1, the left speaker alone, to 1, the right alone. At 0 both have it in full.
        ramp_s: How long it takes to rise and to fall, so that it does not click.

    Example:
        await stage.sound(Tone(hz=8000, duration_s=0.2))
    """

    hz: Annotated[float, Meta(ge=1, le=90_000)] = 1000.0
    duration_s: Duration = 0.2
    volume: Share = 0.5
    pan: Pan = 0.0
    ramp_s: Annotated[float, Meta(ge=0, le=3600)] = 0.005


class Noise(Stimulus, frozen=True):
    """White noise. Another `seed` gives other samples, and the other fields are as a `Tone`'s.

    Example:
        await stage.sound(Noise(duration_s=0.5))
    """

    duration_s: Duration = 0.2
    volume: Share = 0.5
    pan: Pan = 0.0
    ramp_s: Annotated[float, Meta(ge=0, le=3600)] = 0.005
    seed: Seed = 0


class Sound(Stored, frozen=True, kw_only=True):
    """A recording.

    Attributes:
        path: A WAV, FLAC, Ogg or MP3 file, or an array of samples, with two columns for stereo.
            Floats run from −1 to 1, and `int16` over its whole range.
        duration_s: Where to cut it off. A session fills in its whole length.
        volume: 1 is as it was recorded.
        pan: As a `Tone`'s.
        rate_hz: An array's samples in a second. A file has its own.

    Example:
        await stage.sound(Sound("calls/alarm.wav"))
    """

    duration_s: Duration | None = None
    volume: Share = 1.0
    pan: Pan = 0.0
    rate_hz: Annotated[int, Meta(ge=1000, le=1_000_000)] = 48_000

    def _array_rate_hz(self) -> float:
        return self.rate_hz


Picture = Image | Movie | Shape | Shapes | Grating | Dots
Audio = Tone | Noise | Sound


def moves(picture: Picture) -> bool:
    return isinstance(picture, Dots | Movie) or (
        isinstance(picture, Grating) and picture.drift_hz != 0
    )
