"""A task's trains and sounds, and several dispensers, against the pins."""

import pytest

from harness.channel_gauges import pitch_errors, train_errors
from harness.emulated_rig import MS, US, EmulatedRig, S, edited_rig, levels, small_ports
from upsy_hw import Needs, Noise, Tone
from upsy_hw.adapters.interfaces import Emulator, Serial
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Cancel, Fault, Paid, Play, Pressed, Pulse, Silence, Started


def ended(emulated):
    return [(note.data["cue"], note.data["why"]) for note in emulated.notes("ended")]


def test_every_edge_of_a_train_is_within_100_us_on_a_busy_board(ports):
    assert max(map(abs, train_errors(ports))) <= 100 * US


def test_a_pitch_is_within_one_percent(ports):
    assert max(map(abs, pitch_errors(ports))) < 0.01


def test_a_train_is_corrected_for_a_wrong_clock_and_still_fits_its_limit():
    emulated = EmulatedRig(edited_rig("ports", axes=None), ppm=3000)
    emulated.run(120)
    emulated.run(11, Pulse(1, 0, "laser", 201, 5 * MS, 44_975 * US))
    span_ns = emulated.edges("laser", 0)[-1] - emulated.edges("laser")[0]
    assert span_ns == pytest.approx(10 * S, abs=1 * MS)  # It would be 30 ms short.
    assert ended(emulated) == [(1, "done")]


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        (Pulse(1, 0, "laser", 1, 200 * MS), "laser"),
        (Play(1, 0, Tone(8000, 0.2)), "speaker"),
        (Play(1, 0, Noise(0.2)), "speaker"),
    ],
)
def test_an_onset_is_stamped_at_its_first_edge(ports, command, channel):
    emulated = EmulatedRig(ports)
    emulated.run(0.01)
    emulated.press("left", 5 * MS)
    emulated.run(0.3, command)
    (started,), (press,) = emulated.of(Started), emulated.of(Pressed)
    true_ns = emulated.edges("contact.left")[0] - emulated.edges(channel)[0]
    assert press.time_ns - started.time_ns == pytest.approx(true_ns, abs=50 * US)
    assert emulated.widths(channel) == pytest.approx([200 * MS], abs=200 * US)
    assert ended(emulated) == [(1, "done")]


def test_noise_is_white():
    import numpy as np

    emulated, edges = EmulatedRig("ports"), []
    emulated.box._ear.edge = lambda time_ns, on: edges.append(time_ns)
    emulated.run(1.1, Play(1, 0, Noise(1)))
    wave = np.searchsorted(edges, np.arange(edges[-1] - 800 * MS, edges[-1], 2500)) % 2 - 0.5
    power, hz = np.abs(np.fft.rfft(wave)) ** 2, np.fft.rfftfreq(len(wave), 2.5e-6)
    bands = [power[(low < hz) & (hz <= low + 1000)].mean() for low in range(0, 16_000, 1000)]
    assert max(bands) / min(bands) < 2  # 3 dB.


def test_a_new_sound_or_train_replaces_the_last(ports):
    emulated = EmulatedRig(ports)
    for cue, sound in enumerate((Tone(4000, 9), Tone(500, 9), Noise(9), Tone(4000, 9), None)):
        emulated.run(0.1, Play(cue, 0, sound), Pulse(cue + 10, 0, "laser", 100 if sound else 0))
    heard = [level for _, channel, level in emulated.pins if channel == "speaker.hz"]
    assert heard == pytest.approx([4000, 500, 0, 4000], rel=0.01)
    assert len(emulated.of(Started)) == 10 and {why for _, why in ended(emulated)} == {"cut"}
    assert levels(emulated.pins) == {"house"}


@pytest.mark.parametrize(
    ("command", "channel", "every_s"),
    [
        (Pulse(1, 0, "laser", 1, 5 * S), "laser", 60),
        (Pulse(1, 0, "laser", 1, 300 * MS), "laser", 0.1),
        (Pulse(1, 0, "laser", 1, 300 * MS), "laser", 0.4),
        (Pulse(1, 0, "laser", 9, 10 * MS, MS), "laser", 0.1),
        (Play(1, 0, Tone(500, 0.3)), "speaker", 0.1),
    ],
)
def test_the_board_ends_what_outlasts_max_on_s_however_it_is_restarted(command, channel, every_s):
    limit = {"max_on_s": 1}
    emulated = EmulatedRig(edited_rig("ports", outputs={"laser": limit}, speaker=limit, axes=None))
    while emulated.time_ns < 3 * S:
        emulated.run(min(every_s, 6), command)
    first_ns, (_, why) = emulated.edges(channel)[0], ended(emulated)[0]
    falls = [time_ns - first_ns for time_ns in emulated.edges(channel, 0)]
    rises = [time_ns - first_ns for time_ns in emulated.edges(channel)]
    assert 980 * MS < max(fall for fall in falls if fall < 2 * S) < 1000.1 * MS
    assert not any(S < rise < 1980 * MS for rise in rises)
    assert any("max_on_s" in note.data["text"] for note in emulated.notes("alert"))
    if every_s < 1:
        assert rises[-1] > 2 * S and not emulated.of(Fault)[0].fatal
    else:
        assert why == "max_on_s"


