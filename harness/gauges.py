"""Measurements on the emulated chip, in nanoseconds. Tests bound them; benchmarks report them."""

import re
from random import Random
from typing import NamedTuple

from harness.emulated_rig import MS, SPARE_PIN, US, EmulatedRig, S, edited_rig
from upsy_hw.adapters.serial.layout import Layout
from upsy_hw.adapters.serial.link import establish
from upsy_hw.adapters.serial.protocol import ToHost
from upsy_hw.model.events import Onset, Pressed, Pulse

UNO_RAM = range(0x100, 0x900)
PULSE_WIDTHS_MS = 1, 32.768, 250
WRAP_NS = 2**28 * 500
"""When the board's count wraps, after its start."""


def next_overflow_ns(emulated):
    """When the clock next overflows, from the chip's own timer and not from the firmware."""
    timer_overflowed = 0x36, 1  # TIFR1 and its flag TOV1.
    emulated.chip.hang(interrupts=False)
    while not emulated.chip.memory[timer_overflowed[0]] & timer_overflowed[1]:
        list(emulated.chip.run(emulated.chip.now_ns + 1))
    return emulated.chip.now_ns


def press_stamps(link):
    """A list that gets the raw ticks of each press from now on."""
    stamps, heard = [], link._event

    def listen(kind, number, index, ticks):
        if (report := heard(kind, number, index, ticks)) and kind is ToHost.PRESSED:
            stamps.append(ticks)
        return report

    link._event = listen
    return stamps


