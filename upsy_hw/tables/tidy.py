"""Sessions as one tidy table with a row an item, which every export holds."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from upsy_hw.model.time import to_s
from upsy_hw.records.folder import Record

EXPORT_VERSION = 1


_DURATION = r"P(?=.)([\d.]+Y)?([\d.]+M)?([\d.]+W)?([\d.]+D)?"


class Animal(Struct, frozen=True):
    """What NWB wants to know of a subject, and a session does not hold."""

    species: str | None = None
    sex: Literal["M", "F", "U", "O"] = "U"
    age: Annotated[str, Meta(pattern=f"^{_DURATION}(/({_DURATION})?)?$")] | None = None


class Field(NamedTuple):
    name: str
    type: str
    meaning: str


_BEFORE_PARAMETERS = (
    Field("subject", "string", "The subject's name."),
    Field("group", "string", "The subject's group, if it has one."),
    Field("session", "string", "The session's folder."),
    Field("item", "int64", "The item's place in its session, from 0."),
)
_AFTER_PARAMETERS = (
    Field("difficulty", "double", "The item's difficulty, from its parameters alone."),
    Field("onset_s", "double", "When the stimulus appeared, in seconds on the session's clock."),
    Field("action", "string", "The button of the last answer."),
    Field("latency_s", "double", "Seconds from onset to answer; the mean, if there were several."),
    Field("score", "double", "The item's result. Chance scores 0, and above 0 counts as correct."),
    Field("rewards", "double", "The sum of the rewards given during the item."),
    Field(
        "status",
        "string",
        "answered; unanswered (time ran out); missing (an imported row with no answer); "
        "void (spoiled by a fault); or stopped. Only the first two have a score.",
    ),
    Field("scored", "bool", "False for correction trials and others that no estimate may use."),
    Field("weight", "double", "The item's probability in its class over that of choosing it."),
    Field("task", "string", "The task class."),
    Field("via", "string", "The interface."),
)


class Tidy:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._parameters: dict[str, set[type]] = {}
        for record in records:
            for outcome in record.outcomes:
                for name, value in outcome.parameters.items():
                    self._parameters.setdefault(name, set()).add(type(value))
        own = [_parameter_field(name, types) for name, types in self._parameters.items()]
        self.fields = [*_BEFORE_PARAMETERS, *own, *_AFTER_PARAMETERS]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A value for each field, or None where the record does not have it."""
        for record in self._records:
            manifest, session = record.manifest, record.folder.as_posix()
            subject, imported = manifest.subjects[0], "import" in manifest.origin
            for outcome in record.outcomes:
                yield (
                    subject.name,
                    subject.group,
                    session,
                    outcome.item,
                    *map(outcome.parameters.get, self._parameters),
                    None if imported and not outcome.parameters else outcome.difficulty,
                    None if outcome.onset_ns is None else to_s(outcome.onset_ns),
                    outcome.action,
                    None if outcome.latency_ns is None else to_s(outcome.latency_ns),
                    outcome.score if outcome.status in ("answered", "unanswered") else None,
                    None if imported else outcome.rewards,
                    outcome.status,
                    outcome.scored,
                    outcome.weight,
                    manifest.task.name,
                    manifest.interfaces[outcome.interface].via,
                )

    def columns(self) -> Iterator[tuple[Field, Sequence[Any]]]:
        by_column = list(zip(*self.rows(), strict=True)) or [() for _ in self.fields]
        for field, values in zip(self.fields, by_column, strict=True):
            if field.type == "string":
                yield field, [None if value is None else str(value) for value in values]
            else:
                yield field, values


def _parameter_field(name: str, types: set[type]) -> Field:
    narrowest: dict[str, set[type]] = {"bool": {bool}, "int64": {int}, "double": {int, float}}
    fitting = (kind for kind, held in narrowest.items() if types - {type(None)} <= held)
    taken = any(field.name == name for field in _BEFORE_PARAMETERS + _AFTER_PARAMETERS)
    meaning = f'The item\'s parameter "{name}", as its task class defines it.'
    return Field(f"item_{name}" if taken else name, next(fitting, "string"), meaning)
