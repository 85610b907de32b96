"""The look that all figures share, and their way into a page."""

import re
import warnings
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from math import ceil
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from upsy_hw.measures.estimate import Estimate, Floats, has_interval

WIDTH_IN = 7.2
GREY = "#767676"
# The colours stay apart for colour-blind readers, and the markers do in black and white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", GREY)
MARKERS = "osD^vPX<>"

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#444444",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "upsy",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Plot:
    name: str
    """A file's stem."""
    title: str
    meaning: str
    """One plain sentence on how to read it."""
    figure: Figure

    @cached_property
    def svg(self) -> str:
        return _as_svg(self.figure)

    @property
    def element(self) -> str:
        """Without the XML prolog, to stand in a page."""
        return self.svg[self.svg.index("<svg") :]

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg.encode()).decode()


@contextmanager
def house_style() -> Iterator[None]:
    """Draw inside this, or decorate with it. It leaves a caller's own matplotlib style alone."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text in the SVG, so the reader's fonts supply what matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class _NotebookFigure(Figure):
    """Jupyter shows a plain `Figure` only once pyplot has been used."""

    def _repr_svg_(self) -> str:
        return _as_svg(self)


def _as_svg(figure: Figure) -> str:
    text = StringIO()
    blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with house_style():
        figure.savefig(text, format="svg", metadata=blank)
    return text.getvalue()


def new_figure(height_in: float) -> Figure:
    return _NotebookFigure((WIDTH_IN, height_in), layout="constrained")


def new_axes(height_in: float = 3.4) -> Axes:
    return new_figure(height_in).add_subplot()


def new_panels(count: int, *, share: bool = True, height_in: float = 3.0) -> list[Axes]:
    """Axes side by side, in rows of up to four."""
    rows = ceil(count / 4)
    columns = ceil(count / rows)
    height_in = 0.9 + (height_in - 0.9) * rows
    figure = new_figure(height_in)
    grid = figure.subplots(rows, columns, sharex=share, sharey=share, squeeze=False).ravel()
    for unused in grid[count:]:
        unused.remove()
    for axes in grid[:count]:
        axes.tick_params(labelbottom=True)
    return list(grid[:count])


def style_of(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def scatter(count: int) -> Floats:
    """Offsets from 0 to 1 for dots in a row. Steps of the golden ratio spread them evenly."""
    return np.arange(count, dtype=float) * 0.618 % 1


def brief(label: str, width: int = 36) -> str:
    """A user's text, short enough for a figure and free of what XML cannot hold."""
    label = re.sub(r"[\x00-\x1f]", " ", label)
    return label if len(label) <= width else label[: width - 1] + "…"


def name_axes(axes: Axes, across: str, up: str) -> None:
    """Once for all the panels of a figure."""
    axes.figure.supxlabel(across, fontsize="medium")
    axes.figure.supylabel(up, fontsize="medium")


def zero_line(axes: Axes, *, upright: bool = False) -> None:
    (axes.axvline if upright else axes.axhline)(0, color=GREY, linewidth=0.7, zorder=0)


def ends(found: Mapping[str, Any]) -> list[float]:
    """Of an interval. Where there is none they are NaN, which is not drawn."""
    return [found["low"], found["high"]] if has_interval(found) else [np.nan, np.nan]


def error_bars(axes: Axes, at: Sequence[float], points: Sequence[Any], **style: Any) -> Any:
    """Points that have a `value`, a `low` and a `high`."""
    values = [point["value"] for point in points]
    reach = np.abs(np.reshape(list(map(ends, points)), (-1, 2)).T - values)
    style = {"linestyle": "none", "elinewidth": 0.8, **style}
    return axes.errorbar(at, values, reach, **style)


def forest(axes: Axes, rows: Mapping[str, Estimate | None], *, style: Any = None) -> None:
    """An estimate a row, from the top, each with its interval and by default its own colour."""
    for row, found in enumerate(rows.values()):
        if found:
            own = style or style_of(row)
            axes.plot(ends(found), [row, row], color=own["color"])
            axes.plot(found["value"], row, markersize=5, **own)
    axes.set_yticks(range(len(rows)), [brief(label) for label in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", color="#eeeeee")


def legend(axes: Axes, handles: Mapping[str, Any]) -> None:
    """Above the whole figure, where it hides no data."""
    labels = [brief(label) for label in handles]
    columns = max(1, min(6, 90 // (max(map(len, labels)) + 7)))
    axes.figure.legend(handles.values(), labels, loc="outside upper center", ncols=columns)


def finish(axes: Axes, name: str, title: str, meaning: str) -> Plot:
    """The figure that holds these axes."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    return Plot(name, title, meaning, figure)
