"""The figures of a comparison."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from upsy_hw.measures.ability.score import subjects_mean
from upsy_hw.measures.compare.comparison import Json, mean_latency
from upsy_hw.measures.compare.groups import Group
from upsy_hw.measures.compare.table import Compared
from upsy_hw.measures.estimate import Estimate
from upsy_hw.measures.intervals import Design
from upsy_hw.reports import curves, declared, drawing
from upsy_hw.reports.comparison import wording
from upsy_hw.reports.drawing import Plot

MAX_POINTS = 14
MIN_ITEMS_A_POINT = 8


def draw(name: str, groups: Sequence[Group], summary: Json) -> Plot | None:
    """One of `NAMES`, or None if there is nothing for it to show."""
    with drawing.house_style():
        return _FIGURES[name](groups, summary)


def _stretches(items: Compared) -> Iterator[Compared]:
    """The items at each difficulty, with neighbours merged where they are many or thin."""
    levels, place, counts = np.unique(items.level, return_inverse=True, return_counts=True)
    part = np.arange(len(levels))
    if not items.level_names and (len(levels) > MAX_POINTS or (counts < MIN_ITEMS_A_POINT).any()):
        size = max(len(items) / MAX_POINTS, MIN_ITEMS_A_POINT)
        part = ((np.cumsum(counts) - counts / 2) // size).astype(np.intp)
    for number in np.unique(part):
        yield items.where(part[place] == number)


def _bands(groups: Sequence[Group], mean_of: Callable[[Compared], Estimate | None]) -> Axes | None:
    if len({level for group in groups for level in np.unique(group.counted.level)}) < 2:
        return None
    axes, handles = drawing.new_axes(3.8), {}
    for index, group in enumerate(groups):
        style = drawing.style_of(index)
        points = [
            (part.level.mean(), mean["value"], mean["low"], mean["high"])
            for part in _stretches(group.counted)
            if (mean := mean_of(part))
        ]
        if points:
            at, value, low, high = np.array(points).T
            low, high = np.where(np.isfinite(low), (low, high), np.nan)
            # Later markers are smaller, so that groups with the very same scores stay in sight.
            size = 7.5 - 5 * index / len(groups)
            (handles[group.name],) = axes.plot(at, value, markersize=size, **style)
            if len(points) > 1:
                axes.fill_between(at, low, high, color=style["color"], alpha=0.14, linewidth=0)
            else:
                axes.vlines(at, low, high, color=style["color"])
    if not handles:
        return None
    axes.set_xlabel(curves.difficulty_name(curves.best_told(group.measured for group in groups)))
    if names := groups[0].shown.level_names:
        axes.set_xticks(range(len(names)), [drawing.brief(name, 14) for name in names])
    drawing.legend(axes, handles)
    return axes


def _mean_score(items: Compared) -> Estimate | None:
    if len(items) < 2:
        return None
    design = Design(averages=items.task.timed, dependent=items.is_dependent)
    return subjects_mean(items.score, items.subject, items.bounds, design, items.session)


def _curves(groups: Sequence[Group], _: Json) -> Plot | None:
    if not all(group.measured.has_curve for group in groups):
        return None
    if not (axes := _bands(groups, _mean_score)):
        return None
    axes.set_ylabel("Score")
    drawing.zero_line(axes)
    baseline = "Doing nothing" if groups[0].is_timed else "Chance"
    meaning = (
        "Each line is a group's mean score over all its own difficulties, with neighbours merged "
        f"where they are many, and a 95% band. {baseline} scores 0."
    )
    return drawing.finish(axes, "curves", "Response curves", meaning)


def _latencies(groups: Sequence[Group], _: Json) -> Plot | None:
    if not (axes := _bands(groups, mean_latency)):
        return None
    axes.set(ylabel="Mean latency (s)", ylim=(0, 1.05 * axes.dataLim.ymax or 1))
    meaning = "The mean time to answer, with a 95% band. It includes the time that the body needs."
    return drawing.finish(axes, "latencies", "Latencies", meaning)


def _dots_by_group(rows: Sequence[tuple[str, Sequence[float], Estimate | None]]) -> Axes:
    """For each group, a dot for each subject above a black bar for them all."""
    axes = drawing.new_axes(0.9 + 0.55 * len(rows))
    for row, (_, values, whole) in enumerate(rows):
        style: dict[str, Any] = drawing.style_of(row)
        heights = row - 0.3 + 0.42 * drawing.scatter(len(values))
        axes.plot(values, heights, linestyle="none", alpha=0.6, mew=0, ms=5, **style)
        if whole:
            axes.plot(drawing.ends(whole), [row + 0.26] * 2, color="black")
            axes.plot(whole["value"], row + 0.26, "|", color="black", markersize=8, mew=1.6)
    axes.set_yticks(range(len(rows)), [drawing.brief(name) for name, _, _ in rows])
    axes.set_ylim(len(rows) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return axes


def _subjects(_: Sequence[Group], summary: Json) -> Plot | None:
    rows = [(g["name"], list(g["subject_scores"].values()), g["score"]) for g in summary["groups"]]
    if not any(scores for _, scores, _ in rows):
        return None
    axes = _dots_by_group(rows)
    shared = "Score on the difficulties that all groups share"
    axes.set_xlabel(shared if summary["mix"] == "shared" else "Score Ψ")
    drawing.zero_line(axes, upright=True)
    meaning = "Each point is one subject, and the black bar is its group's mean and 95% interval."
    return drawing.finish(axes, "subjects", "Subjects", meaning)


def _webers(_: Sequence[Group], summary: Json) -> Plot | None:
    rows = [(group["name"], curves.own_ws(group), group["weber"]) for group in summary["groups"]]
    if not any(own for _, own, _ in rows):
        return None
    axes = _dots_by_group(rows)
    axes.set(xlabel="Weber fraction w", xlim=(0, None))
    meaning = (
        "Each point is one subject's own fit, and further left is more precise. The black bar is "
        "one fit that pools the group's answers, with its 95% interval."
    )
    return drawing.finish(axes, "webers", "Weber fractions", meaning)


def _differences(_: Sequence[Group], summary: Json) -> Plot | None:
    if not (compared := [found for found in summary["differences"] if found["score"]]):
        return None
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
    axes.set_xlabel(f"Difference in score, with its {wording.confidence(summary)} interval")
    meaning = (
        "A bar that is clear of 0 is a difference, after allowing for the number of comparisons. "
        "Right of 0, the first group scored higher. Grey is the margin of equivalence."
    )
    return drawing.finish(axes, "differences", "Differences", meaning)


def _declared(name: str, groups: Sequence[Group], summary: Json) -> Plot | None:
    both = zip(groups, summary["groups"], strict=True)
    return declared.FIGURES[name]([declared.Side(g.name, g.measured, own) for g, own in both])


_FIGURES: dict[str, Callable[[Sequence[Group], Json], Plot | None]] = {
    **{name: partial(_declared, name) for name in ("psychometric", "roc", "outcomes")},
    "curves": _curves,
    "subjects": _subjects,
    "estimates": partial(_declared, "estimates"),
    "webers": _webers,
    "differences": _differences,
    "latencies": _latencies,
}
NAMES = tuple(_FIGURES)
