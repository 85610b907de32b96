"""Sorting sessions into those that may be pooled, and what their records say without statistics."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from os.path import commonpath
from typing import Any, NamedTuple, Self, TypeVar

from upsy_hw.measures.items import GIVEN, subject_of
from upsy_hw.measures.psychophysics.weber import graded_by_ratio
from upsy_hw.records.folder import Record

T = TypeVar("T")

MAX_NOTES = 20
NO_GROUP = "(no group)"
_DRAW_SETTINGS = ("m", "n", "draw", "ties")
"""Those of `number` that say only how often each pair of counts comes."""


def group_of(record: Record) -> str:
    return record.manifest.subjects[0].group or NO_GROUP


def vias_of(record: Record) -> list[str]:
    """The interfaces that were offered, with their options where the names alone are alike."""
    offered = [interface for interface in record.manifest.interfaces if interface.seat == 0]
    if len({interface.via for interface in offered}) == len(offered):
        return [interface.via for interface in offered]
    return [
        f"{each.via}:{','.join(f'{k}={v}' for k, v in each.options.items())}".rstrip(":")
        for each in offered
    ]


def split(records: Iterable[Record], key: Callable[[Record], T]) -> dict[T, list[Record]]:
    parts = defaultdict(list)
    for record in records:
        parts[key(record)].append(record)
    return dict(parts)


class _Variant(NamedTuple):
    """What tells task classes of one name apart."""

    settings: dict[str, Any]
    imported: bool
    """The items are a table's, whoever met them, and were not drawn from the class."""

    @classmethod
    def of(cls, record: Record) -> Self:
        task, origin = record.manifest.task, record.manifest.origin
        imported = "import" in origin or origin.get("yoke", {}).get("procedure") == "import"
        unused = _DRAW_SETTINGS if imported and task.name == "number" else ()
        return cls({k: v for k, v in task.settings.items() if k not in unused}, imported)

    def repeats(self, table: Self) -> bool:
        """Whether this is of subjects yoked to a table of counts, on the table's own terms."""
        return (
            self.imported
            and table.imported
            and table.settings.items() < self.settings.items()
            and graded_by_ratio("number", self.settings)
        )

    def label(self, name: str, namesakes: Sequence[Self]) -> str:
        peers = [other.settings for other in namesakes if other.imported == self.imported]
        marks = ["imported items"] if self.imported and len(peers) < len(namesakes) else []
        marks += [
            f"{key}={value}"
            for key, value in self.settings.items()
            if any(key not in other or other[key] != value for other in peers)
        ]
        return f"{name} ({', '.join(marks)})" if marks else name


def by_class(records: Sequence[Record]) -> dict[str, list[Record]]:
    """Other settings make another class. A label gives those that tell namesakes apart."""
    classes = defaultdict(list)
    for name, namesakes in sorted(split(records, lambda r: r.manifest.task.name).items()):
        variants = [_Variant.of(record) for record in namesakes]
        if name == "number":
            variants = _join_followers(variants)
        distinct = _distinct(variants)
        labels = [variant.label(name, distinct) for variant in distinct]
        for record, variant in zip(namesakes, variants, strict=True):
            classes[labels[distinct.index(variant)]].append(record)
    return dict(classes)


def _join_followers(variants: Sequence[_Variant]) -> list[_Variant]:
    """A table has few settings, so it takes its followers' if they all had the same."""
    distinct, joined = _distinct(variants), []
    for variant in variants:
        followers = [other for other in distinct if other.repeats(variant)]
        joined.append(followers[0] if len(followers) == 1 else variant)
    return joined


def _distinct(variants: Iterable[_Variant]) -> list[_Variant]:
    """By equality, since settings cannot be hashed, and 1 and 1.0 are one setting."""
    distinct = []
    for variant in variants:
        if variant not in distinct:
            distinct.append(variant)
    return distinct


def share_a_curve(records: Sequence[Record]) -> bool:
    """Whether they are comparisons of counts that differ only in how often each pair came."""
    tasks = [record.manifest.task for record in records]
    if not all(graded_by_ratio(task.name, task.settings) for task in tasks):
        return False
    settings = {pair for t in tasks for pair in t.settings.items() if pair[0] not in _DRAW_SETTINGS}
    return len(settings) == len(dict(settings))


