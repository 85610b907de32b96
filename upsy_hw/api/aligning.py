"""`align`: another recorder's clock as the session's, from the sync pulses that both have."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upsy_hw.api.loading import Sessions, as_dataset
from upsy_hw.measures.alignment.clock_map import fit_clock, rms
from upsy_hw.measures.alignment.matching import Trains, match_pulses, without_bounces
from upsy_hw.model.errors import InputError
from upsy_hw.records.items import Floats
from upsy_hw.reports.display import Block, Displayed
from upsy_hw.reports.events.choosing import Chosen, Logs
from upsy_hw.tables.export import write_csv
from upsy_hw.tables.times import as_times, read_times

MAX_PULSES = 1_000_000
MOSTLY = 0.99


class Alignment(Displayed):
    """A map between a recorder's clock and a session's, as `align` gives it.

    Attributes:
        rate: The recorder's units in one of the session's seconds.
        matched: How many pulses both have.
        span_s: The first and the last of those, on the session's clock. Beyond them nothing checks
            the map, and it goes on at the mean rate.
        residual_s: The root mean square of its errors, at pulses that it was not made from.
        worst_s: The largest of those errors.
    """

    def __init__(self, session_s: Floats, recorded: Floats) -> None:
        trains = Trains(without_bounces(session_s), without_bounces(recorded))
        pairs = match_pulses(trains)
        ours_s = trains.ours[pairs.ours]
        self._clock, errors_s = fit_clock(trains.theirs[pairs.theirs], ours_s)
        self._pulses = {"session": len(session_s), "recorder": len(recorded)}
        self.rate = 1 / self._clock.slope
        self.matched = len(ours_s)
        self.span_s = float(ours_s[0]), float(ours_s[-1])
        self.residual_s = rms(errors_s)
        self.worst_s = float(np.abs(errors_s).max())

    def to_session(self, times: ArrayLike) -> Floats:
        """The recorder's times, in its own unit, as seconds on the session's clock."""
        return self._clock(np.asarray(times, float))

    def to_recorder(self, times_s: ArrayLike) -> Floats:
        """The session's times, such as `events.time_s`, in the recorder's unit and on its clock."""
        return self._clock.inverse()(np.asarray(times_s, float))

    def to_dict(self) -> dict[str, Any]:
        """What `upsy align --json` prints."""
        return {
            "matched": self.matched,
            "pulses": self._pulses,
            "span_s": list(self.span_s),
            "rate": self.rate,
            "session_start": float(self.to_recorder(0.0)),
            "straight": len(self._clock.knots) == 1,
            "residual_s": self.residual_s,
            "worst_s": self.worst_s,
        }

    def _blocks(self) -> list[Block]:
        found, (first_s, last_s) = self.to_dict(), self.span_s
        return [
            f"Matched {self.matched:,} pulses, of the session's {self._pulses['session']:,} and "
            f"the recorder's {self._pulses['recorder']:,}, from {first_s:.1f} to {last_s:.1f} s.",
            f"The recorder read {found['session_start']:.6f} at the session's start, and counts "
            f"{self.rate:.9g} in a second.",
            "" if found["straight"] else "The clocks wander, so the map bends to follow them.",
            f"Residual error: {1000 * self.residual_s:.3f} ms (root mean square), and "
            f"{1000 * self.worst_s:.3f} ms at worst.",
        ]


def align(
    session: Sessions,
    pulses: ArrayLike | str | PathLike[str],
    *,
    event: str | None = None,
    column: str | None = None,
) -> Alignment:
    """Map another recorder's clock onto a session's, from the sync pulses that both have.

    Pulses may be missing or spurious on either side, and the clocks may drift and start apart.

    Args:
        session: One session: its folder, or what `run`, `load` or `import_table` gave.
        pulses: When the recorder saw each pulse begin, in any unit, such as samples or frames.
            They may be in a table's file, a file with a number a line, or a .npy file.
        event: The session's event that is the pulse. By default, the one with "sync" in its name.
        column: The file's column that has the times, if it has several.

    Raises:
        InputError: The pulses match the session's in no way, or in more than one.

    Example:
        clock = upsy_hw.align("runs/monday", pulse_samples)
        spikes_s = clock.to_session(spike_samples)
    """
    sessions = as_dataset(session).sessions
    if len(sessions) > 1:
        raise InputError(
            f"These are {len(sessions)} sessions, each with its own clock. Give one, such as "
            f"{sessions[0].folder}."
        )
    logs = Logs(sessions)
    (log,), chosen = logs.each, logs.choose(event) if event else _sync_event(logs)
    if isinstance(pulses, str | PathLike):
        recorded = read_times(Path(pulses).expanduser(), column).values
    else:
        recorded = as_times(pulses, "The pulses")
    if len(recorded) > MAX_PULSES:
        raise InputError(
            f"The recorder has more than the limit of {MAX_PULSES:,} pulses. Give the time of each "
            "rising edge, and not the channel's samples."
        )
    return Alignment(log.time_s[chosen.among(log)], recorded[~np.isnan(recorded)])


def convert(alignment: Alignment, path: Path, column: str | None, out: Path) -> dict[str, Any]:
    """Write a recorder's file of times again, with each on the session's clock as well."""
    if out.suffix.lower() != ".csv":
        raise InputError(f"{out} would hold a table. Give --out a name that ends in .csv.")
    times = read_times(path, column, "--times-column")
    times_s, (first_s, last_s) = alignment.to_session(times.values), alignment.span_s
    outside = int(np.count_nonzero((times_s < first_s) | (times_s > last_s)))
    if outside > MOSTLY * len(times_s):
        raise InputError(
            f"Almost all the times in {path} lie before or after the matched pulses. They must be "
            "in the unit and on the clock of the recorder's pulses."
        )
    write_csv(out, *times.beside("session_time_s", times_s.round(9)))
    return {"file": out, "rows": len(times_s), "extrapolated": outside}


def _sync_event(logs: Logs) -> Chosen:
    pulses = (each for each in logs.counts if each.kind in ("note", "event"))
    found = [each for each in pulses if "sync" in f"{each.name}".lower()]
    if not found:
        raise InputError(
            "The session has no sync pulses. A rig gives them if its file has [sync]. In an "
            "imported log, name their event with --event."
        )
    if len(found) > 1:
        names = ", ".join(str(each.name) for each in found)
        raise InputError(f"The session has several kinds of sync pulse: {names}. Give --event.")
    return found[0]
