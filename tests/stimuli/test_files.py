"""Files as cameras, editors and recorders save them."""

import struct
import wave
import zlib
from hashlib import sha256
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import soundfile
from PIL import ImageCms
from scipy.io import wavfile

from tests.stimuli.support import (
    BLUE,
    GREEN,
    RED,
    WHITE,
    heard,
    photograph,
    pitch,
    pixels,
    quarters,
)
from upsy_hw import Image, Movie, Sound
from upsy_hw.model.errors import InputError
from upsy_hw.stimuli.files import MAX_FILE_BYTES, FileStore

Turn = PIL.Image.Transpose


def corners(shown):
    height, width, _ = shown.shape
    return shown[height // 4 :: height // 2, width // 4 :: width // 2].reshape(4, 3)


def is_upright(shown, within=6):
    return np.abs(corners(shown) - [RED, GREEN, BLUE, WHITE]).max() <= within


def png(path, width, height, depth, kind, rows):
    """Written by hand, since Pillow does not write every kind that it reads."""
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def refusal(stimulus):
    with pytest.raises(InputError) as caught:
        FileStore().describe(stimulus)
    return str(caught.value)


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, Turn.FLIP_LEFT_RIGHT), (3, Turn.ROTATE_180), (6, Turn.ROTATE_90), (8, Turn.ROTATE_270)],
)
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_a_turned_photograph_is_upright(orientation, stored, name):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    quarters(64, 128).transpose(stored).save(name, exif=exif, quality=95)
    assert is_upright(pixels(Image(name), (32, 64)))


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "CMYK"), ("a.png", "P"), ("a.gif", "P"), ("a.bmp", "RGB"), ("a.tif", "CMYK")],
)
def test_colours_survive_each_mode(name, mode):
    quarters().convert(mode).save(name)
    assert is_upright(pixels(Image(name)))


def test_a_phones_jpeg_with_a_second_picture_is_a_still():
    quarters().save("a.jpg", "MPO", save_all=True, append_images=[PIL.Image.new("RGB", (8, 8))])
    assert is_upright(pixels(Image("a.jpg")))


def test_a_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    PIL.Image.fromarray(np.asarray(quarters())[..., ::-1]).save("a.png", icc_profile=swapped)
    assert is_upright(pixels(Image("a.png")))


@pytest.mark.parametrize(
    ("kind", "sample", "expected"),
    [
        (0, [0x8080], (128, 128, 128)),
        (2, [0x4040, 0x8080, 0xFFFF], (64, 128, 255)),
        (4, [0xFFFF, 0x8080], (128, 128, 255)),
        (6, [0xFFFF, 0, 0, 0x4040], (64, 0, 191)),
    ],
)
def test_sixteen_bits_and_alpha_come_out_right(kind, sample, expected):
    png("a.png", 1, 1, 16, kind, b"\0" + struct.pack(f">{len(sample)}H", *sample))
    assert np.abs(pixels(Image("a.png", background="blue")) - expected).max() <= 1


def test_a_palettes_clear_colour_shows_the_background():
    image = quarters().convert("P")
    image.save("a.png", transparency=image.getpixel((0, 0)))
    assert corners(pixels(Image("a.png", background="grey")))[:2].tolist() == [[128] * 3, [*GREEN]]


def test_a_picture_keeps_its_proportions_and_its_very_pixels():
    array = np.random.default_rng(0).integers(1, 256, (32, 64, 3), np.uint8)
    shown = pixels(Image(array))
    assert (shown[16:48] == array).all() and not shown[:16].any() and not shown[48:].any()
    assert (pixels(Image(array, at=(0, 0)))[:16, :32] == array[16:, 32:]).all()
    for same in (array / 255, array.astype(int), array.astype(np.uint16) * 257):
        assert (pixels(Image(same)) == shown).all()


