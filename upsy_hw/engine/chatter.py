"""Telling a failing switch from a subject, by how fast it closes."""

from collections.abc import Collection, Mapping, Sequence

from upsy_hw.engine.control import Control
from upsy_hw.model.adapter import Source
from upsy_hw.model.events import Note, Pressed, Show, alert, alert_cleared
from upsy_hw.model.rig import MAX_PRESSES_PER_S, Rig
from upsy_hw.model.time import to_ns, to_s

BURST = 6
"""By how many presses a button may get ahead of its rate, as a bouncing lever or a flurry does."""
PROGRAMS_BURST = 16
"""A program at an emulated switch may press at random times, which bunch as no animal's do."""
CALM_NS = to_ns(5)
MAX_SPELL_NS = to_ns(60)
MAX_SPELLS = 3
"""A spell's first presses cannot be told from real ones, so their number must be bounded."""


class Switch:
    """`lead` is a leaky bucket: each press adds 1, and it drains at the rate allowed."""

    def __init__(self, max_presses_per_s: float, by_program: bool) -> None:
        self.max_presses_per_s = max_presses_per_s
        self._by_program = by_program
        self._burst = PROGRAMS_BURST if by_program else BURST
        self.lead = 0.0
        self.pressed_ns = self.too_fast_ns = self.spell_began_ns = self.spells = 0

    def is_too_fast(self, time_ns: int, was_lit: bool) -> bool:
        if was_lit and self._by_program:
            return False  # A program answers each prompt as fast as it comes.
        drained = to_s(max(time_ns - self.pressed_ns, 0)) * self.max_presses_per_s
        lead = max(self.lead - drained, 0) + 1
        self.lead, self.pressed_ns = min(lead, self._burst), time_ns
        if lead > self._burst:
            self.too_fast_ns = time_ns
        return lead > self._burst


def switches_of(source: Source, rig: Rig | None, buttons: Collection[str]) -> dict[str, Switch]:
    """One for each button, unless the presses are a program's and pass through no contact."""
    by_program = source.perception != "senses"
    if rig and source.clock != "virtual":
        return {name: Switch(b.max_presses_per_s, by_program) for name, b in rig.buttons.items()}
    return {} if by_program else {name: Switch(MAX_PRESSES_PER_S, False) for name in buttons}


class ChatterWatch:
    """A chattering switch presses nothing: it earns no reward, and is no sign of a subject."""

    def __init__(
        self, control: Control, switches: Sequence[Mapping[str, Switch]], needed: Collection[str]
    ) -> None:
        """`switches` has each seat's, and `needed` the task's buttons."""
        self.blocks_task = False
        """Whether a button that the task needs is out of use, so that no item can be given."""
        self._control = control
        self._needed = needed
        self._switches = {
            (seat, button): switch
            for seat, own in enumerate(switches)
            for button, switch in own.items()
        }
        self._lit: dict[int, Collection[str]] = {}
        self._chattering: dict[tuple[int, str], Switch] = {}

    def see(self, frame: Show) -> None:
        self._lit[frame.seat] = frame.lit

    def sets_aside(self, press: Pressed) -> bool:
        """Whether this is chatter, which is then logged as that."""
        time_ns, key = press.time_ns, (press.seat, press.button)
        switch = self._switches.get(key)
        if was_lit := press.button in self._lit.get(press.seat, ()):
            del self._lit[press.seat]
        if switch is None or not (switch.is_too_fast(time_ns, was_lit) or key in self._chattering):
            return False
        self._control.log(Note(time_ns, "chatter", {"button": press.button}, press.seat))
        if key not in self._chattering:
            self._begin_spell(press, switch)
        lasts = switch.too_fast_ns - switch.spell_began_ns >= MAX_SPELL_NS
        if press.button in self._needed and (lasts or switch.spells >= MAX_SPELLS):
            self._control.end(
                "fault",
                f'The button "{press.button}" keeps chattering. Check its switch and its wires, '
                "and try it with: upsy rig test",
            )
        return True

    def pass_time(self, time_ns: int) -> None:
        for (seat, button), switch in list(self._chattering.items()):
            if switch.spells < MAX_SPELLS and time_ns >= switch.too_fast_ns + CALM_NS:
                del self._chattering[seat, button]
                self.blocks_task = any(name in self._needed for _, name in self._chattering)
                text = f'The button "{button}" has stopped chattering.'
                self._control.log(alert_cleared(time_ns, text, f"chatter:{button}", seat))

    def _begin_spell(self, press: Pressed, switch: Switch) -> None:
        self._chattering[press.seat, press.button] = switch
        switch.spell_began_ns = press.time_ns
        switch.spells += 1
        text = (
            f'The button "{press.button}" is chattering: it closes more than '
            f"{switch.max_presses_per_s:g} times a second. Its presses are ignored"
        )
        if press.button in self._needed:
            self.blocks_task, self._control.cancel_reason = True, "A button was chattering."
            text += ", and no item is given meanwhile"
        text += ". Check its switch and its wires."
        self._control.log(alert(press.time_ns, text, f"chatter:{press.button}", press.seat))
