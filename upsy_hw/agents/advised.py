"""A subject advised by a program: a hybrid that takes a test as one, at any interface."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from upsy_hw.model.adapter import Adapter
from upsy_hw.model.agent import Agent, Press
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import (
    Command,
    Event,
    File,
    Note,
    Onset,
    Play,
    Pressed,
    Reached,
    Reward,
    Show,
    Silence,
)
from upsy_hw.model.mind import Mind
from upsy_hw.model.time import to_ns, to_s
from upsy_hw.stimuli import presentation_for
from upsy_hw.tasks.turns import overrule

HEAD_START_NS = to_ns(1.0)


class Advised:
    """An adapter on which the adviser's button lights a second before the others.

    The advice needs no spare light, so it fits any task on any rig. Every button answers from the
    start, and latency counts from the start.
    """

    def __init__(self, adapter: Adapter, adviser: Agent, channels: Channels) -> None:
        self.source = adapter.source
        self._adapter = adapter
        self._adviser = adviser
        self._mind = Mind(adviser, channels)
        self._channels = channels
        self._presentation = presentation_for(channels)
        self._now_ns = 0
        self._frame = Show(0, 0)
        """As the task believes it to be."""
        self._lamps: tuple[str, ...] = ()
        """As they really are."""
        self._reveal_ns: int | None = None
        self._onset_told = False
        self._just_pressed = False

    def step(self, commands: Sequence[Command], until_ns: int) -> list[Event]:
        sent = [command for command in commands if not isinstance(command, Show)]
        shows = [command for command in commands if isinstance(command, Show)]
        events: list[Event] = []
        if shows:
            self._frame, self._onset_told = shows[-1], False
        for command in commands:
            if self._presentation and isinstance(command, Show | Play | Silence | File):
                self._presentation.take(command, self._now_ns)
        if self._just_pressed or any(isinstance(c, Show | Play | Reward) for c in commands):
            self._tell_adviser(sum(c.amount for c in sent if isinstance(c, Reward)))
        advice = self._advice() if shows else None
        if advice:
            data = {"frame": self._frame.frame, "button": advice}
            events.append(Note(self._now_ns, "advice", data))
        if shows or (self._reveal_ns is not None and self._now_ns >= self._reveal_ns):
            self._lamps = (advice,) if advice else self._frame.lit
            self._reveal_ns = self._now_ns + HEAD_START_NS if advice else None
            commands = [*sent, replace(self._frame, lit=self._lamps)]
        elif self._just_pressed and self._lamps and not self._frame.lit:
            # The subject went against the advice, at a button that was not yet lit.
            self._lamps, commands = (), [*sent, self._frame]
        self._just_pressed = False
        until_ns = min(until_ns, self._reveal_ns or until_ns)
        events += self._follow(self._adapter.step(commands, until_ns))
        return events

    def close(self) -> None:
        self._adapter.close()

    def _tell_adviser(self, reward: float) -> None:
        frame, now_ns, shown = self._frame, self._now_ns, self._presentation
        stimuli = (shown.pictures(now_ns), shown.sounds(now_ns)) if shown else ()
        self._mind.see(now_ns, self._channels.fill(frame), frame.lit, reward, frame.item, *stimuli)

    def _advice(self) -> str | None:
        pending, lit = self._mind.pending, self._frame.lit
        button = pending[1].button if pending and isinstance(pending[1], Press) else None
        return button if button in lit and len(lit) > 1 else None

    def _follow(self, events: Sequence[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Onset) and event.frame == self._frame.frame:
                if self._onset_told:
                    continue
                self._onset_told = True
            if isinstance(event, Onset | Pressed | Reached):
                self._now_ns = max(self._now_ns, event.time_ns)
            if isinstance(event, Pressed) and self._onset_told and event.button in self._frame.lit:
                overrule(self._adviser, Press(event.button), to_s(self._now_ns))
                self._frame = replace(self._frame, lit=())
                self._reveal_ns, self._just_pressed = None, True
            yield event
