"""What a board cannot give of a task, though the rig has every part that the task names."""

from collections.abc import Iterable, Iterator

from upsy_hw.hardware.wiring import board_type
from upsy_hw.model.events import Pulse
from upsy_hw.model.needs import Needs
from upsy_hw.model.rig import Output, Rig
from upsy_hw.model.stimuli import Audio, Noise, Tone
from upsy_hw.model.time import to_ns, to_s

MIN_SPAN_NS = to_ns(0.001)
"""Of a sound, a pulse or a gap."""
MIN_TONE_HZ = 50
_PLAIN = Tone()


def board_misfits(needs: Needs, rig: Rig, sounds: Iterable[Audio]) -> Iterator[str]:
    for name in needs.sensors:
        if name not in rig.subjects_inputs():
            yield f'the sensor "{name}" watches a dispenser or a screen, and not the subject'
    if needs.penalties and rig.penalty in needs.outputs:
        yield f'the output "{rig.penalty}" gives the penalties, so the task cannot also pulse it'
    if needs.sounds and not rig.board_speaker:
        yield "the speaker has no pin, so the board cannot play on it"
    else:
        yield from dict.fromkeys(filter(None, (unplayable(sound, rig) for sound in sounds)))


def unplayable(sound: Audio, rig: Rig) -> str | None:
    """A pin is on or off, so a tone is a square wave at one loudness that starts at once."""
    if not isinstance(sound, Tone | Noise):
        return f"a board plays only a Tone or Noise, and no {type(sound).__name__}"
    name, highest_hz = type(sound).__name__, board_type(rig).max_tone_hz
    if isinstance(sound, Tone) and not MIN_TONE_HZ <= sound.hz <= highest_hz:
        return f"this board plays tones of {MIN_TONE_HZ} to {highest_hz:,} Hz, not {sound.hz:,g}"
    if to_ns(sound.duration_s) < MIN_SPAN_NS:
        return f"a board's sounds last 1 ms or more, not duration_s={sound.duration_s:g}"
    if sound.volume != _PLAIN.volume:
        return f"a board has one loudness, so a {name} cannot have volume={sound.volume:g}"
    if sound.pan:
        return f"a board has one speaker, so a {name} cannot have pan={sound.pan:g}"
    if sound.ramp_s > _PLAIN.ramp_s:
        return f"a board starts a sound at once, so a {name} cannot have ramp_s={sound.ramp_s:g}"
    return None


def untimeable(train: Pulse, output: Output) -> str | None:
    width_ns, gap_ns = output.timing_ns(train.width_ns, train.gap_ns)
    spans_ns = {"width_s": width_ns, "gap_s": gap_ns}
    for name, span_ns in list(spans_ns.items())[: train.pulses]:
        if span_ns < MIN_SPAN_NS:
            return (
                f'a board times 1 ms or more, so "{train.output}" cannot have '
                f"{name}={to_s(span_ns):g}"
            )
    if train.pulses > (cap := output.max_pulses_per_minute):
        return (
            f"a train of {train.pulses:,} pulses is over the max_pulses_per_minute of "
            f'"{train.output}", which is {cap:,}'
        )
    return None