def shared(values: Iterable[T]) -> T | None:
    """The value that all have, if there is one."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def facts(records: Sequence[Record]) -> dict[str, Any]:
    """Names and counts. What differs among the sessions is null."""
    tally = Counter((o.status, o.scored, o.score > 0) for r in records for o in r.outcomes)
    given = {kind: n for kind, n in tally.items() if kind[0] in GIVEN}
    folders = [record.folder for record in records]
    related = len({folder.anchor for folder in folders}) == 1
    return {
        "session": (commonpath(folders) or ".") if related else None,
        "task": shared(record.manifest.task.name for record in records),
        "subject": shared(map(subject_of, records)),
        "via": shared(via for record in records for via in vias_of(record)),
        "seed": shared(record.manifest.seed for record in records),
        "sessions": len(records),
        "subjects": len(set(map(subject_of, records))),
        "items": sum(given.values()),
        "correct": sum(n for (_, _, right), n in given.items() if right),
        "unanswered": sum(n for kind, n in tally.items() if kind[0] in ("unanswered", "missing")),
        "unscored": sum(n for (_, scored, _), n in given.items() if not scored),
        "void": sum(n for kind, n in tally.items() if kind[0] == "void"),
        "ended": shared(record.end and record.end.ended for record in records),
    }


def incidents(records: Sequence[Record]) -> list[str]:
    """Faults, warnings and records with no end. Each is told once, with where it happened."""
    places = defaultdict(list)
    for record in records:
        if record.end is None:
            texts = ["The record has no end: the session is still running, or was killed."]
        else:
            texts = [record.end.reason, *record.end.indicators.get("warnings", ())]
        for text in filter(None, texts):
            places[text].append(record.folder)
    notes = []
    for text, (first, *others) in places.items():
        place = f"{first} and {len(others)} more" if others else first
        notes.append(f"{place}: {text}" if len(records) > 1 else text)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more notes on sessions are left out."]
    return notes


def procedure_of(record: Record, interface: int) -> dict[str, Any]:
    """Its name and its own figures, which it keeps apart for each interface."""
    own = dict(record.end.indicators) if record.end else {}
    own.pop("warnings", None)
    if "interfaces" in own:
        own |= own.pop("interfaces")[interface]
    return {"name": record.manifest.procedure.name, **own}


def caveats(records: Sequence[Record]) -> list[str]:
    """Where sessions of one class are not the plain sample of it that the estimates assume."""
    notes = []
    manifests = [record.manifest for record in records]
    if training := sum(bool(m.origin.get("schedule", {}).get("training")) for m in manifests):
        notes.append(
            f"Training stages ({training} of the sessions) may give only part of the class. "
            "For Ψ, measure the sessions of the last stage."
        )
    if any("list" in manifest.procedure.settings for manifest in manifests):
        notes.append("Items came from a list, so Ψ is the mean over that list, not over the class.")
    if any(m.origin.get("yoke", {}).get("procedure") == "import" for m in manifests):
        notes.append("Items came from a table, so Ψ is the mean over those, not over the class.")
    if len({m.task.sha256 for m in manifests if m.task.file}) > 1:
        notes.append("The task's source differs among these sessions. It may not be one test.")
    if any(
        "precision" in r.manifest.procedure.settings and r.end and r.end.ended != "precision"
        for r in records
    ):
        notes.append("A session ended before it had reached the precision asked for.")
    untimed = (record for record in records if not record.manifest.task.timed)
    if cut := sum(o.cut_off and o.status == "answered" for r in untimed for o in r.outcomes):
        notes.append(
            f"The time limit cut off {cut} of the items after their first answer, and they have "
            "their score at that moment. If that was not meant, raise --time-limit."
        )
    if len(vias := {"+".join(vias_of(record)) for record in records}) > 1:
        notes.append(
            f"Sessions through {', '.join(sorted(vias))} are pooled. Part them with --by via."
        )
    memberships = Counter(name for name, _ in {(subject_of(r), group_of(r)) for r in records})
    if several := sorted(name for name, groups in memberships.items() if groups > 1):
        notes.append(
            f"A name in several groups is taken as one subject ({len(several)} in all, such as "
            f'"{several[0]}"). Part them with --by group.'
        )
    draws = [
        (subject_of(record), record.manifest.seed)
        for record in records
        if record.manifest.seed is not None
    ]
    if len(set(draws)) < len(draws):
        notes.append(
            "A subject had the same seed, and so the same items, more than once. "
            "The intervals count each repeat as new, and may be too narrow."
        )
    return notes
