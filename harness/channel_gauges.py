"""Holds, trains, tones and the wheel, measured as in `gauges`, on a rig like `ports`."""

from itertools import accumulate
from random import Random
from typing import NamedTuple

from harness.emulated_rig import MS, US, EmulatedRig, S
from harness.gauges import lateness_of, press_stamps
from upsy_hw import Needs
from upsy_hw.hardware.wiring import board_type
from upsy_hw.model.events import Moved, Play, Pressed, Pulse, Released, Trace, Watch
from upsy_hw.model.stimuli import Tone

HOLDS = Needs(buttons=("left", "middle", "right"), sensors=("lick",), releases=True)
TRAINS = (200, 1, 1), (40, 5, 20), (3, 32.768, 100)
"""Pulses, and their width and gap in milliseconds."""
WHEEL_EDGE_NS = 200 * US


def keep_busy(emulated, seconds):
    """Licks at 15 Hz, a wheel at 5,000 edges a second if there is one, and the highest tone.

    Gives the wheel's counts. It runs mostly forwards, and turns back at random.
    """
    random, counts = Random(6), []
    for lick in range(int(seconds * 15)):
        emulated.press("lick", lick * S // 15 + random.randrange(MS), 30 * MS)
    if emulated.rig.axes:
        runs = ([random.choice((1, 1, -1))] * random.randint(1, 200) for _ in range(10**6))
        steps = (step for run in runs for step in run)
        counts = list(accumulate(next(steps) for _ in range(round(seconds * S / WHEEL_EDGE_NS))))
        emulated.turn("wheel", counts, WHEEL_EDGE_NS)
    emulated.run(0, Play(0, 0, Tone(board_type(emulated.rig).max_tone_hz, seconds)))
    return counts


def hold_errors(rig_name, needs=HOLDS):
    """Of holds from 5 ms to 1 s, whose contacts bounce for up to 3 ms at both ends."""
    emulated, random, true_ns = EmulatedRig(rig_name, needs=needs), Random(7), []
    emulated.run(0.01)
    for _ in range(30):
        true_ns.append(round(5 * MS * 200 ** random.random()))
        for active, time_ns in ((True, 0), (False, true_ns[-1])):
            for bounce in range(random.choice((1, 3, 7))):
                emulated.later(time_ns, emulated.box.contact, "middle", active != bounce % 2)
                time_ns += random.randrange(20 * US, 500 * US)
        emulated.run(true_ns[-1] / S + 0.02)
    holds = zip(emulated.of(Pressed), emulated.of(Released), true_ns, strict=True)
    return [release.time_ns - press.time_ns - hold_ns for press, release, hold_ns in holds]


def train_errors(rig_name):
    """Of every edge of the laser's trains, from each one's first, on a busy board."""
    emulated, errors = EmulatedRig(rig_name), []
    emulated.run(0.01)
    keep_busy(emulated, 2)
    for pulses, width_ms, gap_ms in TRAINS:
        width_ns, gap_ns, first = round(width_ms * MS), round(gap_ms * MS), len(emulated.pins)
        train = Pulse(0, 0, "laser", pulses, width_ns, gap_ns)
        emulated.run(pulses * (width_ms + gap_ms) / 1000 + 0.01, train, emulated.reward(3))
        edges = [time_ns for time_ns, channel, _ in emulated.pins[first:] if channel == "laser"]
        due = [n * (width_ns + gap_ns) + end for n in range(pulses) for end in (0, width_ns)]
        errors += [edge - edges[0] - due_ns for edge, due_ns in zip(edges, due, strict=True)]
    return errors


def pitch_errors(rig_name, tones=60):
    """As shares, from the rising edges at the speaker's pin, over the board's whole range."""
    emulated, rises, errors = EmulatedRig(rig_name), [], []
    highest_hz = board_type(emulated.rig).max_tone_hz
    emulated.box._ear.edge = lambda time_ns, on: rises.append(time_ns) if on else None
    emulated.run(0.01)
    for step in range(tones):
        hz = min(50 * (highest_hz / 50) ** (step / (tones - 1)), highest_hz)
        rises.clear()
        emulated.run(4 / hz + 0.25, Play(0, 0, Tone(hz, 4 / hz + 0.01)))
        errors.append((len(rises) - 2) * S / (rises[-1] - rises[1]) / hz - 1)
    return errors


class UnderLoad(NamedTuple):
    lost_counts: int
    stamp_errors: list[int]
    """Of the pokes and the licks."""
    threshold_error_ns: int
    overruns: int


def wheel_under_load(seconds=2.0):
    """`ports` kept busy, with a laser train, rewards, and two pokes at nearly one instant."""
    emulated, random = EmulatedRig("ports", needs=HOLDS), Random(8)
    per_count = emulated.rig.axes["wheel"].per_count
    emulated.run(0.01, Watch(1, "wheel", None, 1000 * per_count))
    stamps = press_stamps(emulated.adapter._link)
    counts = keep_busy(emulated, seconds)
    emulated.run(0, Pulse(2, 0, "laser", int(seconds * 40), 5 * MS, 20 * MS))
    for _ in range(int(seconds * 100)):
        poke_ns = random.randrange(2 * MS)
        emulated.press("left", poke_ns, MS)
        emulated.press("right", poke_ns + random.randrange(40 * US), MS)
        emulated.run(0.01, emulated.frame("left"), *[emulated.reward()] * (random.random() < 0.1))
    emulated.run(0.2)
    lost = counts[-1] - round(emulated.of(Trace)[-1].positions[-1] / per_count)
    crossed_ns, lick_ns = emulated.edges("axis.wheel", 1000)[0], emulated.edges("contact.lick")[0]
    first_lick = next(press for press in emulated.of(Pressed) if press.button == "lick")
    late_ns = emulated.of(Moved)[0].time_ns - first_lick.time_ns - (crossed_ns - lick_ns)
    overruns = emulated.chip.counts.overruns
    return UnderLoad(lost, lateness_of(stamps, emulated), late_ns, overruns)
