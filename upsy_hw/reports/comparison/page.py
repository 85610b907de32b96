"""The page for a comparison of groups."""

from pathlib import Path

from upsy_hw.measures.compare.comparison import Comparison, Json
from upsy_hw.reports import glossary
from upsy_hw.reports.comparison import figures, wording
from upsy_hw.reports.comparison.methods import methods
from upsy_hw.reports.html import render_page


def write_comparison(comparison: Comparison, summary: Json, out: Path) -> None:
    render_page(
        "comparison.html",
        out,
        result=summary,
        plots={name: figures.draw(name, comparison.groups, summary) for name in figures.NAMES},
        wording=wording,
        glossary=glossary,
        methods=methods(comparison.groups, summary),
    )
