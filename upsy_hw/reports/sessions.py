"""What sessions say without statistics: names, counts, incidents and caveats."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from os.path import commonpath
from typing import Any

import numpy as np

from upsy_hw.model.record import Logged
from upsy_hw.model.time import to_s
from upsy_hw.model.traits import Traits
from upsy_hw.records.items import ItemTable
from upsy_hw.records.pooling import shared
from upsy_hw.records.session import FATES, Session

MAX_NOTES = 20
VERDICTS = ("correct", "wrong", "ties")
"""The counts that only a class with a score has."""


def facts(items: ItemTable, *, has_score: bool = True) -> dict[str, Any]:
    """Names and counts, from all the rows. What differs among the sessions is null."""
    sessions = items.sessions
    folders = [session.folder for session in sessions]
    counts = {name: int(np.count_nonzero(rows)) for name, rows in items.counted().items()}
    related = len({folder.anchor for folder in folders}) == 1
    return {
        "session": (commonpath(folders) or ".") if related else None,
        "task": shared(session.manifest.task.name for session in sessions),
        "subject": shared(items.names),
        "via": shared(via for session in sessions for via in session.vias),
        "seed": shared(session.manifest.seed for session in sessions),
        "sessions": len(sessions),
        "subjects": len(items.names),
        **counts,
        **({} if has_score else dict.fromkeys(VERDICTS)),
        "rewards": {fate: sum(session.rewards[fate] for session in sessions) for fate in FATES},
        "ended": shared(session.end and session.end.ended for session in sessions),
    }


def set_apart(counts: Mapping[str, Any], traits: Traits) -> list[str]:
    """Why some of the items are not scored."""
    notes, but = [], " but the class's own statistics" if traits.statistics else ""
    if counts["anticipated"]:
        notes.append(
            f"{counts['anticipated']} of the items were answered in under "
            f"{traits.least_latency_s:g} s. Such anticipations enter no estimate{but}."
        )
    if counts["unscored"]:
        notes.append(
            f"{counts['unscored']} of the items enter no estimate{but}: they were correction "
            "trials, were set aside by the task, or came before the time limit had settled."
        )
    return notes


def logged_events(sessions: Sequence[Session]) -> dict[str, Any]:
    """For imported logs with no items: each state and event with its count, commonest first."""
    if any(len(session) or not session.is_imported for session in sessions):
        return {}
    counts: Counter[tuple[str, str]] = Counter()
    seconds = 0.0
    for session in sessions:
        last_ns = 0
        for entry in session.record().entries():
            if type(entry) is Logged and entry.kind in ("state", "event"):
                counts[entry.kind, entry.name] += 1
                last_ns = max(last_ns, entry.time_ns)
        seconds += max(session.duration_s, to_s(last_ns))
    events = [
        {"kind": kind, "name": name, "count": n, "per_min": 60 * n / seconds if seconds else None}
        for (kind, name), n in counts.most_common()
    ]
    return {"events": events, "minutes": seconds / 60}


def incidents(sessions: Sequence[Session]) -> list[str]:
    """Faults, warnings and records with no end. Each is told once, with where it happened."""
    places = defaultdict(list)
    for session in sessions:
        if session.end is None:
            texts = ["The record has no end: the session is still running, or was killed."]
        else:
            reason = session.end.reason
            if session.end.ended == "task" and reason:
                reason = f"The task ended the session: {reason.rstrip('.')}."
            texts = [reason, *session.end.indicators.get("warnings", ())]
        if session.rewards["jammed"]:
            texts.append("The dispenser jammed. A subject that goes unpaid may stop trying.")
        for text in filter(None, texts):
            places[text].append(session.folder)
    notes = []
    for text, (first, *others) in places.items():
        place = f"{first} and {len(others)} more" if others else first
        notes.append(f"{place}: {text}" if len(sessions) > 1 else text)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more notes on sessions are left out."]
    return notes


def procedure_of(session: Session, interface: int) -> dict[str, Any]:
    """Its name and its own figures, which it keeps apart for each interface."""
    own = dict(session.end.indicators) if session.end else {}
    own.pop("warnings", None)
    if "interfaces" in own:
        own |= own.pop("interfaces")[interface]
    return {"name": session.manifest.procedure.name, **own}


def caveats(items: ItemTable) -> list[str]:
    """Where sessions of one class are not the plain sample of it that the estimates assume."""
    notes, sessions = [], items.sessions
    manifests = [session.manifest for session in sessions]
    if any(session.is_part for session in sessions):
        notes.append("Settings were changed in mid-session. These are the items under one set.")
    if any(session.is_training for session in sessions):
        notes.append(
            "A training stage may give only part of the class. "
            "For Ψ, measure the sessions of the last stage."
        )
    if any("list" in manifest.procedure.settings for manifest in manifests):
        notes.append("Items came from a list, so Ψ is the mean over that list, not over the class.")
    if any(session.is_yoked_to_table for session in sessions):
        notes.append("Items came from a table, so Ψ is the mean over those, not over the class.")
    if len({m.task.sha256 for m in manifests if m.task.file}) > 1:
        notes.append(
            "The task's source differs among these sessions, but not its version. If the change "
            "made another test, raise the version in its traits."
        )
    if any(
        "precision" in s.manifest.procedure.settings and s.end and s.end.ended != "precision"
        for s in sessions
    ):
        notes.append("A session ended before it had reached the precision asked for.")
    cut = np.count_nonzero(items.cut_off & items.has_status("answered") & (items.detection == 0))
    if cut and not manifests[0].task.timed:
        notes.append(
            f"The time limit cut off {cut} of the items after their first answer, and they have "
            "their score at that moment. If that was not meant, raise --time-limit."
        )
    if len(vias := {"+".join(session.vias) for session in sessions}) > 1:
        notes.append(
            f"Sessions through {', '.join(sorted(vias))} are pooled. Part them with --by via."
        )
    draws = [(s.subject, s.manifest.seed) for s in sessions if s.manifest.seed is not None]
    if len(set(draws)) < len(draws):
        notes.append(
            "A subject had the same seed, and so the same items, more than once. "
            "The intervals count each repeat as new, and may be too narrow."
        )
    return notes
