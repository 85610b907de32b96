"""One session as the analyses take it: its manifest, its end, and a compact row for each item."""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import compress, repeat
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

import msgspec
import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Fate, Paid, Reward
from upsy_hw.model.record import ItemEnded, Manifest, SessionEnded, Status, encoder
from upsy_hw.model.time import NS_PER_S
from upsy_hw.records.folder import Record
from upsy_hw.records.migration import lacks_latencies, restore_latencies

T = TypeVar("T")

STATUSES: tuple[Status, ...] = get_args(Status)
FATES: tuple[Fate, ...] = get_args(Fate)
MAX_PLAIN_BYTES = 4000

_OFTEN_ALIKE = {
    "item": np.int32,
    "weight": np.float64,
    "scored": np.bool_,
    "cut_off": np.bool_,
    "interface": np.int16,
    "anticipated": np.bool_,
}


class _Outcome(ItemEnded, tag=ItemEnded.__struct_config__.tag):
    """With its objects left as JSON. They repeat, and few analyses look inside them."""

    parameters: msgspec.Raw = msgspec.Raw(b"{}")  # type: ignore[assignment]
    chosen: msgspec.Raw = msgspec.Raw(b"{}")  # type: ignore[assignment]
    notes: msgspec.Raw = msgspec.Raw(b"{}")  # type: ignore[assignment]
    changed: msgspec.Raw = msgspec.Raw(b"{}")  # type: ignore[assignment]


_OUTCOMES = {_Outcome, ItemEnded}
_decode_objects = msgspec.json.Decoder(dict[str, Any]).decode_lines
_check_objects = msgspec.json.Decoder(msgspec.Struct).decode_lines


