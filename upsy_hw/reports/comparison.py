"""The page for a comparison of groups."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from upsy_hw.measures.compare.comparison import Comparison, Json, own_mean
from upsy_hw.measures.compare.groups import Sample
from upsy_hw.reports import comparison_wording as wording
from upsy_hw.reports import drawing
from upsy_hw.reports.drawing import Plot
from upsy_hw.reports.html import render_page

MAX_POINTS = 14
MIN_ITEMS_A_POINT = 8


def write_comparison(comparison: Comparison, result: Json, out: Path) -> None:
    """`result` is the comparison's own JSON."""
    compared = [found for found in result["differences"] if found["score"]]
    scores = [group.scores for group in comparison.groups]
    latencies = [group.latencies_s for group in comparison.groups]
    with drawing.house_style():
        plots = {
            "curves": _curves(comparison, scores) if any(map(len, scores)) else None,
            "subjects": _subjects(result["groups"]) if result["difficulties"] else None,
            "differences": _differences(compared) if compared else None,
            "latencies": _latencies(comparison, latencies) if any(map(len, latencies)) else None,
        }
    render_page(
        "comparison.html",
        out,
        result=result,
        compared=compared,
        plots=plots,
        wording=wording,
        methods=wording.methods(comparison.groups, result),
    )


def _stretches(sample: Sample, labelled: bool) -> Iterator[Sample]:
    """The items at each difficulty, with neighbours merged where they are many or thin."""
    levels, place, counts = np.unique(sample.level, return_inverse=True, return_counts=True)
    part = np.arange(len(levels))
    if not labelled and (len(levels) > MAX_POINTS or (counts < MIN_ITEMS_A_POINT).any()):
        size = max(len(sample) / MAX_POINTS, MIN_ITEMS_A_POINT)
        part = ((np.cumsum(counts) - counts / 2) // size).astype(np.intp)
    for number in np.unique(part):
        yield sample.where(part[place] == number)


def _bands(comparison: Comparison, samples: Sequence[Sample], name: str) -> Axes:
    axes, handles = drawing.new_axes(3.8), {}
    for index, (group, sample) in enumerate(zip(comparison.groups, samples, strict=True)):
        style = drawing.style_of(index)
        points = [
            (part.level.mean(), mean["value"], mean["low"], mean["high"])
            for part in _stretches(sample, bool(comparison.labels))
            if (mean := own_mean(part))
        ]
        if points:
            at, value, low, high = np.array(points).T
            # Later markers are smaller, so that groups with the very same scores stay in sight.
            size = 7.5 - 5 * index / len(samples)
            (handles[group.name],) = axes.plot(at, value, markersize=size, **style)
            if len(points) > 1:
                axes.fill_between(at, low, high, color=style["color"], alpha=0.14, linewidth=0)
            else:
                axes.vlines(at, low, high, color=style["color"])
    settings = comparison.groups[0].records[0].manifest.task.settings
    is_ratio = comparison.task == "number" and settings.get("h", "ratio") == "ratio"
    hint = " (higher is easier)" if settings.get("easier") == "higher" else ""
    axes.set_xlabel("Difficulty" + (" (smaller count / larger count)" if is_ratio else hint))
    axes.set_ylabel(name)
    if labels := comparison.labels:
        axes.set_xticks(range(len(labels)), [drawing.brief(label, 14) for label in labels])
    if handles:
        drawing.legend(axes, handles)
    return axes


def _curves(comparison: Comparison, samples: Sequence[Sample]) -> Plot:
    axes = _bands(comparison, samples, "Score")
    drawing.zero_line(axes)
    meaning = (
        "Each line is a group's mean score over all its own difficulties, with neighbours merged "
        "where they are many, and a 95% band. Chance scores 0."
    )
    return drawing.finish(axes, "curves", "Response curves", meaning)


def _latencies(comparison: Comparison, samples: Sequence[Sample]) -> Plot:
    axes = _bands(comparison, samples, "Latency (s)")
    axes.set_ylim(0, 1.05 * axes.dataLim.ymax or 1)
    meaning = "The mean time to answer, with a 95% band. It includes the time that the body needs."
    return drawing.finish(axes, "latencies", "Latencies", meaning)


def _subjects(groups: Sequence[Json]) -> Plot:
    axes = drawing.new_axes(0.9 + 0.55 * len(groups))
    for row, group in enumerate(groups):
        scores, mean = list(group["subject_scores"].values()), group["score"]
        # Steps of the golden ratio spread the points evenly, and alike in every run.
        spread = 0.42 * (np.arange(len(scores)) * 0.618 % 1)
        style: dict[str, Any] = drawing.style_of(row)
        axes.plot(scores, row - 0.3 + spread, linestyle="none", alpha=0.6, mew=0, ms=5, **style)
        axes.plot([mean["low"], mean["high"]], [row + 0.26] * 2, color="black")
        axes.plot(mean["value"], row + 0.26, "|", color="black", markersize=8, mew=1.6)
    axes.set_yticks(range(len(groups)), [drawing.brief(group["name"]) for group in groups])
    axes.set_ylim(len(groups) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("Score on the difficulties that all groups share")
    drawing.zero_line(axes, upright=True)
    meaning = "Each point is one subject, and the black bar is its group's mean and 95% interval."
    return drawing.finish(axes, "subjects", "Subjects", meaning)


def _differences(compared: Sequence[Json]) -> Plot:
    axes = drawing.new_axes(1.0 + 0.36 * len(compared))
    drawing.forest(
        axes, {wording.pair_name(d): d["score"] for d in compared}, style=drawing.style_of(0)
    )
    names = [
        f"{drawing.brief(d['first'], 30)} − {drawing.brief(d['second'], 30)}" for d in compared
    ]
    axes.set_yticks(range(len(compared)), names)
    margin = compared[0]["equivalence"]["margin"]
    axes.axvspan(-margin, margin, color="#ececec", zorder=-1, linewidth=0)
    drawing.zero_line(axes, upright=True)
    axes.set_xlabel("Difference in score")
    meaning = (
        "Bars are 95% intervals. Right of 0, the first group scored higher. "
        "Grey is the margin of equivalence."
    )
    return drawing.finish(axes, "differences", "Differences", meaning)
