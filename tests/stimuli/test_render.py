"""What a description promises, measured from the pixels and samples."""

import pickle
from copy import deepcopy
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.spatial import KDTree

from tests.stimuli.support import heard, pitch, pixels
from upsy_hw import Dots, Grating, Image, Movie, Noise, Shape, Shapes, Sound, Surface, Tone
from upsy_hw.model.errors import InputError
from upsy_hw.model.stimuli import Audio, Form, Picture
from upsy_hw.stimuli.chance import uniform
from upsy_hw.stimuli.dots import dot_corners, dot_side_px
from upsy_hw.stimuli.render import check, render

WINDOW = Surface(256, 256)


def fitted(row, cycles):
    """The contrast and the cycles of the sinusoid that fits best."""
    x = (np.arange(len(row)) + 0.5) / len(row) - 0.5

    def wave(x, mean, contrast, cycles):
        return mean * (1 + contrast * np.cos(2 * np.pi * cycles * x))

    return curve_fit(wave, x, row, (row.mean(), 0.5, cycles + 0.2))[0][1:]


@pytest.mark.parametrize("contrast", [0.0625, 0.125, 0.25, 1])
@pytest.mark.parametrize("gamma", [1, 2.2])
def test_a_grating_has_its_contrast_and_frequency_in_luminance(contrast, gamma):
    surface = Surface(gamma=gamma)
    light, even = (
        (render(Grating(each, cycles=7), surface)[100, :, 0] / 255) ** gamma
        for each in (contrast, 0)
    )
    assert fitted(light, 7) == pytest.approx((contrast, 7), rel=0.001, abs=0.003)
    assert light.mean() == pytest.approx(even.mean(), abs=0.002)
    assert even.mean() == pytest.approx(0.5, abs=0.003)


def test_a_grating_turns_anticlockwise_and_drifts_to_the_right():
    still, later = (render(Grating(drift_hz=1.875), WINDOW, frame) for frame in (0, 8))
    assert np.abs(np.roll(still, 16, axis=1).astype(int) - later).max() <= 1
    turned = render(Grating(turn_deg=90, phase=0.25), WINDOW)
    assert np.abs(np.rot90(later).astype(int) - turned).max() <= 1


def test_a_gabor_fades_with_a_sixth_of_its_size():
    column = render(Grating(cycles=0.01, size=0.75, gabor=True), WINDOW)[:, 128, 0] - 128.0
    assert np.sqrt(np.cov(np.arange(256), aweights=column, ddof=0)) == pytest.approx(32, abs=0.5)


def test_degrees_follow_the_screens_distance_and_need_one():
    surface = Surface(300, 200, px_per_degree=10)
    grating, square = Grating(0.5, cycles_per_degree=0.2), Shape("square", size_deg=4)
    assert fitted(render(grating, surface)[0, :, 0], 6)[1] == pytest.approx(6, abs=0.01)
    assert render(square, surface)[..., 0].sum() / 255 == 40 * 40
    for picture in (grating, square, Shapes([square]), Dots(speed_deg=5), Image("a", size_deg=2)):
        with pytest.raises(InputError, match="distance_mm"):
            check(picture, WINDOW)
    with pytest.raises(InputError, match="fewer cycles"):
        render(Grating(cycles=200), WINDOW)


def test_shapes_differ_and_have_their_size_place_and_colour():
    assert len({render(Shape(form), WINDOW).tobytes() for form in get_args(Form)}) == 8
    disc = render(Shape(colour="#ff8000", size=0.25, at=(0.25, 0.75)), WINDOW)
    rows, columns = np.nonzero(disc[..., 0] > 127)
    assert disc[..., 0].sum() / 255 == pytest.approx(np.pi * 32**2, rel=0.01)
    assert (rows.mean(), columns.mean()) == pytest.approx((191.5, 63.5), abs=0.2)
    assert tuple(disc[192, 64]) == (255, 128, 0)


@pytest.mark.parametrize("coherence", [0, 0.032, 0.128, 0.512, 1])
@pytest.mark.parametrize(("direction_deg", "step"), [(0, (0, 10)), (90, (-10, 0))])
def test_dots_have_their_coherence_in_the_pixels(coherence, direction_deg, step):
    """Dots that went one step the right way, less those that by chance went one step back."""
    shares, surface = [], Surface(600, 600)
    for seed in range(20):
        dots = Dots(coherence, direction_deg, seed=seed, speed=1, life_s=3600, dot_size=0.001)
        first, second = (render(dots, surface, frame)[..., 0] > 0 for frame in (seed, seed + 1))
        forth, back = (
            (np.roll(first, way, (0, 1)) & second).sum() for way in (step, -np.array(step))
        )
        shares.append((forth - back) / first.sum())
    # A step of 10 pixels takes 2% of them over the edge of the field.
    assert np.mean(shares) == pytest.approx(0.978 * coherence, abs=0.01)


