"""An emulated rig in lock step, with a logic analyser on its pins."""

from functools import partial
from pathlib import Path
from unittest import mock

import tomlkit

import upsy_hw
from upsy_hw.adapters.emulator.box import Box
from upsy_hw.adapters.emulator.lockstep import LockStepPort
from upsy_hw.adapters.emulator.subject import Finger
from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Fault, Note, Reached, Reward, Show
from upsy_hw.model.time import to_ns

US, MS, S = 1000, 1_000_000, 1_000_000_000
SPARE_PIN = {"bench": "A2", "box": "D11"}
"""Each can be an input or an output."""


def edited_rig(base, **changes):
    """The path of a rig file like `base`. Tables are merged, and None removes a key."""

    def merge(table, changes):
        for key, value in changes.items():
            if value is None:
                del table[key]
            elif isinstance(value, dict) and key in table:
                merge(table[key], value)
            else:
                table[key] = value

    table = tomlkit.parse(load_rig(base).text).unwrap()
    merge(table, changes)
    path = Path("edited.toml").absolute()
    path.write_text(tomlkit.dumps(table))
    return str(path)


def small_ports():
    """As much of `ports` as an Uno can be."""
    inputs = {"left": ("D2", "A0"), "middle": ("D3", "A1"), "right": ("D10", "A2")}
    return edited_rig(
        "ports",
        board={"type": "uno"},
        buttons={name: {"pin": pin, "lamp": lamp} for name, (pin, lamp) in inputs.items()},
        sensors={"lick": {"pin": "D12"}},
        speaker={"pin": "D11"},
        axes=None,
    )


def levels(pins):
    """The channels that are on at the end of a trace."""
    last = {channel: level for _, channel, level in pins}
    return {name for name, on in last.items() if on and not name.startswith(("axis.", "speaker."))}


class EmulatedRig:
    def __init__(self, rig="bench", agent=None, ppm=0, noise=0, jitter_ns=0, seed=1, needs=None):
        self.rig_name, self.rig = rig, load_rig(rig).rig
        self.pins, self.events = [], []
        channels = needs and Channels.of(needs, self.rig)
        finger = agent and Finger(agent, self.rig, channels)
        self.box = Box(self.rig, finger, lambda *change: self.pins.append(change), ppm)
        self.chip = self.box.chip
        self.port = LockStepPort(self.box, seed, noise, jitter_ns)
        self.adapter = SerialAdapter(self.rig, self.port, seed, channels)
        self.time_ns = self._frames = self._rewards = 0

    def run(self, seconds, *commands):
        """Step the adapter for this long, and give the events."""
        until_ns, first = self.time_ns + to_ns(seconds), len(self.events)
        while True:
            events = self.adapter.step(commands, until_ns)
            commands = ()
            self.events += [event for event in events if not isinstance(event, Reached)]
            last = events[-1] if events else None
            if isinstance(last, Fault) and last.fatal:
                return self.events[first:]
            if isinstance(last, Reached) and last.time_ns >= until_ns:
                self.time_ns = last.time_ns
                return self.events[first:]

    def session(self, task, **options):
        with mock.patch("upsy_hw.adapters.connect", return_value=self.adapter):
            usual = {"via": "serial", "rig": self.rig_name, "seed": 1, "no_limits": True}
            return upsy_hw.run(task, **usual | options)

    def frame(self, *lit, **panels):
        self._frames += 1
        return Show(self._frames, 0, panels, lit)

    def everything(self):
        lights = {name: (1,) * size for name, size in self.rig.lights().items()}
        return self.frame(*self.rig.buttons, **lights)

    def reward(self, amount=1, at=""):
        self._rewards += 1
        return Reward(self._rewards, amount, at=at)

    def later(self, delay_ns, action, *arguments):
        self.box.at(self.chip.now_ns + delay_ns, partial(action, *arguments))

    def press(self, name, delay_ns, hold_ns=20 * MS):
        self.later(delay_ns, self.box.contact, name, True)
        self.later(delay_ns + hold_ns, self.box.contact, name, False)

    def turn(self, axis, counts, edge_ns, delay_ns=0):
        """Put the axis at each of these counts in turn."""
        for step, count in enumerate(counts, 1):
            self.later(delay_ns + step * edge_ns, self.box.move, axis, count)

    def freeze(self, seconds):
        """The board runs on, and the host does nothing."""
        self.port.sleep(self.chip.now_ns + to_ns(seconds))

    def edges(self, channel, level=1):
        return [time_ns for time_ns, name, on in self.pins if (name, on) == (channel, level)]

    def widths(self, channel):
        return [b - a for a, b in zip(self.edges(channel), self.edges(channel, 0), strict=False)]

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def notes(self, topic):
        return [note for note in self.of(Note) if note.topic == topic]
