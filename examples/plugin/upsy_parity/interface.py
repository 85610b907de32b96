from random import Random

from upsy_hw import InputError, Interface, Observation, Source
from upsy_hw.model.events import Onset, Paid, Pressed, Reached, Reward, Show

NS_PER_S = 10**9


class Murky(Interface):
    """An agent that misses each lit light with the probability `misses`."""

    needs_rig = False

    misses: float = 0.0

    def connect(self, setup):
        if setup.agent is None:
            raise InputError("murky needs a program to take the test. Name one with --agent.")
        return MurkyAdapter(setup, self.misses)


class MurkyAdapter:
    source = Source(clock="virtual", perception="symbols")

    def __init__(self, setup, misses):
        self.setup, self.misses, self.random = setup, misses, Random(setup.seed)
        self.panels, self.lit, self.item = {}, (), 0
        self.now_ns = 0
        self.press = None
        self.has_pressed = False

    def step(self, commands, until_ns):
        events, reward = [], 0.0
        for command in commands:
            match command:
                case Show():
                    self.show(command)
                    events.append(Onset(self.now_ns, command.frame))
                case Reward():
                    reward += command.amount
                    events.append(Paid(self.now_ns, command.id, "paid"))
        if commands or self.has_pressed:
            self.ask_agent(reward)
        return [*events, self.wait(until_ns)]

    def show(self, frame):
        self.lit, self.item = frame.lit, frame.item
        self.panels = {
            name: tuple(on * (self.random.random() >= self.misses) for on in lights)
            for name, lights in self.setup.channels.fill(frame).items()
        }

    def ask_agent(self, reward):
        seen = Observation(self.now_ns / NS_PER_S, self.panels, self.lit, reward, self.item)
        answer = self.setup.agent.act(seen)
        # A press takes some time, or an agent that kept pressing at once would stop the clock.
        self.press = answer and Pressed(
            self.now_ns + round(max(answer.after_s, 0.01) * NS_PER_S), answer.button
        )

    def wait(self, until_ns):
        self.has_pressed = self.press is not None and self.press.time_ns <= until_ns
        event = self.press if self.has_pressed else Reached(max(until_ns, self.now_ns))
        if self.has_pressed and event.button in self.lit:
            self.lit = ()
        self.now_ns = event.time_ns
        return event

    def close(self):
        pass