def lateness_of(stamps, emulated):
    """How late each press is stamped, by raw ticks against the cycle at which they wrap."""
    overflow_ns, period_ns = next_overflow_ns(emulated), 2**16 * 500
    edges = [time_ns for time_ns, channel, on in emulated.pins if "contact" in channel and on]
    return [
        (overflow_ns + ticks * 500 - edge_ns + period_ns // 2) % period_ns - period_ns // 2
        for ticks, edge_ns in zip(stamps, edges, strict=True)
    ]


def stamp_errors(rig_name, refreshing):
    emulated, random = EmulatedRig(rig_name), Random(1)
    layout = Layout(emulated.rig)
    link = establish(emulated.port, layout)
    stamps = press_stamps(link)
    for _ in range(300):
        if refreshing:
            lights = {
                n: tuple(random.choices((0, 1), k=k)) for n, k in emulated.rig.lights().items()
            }
            link.send(layout.pulse("reward", 1))
            link.send(layout.show(emulated.frame("left", **lights)))
        emulated.press(
            random.choice(list(emulated.rig.buttons)), random.randrange(500 * US, 1800 * US), MS
        )
        until_ns = emulated.chip.now_ns + 15 * MS
        while emulated.chip.now_ns < until_ns:
            # Probes keep the serial port's interrupts going meanwhile.
            link.exchange(until_ns, until_ns - 15 * MS + random.randrange(30 * MS))
    return lateness_of(stamps, emulated)


def reflex_delays(rig_name, refreshing):
    """From each press to the pulse that is armed on it."""
    button = {"bench": "right", "box": "b6"}[rig_name]
    click = {"pin": SPARE_PIN[rig_name], "pulse_ms": 2, "gap_ms": 5, "max_pulses_per_minute": 9999}
    reflex = {"on": button, "output": "click", "when_lit": True}
    emulated = EmulatedRig(edited_rig(rig_name, outputs={"click": click}, reflexes=[reflex]))
    random = Random(3)
    emulated.press(button, 50 * MS)
    emulated.run(0.1)
    assert not emulated.edges("click"), "it is armed only while the button is lit"
    for _ in range(200):
        emulated.run(0.02, emulated.frame(button))
        emulated.press(button, random.randrange(500 * US, 1800 * US), MS)
        lights = tuple(random.choices((0, 1), k=8))
        emulated.run(0.02, *[emulated.frame(button, left=lights), emulated.reward()] * refreshing)
    edges = zip(emulated.edges(f"contact.{button}")[1:], emulated.edges("click"), strict=True)
    return [click_ns - press_ns for press_ns, click_ns in edges]


def width_errors(rig_name, pulse_ms):
    """Of the valve's pulses, while a tone sounds, panels refresh and buttons are pressed."""
    dispenser = {"pulse_ms": pulse_ms, "gap_ms": 5, "max_pulses_per_minute": 9999}
    emulated, random = EmulatedRig(edited_rig(rig_name, dispenser=dispenser)), Random(4)
    pulses = 8 if pulse_ms > 100 else 60
    emulated.run(0, emulated.reward(pulses), emulated.reward(-2))
    while len(emulated.widths("reward")) < pulses:
        emulated.press(
            random.choice(list(emulated.rig.buttons)), random.randrange(2 * MS), 100 * US
        )
        emulated.run(0.003, emulated.frame("left", left=tuple(random.choices((0, 1), k=8))))
    return [width - round(pulse_ms * MS) for width in emulated.widths("reward")]


class Latency(NamedTuple):
    error_ns: int
    doubt_ns: int
    """What the record says that the error may be."""
    settled: bool


def drifting_latencies(rig_name, ppm):
    """Recorded latencies over four minutes and the clock's wrap, and the last estimate of `ppm`."""
    emulated, random = EmulatedRig(rig_name, ppm=ppm, jitter_ns=20 * MS), Random(5)
    while emulated.chip.now_ns < 240 * S:
        latency_ns = random.randrange(200 * MS, 5 * S)
        if 0 < WRAP_NS - emulated.chip.now_ns < latency_ns + S:
            latency_ns = min(latency_ns + S, 5 * S)
        emulated.press("left", latency_ns + 30 * MS)
        emulated.run(latency_ns / S + 0.1, emulated.frame("left"))
    shown, pressed = emulated.edges("lamp.left"), emulated.edges("contact.left")
    assert any(120 * S < a < WRAP_NS < b for a, b in zip(shown, pressed, strict=True))
    latencies = [
        Latency(
            abs(press.time_ns - onset.time_ns - (pressed_ns - shown_ns)),
            press.uncertainty_ns + onset.uncertainty_ns,
            onset.time_ns > 120 * S,
        )
        for onset, press, shown_ns, pressed_ns in zip(
            emulated.of(Onset), emulated.of(Pressed), shown, pressed, strict=True
        )
    ]
    return latencies, emulated.notes("link")[-1].data["clock_ppm"]


def free_ram_bytes():
    """RAM is painted before the chip starts, and what is still paint after hard use is free."""
    outputs = {
        name: {"pin": pin, "pulse_ms": 1, "gap_ms": 5} for name, pin in (("a", "A2"), ("b", "A3"))
    }
    reflexes = [{"on": on, "output": output} for on in ("left", "prompt") for output in outputs]
    dispenser = {"pulse_ms": 1, "gap_ms": 5, "max_pulses_per_minute": 9999}
    emulated = EmulatedRig(
        edited_rig("bench", outputs=outputs, reflexes=reflexes, dispenser=dispenser), noise=0.005
    )
    random = Random(1)
    emulated.chip.reset()
    for address in UNO_RAM:
        emulated.chip.memory[address] = 0xC5
    emulated.run(1)
    for _ in range(1500):
        emulated.press("left", random.randrange(8 * MS), MS)
        emulated.run(
            0.013,
            emulated.everything(),
            emulated.reward(),
            *[emulated.reward(-1)] * (random.random() < 0.1),
            *[Pulse(0, 0, "house", 1, MS)] * (random.random() < 0.2),
        )
    memory = bytes(emulated.chip.memory[address] for address in UNO_RAM)
    assert len(emulated.edges("a")) > 500
    return max(map(len, re.findall(b"\xc5+", memory)))