def test_a_large_photograph_is_reduced_but_never_below_a_window():
    quarters(3000, 1500).save("a.jpg")
    for store, size in ((FileStore(), (1024, 512)), (FileStore(2000), (2000, 1000))):
        Path("sent").write_bytes(store.data(*store.hashes(Image("a.jpg"))))
        with PIL.Image.open("sent") as sent:
            assert sent.size == size


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png"])
def test_an_animation_keeps_its_timing(name):
    first, *rest = (PIL.Image.new("RGB", (8, 8), colour) for colour in (RED, GREEN, BLUE))
    first.save(name, save_all=True, append_images=rest, duration=[100, 200, 50], lossless=True)
    expected = {0: RED, 5: RED, 6: GREEN, 17: GREEN, 18: BLUE, 21: BLUE, 999: BLUE}
    assert {at: tuple(pixels(Movie(name), frame=at)[0, 0]) for at in expected} == expected
    assert tuple(pixels(Movie(name, loop=True), frame=21)[0, 0]) == RED
    assert "as a Movie" in refusal(Image(name))


def test_a_phones_video_is_upright_in_its_own_colours_and_time():
    av, cv2 = pytest.importorskip("av"), pytest.importorskip("cv2")
    with av.open("a.mp4", "w", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("libx264", 10, width=128, height=64, options={"crf": "5"})
        stream.codec_context.colorspace = 1  # BT.709
        stream.set_display_rotation(-90)
        lying = quarters(64, 128).transpose(Turn.ROTATE_90)
        for place in range(30):
            still = lying if place < 5 else PIL.Image.effect_noise(lying.size, 50).convert("RGB")
            frame = av.VideoFrame.from_image(still).reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    assert is_upright(cv2.VideoCapture("a.mp4").read()[1][..., ::-1].astype(int), within=60)
    assert is_upright(pixels(Movie("a.mp4"), (32, 64), frame=29))
    assert not is_upright(pixels(Movie("a.mp4"), (32, 64), frame=30))
    whole = Path("a.mp4").read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) // 2])
    assert "cut.mp4 cannot be used" in refusal(Movie("cut.mp4"))


