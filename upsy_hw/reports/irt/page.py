"""The report of `upsy irt`."""

from pathlib import Path
from typing import Any

import numpy as np

from upsy_hw.measures.estimate import Floats
from upsy_hw.measures.intervals import z_quantile
from upsy_hw.measures.irt import model as irt
from upsy_hw.model.record import TaskInfo
from upsy_hw.reports import curves, drawing
from upsy_hw.reports.drawing import COLOURS, GREY, Plot
from upsy_hw.reports.html import render_page, write_figures
from upsy_hw.reports.irt import wording

THETA = np.linspace(-4, 4, 81)
MAX_CURVES = 200
MAX_DOTS = 500
MAX_ABILITY_ROWS = 1000

Fitted = list[dict[str, Any]]


def write_irt_report(
    result: dict[str, Any], task: TaskInfo | None, out: Path | None, svg: Path | None
) -> None:
    items = [item for item in result["items"] if item["a"] is not None]
    with drawing.house_style():
        figures = [_item_curves(items), _information(result), _abilities(result["abilities"])]
        if task and result["theory"]:
            figures.append(_theory(items, task))
    if out:
        context = {"result": result, "figures": figures, "max_rows": MAX_ABILITY_ROWS}
        render_page("irt.html", out, wording=wording, **context)
    write_figures(figures, svg)


def _parameters(items: Fitted) -> Any:
    return np.array([[item[key] for item in items] for key in "abc"])


def _item_curves(items: Fitted) -> Plot:
    shown = items[:: 1 + len(items) // MAX_CURVES]
    panels = drawing.new_figure(3.2).subplots(1, 2)
    for axes, curve in zip(panels, (irt.success, irt.information), strict=True):
        lines = axes.plot(THETA, curve(THETA, *_parameters(shown)))
        for index, line in enumerate(lines):
            if len(lines) <= len(COLOURS):
                line.set(markevery=(3 * index, 24), **drawing.style_of(index))
            else:
                line.set(color=COLOURS[0], alpha=0.4, linewidth=0.8)
    panels[0].set(xlabel="Ability θ", ylabel="Chance of a right answer", ylim=(0, 1.02))
    panels[1].set(xlabel="Ability θ", ylabel="Information", ylim=(0, None))
    if len(shown) <= len(COLOURS):
        drawing.legend(panels[0], dict(zip((i["name"] for i in shown), lines, strict=True)))
    meaning = "Each line is an item: harder ones lie to the right, and steeper ones tell more."
    if any(item["a"] < 0 for item in shown):
        meaning += " A line that falls is an item that the abler subjects fail."
    if len(shown) < len(items):
        meaning += f" These are {len(shown)} of the {len(items)}."
    return drawing.finish(panels[0], "items", "Item curves", meaning)


def _information(result: dict[str, Any]) -> Plot:
    theta, total = np.array([(at["theta"], at["as_taken"]) for at in result["information"]]).T
    amount, error = drawing.new_figure(2.6).subplots(1, 2)
    amount.plot(theta, total, color=COLOURS[0])
    amount.set(xlabel="Ability θ", ylabel="Information of the test", ylim=(0, None))
    error.plot(theta, 1 / np.sqrt(total + 1), color=COLOURS[1])
    own = _ranked(result["abilities"])
    error.plot(*own[:: 1 + len(own) // MAX_DOTS, :2].T, ".", color=GREY, zorder=1)
    error.set(xlabel="Ability θ", ylabel="Standard error of θ", ylim=(0, 1.02))
    meaning = (
        "The test measures best where its information peaks. The lines count each item as often "
        "as the average subject answered it, and each dot is a subject's own error."
    )
    return drawing.finish(amount, "information", "Test information", meaning)


def _ranked(abilities: Fitted) -> Floats:
    """A row of θ, its error and the number of subjects, by rising θ."""
    known = (each for each in abilities if each["count"] and each["theta"] is not None)
    return np.array(sorted((each["theta"], each["se"], each["count"]) for each in known))


def _abilities(abilities: Fitted) -> Plot:
    theta, error, count = _ranked(abilities).T
    share, step = (np.cumsum(count) - count / 2) / count.sum(), 1 + len(theta) // MAX_DOTS
    theta, share, half = theta[::step], share[::step], z_quantile() * error[::step]
    axes = drawing.new_axes(2.6)
    axes.hlines(share, theta - half, theta + half, color=COLOURS[5], linewidth=0.8, zorder=1)
    axes.plot(theta, share, ".", color=COLOURS[0])
    axes.set(xlabel="Ability θ", ylabel="Rank, as a share")
    meaning = "Subjects in order of ability, where 0 is this population's mean and 1 its spread."
    return drawing.finish(axes, "abilities", "Abilities", meaning)


def _theory(items: Fitted, task: TaskInfo) -> Plot:
    sound = [item for item in items if item["a"] > 0]
    h, b = np.array([(item["difficulty"], item["b"]) for item in sound]).T
    error = np.array([item["b_se"] for item in sound], float)
    axes = drawing.new_axes(3.0)
    axes.errorbar(h, b, z_quantile() * error, linestyle="none", color=GREY, elinewidth=0.6)
    axes.plot(h, b, linestyle="none", **drawing.style_of(0))
    low, high = np.percentile(b, (5, 95))
    axes.set(xlabel=curves.difficulty_name(task.traits), ylabel="Fitted difficulty b")
    axes.xaxis.set_inverted(task.traits.easier == "higher")
    if names := task.traits.levels:
        axes.set_xticks(range(len(names)), [drawing.brief(name, 14) for name in names])
    bottom, top = axes.set_ylim(low - 1 - (high - low) / 2, high + 1 + (high - low) / 2)
    meaning = (
        "Each point is an item, and those that the task calls harder lie to the right. The more "
        "steadily they rise, the better the theory."
    )
    if unseen := len(items) - np.sum((bottom <= b) & (b <= top)):
        meaning += f" Not drawn are {unseen} whose slope is negative or whose b lies far out."
    return drawing.finish(axes, "theory", "Theory against fit", meaning)