@dataclass(frozen=True, eq=False)
class Session:
    """Make one with `read` or `of`. A `Dataset` settles whose it is."""

    folder: Path
    """As the user named it."""
    location: str
    """The folder's full path, which holds even after a notebook has changed its directory."""
    manifest: Manifest
    end: SessionEnded | None
    """None if the session is still running, or was killed."""
    started: datetime
    subject: str
    """Who it was. Sessions have the same text here if, and only if, they are one subject's."""
    name: str
    """The subject's name, which a subject in another group may have too."""
    individual: Hashable
    """Equal only where sessions are known to be one individual's, as a paired test needs."""
    rewards: dict[str, int]
    """How many rewards had each of the `FATES`. Penalties are not counted."""
    columns: dict[str, NDArray[Any]]
    """Read them through an `ItemTable`. Some are places in `STATUSES` and in the next fields."""
    packed_parameters: bytes
    """Read them as `parameter_lines` or `parameter_sets`. As objects they would fill the memory."""
    packed_notes: bytes
    actions: list[str | None]
    amounts: list[float]
    """The distinct sums of an item's rewards."""
    answers: dict[int, tuple[int, ...]]
    """For each row that had several answers, their latencies in nanoseconds."""
    max_weight: float
    """The largest weight that the procedure could have given an item."""
    score_set: bool
    """Whether the task set a score in any item."""
    remembers: bool
    """Whether the task used its memory in any item."""
    duration_s: float
    parts: tuple[Self, ...] = ()
    """If settings were changed while it ran, its items under each. Read them as `by_settings`."""
    is_part: bool = False

    @classmethod
    def read(cls, record: Record) -> Self:
        entries: list[Any]
        if lacks_latencies(record.manifest):
            restore_latencies(entries := list(record.entries()))
        else:
            entries = record.select(_Outcome, Reward, Paid, SessionEnded)
        outcomes = [entry for entry in entries if type(entry) in _OUTCOMES]
        end = entries[-1] if entries and type(entries[-1]) is SessionEnded else None
        try:
            session = cls.of(record.manifest, outcomes, end, record.folder, count_fates(entries))
            changes, _ = _encode_objects([outcome.changed for outcome in outcomes])
            return session if changes in (b"", b"{}") else session._with_parts(entries)
        except (ValueError, TypeError, OverflowError, msgspec.DecodeError) as error:
            raise InputError(f"{record.folder} is damaged: {error}. Restore a copy.") from error

    @classmethod
    def of(
        cls,
        manifest: Manifest,
        outcomes: Sequence[ItemEnded],
        end: SessionEnded | None = None,
        folder: Path = Path("simulated"),
        rewards: dict[str, int] | None = None,
    ) -> Self:
        """A session that need not be on any disk, such as a simulated one."""
        if not manifest.subjects:
            raise ValueError("its manifest names no subject")
        if manifest.task.score_range[0] >= manifest.task.score_range[1]:
            raise ValueError("its manifest gives no range of scores")

        by_field = list(zip(*map(structs.astuple, outcomes), strict=True)) or repeat(())
        each = dict(zip(ItemEnded.__struct_fields__, by_field, strict=False))
        if not set(each["interface"]) <= set(range(len(manifest.interfaces))):
            raise ValueError("an item names an interface that its manifest lacks")
        columns = {name: _shared(each[name], kind) for name, kind in _OFTEN_ALIKE.items()}
        columns |= {name: np.array(each[name], float) for name in ("score", "difficulty")}
        columns["latency_s"] = np.array(each["latency_ns"], float) / NS_PER_S
        columns["status"] = _shared(tuple(map(STATUSES.index, each["status"])), np.int8)
        actions, columns["action"] = encode(each["action"])
        parameter_lines, columns["parameter_set"] = _encode_objects(each["parameters"])
        note_lines, columns["note_set"] = _encode_objects(each["notes"])
        amounts, columns["amount"] = encode(each["rewards"])
        last = end or (outcomes[-1] if outcomes else None)
        chosen = next((outcome.chosen for outcome in outcomes if outcome.counts), {})
        (first_choice,) = _decode_objects(encoder.encode(chosen))
        name = manifest.subjects[0].name
        return cls(
            folder=folder,
            location=str(folder.absolute()),
            manifest=manifest,
            end=end,
            started=_instant(manifest.started),
            subject=name,
            name=name,
            individual=name,
            rewards=rewards or dict.fromkeys(FATES, 0),
            columns=columns,
            packed_parameters=_packed(parameter_lines),
            packed_notes=_packed(note_lines),
            actions=actions,
            amounts=amounts,
            answers=dict(compress(enumerate(each["latencies_ns"]), each["latencies_ns"])),
            max_weight=float(first_choice.get("max_weight", 1.0)),
            score_set=any(each["score_set"]),
            remembers=any(each["remembers"]),
            duration_s=last.time_ns / NS_PER_S if last else 0.0,
        )

    def _with_parts(self, entries: Sequence[Any]) -> Self:
        """A reward belongs to the next item to end, and so does the time since the last."""
        stretches: dict[bytes, list[Any]] = {}
        lengths_ns: Counter[bytes] = Counter()
        first = ended_ns = 0
        for place, entry in enumerate(entries):
            if type(entry) in _OUTCOMES:
                changed = encoder.encode(entry.changed)
                stretches.setdefault(changed, []).extend(entries[first : place + 1])
                lengths_ns[changed] += entry.time_ns - ended_ns
                first, ended_ns = place + 1, entry.time_ns
        stretches[changed] += entries[first:]
        reports = [entry for entry in entries if type(entry) is Paid]
        parts = []
        for changed, own in stretches.items():
            settings = self.manifest.task.settings | _decode_objects(changed)[0]
            task = structs.replace(self.manifest.task, settings=settings)
            outcomes = [entry for entry in own if type(entry) in _OUTCOMES]
            manifest, fates = structs.replace(self.manifest, task=task), count_fates(own + reports)
            part = self.of(manifest, outcomes, self.end, self.folder, fates)
            parts.append(replace(part, duration_s=lengths_ns[changed] / NS_PER_S, is_part=True))
        return replace(self, parts=tuple(parts))

    def by_settings(self) -> list[Self]:
        """Itself or, if settings were changed while it ran, a session for each that it had."""
        whose = {"subject": self.subject, "name": self.name, "individual": self.individual}
        return [replace(part, **whose) for part in self.parts] or [self]  # type: ignore[arg-type]

    def record(self) -> Record:
        """Its files, for what a session does not keep in memory."""
        return Record(Path(self.location))

    def __len__(self) -> int:
        return len(self.columns["item"])

    def __repr__(self) -> str:
        return f"<Session {self.folder}: {self.manifest.task.name}, {self.subject}>"

    @property
    def parameter_lines(self) -> bytes:
        """Each distinct set of parameters, as a line of JSON."""
        return _unpacked(self.packed_parameters)

    @property
    def parameter_sets(self) -> list[dict[str, Any]]:
        return _decode_objects(self.parameter_lines)

    @property
    def note_sets(self) -> list[dict[str, Any]]:
        """Each distinct set of the columns that the task gave to `Stage.note`."""
        return _decode_objects(_unpacked(self.packed_notes))

    @property
    def is_independent(self) -> bool:
        """Whether no item depends on earlier ones: as its class says, or else as the log shows."""
        declared = self.manifest.task.traits.independent
        return not self.remembers if declared is None else declared

    @property
    def group(self) -> str | None:
        return self.manifest.subjects[0].group

    @property
    def is_imported(self) -> bool:
        return "import" in self.manifest.origin

    @property
    def import_filters(self) -> tuple[str, ...]:
        """Each `--where` and `--query` that picked its rows from a table."""
        request = self.manifest.origin.get("import", {}).get("request", {})
        return (*request.get("where", ()), *request.get("query", ()))

    @property
    def chosen_by(self) -> str:
        """The procedure that chose its items: the leader's, if it was yoked."""
        manifest = self.manifest
        name: str = manifest.origin.get("yoke", {}).get("procedure", manifest.procedure.name)
        return name

    @property
    def is_yoked_to_table(self) -> bool:
        return "yoke" in self.manifest.origin and self.chosen_by == "import"

    @property
    def stage(self) -> str | None:
        """Of the training schedule, if there was one."""
        stage: str | None = self.manifest.origin.get("schedule", {}).get("stage")
        return stage

    @property
    def is_training(self) -> bool:
        """A schedule's last stage is not training, but the test itself."""
        return bool(self.manifest.origin.get("schedule", {}).get("training"))

    @property
    def place_in_time(self) -> tuple[datetime, int]:
        """Orders sessions by their start, and then by their place in an imported table."""
        return self.started, self.manifest.origin.get("import", {}).get("line", 0)

    @cached_property
    def vias(self) -> tuple[str, ...]:
        """The interfaces that were offered, with their options where the names alone are alike."""
        offered = [interface for interface in self.manifest.interfaces if interface.seat == 0]
        if len({interface.via for interface in offered}) == len(offered):
            return tuple(interface.via for interface in offered)
        return tuple(
            f"{each.via}:{','.join(f'{k}={v}' for k, v in each.options.items())}".rstrip(":")
            for each in offered
        )


