"""`upsy report`: one page with a section for each task class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from upsy_hw.model.record import TaskInfo
from upsy_hw.records.dataset import Dataset
from upsy_hw.records.pooling import by_test, why_apart
from upsy_hw.reports import glossary, populations
from upsy_hw.reports.drawing import Plot, house_style
from upsy_hw.reports.figures import MAX_DRAWN, TRAINING, figures_of
from upsy_hw.reports.html import render_page, write_figures
from upsy_hw.reports.notes import relations_with_notes
from upsy_hw.reports.series import Series, side_by_side
from upsy_hw.reports.summary import Summary, check_request, of_class

MAX_DETAILED = 50

_COUNTS = ("subjects", "items", "correct", "wrong", "ties", "unanswered", "anticipated", "void")
# The estimates that share a table, and a figure too where they have a meaning to give it.
_ABILITY = ("score", "mdp", "msp", "msp_difficulty", "area", "weber", "lapse")
_MANNER = ("median_latency_s", "side_bias", "perseveration")
_RELIABILITY = ("alpha", "split_half", "test_retest", "sem")


@dataclass(frozen=True)
class Section:
    label: str
    task: TaskInfo
    series: list[Series]
    figures: list[Plot]

    @property
    def summaries(self) -> list[Summary]:
        return [one.summary for one in self.series]

    def tables(self) -> Iterator[tuple[list[str], Sequence[Sequence[Any]]]]:
        summaries, methods = self.summaries, self.methods()
        if all("events" in one for one in summaries):
            for one in self.series[:MAX_DRAWN]:
                header, rows = glossary.events_table(one.summary)
                yield [f"{one.label}: {glossary.counts_text(one.summary)}", *header[1:]], rows
            return
        counts = {key.capitalize(): [one[key] for one in summaries] for key in _COUNTS}
        counts = {key: cells for key, cells in counts.items() if set(cells) != {None}}
        if not any(counts["Anticipated"]):
            del counts["Anticipated"]
        tables = [{"Interface": [one["via"] for one in summaries], **counts}]
        if any(any(one["rewards"].values()) for one in summaries):
            tables.append(
                {
                    f"Rewards {words}": [one["rewards"][fate] for one in summaries]
                    for fate, words in glossary.FATES.items()
                }
            )
        declared = glossary.in_fours(glossary.declared_names(summaries))
        for names in (*declared, _ABILITY, _MANNER + TRAINING, _RELIABILITY):
            known = [name for name in names if name in methods]
            tables.append(glossary.estimate_columns(known, summaries, lambda found: found))
        labels = [one.label for one in self.series]
        for columns in filter(None, tables):
            yield ["", *columns], list(zip(labels, *columns.values(), strict=True))

    def methods(self) -> dict[str, set[str]]:
        """Of each estimate that any series has."""
        methods: dict[str, set[str]] = {}
        terms = glossary.terms(self.summaries)
        for summary in self.summaries:
            for name, found in glossary.all_estimates(summary).items():
                if found and name in terms:
                    methods.setdefault(name, set()).add(found["method"])
        return methods

    def notes(self) -> list[str]:
        notes = glossary.notes_by_part({one.label: one.summary["notes"] for one in self.series})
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
    classes = by_test(dataset.sessions)
    sections = []
    with house_style():
        for label, own in classes.items():
            series = side_by_side(own, by, analysis)
            stem = re.sub(r"\W+", "-", label).strip("-")[:60]
            figures = [replace(plot, name=f"{stem}-{plot.name}") for plot in figures_of(series)]
            sections.append(Section(label, own[0].manifest.task, series, figures))
        related, overview = None, []
        if len(classes) > 1:
            items = {
                section.label: section.series[0].items
                if len(section.series) == 1
                else of_class(classes[section.label], analysis)[1]
                for section in sections
            }
            related = relations_with_notes(items)
            overview = _overview(related, list(classes))
    render_page(
        "report.html",
        out,
        sections=sections,
        abilities=related,
        overview=overview,
        has_score=any(one.items.has_score for each in sections for one in each.series),
        sessions=len(dataset.sessions),
        remarks=dataset.notes + why_apart(dataset.sessions),
        glossary=glossary,
        max_detailed=MAX_DETAILED,
    )
    return write_figures([*overview, *(f for each in sections for f in each.figures)], svg)


def _overview(related: dict[str, Any], tasks: Sequence[str]) -> list[Plot]:
    figures = [
        populations.profiles(related["profiles"], tasks),
        populations.correlations(related["correlations"]),
        populations.components(related["components"]),
    ]
    return [figure for figure in figures if figure]
