"""`upsy demo`: one mind takes one task through every interface at hand."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from upsy_hw.cli.console import JsonFlag, option, print_json, print_table, tell

if TYPE_CHECKING:
    from upsy_hw.api.running import Result

BODIES = {
    "direct": "a function call",
    "zmq": "another process",
    "sim": "a PyBullet robot",
    "emulator": "an emulated Uno",
}


def demo(
    out: Annotated[Path | None, option("--out", "DIR", "Default: a new folder in runs/.")] = None,
    items: Annotated[int, typer.Option(min=1, help="Items for each interface.")] = 60,
    json: JsonFlag = False,
) -> None:
    """Give one task to one mind in four bodies, and write a report."""
    from upsy_hw.records.dataset import load
    from upsy_hw.records.writer import refuse_existing
    from upsy_hw.reports.page import write_report
    from upsy_hw.session.plan import new_folder

    out = out or new_folder("demo")
    refuse_existing(out)
    results, skipped = _tour(out, items)
    summaries = [result.summary() for result in results]
    report, cohort = out / "report.html", out / "simulated-cohort.html"
    write_report(load(result.folder for result in results), report)
    _compare_a_cohort(out / "simulated-cohort", cohort)
    if json:
        print_json({"sessions": summaries, "skipped": skipped, "report": report, "cohort": cohort})
    else:
        _print_sessions(summaries)
        print(f"\nReport: {report}\nA comparison of two simulated groups: {cohort}")
    raise typer.Exit(any(summary["ended"] == "fault" for summary in summaries))


def _tour(out: Path, items: int) -> tuple[list["Result"], dict[str, str]]:
    from upsy_hw.api.running import run
    from upsy_hw.model.errors import InputError

    same: dict[str, Any] = {"rig": "bench", "subject": "weber", "seed": 1, "items": items}
    results, skipped = [], {}
    for via, body in BODIES.items():
        tell(f"{items} items of number through {via} ({body})...")
        try:
            folder = out / "interfaces" / via
            results.append(run("number", "weber:w=0.2", via=via, group=via, out=folder, **same))
        except InputError as lack:
            if not results:
                raise
            skipped[via] = str(lack)
            tell(f"Skipped {via}: {lack}")
    return results, skipped


def _compare_a_cohort(folder: Path, page: Path) -> None:
    from upsy_hw.api.comparing import compare
    from upsy_hw.studies.cohort import simulate_cohort

    compare(simulate_cohort(folder)).to_html(page)


def _print_sessions(summaries: list[dict[str, Any]]) -> None:
    from upsy_hw.reports.glossary import correct_cell
    from upsy_hw.reports.numbers import estimate_text

    rows = [
        (
            summary["via"],
            BODIES[summary["via"]],
            correct_cell(summary),
            *(
                estimate_text(summary["estimates"].get(key))
                for key in ("score", "median_latency_s")
            ),
        )
        for summary in summaries
    ]
    print_table(("Interface", "Body", "Correct", "Score Ψ [95%]", "Median latency (s)"), rows)


def register(app: typer.Typer) -> None:
    app.command()(demo)
