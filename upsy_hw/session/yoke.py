"""Giving a subject the items that another got, in order, whether recorded or imported."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from upsy_hw.config.options import Options
from upsy_hw.config.programme import Programme
from upsy_hw.measures.items import GIVEN, in_time
from upsy_hw.model.errors import InputError, describe
from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded, ItemStarted
from upsy_hw.model.task import TaskClass, stream
from upsy_hw.procedures.given import Given
from upsy_hw.records.folder import Record, find_records
from upsy_hw.records.names import FolderNames
from upsy_hw.records.writer import refuse_existing
from upsy_hw.session.plan import new_folder
from upsy_hw.session.seating import agent_name
from upsy_hw.tasks import load_task


class Step(Struct, frozen=True):
    """An item of the leader's: the item itself if it is known, and else its parameters."""

    content: Any
    parameters: dict[str, Any]
    weight: float
    scored: bool
    max_weight: float | None


class _Insistent(Given):
    """Gives an item again if a fault spoiled it, so that the follower keeps in step."""

    _last: Choice | Ending = "items"
    _spoiled = False

    def choose(self, index: int) -> Choice | Ending:
        if not self._spoiled:
            self._last = super().choose(index)
        return self._last

    def observe(self, outcome: ItemEnded) -> None:
        self._spoiled = outcome.status == "void"


class Yoked(Struct, frozen=True):
    """Makes the procedure that gives these items."""

    name = "yoke"
    steps: list[Step]

    def __call__(self, plan: Plan) -> Procedure:
        return _Insistent(
            Choice(
                content,
                plan.time_limit_s,
                step.weight,
                step.scored,
                chosen={"max_weight": step.max_weight} if step.max_weight else {},
            )
            for step, content in zip(self.steps, self.items(plan.task, plan.seed), strict=True)
        )

    def items(self, task: TaskClass[Any], seed: int) -> Iterator[Any]:
        for index, step in enumerate(self.steps):
            try:
                if step.content is None:
                    yield task.item_from(step.parameters, stream(seed, "item", index))
                else:
                    yield msgspec.convert(step.content, task.item_type)
            except (LookupError, TypeError, ValueError, msgspec.ValidationError) as error:
                raise InputError(
                    f"--yoke: {task.name} cannot make the item {step.parameters} with the "
                    f"settings {task.settings()} ({describe(error)}). Check the task and --set."
                ) from error


class Leader(Struct, frozen=True, kw_only=True):
    """One subject's sessions, to be given as one. Plain data, which a study sends to a worker."""

    name: str
    group: str | None
    sessions: list[str]
    chosen_by: str
    """The procedure that first chose the items."""
    settings: dict[str, Any]
    """The task's: the leader's, under any that the user gave. The two lengths likewise."""
    time_limit_s: float | None
    gap_s: float | None
    procedure: Yoked

    def programme(self, options: Options) -> Programme:
        origin = {
            "subject": self.name,
            "group": self.group,
            "sessions": self.sessions,
            "procedure": self.chosen_by,
        }
        return Programme(
            task=load_task(options.task, self.settings),
            procedure=self.procedure,
            items=len(self.procedure.steps),
            minutes=options.minutes,
            time_limit_s=self.time_limit_s,
            gap_s=self.gap_s,
            origin={"yoke": origin},
        )