def test_no_single_frame_of_dots_tells_their_direction():
    places = np.vstack([dot_corners(Dots(1, seed=seed), WINDOW, 500) for seed in range(100)])
    radius = np.hypot(*(places - 126).T) / (0.95 * 128)
    assert places.mean(axis=0) == pytest.approx((126, 126), abs=1.5)
    assert radius.max() < 1.01 and np.mean(radius < 0.5**0.5) == pytest.approx(0.5, abs=0.015)


def test_dots_live_as_long_as_they_are_told():
    first, second = (dot_corners(Dots(count=2000, speed=0), WINDOW, frame) for frame in (3, 18))
    assert (first == second).all(axis=1).mean() == pytest.approx(0.5, abs=0.04)
    assert KDTree(first).query(dot_corners(Dots(count=2000, seed=1), WINDOW, 3))[0].mean() > 1


def test_a_page_can_paint_the_very_pixels_from_the_corners():
    dots, painted = Dots(size=1.4, colour="red", background="blue"), np.zeros((256, 256), bool)
    side, (y, x) = dot_side_px(dots, WINDOW), np.indices(painted.shape)
    for left, top in dot_corners(dots, WINDOW, 9):
        painted |= (left <= x) & (x < left + side) & (top <= y) & (y < top + side)
    assert (render(dots, WINDOW, 9) == np.where(painted[..., None], (255, 0, 0), (0, 0, 255))).all()


def test_chance_is_splitmix64():
    assert uniform(0) == (0xE220A8397B1DCDAF >> 11) / 2**53


@pytest.mark.parametrize("hz", [440, 8000, 20_000, 60_000])
def test_a_tone_has_its_pitch_length_and_volume(hz):
    stereo, rate_hz = heard(Tone(hz, 1.5, volume=0.25, pan=-1))
    assert pitch(stereo[:, 0], rate_hz) == pytest.approx(hz) and len(stereo) == 1.5 * rate_hz
    assert stereo[:, 0].std() == pytest.approx(0.25 / 2**0.5, rel=0.01)
    assert not stereo[:, 1].any() and np.abs(stereo[[0, 1, -2, -1]]).max() < 1e-3


def test_noise_is_white_and_follows_its_seed():
    wave = heard(Noise(2))[0][:, 0]
    bands = (np.abs(np.fft.rfft(wave)[1:]) ** 2).reshape(8, -1).mean(axis=1)
    assert bands.max() / bands.min() < 1.1
    assert (wave == heard(Noise(2))[0][:, 1]).all()
    assert abs(np.corrcoef(wave, heard(Noise(2, seed=1))[0][:, 0])[0, 1]) < 0.02


@pytest.mark.parametrize(
    "stimulus",
    [
        Image(Path("a.png"), at=[0.25, np.float32(0.5)]),
        Image(np.zeros((300, 300, 3), np.uint8)),
        Movie(np.zeros((2, 4, 4))),
        Shapes([Shape("star", np.array([1, 2, 3]))]),
        Grating(np.float64(0.5)),
        Dots(seed=np.int64(3)),
        Sound(np.zeros(9000), rate_hz=8000),
        Tone(),
        Noise(),
    ],
)
def test_a_description_is_small_and_comes_back_from_json(stimulus):
    text = msgspec.json.encode(stimulus)
    copies = [msgspec.json.decode(text, type=Picture | Audio), deepcopy(stimulus)]
    assert len(text) < 120 and {stimulus, *copies} == {stimulus}


def test_an_array_is_copied_and_travels_with_its_description():
    array = np.full((4, 4), 200, np.uint8)
    image = Image(array)
    array[:] = 0
    pickled = pickle.dumps(image)
    del image
    assert (pixels(pickle.loads(pickled)) == 200).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Grating(contrast=25), "contrast=25"),
        (lambda: Dots(coherence=float("nan")), "coherence=nan"),
        (lambda: Shape("oval"), "form='oval'"),
        (lambda: Shape(colour="mauve"), "one of: black"),
        (lambda: Shape(at=(128, 128)), "at="),
        (lambda: Tone(duration_s=2000), "duration_s=2000"),
        (lambda: Image([[1, 2]]), "path or a numpy array"),
        (lambda: Image(sha256="../x"), "sha256"),
    ],
)
def test_a_description_checks_itself(make, message):
    with pytest.raises(ValueError, match=message):
        make()
