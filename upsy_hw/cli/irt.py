"""`upsy irt`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell
from upsy_hw.cli.measure import SvgFolder, print_estimates, print_notes
from upsy_hw.model.errors import InputError

MAX_ABILITY_ROWS = 30


class Model(StrEnum):
    ONE = "1pl"
    TWO = "2pl"
    THREE = "3pl"


def irt(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Sessions, or one table with a row a subject and a 0/1 column an item."
        ),
    ],
    model: Annotated[Model, typer.Option(case_sensitive=False)] = Model.TWO,
    guessing: Annotated[
        float | None, typer.Option(help="Fix every c at this, such as 0.5 for two choices.")
    ] = None,
    adaptive: Annotated[
        float | None,
        typer.Option(metavar="SE", help="Try an adaptive test that stops at this standard error."),
    ] = None,
    each_session: Annotated[
        bool, typer.Option("--each-session", help="Count each session as a subject.")
    ] = False,
    count: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="How many subjects a row stands for.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column that is not an item.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TOKEN", help="A cell that means no answer.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report.")] = None,
    svg: SvgFolder = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit item parameters and abilities by item response theory."""
    from upsy_hw.measures.irt.analysis import analyse
    from upsy_hw.measures.irt.answers import SUBJECT_HEADINGS, Answers
    from upsy_hw.records.folder import find_records
    from upsy_hw.tables.sheet import Reading, read_table

    if guessing is not None and not 0 <= guessing <= 0.9:
        raise InputError(f"--guessing {guessing} is not a chance of guessing. Give 0 to 0.9.")
    if adaptive is not None and not 0 < adaptive < 1:
        raise InputError(f"--adaptive {adaptive} must be between 0 and 1, the spread of θ.")
    if len(paths) == 1 and not paths[0].is_dir():
        expected = [*filter(None, (*SUBJECT_HEADINGS, count)), *(ignore or ())]
        table = read_table(paths[0], expected, Reading(missing=tuple(missing or ())))
        answers = Answers.of_table(table, count=count, ignore=ignore or ())
    else:
        answers = Answers.of_sessions(find_records(paths), each_session=each_session)
    result = analyse(answers, model.value, guessing=guessing, target_error=adaptive)
    if out or svg:
        from upsy_hw.reports.irt import write_irt_report

        write_irt_report(result, out, svg)
        tell(f"Wrote {' and '.join(str(path) for path in (out, svg) if path)}")
    (print_json if as_json else _print_result)(result)


def _print_result(result: dict[str, Any]) -> None:
    from upsy_hw.reports.glossary import irt_rows, irt_sentences

    print(
        f"{result['model'].upper()}: {result['subjects']:,} subjects, {len(result['items'])} items"
    )
    print_table(*irt_rows(result))
    if len(abilities := result["abilities"]) <= MAX_ABILITY_ROWS:
        rows = [(a["subject"], f"{a['theta']:z.2f}", f"{a['se']:.2f}") for a in abilities]
        print_table(("Subject", "Ability θ", "Standard error"), rows)
    if reliability := result["reliability"]:
        print_estimates(reliability)
    print(*irt_sentences(result), sep="\n")
    print_notes(result["notes"] + (reliability["notes"] if reliability else []))


def register(app: typer.Typer) -> None:
    app.command()(irt)
