"""Telling a failing switch from a subject, by how fast and how long it goes on closing."""

from collections.abc import Collection, Mapping, Sequence

from upsy_hw.engine.control import Control
from upsy_hw.model.adapter import Source
from upsy_hw.model.events import Note, Pressed, Show, alert, alert_cleared
from upsy_hw.model.needs import Needs
from upsy_hw.model.rig import MAX_LICKS_PER_S, MAX_PRESSES_PER_S, Rig
from upsy_hw.model.time import to_ns, to_s

BURST = 6
"""By how many presses a button may get ahead of its rate, as a bouncing lever or a flurry does."""
PROGRAMS_BURST = 16
"""A program at an emulated switch may press at random times, which bunch as no animal's do."""
OFF_SHARE, OFF_BURST = 0.2, 40
"""A subject can keep up a high rate for its rewards, but only a failing switch does so at a button
that the task has turned off. Such presses get this share of the rate, with room for a long bout."""
REST_NS = to_ns(2)
"""A pause this long, as to eat, ends a bout."""
CALM_NS = to_ns(5)
MAX_SPELL_NS = to_ns(60)
MAX_SPELLS = 3
"""A spell's first presses cannot be told from real ones, so their number must be bounded."""


class _RateLimit:
    """A leaky bucket: each press adds 1 to the lead, which drains at the rate allowed."""

    def __init__(self, per_s: float, burst: int) -> None:
        self._per_s, self._burst = per_s, burst
        self._lead = 0.0
        self._pressed_ns = 0

    def is_passed_by(self, time_ns: int) -> bool:
        pause_ns = max(time_ns - self._pressed_ns, 0)
        kept = 0 if pause_ns >= REST_NS else self._lead - to_s(pause_ns) * self._per_s
        lead = max(kept, 0) + 1
        self._lead, self._pressed_ns = min(lead, self._burst), time_ns
        return lead > self._burst


class Switch:
    def __init__(self, max_presses_per_s: float, by_program: bool, has_lamp: bool = True) -> None:
        self.too_fast_ns = self.spell_began_ns = self.spells = 0
        self._by_program = by_program
        self._has_lamp = has_lamp
        self._limit = _RateLimit(max_presses_per_s, PROGRAMS_BURST if by_program else BURST)
        self._limit_when_off = _RateLimit(max_presses_per_s * OFF_SHARE, OFF_BURST)

    def is_too_fast(self, time_ns: int, *, answers: bool, is_off: bool) -> bool:
        if self._by_program:  # It answers each prompt as fast as it comes, and never rests.
            limits = [] if answers else [self._limit]
        elif is_off and self._has_lamp:
            limits = [self._limit, self._limit_when_off]
        else:
            limits = [self._limit]
        passed = [limit.is_passed_by(time_ns) for limit in limits]
        if any(passed):
            self.too_fast_ns = time_ns
        return any(passed)


def switches_of(source: Source, rig: Rig | None, needs: Needs) -> dict[str, Switch]:
    """One for each input, unless the presses are a program's and pass through no contact."""
    by_program = source.perception != "senses"
    if rig and source.clock != "virtual":
        rates = {name: part.max_presses_per_s for name, part in rig.inputs().items()}
    elif by_program:
        return {}
    else:
        rates = dict.fromkeys(needs.sensors, MAX_LICKS_PER_S)
        rates |= dict.fromkeys(needs.buttons, MAX_PRESSES_PER_S)
    sensors = rig.sensors if rig else needs.sensors
    return {name: Switch(rate, by_program, name not in sensors) for name, rate in rates.items()}


class ChatterWatch:
    """A chattering switch presses nothing: it earns no reward, and is no sign of a subject."""

    def __init__(
        self, control: Control, switches: Sequence[Mapping[str, Switch]], needed: Collection[str]
    ) -> None:
        """`switches` has each seat's, and `needed` the task's inputs."""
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
        self._answered: set[int] = set()
        """The seats at which a lit button has been pressed since the latest frame."""
        self._ever_lit: set[str] = set()
        self._chattering: dict[tuple[int, str], Switch] = {}

    def see(self, frame: Show) -> None:
        self._lit[frame.seat] = frame.lit
        self._answered.discard(frame.seat)
        self._ever_lit.update(frame.lit)

    def sets_aside(self, press: Pressed) -> bool:
        """Whether this is chatter, which is then logged as that."""
        time_ns, key = press.time_ns, (press.seat, press.button)
        switch = self._switches.get(key)
        if switch is None or not (self._is_too_fast(press, switch) or key in self._chattering):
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

    def _is_too_fast(self, press: Pressed, switch: Switch) -> bool:
        if press.button in self._lit.get(press.seat, ()):
            answers = press.seat not in self._answered
            self._answered.add(press.seat)
            return switch.is_too_fast(press.time_ns, answers=answers, is_off=False)
        # A task may take the presses of a button that it never lights, as of a lever.
        is_off = press.button in self._ever_lit or press.button not in self._needed
        return switch.is_too_fast(press.time_ns, answers=False, is_off=is_off)

    def _begin_spell(self, press: Pressed, switch: Switch) -> None:
        self._chattering[press.seat, press.button] = switch
        switch.spell_began_ns = press.time_ns
        switch.spells += 1
        text = (
            f'The button "{press.button}" is chattering: it closes faster or for longer than '
            "its max_presses_per_s allows. Its presses are ignored"
        )
        if press.button in self._needed:
            self.blocks_task, self._control.cancel_reason = True, "A button was chattering."
            text += ", and no item is given meanwhile"
        text += ". Check its switch and its wires."
        self._control.log(alert(press.time_ns, text, f"chatter:{press.button}", press.seat))
