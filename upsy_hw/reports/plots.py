"""Figures of estimates, latencies, learning, and the course of an adaptive session."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from upsy_hw.measures.behaviour import latencies_s
from upsy_hw.reports import drawing
from upsy_hw.reports.drawing import GREY, Plot
from upsy_hw.reports.glossary import terms
from upsy_hw.reports.series import Series

MAX_TRACKED = 1000


def estimates(
    series: Sequence[Series], names: Sequence[str], stem: str, title: str, meaning: str
) -> Plot | None:
    """A panel for each of these estimates that any series has, and a row for each series."""
    names = [name for name in names if any(one.summary["estimates"].get(name) for one in series)]
    if not names:
        return None
    figure = drawing.new_figure(0.8 + 0.27 * len(series))
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        drawing.forest(axes, {one.label: one.summary["estimates"].get(name) for one in series})
        drawing.zero_line(axes, upright=True)
        axes.set_xlabel(terms(one.summary for one in series)[name].label)
    return drawing.finish(panels[0], stem, title, meaning)


def latencies(series: Sequence[Series]) -> Plot | None:
    axes, handles = drawing.new_axes(2.8), {}
    shares = np.linspace(0.005, 0.995, 199)  # A stray latency must not set the axis.
    for index, one in enumerate(series):
        if len(seconds := latencies_s(one.items)):
            quantiles = np.quantile(seconds, shares, method="inverted_cdf")
            style = drawing.style_of(index)
            (handles[one.label],) = axes.step(quantiles, shares, markevery=[99], **style)
    if not handles:
        return None
    shortest, longest = axes.dataLim.intervalx
    if 0 < 100 * shortest < longest:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.set_xlim(0, longest * 1.05 or 1)
    axes.set(xlabel="Latency (s)", ylabel="Share of answers")
    if len(series) > 1:
        drawing.legend(axes, handles)
    meaning = "Each line gives the share of answers made within a time; its marker is the median."
    return drawing.finish(axes, "latencies", "Latencies", meaning)


def learning(series: Sequence[Series]) -> Plot | None:
    if all(len(one.summary["learning"]) < 3 for one in series):
        return None
    axes, handles = drawing.new_axes(2.8), {}
    for index, one in enumerate(series):
        blocks, style = one.summary["learning"], drawing.style_of(index)
        middles = [(block["first_item"] + block["last_item"]) / 2 for block in blocks]
        values = [block["value"] for block in blocks]
        lows, highs = np.reshape(list(map(drawing.ends, blocks)), (-1, 2)).T
        (handles[one.label],) = axes.plot(middles, values, **style)
        axes.fill_between(middles, lows, highs, color=style["color"], alpha=0.1, linewidth=0)
    drawing.zero_line(axes)
    axes.set(xlabel="Items met", ylabel="Score Ψ")
    axes.set_xlim(left=0)
    if len(series) > 1:
        drawing.legend(axes, handles)
    meaning = "The score in successive blocks of items; a line that rises shows learning."
    return drawing.finish(axes, "learning", "Learning curves", meaning)


def course(series: Sequence[Series]) -> Plot | None:
    """What an adaptive procedure gave, for series that are one such session each."""
    adapted = [one for one in series if len(one.sessions) == 1 and (one.items.weight != 1).any()]
    if not adapted:
        return None
    panels, handles = drawing.new_panels(len(adapted)), {}
    for axes, one in zip(panels, adapted, strict=True):
        scores, difficulties = one.items.score[:MAX_TRACKED], one.items.difficulty
        colour = drawing.style_of([other.label for other in series].index(one.label))["color"]
        for name, sign, look in (
            ("right", 1, {"marker": "o", "color": colour}),
            ("wrong", -1, {"marker": "x", "color": "black"}),
            ("scored 0", 0, {"marker": "o", "color": GREY, "mfc": "none"}),
        ):
            at = np.flatnonzero(np.sign(scores) == sign) + 1
            levels = difficulties[at - 1]
            (handles[name],) = axes.plot(at, levels, linestyle="none", markersize=3, **look)
        axes.set_title(drawing.brief(one.label, 90 // min(len(adapted), 4)))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    drawing.name_axes(panels[0], "Item", "Difficulty")
    drawing.legend(panels[0], handles)
    meaning = (
        "Chosen items gather where the subject starts to fail; the scattered ones were drawn "
        "from the class, so that Ψ can be estimated."
    )
    return drawing.finish(panels[0], "course", "Course of the test", meaning)
