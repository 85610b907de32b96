"""`upsy rig test`: each part of a box, and what only the user's own board can tell."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from upsy_hw.adapters.serial.link import BoardResetError, LinkLostError
from upsy_hw.adapters.serial.port import BOOTLOADER_NS
from upsy_hw.adapters.serial.protocol import ToBoard, ToHost
from upsy_hw.adapters.serial.visit import Visit
from upsy_hw.adapters.serial.workbench import SLACK_S, Workbench
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Show
from upsy_hw.model.rig import Dispenser
from upsy_hw.model.stimuli import Noise, Tone
from upsy_hw.model.time import to_ns, to_s

PROBES = FRAMES = 200
SLOW_TRIP_MS = 10
AXIS_COUNTS = 30
SOUNDS = Tone(1000), Tone(8000), Noise()
_FILTER = "Fit 4.7 kΩ and 100 nF at each input, and a diode across each coil."


class Check(Struct, frozen=True):
    """`driven` is for a part that the board cannot sense: only someone watching can pass it."""

    name: str
    result: Literal["passed", "warning", "failed", "driven"]
    detail: str


def check_up(
    bench: Workbench, dwell_s: float, wait_s: float, tell: Callable[[str], None]
) -> Iterator[Check]:
    """`tell` says what to watch or do."""
    rig = bench.rig
    yield _link(bench)
    for name, size in rig.lights().items():
        tell(f'Watch the panel "{name}": one light at a time, row by row.')
        for light in range(size):
            bench.show(Show(0, 0, {name: (0,) * light + (1,)}))
            bench.wait_for(lambda _: False, dwell_s)
        yield Check(f"panel {name}", "driven", f"{size} lights")
    for name in rig.buttons:
        tell(f'Press "{name}", which is lit.')
        bench.show(Show(0, 0, lit=(name,)))
        yield _input(bench, name, wait_s)
    sensors = rig.subjects_sensors()
    if sensors or rig.axes:
        bench.show(Show(0, 0, lit=tuple(rig.buttons)))  # These have no lamp of their own.
    for name in sensors:
        tell(f'Trip "{name}".')
        yield _input(bench, name, wait_s)
    for name in rig.axes:
        yield _axis(bench, name, wait_s, tell)
    bench.show(Show(0, 0))
    tell("Now touch nothing.")
    bench.wait_for(lambda _: False, 5 * dwell_s)
    yield from _outputs(bench, tell)
    yield _clock(bench)
    tell("Hanging the board on purpose, to see it come back.")
    yield _watchdog(bench)


def _link(bench: Workbench) -> Check:
    link, port, trips_ms = bench.link, bench.port, []
    for _ in range(PROBES):
        asked_ns = port.now_ns()
        while not any(r.kind is ToHost.STATUS for r in link.exchange(asked_ns + to_ns(60), 0)):
            pass
        trips_ms.append((port.now_ns() - asked_ns) / 1e6)
    # Packets with no pause between them are what a bridge or the board's receiver would lose.
    bench.show(*[Show(0, 0)] * FRAMES)
    bench.wait_for(lambda report: report.kind is ToHost.STATUS, SLACK_S)
    assert link.greeting
    trip_ms, packets = statistics.median(trips_ms), PROBES + FRAMES
    detail = (
        f"round trip {trip_ms:.2f} ms, at worst {max(trips_ms):.2f} ms, at {port.baud:,} baud; "
        f"{link.damaged} of {packets} packets damaged; build {link.greeting.build}"
    )
    if link.damaged > packets / 200:
        return Check("link", "failed", f"{detail}. Try another cable, with no hub.")
    if trip_ms > SLOW_TRIP_MS:
        return Check("link", "warning", f"{detail}. On an FTDI bridge, set the latency timer to 1.")
    return Check("link", "passed", detail)


def _input(bench: Workbench, name: str, wait_s: float) -> Check:
    title, index = f"input {name}", bench.layout.inputs.index(name)
    bench.presses.clear()
    if bench.wait_for(lambda _: name in bench.presses, wait_s):
        return Check(title, "passed", "pressed")
    status = bench.wait_for(lambda report: report.kind is ToHost.STATUS, SLACK_S)
    if status and status.part >> index & 1:
        return Check(title, "failed", "always held: stuck, or is active_low wrong?")
    if bench.presses:
        return Check(title, "failed", f'"{bench.presses[0]}" came instead: wires swapped?')
    return Check(title, "failed", f"not pressed in {wait_s:g} s")


def _axis(bench: Workbench, name: str, wait_s: float, tell: Callable[[str], None]) -> Check:
    title, is_wheel = f"axis {name}", bench.rig.axes[name].kind == "wheel"
    ways = ("to the right", "to the left") if is_wheel else ("up", "down again")
    tell(f'Move "{name}" {ways[0]}.')
    first = bench.wait_for_move(name, AXIS_COUNTS, wait_s)
    if first < 0:
        fix = "Swap its two pins in the rig file." if is_wheel else "Swap its supply's two wires."
        return Check(title, "failed", f"it counts backwards. {fix}")
    if first:
        tell(f'Now move "{name}" {ways[1]}.')
        until_ns = bench.port.now_ns() + to_ns(wait_s)
        while (left_ns := until_ns - bench.port.now_ns()) > 0:
            if bench.wait_for_move(name, AXIS_COUNTS, to_s(left_ns)) < 0:
                return Check(title, "passed", "moved both ways")
    way = ways[bool(first)]
    return Check(title, "failed", f"not moved {way} by {AXIS_COUNTS} counts in {wait_s:g} s")


def _outputs(bench: Workbench, tell: Callable[[str], None]) -> Iterator[Check]:
    """One pulse of each, and then whether any of them reached an input."""
    spikes, subjects = bench.link.spikes, bench.rig.subjects_inputs()
    false_presses = []
    for name in bench.layout.outputs:
        bench.presses.clear()
        yield _output(bench, name, tell)
        false_presses += [f'"{p}" during "{name}"' for p in bench.presses if p in subjects]
    bench.wait_for(lambda report: report.kind is ToHost.STATUS, SLACK_S)
    if false_presses:
        yield Check("interference", "failed", f"a press of {false_presses[0]}. {_FILTER}")
    elif spikes := (bench.link.spikes - spikes) % 2**16:
        yield Check("interference", "warning", f"spikes were ignored ({spikes}). {_FILTER}")
    else:
        yield Check("interference", "passed", "no spike on any input")


def _output(bench: Workbench, name: str, tell: Callable[[str], None]) -> Check:
    title, pulser = f"output {name}", bench.rig.pulsers().get(name)
    if pulser is None:
        tell("Listen for two tones, and then noise.")
        for sound in SOUNDS:
            bench.play(sound)
            bench.wait_for(lambda _: False, 0.25)
        return Check(title, "driven", "tones of 1,000 and 8,000 Hz, and noise")
    tell(f'One pulse of "{name}".')
    bench.pulse(name)
    if not (isinstance(pulser, Dispenser) and pulser.drop_sensor):
        return Check(title, "driven", f"one pulse of {pulser.pulse_ms:g} ms")
    if pulser.drop_sensor in bench.presses:
        return Check(title, "passed", "a drop was sensed")
    return Check(title, "failed", "no drop was sensed: jammed or empty?")


def _clock(bench: Workbench) -> Check:
    clock = bench.link.clock
    assert clock
    ppm, doubt_ppm = clock.drift_ppm
    return Check("clock", "passed", f"{ppm:+.0f} ± {doubt_ppm:.0f} ppm, which sessions correct for")


def _watchdog(bench: Workbench) -> Check:
    port = bench.port
    bench.link.send((ToBoard.HANG, b""))
    passed = Check("watchdog", "passed", "the board came back from a hang")
    try:
        bench.wait_for(lambda _: False, 60)
    except BoardResetError:
        return passed
    except LinkLostError:
        # The probes may have kept a sound bootloader waiting.
        port.bootloader_ns = BOOTLOADER_NS
        with suppress(InputError):
            Visit(port, bench.rig)
            return passed
    return Check(
        "watchdog",
        "warning",
        "the board did not come back: its old bootloader leaves the watchdog on. Unplug it now. "
        "Such a hang would end a session, with all off; a newer bootloader cures it.",
    )
