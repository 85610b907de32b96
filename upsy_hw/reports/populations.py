"""Figures of many subjects, and of subjects seen in several task classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from upsy_hw.measures.ability.score import subject_scores
from upsy_hw.measures.estimate import Estimate
from upsy_hw.reports import drawing
from upsy_hw.reports.drawing import Plot
from upsy_hw.reports.series import Series

MAX_DOTS = 500
MAX_PROFILES = 12


def subjects(series: Sequence[Series]) -> Plot | None:
    if not any(len(one.items.names) > 1 and one.summary["estimates"]["score"] for one in series):
        return None
    axes = drawing.new_axes(1.0 + 0.45 * len(series))
    drawing.forest(axes, {one.label: one.summary["estimates"]["score"] for one in series})
    for row, one in enumerate(series):
        if one.summary["estimates"]["score"] is None:
            continue
        scores = subject_scores(one.items)
        scores = scores[:: 1 + len(scores) // MAX_DOTS]
        spread = 0.12 + 0.26 * drawing.scatter(len(scores))
        colour = drawing.style_of(row)["color"]
        axes.plot(scores, row + spread, ".", color=colour, alpha=0.5, markeredgewidth=0, ms=6)
    drawing.zero_line(axes, upright=True)
    axes.set_xlabel("Score Ψ")
    meaning = "Each dot is a subject; the marker above them is their mean, with its interval."
    return drawing.finish(axes, "subjects", "Subjects", meaning)


def profiles(by_subject: Mapping[str, Mapping[str, Estimate]], tasks: Sequence[str]) -> Plot | None:
    shown = dict(list(by_subject.items())[:MAX_PROFILES])
    if not shown:
        return None
    panels = drawing.new_panels(len(shown), height_in=1.2 + 0.24 * len(tasks))
    for index, (axes, (subject, profile)) in enumerate(zip(panels, shown.items(), strict=True)):
        rows = {task: profile.get(task) for task in tasks}
        drawing.forest(axes, rows, style=drawing.style_of(index))
        drawing.zero_line(axes, upright=True)
        axes.set_title(drawing.brief(subject, 72 // min(len(shown), 4)))
    drawing.name_axes(panels[0], "Score Ψ", "")
    meaning = (
        "Each row is one ability, where 0 is chance; classes differ in how hard they are, so "
        "compare subjects along a row rather than rows with each other."
    )
    if len(shown) < len(by_subject):
        meaning += f" These are the first {len(shown)} subjects."
    return drawing.finish(panels[0], "profiles", "Profile of abilities", meaning)


def correlations(pairs: Sequence[dict[str, Any]]) -> Plot | None:
    if not pairs:
        return None
    tasks = list(dict.fromkeys(task for pair in pairs for task in pair["tasks"]))
    matrix = np.full((len(tasks), len(tasks)), np.nan)
    axes = drawing.new_axes(1.6 + 0.35 * len(tasks))
    for pair in pairs:
        column, row = sorted(map(tasks.index, pair["tasks"]))
        matrix[row, column] = value = pair["value"]
        clear = pair["low"] > 0 or pair["high"] < 0
        ink = "white" if abs(value) > 0.6 else "black"
        weight = "bold" if clear else "normal"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, weight=weight)
    places = np.arange(len(tasks))
    axes.pcolormesh(places, places, matrix, cmap="RdBu", vmin=-1, vmax=1, edgecolor="white")
    names = [drawing.brief(task, 24) for task in tasks]
    axes.set_xticks(places[:-1], names[:-1], rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(places[1:], names[1:])
    axes.set(xlim=(-0.5, len(tasks) - 1.5), ylim=(len(tasks) - 0.5, 0.5), frame_on=False)
    axes.tick_params(length=0)
    meaning = (
        "Blue means that subjects who do well in one class do well in the other, in this "
        "population; bold figures have an interval that excludes 0."
    )
    return drawing.finish(axes, "correlations", "Correlations among abilities", meaning)


def components(found: Sequence[dict[str, Any]]) -> Plot | None:
    if not found:
        return None
    tasks = list(found[0]["loadings"])
    scree, loadings = drawing.new_figure(max(2.4, 1 + 0.25 * len(tasks))).subplots(1, 2)
    numbers = range(1, len(found) + 1)
    drawing.error_bars(scree, numbers, [each["share"] for each in found], **drawing.style_of(0))
    scree.set(xlabel="Component", ylabel="Share of variance", xticks=numbers, ylim=(0, 1.03))
    handles = {}
    for index, component in enumerate(found[:2]):
        values, style = list(component["loadings"].values()), drawing.style_of(index)
        (handles[f"component {index + 1}"],) = loadings.plot(
            values, range(len(tasks)), linestyle="none", **style
        )
    loadings.set_yticks(range(len(tasks)), [drawing.brief(task, 24) for task in tasks])
    loadings.set(xlabel="Loading", xlim=(-1.05, 1.05), ylim=(len(tasks) - 0.5, -0.5))
    drawing.zero_line(loadings, upright=True)
    drawing.legend(loadings, handles)
    meaning = (
        "A first component with a large share, on which all classes load alike, points to one "
        "general ability in this population."
    )
    return drawing.finish(scree, "components", "Principal components", meaning)
