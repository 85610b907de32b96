"""One interface's sounds and trains: none outlasts the rig's limit, and a stop ends them all."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from upsy_hw.engine.control import Control
from upsy_hw.model.events import Command, Note, Play, Pulse, Silence, alert
from upsy_hw.model.rig import Output, Rig, Speaker
from upsy_hw.model.time import to_ns


class Stimulation:
    def __init__(self, control: Control, rigs: Sequence[Rig | None]) -> None:
        self._control = control
        self._rigs = rigs
        self._seats: set[int] = set()
        """Those at which something may still be running."""

    def admit(self, asked: Play | Pulse, time_ns: int) -> Play | Pulse | None:
        """The command as it is to be sent. None while the session is paused or ending."""
        control, rig = self._control, self._rigs[asked.seat]
        if control.halted or control.paused:
            return None
        self._seats.add(asked.seat)
        if rig is None:
            return asked
        if isinstance(asked, Pulse):
            name, part = f'output "{asked.output}"', rig.outputs[asked.output]
            limit_s, cuts = part.max_on_s, _train_cuts(asked, part)
            sent: Play | Pulse = replace(asked, **cuts)
        else:
            name, limit_s = "speaker", (rig.speaker or Speaker()).max_on_s
            if asked.sound is None or (asked.sound.duration_s or 0) <= limit_s:
                return asked
            cuts = {"duration_s": limit_s}
            sent = replace(asked, sound=replace(asked.sound, **cuts))
        if cuts:
            control.log(Note(time_ns, "shortened", {"cue": asked.cue} | cuts, asked.seat))
            text = (
                f"The task asked for more than the {limit_s:g} s that the {name} may be on, so it "
                "was cut short. Mend the task, or raise max_on_s in the rig file."
            )
            if control.warn_once(name, time_ns, text):
                control.log(alert(time_ns, text, seat=asked.seat))
        return sent

    def silence(self, outbox: Iterable[Command]) -> list[Command]:
        """The outbox without its sounds and trains, and with a `Silence` for those that left."""
        kept: list[Command] = [c for c in outbox if not isinstance(c, Play | Pulse)]
        for seat in sorted(self._seats):
            self._control.log(silence := Silence(seat))
            kept.append(silence)
        self._seats.clear()
        return kept


def _train_cuts(train: Pulse, output: Output) -> dict[str, Any]:
    width_ns, gap_ns = output.timing_ns(train.width_ns, train.gap_ns)
    limit_ns = to_ns(output.max_on_s)
    if train.pulses and width_ns > limit_ns:
        return {"pulses": 1, "width_ns": limit_ns}
    most = (limit_ns + gap_ns) // (width_ns + gap_ns)
    return {"pulses": most} if train.pulses > most else {}