def sine(hz, rate_hz):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(rate_hz // 2) / rate_hz)


@pytest.mark.parametrize(
    ("name", "subtype", "rate_hz"),
    [
        ("a.wav", "PCM_U8", 8000),
        ("a.wav", "PCM_16", 44_100),
        ("a.wav", "PCM_24", 96_000),
        ("a.wav", "FLOAT", 22_050),
        ("a.wav", "ULAW", 11_025),
        ("a.wav", "PCM_32", 195_312),
        ("a.flac", "PCM_16", 48_000),
    ],
)
def test_a_stereo_recording_keeps_its_pitches_sides_and_level(name, subtype, rate_hz):
    soundfile.write(
        name, np.column_stack((sine(440, rate_hz), sine(1000, rate_hz))), rate_hz, subtype
    )
    stereo, new_hz = heard(Sound(name))
    assert new_hz == 48_000 and len(stereo) == pytest.approx(24_000, abs=5)
    assert [pitch(side, new_hz) for side in stereo.T] == pytest.approx([440, 1000], abs=1)
    assert stereo.std(axis=0) == pytest.approx(0.5 / 2**0.5, rel=0.02)


def test_other_channel_counts_arrays_and_ultrasound():
    wavfile.write("six.wav", 16_000, np.tile(sine(500, 16_000)[:, None], 6))
    wavfile.write("mouse.wav", 250_000, sine(70_000, 250_000))
    as_ints = (sine(500, 8000) * 2**15).astype(np.int16)
    for sound, hz in [
        (Sound("six.wav"), 500),
        (Sound(as_ints, rate_hz=8000), 500),
        (Sound("mouse.wav"), 70_000),
    ]:
        stereo, rate_hz = heard(sound)
        assert pitch(stereo[:, 1], rate_hz) == pytest.approx(hz) and len(stereo) == rate_hz / 2
        assert stereo.std() == pytest.approx(0.5 / 2**0.5, rel=0.02)
    assert len(heard(Sound("six.wav", duration_s=0.1))[0]) == 4800


def test_a_wav_that_was_streamed_is_whole_but_one_cut_off_is_not():
    with wave.open("a.wav", "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes(bytes(9600))
    whole = Path("a.wav").read_bytes()
    Path("streamed.wav").write_bytes(whole[:40] + b"\xff" * 4 + whole[44:])
    Path("cut.wav").write_bytes(whole[:5000])
    assert len(heard(Sound("streamed.wav"))[0]) == 4800
    assert "cut off" in refusal(Sound("cut.wav"))


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3", "a.flac"])
def test_a_compressed_recording_is_read_only_if_it_is_whole(name):
    soundfile.write(name, np.random.default_rng(0).uniform(-0.3, 0.3, 96_000), 48_000)
    assert len(heard(Sound(name))[0]) == 96_000
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 2 // 3])
    assert f"{name} cannot be used" in refusal(Sound(name))


def test_what_cannot_be_used_is_refused_by_name():
    whole = Path(photograph("whole.jpg", 0, 200)).read_bytes()
    Path("cut.jpg").write_bytes(whole[: len(whole) // 2])
    Path("text.png").write_text("not a picture")
    Path("empty.wav").touch()
    png("vast.png", 10_000, 10_000, 8, 0, b"\0")
    with Path("heavy.png").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    for stimulus, message in [
        (Image("absent.png"), "Cannot read absent.png"),
        (Image("."), "is not a file"),
        (Image("cut.jpg"), "cut.jpg cannot be used: it is broken"),
        (Image("text.png"), "is not a PNG"),
        (Image("vast.png"), "10000 × 10000"),
        (Image("heavy.png"), "128 MB"),
        (Sound("empty.wav"), "is not a WAV"),
        (Sound("whole.jpg"), "is not a WAV"),
        (Movie("whole.jpg"), "as an Image"),
        (Image(np.full((2, 2), 200.0)), "from 200 to 200"),
        (Image(np.eye(3, dtype=int)), "only 0 and 1"),
        (Image(np.zeros((3, 8, 8))), "(3, 8, 8)"),
        (Sound(np.zeros((2, 100))), "two columns"),
        (Sound(np.full(9, 3.0)), "peak is 3"),
        (Movie(np.zeros((200, 1, 1)), rate_hz=1), "too long"),
    ]:
        assert message in refusal(stimulus)


def test_an_adapters_copy_has_no_metadata():
    exif = PIL.Image.Exif()
    exif[0x010E] = "the rewarded one"
    quarters().save("a.jpg", exif=exif, comment="the rewarded one")
    with soundfile.SoundFile("a.wav", "w", 48_000, 1) as file:
        file.title = "the rewarded one"
        file.write(np.zeros(10))
    store = FileStore()
    for stimulus in (Image("a.jpg"), Sound("a.wav")):
        assert b"rewarded" in Path(stimulus.path).read_bytes()
        assert b"rewarded" not in store.data(*store.hashes(stimulus))


def test_a_file_is_kept_once_by_its_hash_in_each_folder_that_asks(tmp_path):
    original = Path(photograph("a.png", 1)).read_bytes()
    Path("twin.png").write_bytes(original)
    store = FileStore()
    store.scratch().describe(Image(np.ones((2, 2))))
    assert store.describe(Image("a.png")) == store.describe(Image("twin.png"))
    for folder in (tmp_path / "first", tmp_path / "rescue"):
        folder.mkdir()
        store.save(folder)
        store.save(folder)
        kept = {path.name: path.read_bytes() for path in (folder / "files").iterdir()}
        assert kept.pop("index.jsonl").count(b"\n") == 2
        assert kept == {sha256(original).hexdigest(): original}