def test_trains_with_rests_between_them_go_on_until_the_cap():
    laser = {"max_on_s": 0.5, "max_pulses_per_minute": 45}
    emulated = EmulatedRig(edited_rig("ports", outputs={"laser": laser}))
    for cue in range(5):
        emulated.run(0.7, Pulse(cue, 0, "laser", 10))
    assert len(emulated.edges("laser")) == 40 and len(emulated.of(Started)) == 4
    assert "max_pulses_per_minute" in emulated.of(Fault)[0].reason


def test_silence_and_cancel_each_end_their_own(ports):
    def left_on(command):
        emulated = EmulatedRig(ports)
        started = Play(1, 0, Tone(500, 9)), Pulse(2, 0, "laser", 1, 9 * S)
        emulated.run(0.05, *started, emulated.reward(-1))
        emulated.run(0.02, command)
        return levels(emulated.pins)

    assert left_on(Silence()) == set()  # The house light is off for the penalty.
    assert left_on(Cancel()) == {"speaker", "laser", "house"}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (Play(1, 0, Tone(22_000)), "50 to 20,000 Hz, not 22,000"),
        (Play(1, 0, Tone(500, volume=0.1)), "volume=0.1"),
        (Play(1, 0, Noise(pan=-1)), "pan=-1"),
        (Play(1, 0, Tone(500, ramp_s=0.05)), "ramp_s=0.05"),
        (Pulse(1, 0, "laser", 1, 200 * US), "width_s=0.0002"),
        (Pulse(1, 0, "laser", 2, MS, 200 * US), "gap_s=0.0002"),
        (Pulse(1, 0, "laser", 70_000, MS, MS), "over the max_pulses_per_minute"),
    ],
)
def test_what_a_board_cannot_give_is_a_fatal_fault_by_name(command, words):
    emulated = EmulatedRig("ports")
    fault = emulated.run(0.1, command)[-1]
    assert fault.fatal and words in fault.reason
    assert not emulated.edges("laser") + emulated.edges("speaker")


@pytest.mark.parametrize("interface", [Emulator(), Serial()])
def test_misfits_are_named_before_a_session(interface):
    def misfits(rig, *sounds, **needs):
        return list(interface.misfits(Needs(**needs), load_rig(rig).rig, sounds))

    assert not misfits("ports", Tone(20_000), Noise(), sounds=True, outputs=("house",))
    assert "16,000 Hz" in misfits(small_ports(), Tone(20_000), sounds=True)[0]
    assert "no pin" in misfits(edited_rig("ports", speaker={"pin": None}), sounds=True)[0]
    assert "chute" in misfits("five", sensors=("chute",))[0]
    assert "penalties" in misfits("five", outputs=("house",), penalties=True)[0]


def test_each_dispenser_has_its_own_pulses_and_drop_sensor():
    left = {"pulse_ms": 20, "pulses_per_reward": 2, "drop_sensor": "lick"}
    emulated = EmulatedRig(edited_rig("ports", dispensers={"left": left}))
    emulated.box.jammed = True
    emulated.run(0.4, emulated.reward(1, "left"), emulated.reward(1, "right"))
    assert emulated.widths("reward.left") == pytest.approx([20 * MS] * 2, abs=100 * US)
    assert emulated.widths("reward.right") == pytest.approx([30 * MS], abs=100 * US)
    assert {paid.id: paid.fate for paid in emulated.of(Paid)} == {1: "jammed", 2: "paid"}
    assert '"left" is jammed' in emulated.notes("alert")[0].data["text"]


@pytest.mark.parametrize("together", [False, True])
def test_taking_turns_at_two_dispensers_escapes_no_cap(together):
    caps = {"left": {"max_pulses_per_minute": 4}, "right": {"max_pulses_per_minute": 9}}
    emulated = EmulatedRig(edited_rig("ports", dispensers=caps, axes=None))
    for turn in range(6):
        rewards = emulated.reward(3, "left"), emulated.reward(3, "right")
        for given in [rewards] if together else zip(rewards):
            emulated.run(0.3, *given)
        if turn == 3:
            emulated.chip.reset(power=True)
            emulated.run(1)
    assert [len(emulated.edges(f"reward.{side}")) for side in caps] == [3, 6]


def test_a_reflex_can_follow_any_dispenser_or_one():
    reflexes = [{"on": "reward", "output": "laser"}, {"on": "reward.right", "output": "click"}]
    emulated = EmulatedRig(edited_rig("ports", outputs={"click": {"pin": 44}}, reflexes=reflexes))
    for side in ("left", "right"):
        emulated.run(0.2, emulated.reward(1, side))
    assert (len(emulated.edges("laser")), len(emulated.edges("click"))) == (2, 1)


@pytest.mark.parametrize(
    "change",
    [{"dispensers": {"right": {"pin": "D44"}}}, {"outputs": {"laser": {"active_low": True}}}],
)
def test_a_board_refuses_a_file_that_would_hold_a_new_output_on(change):
    emulated = EmulatedRig("ports")
    with pytest.raises(InputError, match="not wired as"):
        SerialAdapter(load_rig(edited_rig("ports", **change)).rig, emulated.port)
    assert not emulated.edges("laser") + emulated.edges("reward.right")