def have_score(sessions: Sequence[Session]) -> bool:
    """Whether these sessions of one class are right or wrong in anything.

    A class that does not say is taken for a protocol if it never set a score and shows another
    sign of being one. Otherwise it is a test in which the subject has done nothing yet.
    """
    traits = sessions[0].manifest.task.traits
    if not traits.has_score or traits.signal or any(own.score_set for own in sessions):
        return traits.has_score
    return traits.has_difficulty and not any(own.remembers or any(own.amounts) for own in sessions)


@lru_cache(maxsize=256)
def _shared(values: tuple[Any, ...], kind: type) -> NDArray[Any]:
    """One array for all the sessions that have these values, to save memory."""
    column: NDArray[Any] = np.fromiter(values, kind, len(values))
    column.flags.writeable = False
    return column


def _encode_objects(values: Sequence[object]) -> tuple[bytes, NDArray[Any]]:
    """As `encode`, with the distinct objects as lines of JSON."""
    if values and values[0] is values[-1] and values.count(values[0]) == len(values):
        # Most logs leave them out, and then all are the one default.
        lines, places = [encoder.encode(values[0])], _shared((0,) * len(values), np.uint8)
    else:
        lines, places = encode(encoder.encode_lines(values).splitlines())
    if len(places) != len(values):
        raise ValueError("an item's parameters or notes run over several lines")
    _check_objects(joined := b"\n".join(lines))
    return joined, places


def _packed(lines: bytes) -> bytes:
    """Few are worth the time that compressing takes."""
    return zlib.compress(lines, 1) if len(lines) > MAX_PLAIN_BYTES else lines


def _unpacked(packed: bytes) -> bytes:
    return packed if packed[:1] in b"{" else zlib.decompress(packed)


def encode(values: Sequence[T]) -> tuple[list[T], NDArray[Any]]:
    """The distinct values in order of appearance, and the place of each value among them."""
    distinct = list(dict.fromkeys(values))
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    narrowest = np.min_scalar_type(len(distinct))
    return distinct, np.fromiter(map(places.get, values), narrowest, len(values))


def count_fates(entries: Sequence[object]) -> dict[str, int]:
    """A reward that nothing reports on may have been given, so its fate is unknown."""
    reported = {entry.id: entry.fate for entry in entries if type(entry) is Paid}
    sent: Iterable[int] = [e.id for e in entries if type(e) is Reward and e.amount > 0]
    counts: Counter[str | None] = Counter(map(reported.get, sent))
    counts["unknown"] += counts[None]
    return {fate: counts[fate] for fate in FATES}


def _instant(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
