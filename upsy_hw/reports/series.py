"""The sets of sessions that a report puts side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from upsy_hw.measures.items import Items
from upsy_hw.records.pooling import GROUPINGS, split
from upsy_hw.records.session import Session
from upsy_hw.reports.summary import Analysis, Summary, of_class

MAX_APART = 8
"""More subjects than this are shown as a population."""


class Series(NamedTuple):
    label: str
    summary: Summary
    items: Items
    sessions: Sequence[Session]


def side_by_side(sessions: Sequence[Session], by: str | None, analysis: Analysis) -> list[Series]:
    """Sessions of one task class, parted as asked, or else by group, subject and interface."""
    facets = [by] if by else _telling_facets(sessions)
    parts = split(sessions, lambda session: _label(session, facets))
    series = []
    for label, own in parts.items():
        summary, items = of_class(own, analysis)
        name = label or summary["subject"] or f"{summary['subjects']} subjects"
        series.append(Series(name, summary, items, own))
    return series


def _label(session: Session, facets: Sequence[str]) -> str:
    words = {facet: GROUPINGS[facet](session) for facet in facets}
    if "group" in words and "subject" in words:  # A namesake's own label has its group too.
        words["subject"] = words["subject"].removesuffix(f" ({words['group']})")
    return " · ".join(words.values())


def _telling_facets(sessions: Sequence[Session]) -> list[str]:
    def kinds(facets: Sequence[str]) -> int:
        return len({tuple(GROUPINGS[facet](session) for facet in facets) for session in sessions})

    few = kinds(("group", "subject")) <= MAX_APART
    facets: list[str] = []
    for facet in ("group", "subject", "via") if few else ("group", "via"):
        if kinds([*facets, facet]) > kinds(facets):
            facets.append(facet)
    return facets
