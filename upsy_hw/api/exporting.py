"""`upsy export`, and what an NWB file is told of a subject beyond its sessions' records."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from upsy_hw.lab.subjects.day import lab_zone, now
from upsy_hw.lab.subjects.history import History
from upsy_hw.lab.subjects.profile import Subject, find_subject
from upsy_hw.lab.subjects.weights import dated_weights, parse_weight
from upsy_hw.model.errors import InputError
from upsy_hw.records.dataset import Dataset
from upsy_hw.records.details import dated
from upsy_hw.records.pooling import shared
from upsy_hw.records.session import Session
from upsy_hw.records.source import source_of
from upsy_hw.tables import export as exports
from upsy_hw.tables.export import About

_DURATION = r"P(?=.)([\d.]+Y)?([\d.]+M)?([\d.]+W)?([\d.]+D)?"
_DANDI_SPECIES = r"[A-Z][a-z]* [a-z]+|http://purl\.obolibrary\.org/obo/NCBITaxon_\d+"
_LATIN = {
    "mouse": "Mus musculus",
    "rat": "Rattus norvegicus",
    "pigeon": "Columba livia",
    "human": "Homo sapiens",
    "person": "Homo sapiens",
    "dog": "Canis familiaris",
    "rhesus": "Macaca mulatta",
    "zebra finch": "Taeniopygia guttata",
    "zebrafish": "Danio rerio",
}
"""Only the words that mean one species in a lab. A crow or a monkey may be one of many."""


class Told(Struct, frozen=True, kw_only=True):
    """What the user says for an NWB file. It outranks what is found elsewhere."""

    species: str | None = None
    sex: Literal["M", "F", "U", "O"] | None = None
    age: str | None = None
    weight: str | None = None
    experimenter: tuple[str, ...] = ()
    started: str | None = None

    def __post_init__(self) -> None:
        if self.age and not re.fullmatch(f"{_DURATION}(/({_DURATION})?)?", self.age):
            raise InputError(
                f'--age "{self.age:.80}" is not a duration. Write P90D for 90 days, P3Y for three '
                "years, or P1Y/P5Y for a range."
            )


class Exported(NamedTuple):
    files: list[Path]
    rows: int
    notes: list[str]


def export(dataset: Dataset, format: str, out: Path, table: str, told: Told) -> Exported:
    if format != "nwb":
        if given := [f"--{name}" for name in told.__struct_fields__ if getattr(told, name)]:
            raise InputError(f"Only --format nwb takes {', '.join(given)}.")
        return Exported(*exports.export(dataset, format, out, table), notes=[])
    about = _about(dataset.sessions, told)
    notes = list(about.remarks)
    if not re.fullmatch(_DANDI_SPECIES, about.species or ""):
        notes.append('DANDI takes no file without a species in Latin: --species "Mus musculus".')
    return Exported(*exports.export(dataset, format, out, table, about), notes)


def _about(sessions: Sequence[Session], told: Told) -> About:
    def imported(key: str) -> str | None:
        sources = (source_of(session.manifest) for session in sessions)
        return shared(source.about.get(key) if source else None for source in sources)

    started, remarks = _start(sessions, told.started)
    subjects = [_registered(session) for session in sessions]
    species = told.species or shared(each.species if each else None for each in subjects)
    species = (species or imported("species") or "").strip()
    weight = _in_grams(parse_weight(told.weight)) if told.weight else imported("weight")
    if not weight and len({session.subject for session in sessions}) == 1 and subjects[0]:
        weights = [w for w in dated_weights(History(subjects[0])) if w[0] <= started.date()]
        if weights:
            day, weighed = weights[-1]
            weight = _in_grams(weighed.weight_g)
            remarks.append(f"The weight, {weight}, is that of {day}.")
    if len(sessions) > 1:
        remarks.append(f"{len(sessions)} sessions are laid end to end from the earliest start.")
    return About(
        started=started,
        species=_LATIN.get(species.casefold(), species) or None,
        sex=told.sex or imported("sex") or "U",
        age=told.age or imported("age"),
        weight=weight,
        experimenters=told.experimenter or list(filter(None, [imported("experimenter")])),
        remarks=remarks,
    )


def _registered(session: Session) -> Subject | None:
    """A name alone is not enough: another lab's m1 is not this lab's."""
    return find_subject(session.name) if session.manifest.subjects[0].registered else None


def _in_grams(weight_g: float) -> str:
    return f"{weight_g:f}".rstrip("0").rstrip(".") + " g"


def _start(sessions: Sequence[Session], typed: str | None) -> tuple[datetime, list[str]]:
    """The earliest real start, and what a reader must know of it."""
    known = sorted(filter(dated, sessions), key=lambda session: session.started)
    if typed:
        start, has_time = _parse_start(typed), ":" in typed
        if known and not known[0].is_imported:
            raise InputError(f"{known[0].folder} has its own start. Leave out --started.")
    elif known:
        first = known[0]
        start, has_time = datetime.fromisoformat(first.manifest.started), dated(first) == "time"
    else:
        raise InputError(
            "NWB needs to know when the session began, and the imported file does not say. Give "
            "--started 2024-03-01T09:30, or import the file again with --column date=NAME."
        )
    remarks = [] if has_time else ["Only the day is known, so the start is given as its midnight."]
    if start.tzinfo is None:
        start = start.replace(tzinfo=(zone := lab_zone()))
        remarks.append(
            f"The start has no time zone of its own, and is taken to be in {zone.key}. "
            f"For another, give --started {start:%Y-%m-%dT%H:%M:%S}+01:00."
        )
    if start > now():
        raise InputError(f"The start, {start.isoformat()}, is in the future. Give --started.")
    return start, remarks


def _parse_start(typed: str) -> datetime:
    try:
        return datetime.fromisoformat(typed.strip())
    except ValueError:
        raise InputError(
            f'--started "{typed:.80}" is not a date and time. Write 2024-03-01T09:30, with the '
            "offset from UTC if it is not the lab's: 2024-03-01T09:30+01:00."
        ) from None