def followers(options: Options) -> list[tuple[Options, Leader]]:
    """A request of its own for each subject at or below `options.yoke`."""
    assert options.yoke is not None
    if options.procedure != "fixed" or options.schedule:
        raise InputError("--yoke settles the items. Leave out --procedure and --schedule.")
    records = _sessions_of(load_task(options.task, {}).name, options.yoke)
    leaders: dict[tuple[str | None, str], list[Record]] = defaultdict(list)
    for record in records:
        subject = record.manifest.subjects[0]
        leaders[subject.group, subject.name].append(record)
    own_panels = options.settings.get("control", "none") != "none"
    lights = {} if own_panels else _lights_for_imports(records)
    several = len(leaders) > 1
    several_groups = len({group for group, _ in leaders}) > 1
    out = options.out or (new_folder("yoked") if several else None)
    if out:
        refuse_existing(out)

    parts, folders = [], FolderNames()
    for (group, name), own in leaders.items():
        part, leader = options, _leader(options, own, lights)
        if several and out:
            part = structs.replace(
                part,
                subject=_follower_name(options, name),
                group=options.group or (f"yoked to {group}" if several_groups and group else None),
                out=out / (folders.of(group or "", name) if several_groups else folders.of(name)),
                seed=_own_seed(options.seed, group, name),
            )
        if leader.procedure.steps:
            parts.append((part, leader))
    if not parts:
        raise InputError(f"{options.yoke} holds no finished item, so there is nothing to yoke to.")
    return parts


def _sessions_of(task: str, path: Path) -> list[Record]:
    """In order. An imported `table` may stand for any task that can make items from its rows."""
    found = find_records([path])
    if own := [record for record in found if record.manifest.task.name in (task, "table")]:
        return sorted(own, key=in_time)
    raise InputError(
        f"{path} holds {found[0].manifest.task.name}, not {task}. "
        "Run that task, or yoke to another folder."
    )


def _follower_name(options: Options, leader: str) -> str:
    return f"{options.subject or agent_name(options.agent) or 'subject'} yoked to {leader}"


def _own_seed(seed: int | None, group: str | None, name: str) -> int | None:
    """Followers with one seed would make the same slips, and not be independent subjects."""
    return None if seed is None else stream(seed, "yoke", group or "", name).getrandbits(31)


def _lights_for_imports(records: Sequence[Record]) -> dict[str, int]:
    """A table has counts but no panels, so all its followers get ones that hold its largest."""
    counts = (
        count
        for record in records
        if "import" in record.manifest.origin and record.manifest.task.name == "number"
        for outcome in record.outcomes
        for count in outcome.parameters.values()
    )
    return dict.fromkeys("mn", largest) if (largest := max(counts, default=0)) else {}


def _leader(options: Options, records: Sequence[Record], lights: dict[str, int]) -> Leader:
    first = records[0].manifest
    leader = first.subjects[0].name
    for record in records:
        if record.manifest.task.settings != first.task.settings:
            raise InputError(
                f'"{leader}" had other settings in {record.folder} than in {records[0].folder}. '
                "Yoke to one of those sessions."
            )
    imported = "import" in first.origin
    theirs = {} if first.task.name == "table" else first.task.settings
    settings = (lights if imported else {}) | theirs | options.settings
    task = load_task(options.task, settings)
    # An item recorded under other settings may not fit these, so it is made anew.
    verbatim = not imported and task == load_task(options.task, theirs)
    yoked = Yoked(
        [step for record in records for step in _steps(record, verbatim)][: options.items]
    )
    for _ in yoked.items(task, 0):
        pass  # Any item that cannot be made is found now, before a session starts.
    return Leader(
        name=leader,
        group=first.subjects[0].group,
        sessions=[record.folder.as_posix() for record in records],
        chosen_by=first.origin.get("yoke", {}).get("procedure", first.procedure.name),
        settings=settings,
        time_limit_s=options.time_limit_s or first.time_limit_s,
        gap_s=first.gap_s if options.gap_s is None else options.gap_s,
        procedure=yoked,
    )


def _steps(record: Record, verbatim: bool) -> Iterator[Step]:
    """The items that the leader was shown to the end, answered or not."""
    content = None
    for entry in record.entries():
        if isinstance(entry, ItemStarted):
            content = entry.content if verbatim else None
        elif isinstance(entry, ItemEnded) and _can_repeat(entry):
            max_weight = entry.chosen.get("max_weight")
            yield Step(content, entry.parameters, entry.weight, entry.scored, max_weight)


def _can_repeat(outcome: ItemEnded) -> bool:
    return bool(outcome.parameters) if outcome.status == "missing" else outcome.status in GIVEN
