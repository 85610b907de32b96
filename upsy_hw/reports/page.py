"""`upsy report`: one page with a section for each task class."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from upsy_hw.measures.ability import relations as abilities
from upsy_hw.measures.summary import check_request, of_class
from upsy_hw.model.record import TaskInfo
from upsy_hw.records.dataset import Dataset
from upsy_hw.records.pooling import by_class
from upsy_hw.reports import curves, glossary, plots, populations
from upsy_hw.reports.drawing import Plot, house_style
from upsy_hw.reports.glossary import TERMS
from upsy_hw.reports.html import render_page, write_figures
from upsy_hw.reports.series import Series, side_by_side

MAX_DRAWN = 12
MAX_DETAILED = 50

# The estimates that share a table, and a figure too where they have a meaning to give it.
_ABILITY = ("score", "mdp", "msp", "msp_difficulty", "area", "weber", "lapse")
_MANNER = ("median_latency_s", "side_bias", "perseveration")
_TRAINING = ("before", "potential", "gain")
_RELIABILITY = ("alpha", "split_half", "test_retest", "sem")


@dataclass(frozen=True)
class Section:
    label: str
    task: TaskInfo
    series: list[Series]
    figures: list[Plot]

    def tables(self) -> Iterator[tuple[list[str], list[list[Any]]]]:
        counts = ("subjects", "items", "correct", "unanswered", "void")
        yield (
            ["", "Interface", *map(str.capitalize, counts)],
            [[s.label, s.summary["via"], *(s.summary[key] for key in counts)] for s in self.series],
        )
        for names in (_ABILITY, _MANNER + _TRAINING, _RELIABILITY):
            if known := [name for name in names if name in self.methods()]:
                rows = [[s.label, *map(_estimates(s).get, known)] for s in self.series]
                yield ["", *(TERMS[name].label for name in known)], rows

    def methods(self) -> dict[str, set[str]]:
        """Of each estimate that any series has."""
        methods: dict[str, set[str]] = {}
        for one in self.series:
            for name, found in _estimates(one).items():
                if found and name in TERMS:
                    methods.setdefault(name, set()).add(found["method"])
        return methods

    def notes(self) -> list[str]:
        """Each once, after the series that it concerns unless that is all of them."""
        concerns: dict[str, list[str]] = {}
        for one in self.series:
            for note in one.summary["notes"]:
                concerns.setdefault(note, []).append(one.label)
        notes = [
            note if len(labels) == len(self.series) else f"{', '.join(labels)}: {note}"
            for note, labels in concerns.items()
        ]
        if len(self.series) > MAX_DRAWN:
            notes.append(f"The figures show the first {MAX_DRAWN} of {len(self.series)} rows.")
        return notes


def write_report(
    dataset: Dataset,
    out: Path,
    *,
    by: str | None = None,
    svg: Path | None = None,
    **choices: Any,
) -> list[Path]:
    """Write the page, and each figure into `svg` if that is given. Returns the figures' files."""
    analysis = check_request(dataset.sessions, by, choices)
    classes = by_class(dataset.sessions)
    sections = []
    with house_style():
        for label, own in classes.items():
            series = side_by_side(own, by, analysis)
            stem = re.sub(r"\W+", "-", label).strip("-")[:60]
            figures = [replace(plot, name=f"{stem}-{plot.name}") for plot in _figures(series)]
            sections.append(Section(label, own[0].manifest.task, series, figures))
        related, overview = None, []
        if len(classes) > 1:
            items = {
                section.label: section.series[0].items
                if len(section.series) == 1
                else of_class(classes[section.label], analysis)[1]
                for section in sections
            }
            related = abilities.relate(items)
            overview = _overview(related, list(classes))
    render_page(
        "report.html",
        out,
        sections=sections,
        abilities=related,
        overview=overview,
        sessions=len(dataset.sessions),
        glossary=glossary,
        max_detailed=MAX_DETAILED,
    )
    return write_figures([*overview, *(f for each in sections for f in each.figures)], svg)


def _estimates(one: Series) -> dict[str, Any]:
    return {**one.summary["estimates"], **one.summary.get("reliability", {})}


def _figures(every: Sequence[Series]) -> list[Plot]:
    series = [one for one in every if len(one.items)][:MAX_DRAWN]
    if not series:
        return []
    varied = any(len(one.summary["curve"]) > 1 for one in series)
    several = len(series) > 1
    return _drawn(
        [
            varied and curves.response_curves(series),
            varied and several and curves.overlay(series),
            (several or not varied)
            and plots.estimates(
                series,
                ("score", "msp", "weber", "lapse"),
                "ability",
                "Ability",
                "Each marker is an estimate, and the true value is likely to lie on its bar.",
            ),
            populations.subjects(series),
            plots.course(series),
            plots.learning(series),
            plots.estimates(
                series,
                _TRAINING,
                "potential",
                "Potential",
                "Ability after the training life beside ability before it; a gain whose bar is "
                "clear of 0 shows learning.",
            ),
            plots.latencies(series),
            plots.estimates(
                series,
                ("side_bias", "perseveration"),
                "habits",
                "Habits",
                "A bar that is clear of 0 shows a liking for one side (positive is right), or for "
                "repeating the last choice (negative is alternating).",
            ),
        ]
    )


def _overview(related: dict[str, Any], tasks: Sequence[str]) -> list[Plot]:
    return _drawn(
        [
            populations.profiles(related["profiles"], tasks),
            populations.correlations(related["correlations"]),
            populations.components(related["components"]),
        ]
    )


def _drawn(figures: Iterable[object]) -> list[Plot]:
    return [figure for figure in figures if isinstance(figure, Plot)]
