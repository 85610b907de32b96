"""Figures of the agent response curve."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from upsy_hw.measures.ability import fits
from upsy_hw.measures.ability.curve import Curve
from upsy_hw.measures.ability.indicators import weber_model, why_no_shape
from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber import error_rate, ratio_contrast
from upsy_hw.model.traits import Traits
from upsy_hw.reports import drawing
from upsy_hw.reports.drawing import GREY, Plot
from upsy_hw.reports.series import Series

MAX_POINTS = 12
MAX_DOTS = 500


def response_curves(series: Sequence[Series]) -> Plot:
    panels = drawing.new_panels(len(series))
    handles: dict[str, Any] = {}
    for index, (axes, one) in enumerate(zip(panels, series, strict=True)):
        style = drawing.style_of(index)
        _points(axes, one.items, **style)
        curve = Curve.of(one.items)
        if not why_no_shape(curve):
            handles |= _fits(axes, curve, style["color"]) | _indicators(axes, one, curve)
        axes.set_title(drawing.brief(one.label, 90 // min(len(series), 4)))
        _frame(axes, series)
    _name_axes(panels[0], series[0].items)
    if handles:
        drawing.legend(panels[0], handles)
    meaning = "Each point is the mean score at one difficulty"
    if handles:
        meaning += "; the further towards the hard end a curve stays high, the abler the subject"
    if any(len(one.summary["curve"]) > _most_points(one.items) for one in series):
        meaning += ". Neighbouring difficulties are merged"
    return drawing.finish(panels[0], "curves", "Response curves", meaning + ".")


def overlay(series: Sequence[Series]) -> Plot:
    axes = drawing.new_axes()
    handles = {}
    for index, one in enumerate(series):
        style, curve = drawing.style_of(index), Curve.of(one.items)
        shown = Curve.of(one.items, _most_points(one.items))
        # Markers shrink, so that series with the very same scores all stay in sight.
        size = 8 - 5 * index / len(series)
        (handles[one.label],) = axes.plot(
            shown.difficulty, shown.score, linestyle="none", markersize=size, mfc="none", **style
        )
        if not why_no_shape(curve):
            axes.plot(*_best_fit(curve)[1:], color=style["color"])
    _frame(axes, series)
    _name_axes(axes, series[0].items)
    drawing.legend(axes, handles)
    meaning = "The same curves on one scale: at any difficulty, the higher line scored better."
    return drawing.finish(axes, "overlay", "Curves together", meaning)


def own_webers(series: Sequence[Series]) -> Plot | None:
    if not any(own_ws(one.summary) for one in series):
        return None
    axes = drawing.new_axes(1.0 + 0.45 * len(series))
    drawing.forest(axes, {one.label: one.summary["estimates"].get("weber") for one in series})
    for row, one in enumerate(series):
        own = own_ws(one.summary)
        heights = row - 0.14 - 0.3 * drawing.scatter(len(own))
        colour = drawing.style_of(row)["color"]
        axes.plot(own, heights, ".", color=colour, alpha=0.6, markeredgewidth=0, markersize=8)
    axes.set_xlim(left=0)
    axes.set_xlabel("Weber fraction w")
    meaning = (
        "Each dot is one subject's own fit, and further left is more precise. The marker below "
        "them is one fit that pools their answers, with its interval."
    )
    return drawing.finish(axes, "webers", "Weber fractions", meaning)


def own_ws(summary: Mapping[str, Any]) -> list[float]:
    """The subjects' own Weber fractions, thinned to as many as a figure can show."""
    found = summary.get("weber_by_subject")
    own = [w for w in found["subjects"].values() if w] if found else []
    return own[:: 1 + len(own) // MAX_DOTS]


def _most_points(items: Items) -> int:
    return max(MAX_POINTS, len(items.labels))


def _points(axes: Axes, items: Items, **style: Any) -> None:
    points = Curve.of(items, _most_points(items)).points()
    drawing.error_bars(axes, [point["difficulty"] for point in points], points, **style)


def _span(curve: Curve) -> Floats:
    return np.linspace(curve.difficulty[0], curve.difficulty[-1], 150)


def _best_fit(curve: Curve) -> tuple[str, Floats, Floats]:
    """The name, difficulties and scores of the one from which MDP and MSP were read."""
    if model := weber_model(curve.items):
        ratios = np.linspace(0, 1, 150)
        errors = error_rate(ratio_contrast(ratios), model.w[0], model.lapse[0])
        return "Weber", ratios, 1 - 2 * errors
    return "kernel", _span(curve), fits.kernel(curve).at(_span(curve))


def _fits(axes: Axes, curve: Curve, colour: str) -> dict[str, Any]:
    at, (best, *line) = _span(curve), _best_fit(curve)
    handles = {}
    for (name, fit), dashes in zip(fits.FITS.items(), ("--", ":", "-"), strict=True):
        if name != best:
            (handles[name],) = axes.plot(at, fit(curve).at(at), dashes, color=GREY, linewidth=0.7)
    (handles["fit for MDP, MSP"],) = axes.plot(*line, color=colour)
    return handles


def _indicators(axes: Axes, one: Series, curve: Curve) -> dict[str, Any]:
    estimates, handles = one.summary["estimates"], {}
    look: dict[str, Any] = {"color": "black", "linestyle": "none", "markersize": 6, "zorder": 5}
    if mdp := estimates.get("mdp"):
        at = curve.scale.from_unit(0.5)
        (handles["MDP"],) = axes.plot(at, mdp["value"], marker="d", mfc="white", **look)
    if msp := estimates.get("msp_difficulty", estimates.get("msp")):
        medium = curve.medium_score
        axes.plot([msp["low"], msp["high"]], [medium, medium], color="black", linewidth=0.9)
        (handles["MSP"],) = axes.plot(msp["value"], medium, marker="d", **look)
    return handles


def _frame(axes: Axes, series: Sequence[Series]) -> None:
    items = series[0].items
    drawing.zero_line(axes)
    bottom, top = items.bounds
    margin = 0.03 * (top - bottom)
    lowest = min(0, *(each.dataLim.ymin for each in axes.figure.axes if each.has_data()))
    axes.set_ylim(max(lowest, bottom) - margin, top + margin)
    labels = {at: text for one in series for at, text in one.items.labels.items()}
    if labels:
        texts = [drawing.brief(text, 14) for text in labels.values()]
        axes.set_xticks(list(labels), texts, rotation=45, ha="right", rotation_mode="anchor")


def _name_axes(axes: Axes, items: Items) -> None:
    drawing.name_axes(axes, difficulty_name(items.task.traits), "Score")


def best_told(tables: Iterable[Items]) -> Traits:
    """The traits that say most of an axis: a class's, before those of an imported table."""
    told = min(tables, key=lambda own: (own.task.traits.any_task, own.sessions[0].is_imported))
    return told.task.traits


def difficulty_name(traits: Traits) -> str:
    """For an axis."""
    hints = [drawing.brief(traits.difficulty_label, 60)] if traits.difficulty_label else []
    if traits.easier == "higher":
        hints.append("higher is easier")
    return f"Difficulty ({'; '.join(hints)})" if hints else "Difficulty"
