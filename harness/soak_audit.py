"""Holds one soaked session's record and ledger against what happened at the pins."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, isclose

from harness.ordeal import OUTPUTS, Observations
from upsy_hw.lab.subjects.profile import Limits
from upsy_hw.model.events import Fault, Note, Paid, Play, Pressed, Pulse, Reward, Started
from upsy_hw.model.record import Entry, OperatorAct
from upsy_hw.model.time import to_ns, to_s

MATCH_S = 0.02
"""How far a recorded time may be from its edge. No two edges of a channel are this close."""
STOP_S = 0.3
HEARTBEAT_S = 0.75
"""A board that cannot be reached stops by itself, this much later."""
ENDINGS = {
    "longest session": "time limit",
    "pressed nothing": "idle limit",
    "in this session": "reward limit",
    "jammed": "jams",
    "chattering": "chatter",
    "adapter died": "the adapter's death",
    "not found again": "a lost board",
}


@dataclass
class Evidence:
    entries: list[Entry]
    seen: Observations
    limits: Limits
    ledger_total: float

    def of(self, kind: type) -> list:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def notes(self, topic: str) -> list[Note]:
        return [note for note in self.of(Note) if note.topic == topic]

    @cached_property
    def links(self) -> list[Note]:
        return self.notes("link")

    @cached_property
    def recoveries(self) -> list[Note]:
        return self.notes("board")

    def pin_time_s(self, time_ns: int) -> float:
        note = _latest(self.links, time_ns)
        return note.data["host_time_s"] + to_s(time_ns - note.time_ns)

    def leeway_s(self, time_ns: int) -> float:
        """With what the record allows for a slow first probe, and a rate not yet measured."""
        began_ns = _latest([self.links[0], *self.recoveries], time_ns).time_ns
        link = _latest(self.links, time_ns).data
        drift_s = link["clock_uncertainty_ppm"] / 1e6 * min(to_s(time_ns - began_ns), 30)
        return max(MATCH_S, link["round_trip_ms"] / 2000) + drift_s


def _latest(notes: list[Note], time_ns: int) -> Note:
    return notes[max(bisect_right(notes, time_ns, key=lambda note: note.time_ns) - 1, 0)]


def audit(evidence: Evidence, tally: Counter[str]) -> tuple[list[str], float]:
    """The problems, and the longest that an output stayed on after a stop that could reach it."""
    if not evidence.links:
        pulses = [edge for edge in evidence.seen.rises if edge[1] in OUTPUTS]
        return ["a pulse came in a session that never began" for _ in pulses], 0.0
    end = evidence.entries[-1]
    cause = next((name for words, name in ENDINGS.items() if words in end.reason), end.ended)
    tally[f"ended by {cause}"] += 1
    problems = [*_match_edges(evidence, tally), *_check_amounts(evidence, tally)]
    problems += [*_check_jams(evidence), *_check_chatter(evidence, tally)]
    if cause == "fault":
        problems.append(f"no mishap explains its end: {end.reason}")
    slowest_s = 0.0
    for what, start_s, until_s in _stops(evidence, cause):
        late_s = max((t - start_s for t in evidence.seen.falls if start_s < t < until_s), default=0)
        cut_off = any(a < start_s + STOP_S and start_s < b + 1 for a, b in evidence.seen.outages)
        tally["stops"] += 1
        slowest_s = slowest_s if cut_off else max(slowest_s, late_s)
        if late_s > STOP_S + HEARTBEAT_S * cut_off:
            problems.append(f"an output was on {late_s:.3f} s after the {what} at {start_s:.3f} s")
    return problems, slowest_s


def _stops(evidence: Evidence, cause: str) -> Iterator[tuple[str, float, float]]:
    """The spans in which no output may be on: each one's cause, start and end."""
    orders, pin_time_s = evidence.seen.orders, evidence.pin_time_s
    for start_s, act in orders:
        if act in ("stop", "pause"):
            resumes = (t for t, later in orders if t > start_s and later == "resume")
            yield act, start_s, next(resumes, inf) if act == "pause" else inf
    if cause == "time limit":
        yield cause, pin_time_s(to_ns(60 * evidence.limits.minutes)), inf
    elif cause == "idle limit":
        yield cause, pin_time_s(evidence.of(OperatorAct)[-1].time_ns), inf
    elif cause == "jams":
        jams = [paid for paid in evidence.of(Paid) if paid.fate == "jammed"]
        yield "third jam", pin_time_s(jams[-1].time_ns), inf


