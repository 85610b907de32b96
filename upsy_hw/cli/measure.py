"""`upsy measure` and `upsy report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell

Paths = Annotated[list[Path], typer.Argument(help="Sessions, or folders above them.")]
By = Annotated[
    str | None, typer.Option(metavar="subject|group|via|session", help="Measure each of these.")
]
Lapse = Annotated[bool, typer.Option("--lapse", help="Fit a lapse rate with the Weber fraction.")]
Window = Annotated[int, typer.Option(min=1, help="Items in a learning block and in the criterion.")]
Criterion = Annotated[float, typer.Option(help="The share of a window that must be right.")]
Life = Annotated[
    int | None, typer.Option(min=1, help="Report potential: ability after this many items.")
]
Weights = Annotated[
    list[str] | None,
    typer.Option("--weight", metavar="SUBJECT=ρ", help="A subject's weight in the population (1)."),
]
SvgFolder = Annotated[
    Path | None, typer.Option("--svg", metavar="DIR", help="Also write each figure there.")
]

MAX_CURVE_ROWS = 30


def measure(
    paths: Paths,
    by: By = None,
    lapse: Lapse = False,
    window: Window = 20,
    criterion: Criterion = 0.8,
    life: Life = None,
    weights: Weights = None,
    as_json: JsonFlag = False,
) -> None:
    """Estimate ability from sessions, with intervals."""
    from upsy_hw.measures.summary import summarise
    from upsy_hw.records.dataset import load

    choices = _choices(weights, lapse=lapse, window=window, criterion=criterion, life=life)
    summary = summarise(load(paths), by=by, **choices)
    if as_json:
        print_json(summary)
    else:
        print_summary(summary, detail=True)


def report(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    by: By = None,
    svg: SvgFolder = None,
    lapse: Lapse = False,
    window: Window = 20,
    criterion: Criterion = 0.8,
    life: Life = None,
    weights: Weights = None,
    as_json: JsonFlag = False,
) -> None:
    """Write one self-contained page of estimates and figures."""
    from upsy_hw.records.dataset import load
    from upsy_hw.reports.page import write_report

    choices = _choices(weights, lapse=lapse, window=window, criterion=criterion, life=life)
    figures = write_report(load(paths), out, by=by, svg=svg, **choices)
    if as_json:
        print_json({"report": out, "figures": figures})
    else:
        tell(f"Wrote {out}" + (f", and {len(figures)} figures in {svg}" if svg else ""))


def _choices(weights: list[str] | None, **others: Any) -> dict[str, Any]:
    from upsy_hw.config.settings import split_pairs

    return others | {"weights": split_pairs(weights or ())}


def print_summary(summary: dict[str, Any], *, detail: bool = False) -> None:
    """The estimates and notes. `detail` adds the curve, its fits, learning and reliability."""
    _print_heading(summary)
    if "tasks" in summary:
        _print_side_by_side("Task class", summary["tasks"])
        _print_abilities(summary["abilities"])
        if summary["curve"]:
            print_estimates(summary["estimates"])
            print_notes(summary["notes"])
    else:
        print_estimates(summary["estimates"])
        _print_procedure(summary)
        if detail and summary["curve"] and "groups" not in summary:
            _print_detail(summary)
        print_notes(summary["notes"])
    groups = {
        f"{name}, {task}" if task else name: part
        for name, group in summary.get("groups", {}).items()
        for task, part in group.get("tasks", {"": group}).items()
    }
    if groups:
        _print_side_by_side("Group", groups)


def print_estimates(estimates: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text
    from upsy_hw.reports.glossary import TERMS

    rows = [
        (TERMS[name].label, estimate_text(found), TERMS[name].meaning if found else "")
        for name, found in estimates.items()
        if name in TERMS
    ]
    print_table(("Estimate", "Value [95% interval]", "Meaning"), rows)


def print_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}")


def _print_heading(summary: dict[str, Any]) -> None:
    who = summary["subject"] or f"{summary['subjects']} subjects"
    via = f" via {summary['via']}" if summary["via"] else ""
    sessions = f" in {summary['sessions']} sessions" if summary["sessions"] > 1 else ""
    counts = [f"{summary[name]:,} {name}" for name in ("items", "correct")]
    counts += [f"{summary[name]:,} {name}" for name in ("unanswered", "void") if summary[name]]
    ended = f"; ended by {summary['ended']}" if summary["ended"] not in (None, "items") else ""
    print(f"{summary['task'] or 'Several tasks'}, {who}{via}: {', '.join(counts)}{sessions}{ended}")
    if summary["sessions"] == 1:
        seed = "" if summary["seed"] is None else f" (seed {summary['seed']})"
        print(f"Record: {summary['session']}{seed}")


def _print_procedure(summary: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text
    from upsy_hw.reports.glossary import procedure_text

    if "interfaces" in summary:
        rows = [(i["via"], i["items"], estimate_text(i["score"])) for i in summary["interfaces"]]
        print_table(("Interface", "Items", "Score Ψ"), rows)
    if text := procedure_text(summary):
        print(text)


def _print_detail(summary: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text, number_text
    from upsy_hw.reports.glossary import criterion_text

    def text(value: float | None) -> str:
        return "–" if value is None else number_text(value)

    if len(summary["curve"]) <= MAX_CURVE_ROWS:
        rows = [
            (
                point.get("level", f"{point['difficulty']:.4g}"),
                f"{point['correct']}/{point['items']}",
                estimate_text(point),
                text(point["latency_s"]),
            )
            for point in summary["curve"]
        ]
        print_table(("Difficulty", "Correct", "Score", "Mean latency (s)"), rows)
    if summary["fits"]:
        keys = ("area", "mdp", "msp", "rms_error")
        fits = [(name, *(text(fit[key]) for key in keys)) for name, fit in summary["fits"].items()]
        print_table(("Fit", "Area", "MDP", "MSP", "RMS error"), fits)
    if "reliability" in summary:
        print_estimates(summary["reliability"])
        print_notes(summary["reliability"]["notes"])
    if criterion := criterion_text(summary):
        print(criterion)


def _print_side_by_side(kind: str, parts: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text
    from upsy_hw.reports.glossary import TERMS, headline

    names = headline([part["estimates"] for part in parts.values()])
    rows = [
        (
            label,
            part["subjects"],
            f"{part['correct']}/{part['items']}",
            *(estimate_text(part["estimates"].get(name)) for name in names),
        )
        for label, part in parts.items()
    ]
    print_table((kind, "Subjects", "Correct", *(TERMS[name].label for name in names)), rows)
    print_notes([f"{label}: {note}" for label, part in parts.items() for note in part["notes"]])


def _print_abilities(abilities: dict[str, Any]) -> None:
    from upsy_hw.measures.estimate import estimate_text

    if pairs := abilities["correlations"]:
        rows = [(*pair["tasks"], pair["subjects"], estimate_text(pair)) for pair in pairs]
        print_table(("Task class", "With", "Subjects", "Correlation"), rows)
    if components := abilities["components"]:
        loadings = [
            (n, estimate_text(c["share"]), *(f"{value:.2f}" for value in c["loadings"].values()))
            for n, c in enumerate(components, 1)
        ]
        print_table(("Component", "Share of variance", *components[0]["loadings"]), loadings)
    if abilities["profiles"]:  # With no subject in two classes, there was nothing to relate.
        print_notes(abilities["notes"])


def register(app: typer.Typer) -> None:
    app.command()(measure)
    app.command()(report)
