"""`upsy compare` and `upsy power`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell

if TYPE_CHECKING:
    from upsy_hw.records.folder import Record


def compare(
    paths: Annotated[list[Path], Argument(help="Sessions, or folders above sessions.")],
    out: Annotated[Path | None, Option(metavar="FILE.html", help="Write the report.")] = None,
    by: Annotated[
        str, Option(help="What makes a group: group, path, subject, via or session.")
    ] = "group",
    task: Annotated[str | None, Option(help="Take only this task's sessions.")] = None,
    margin: Annotated[
        float, Option(help="Scores closer than this count as equivalent. Choose it beforehand.")
    ] = 0.1,
    unanswered: Annotated[
        str, Option(metavar="omit|count", help="Leave such items out, or count them as 0.")
    ] = "omit",
    paired: Annotated[
        bool, Option("--paired/--unpaired", help="Pair subjects of one name, and yoked ones.")
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Compare groups on the difficulties that they share."""
    from upsy_hw.config.settings import configure
    from upsy_hw.measures.compare.comparison import Choices, Comparison

    values = {"margin": margin, "unanswered": unanswered, "paired": paired}
    choices = configure(Choices, values, "upsy compare")
    comparison = Comparison(find_groups(paths, by, task), choices)
    result = comparison.as_json()
    if out:
        from upsy_hw.reports.comparison import write_comparison

        write_comparison(comparison, result, out)
    (print_json if as_json else print_comparison)(result)
    if out:
        tell(f"Wrote {out}")


def find_groups(
    paths: Sequence[Path], by: str = "group", task: str | None = None
) -> dict[str, list["Record"]]:
    """Sessions that name no group are grouped by their path or, under one path, by who and how."""
    from upsy_hw.measures.items import as_session
    from upsy_hw.model.errors import unknown
    from upsy_hw.records.folder import find_records
    from upsy_hw.records.pooling import GROUPINGS

    if by not in (known := [*GROUPINGS, "path"]):
        raise unknown("grouping", by, known)
    short = [path.resolve().name for path in paths]
    names = short if len(set(short)) == len(short) else map(str, paths)
    found = {
        record.folder.resolve(): (name, record)
        for name, path in zip(names, paths, strict=True)
        for record in find_records([path])
    }
    tasks = sorted({record.manifest.task.name for _, record in found.values()})
    if task is not None and task not in tasks:
        raise unknown("task", task, tasks)
    groups: dict[str, list[Record]] = {}
    for name, record in found.values():
        subject = record.manifest.subjects[0]
        if by == "group" and not subject.group and len(paths) == 1:
            name = f"{subject.agent or subject.name} via {GROUPINGS['via'](as_session(record))}"
        elif by != "path" and (by != "group" or subject.group):
            name = GROUPINGS[by](as_session(record))
        if task in (None, record.manifest.task.name):
            groups.setdefault(name, []).append(record)
    return groups


def print_comparison(result: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text
    from upsy_hw.reports import comparison_wording as wording

    def text(cell: Any) -> str:
        if not isinstance(cell, str | int):
            return estimate_text(cell).replace(" [", "\n[")
        return str(cell).replace(" − ", "\n− ")

    for title, (header, rows) in (
        (f"Groups on {result['task']}", wording.groups_table(result)),
        ("Differences on shared difficulties", wording.differences_table(result)),
    ):
        print_table(header, ([*map(text, row)] for row in rows), title)
        print()
    for line in wording.interface_costs(result) + result["notes"]:
        print(line)
    for warning in result["warnings"]:
        print(f"Warning: {warning['text']}")


def power(
    difference: Annotated[float, Option(help="The difference in score to be found.")],
    pilot: Annotated[
        Path | None, Option(help="Sessions from which to take --score, --sd and --chance.")
    ] = None,
    score: Annotated[float | None, Option(help="The first group's. Default: 0.5.")] = None,
    sd: Annotated[float | None, Option(help="Of subjects' true scores. Default: 0.15.")] = None,
    chance: Annotated[float | None, Option(help="Of a lucky guess. Default: 0.5.")] = None,
    correlation: Annotated[
        float | None, Option(help="For a paired design: of true scores within a pair.")
    ] = None,
    subjects: Annotated[list[int] | None, Option(help="In each group. Repeatable.")] = None,
    items: Annotated[list[int] | None, Option(help="For each subject. Repeatable.")] = None,
    power: Annotated[float, Option(help="The power to reach.")] = 0.8,
    runs: Annotated[int, Option(help="Simulated studies for each design.")] = 2000,
    seed: int = 1,
    as_json: JsonFlag = False,
) -> None:
    """Simulate how many subjects and items `compare` needs to find a difference."""
    given = {name: value for name, value in locals().items() if value is not None}
    from msgspec import structs

    from upsy_hw.config.settings import configure
    from upsy_hw.measures.compare.power import MAX_SUBJECTS, Question, analyse, from_pilot
    from upsy_hw.records.folder import find_records

    piloted = from_pilot(find_records([pilot])) if pilot else {}
    question = configure(Question, piloted | _without(given, "pilot", "as_json"), "upsy power")
    answer = analyse(question)
    if as_json:
        return print_json(_without(structs.asdict(question), "subjects", "items") | answer)
    rows: dict[object, list[object]] = {}
    for design in answer["designs"]:
        rows.setdefault(design["subjects"], []).append(f"{design['power']:.0%}")
    needed = [design["subjects"] or f">{MAX_SUBJECTS}" for design in answer["needed"]]
    rows[f"Needed for {power:.0%}"] = needed
    print(
        f"Power to tell a score of {question.score:.3g} from {question.score + difference:.3g}, "
        f"where subjects differ by an sd of {question.sd:.3g}"
    )
    header = ["Subjects a group", *(f"{design['items']} items" for design in answer["needed"])]
    return print_table(header, ([name, *cells] for name, cells in rows.items()))


def _without(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def register(app: typer.Typer) -> None:
    app.command()(compare)
    app.command()(power)