def _match_edges(evidence: Evidence, tally: Counter[str]) -> Iterator[str]:
    """Each edge is in the record, unless the record says that it could not see just then."""
    pin_time_s, unrecorded = evidence.pin_time_s, list(evidence.seen.rises)
    recoveries = [note.time_ns for note in evidence.recoveries]
    blind = [(0.0, pin_time_s(0)), (pin_time_s(evidence.entries[-1].time_ns), inf)]
    cued: dict[int, str] = {}
    for entry in evidence.entries:
        match entry:
            case Pressed(button=name) | Note(topic="chatter", data={"button": name}):
                channel = f"contact.{name}"
            case Note(topic="sensor", data={"name": name}):
                channel = f"contact.{name}"
            case Note(topic="pulse", data={"output": channel}):
                pass
            case Pulse(cue=cue, output=output):
                cued[cue] = output
                continue
            case Play(cue=cue):
                cued[cue] = "speaker"
                continue
            case Started(cue=cue):
                channel = cued[cue]
            case Fault() if "turned all off" not in entry.reason:
                back_ns = next((t for t in recoveries if t > entry.time_ns), None)
                back_s = inf if back_ns is None or entry.fatal else pin_time_s(back_ns)
                blind.append((pin_time_s(entry.time_ns), back_s))
                continue
            case _:
                continue
        time_s, match_s = pin_time_s(entry.time_ns), evidence.leeway_s(entry.time_ns)
        near = (e for e in unrecorded if e[1] == channel and abs(e[0] - time_s) < match_s)
        if edge := next(near, None):
            unrecorded.remove(edge)
            tally[f"{_kind(channel)} recorded"] += 1
        else:
            yield f"{channel} at {time_s:.3f} s is in the record but not the pins"
    for time_s, channel in unrecorded:
        tally[f"{_kind(channel)} in a fault or between sessions"] += 1
        if not any(start - MATCH_S <= time_s <= end + MATCH_S for start, end in blind):
            yield f"{channel} at {time_s:.3f} s is in the pins but not the record"


def _kind(channel: str) -> str:
    named = {"contact.chute": "drops", "laser": "trains", "speaker": "sounds"}
    return named.get(channel, "pulses" if channel in OUTPUTS else "presses")


def _check_amounts(evidence: Evidence, tally: Counter[str]) -> Iterator[str]:
    rewards, fates = {reward.id: reward for reward in evidence.of(Reward)}, evidence.of(Paid)
    if sorted(paid.id for paid in fates) != list(rewards):
        yield "a reward has no fate, or two"
        return
    noted = Counter(note.data["reward"] for note in evidence.notes("pulse"))
    certain = doubtful = counted = 0.0
    for paid in fates:
        amount, pulses = rewards[paid.id].amount, noted[paid.id]
        if amount < 0:
            continue
        tally[
            "rewards cut short" if paid.fate == "refused" and pulses else f"rewards {paid.fate}"
        ] += 1
        due = paid.given if paid.fate == "refused" else amount
        if pulses > due or (pulses < due and paid.fate != "unknown"):
            yield f"reward {paid.id} is {paid.fate} and came to {due:g}, with {pulses} pulses"
        certain, doubtful = certain + pulses, doubtful + due - pulses
        counted += amount if paid.fate in ("paid", "unknown") else paid.given
    at_pins = Counter(channel for _, channel in evidence.seen.rises)
    if not certain <= at_pins["reward"] <= certain + doubtful:
        yield f"the pins gave {at_pins['reward']} pulses, and the record {certain:g}"
    total = evidence.ledger_total
    if not isclose(total, counted):
        yield f"the ledger has {total:g} pellets, and the record {counted:g}"
    if not at_pins["contact.chute"] <= total <= evidence.limits.reward_per_session:
        yield f"the ledger has {total:g} pellets: over the limit, or fewer than dropped"


def _check_jams(evidence: Evidence) -> Iterator[str]:
    rewards = {reward.id for reward in evidence.of(Reward) if reward.amount > 0}
    fates = [paid.fate for paid in evidence.of(Paid) if paid.id in rewards]
    run = "".join(fate[0] for fate in fates if fate in ("paid", "jammed"))
    if "jjjj" in run or ("jjj" in run and evidence.entries[-1].ended != "fault"):
        yield "the session went on after three jams in a row"


def _check_chatter(evidence: Evidence, tally: Counter[str]) -> Iterator[str]:
    """Chatter comes every 30 ms, so a run of it that the task heard is a run of close presses."""
    tally["chatter set aside"] += len(evidence.notes("chatter"))
    times_ns = [press.time_ns for press in evidence.of(Pressed)]
    for first_ns, last_ns in zip(times_ns, times_ns[14:], strict=False):
        if last_ns - first_ns < to_ns(0.45):
            yield f"chatter at {evidence.pin_time_s(first_ns):.3f} s was taken for presses"
            return
