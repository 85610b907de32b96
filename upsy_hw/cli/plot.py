"""`upsy plot raster`, `cumulative` and `learning`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from upsy_hw.cli.console import JsonFlag, option, print_json, tell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")

Paths = Annotated[list[Path], Argument(help="Sessions, or folders above them.")]
Of = Annotated[
    list[str] | None,
    option("--of", "EVENT", "Such as lick, reward or released:left. Repeatable."),
]


def _check_ending(out: Path) -> Path:
    if out.suffix[1:].lower() not in FORMATS:
        raise typer.BadParameter(f"its name must end in one of: .{', .'.join(FORMATS)}")
    return out


Out = Annotated[Path, Option(metavar="FILE", help="A png, svg or pdf.", callback=_check_ending)]


def raster(
    paths: Paths,
    out: Out,
    of: Of = None,
    around: Annotated[
        str, Option(metavar="EVENT", help="At time 0: an event, item or stimulus.")
    ] = "stimulus",
    window: Annotated[
        tuple[float, float], Option(metavar="FROM TO", help="In seconds from that event.")
    ] = (-1.0, 5.0),
    by: Annotated[str | None, option("--by", "COLUMN", "Sort and colour the rows.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """One event around each occurrence of another, with its histogram."""
    from upsy_hw.api.events import plot_raster
    from upsy_hw.api.loading import load

    _save(plot_raster(load(paths), of or (), around=around, window_s=window, by=by), out, as_json)


def cumulative(
    paths: Paths,
    out: Out,
    of: Of = None,
    mark: Annotated[str | None, option("--mark", "EVENT", "Gets a pip (each reward).")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Responses counted up through each session."""
    from upsy_hw.api.events import plot_cumulative
    from upsy_hw.api.loading import load

    _save(plot_cumulative(load(paths), of or (), mark=mark), out, as_json)


def learning(
    paths: Paths,
    out: Out,
    of: Annotated[str | None, option("--of", "EVENT", "Draw its rate instead.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Each subject's share correct, day by day."""
    from upsy_hw.api.events import plot_learning
    from upsy_hw.api.loading import load

    _save(plot_learning(load(paths), of), out, as_json)


def _save(figure: "Figure", out: Path, as_json: bool) -> None:
    from upsy_hw.config.files import replacing
    from upsy_hw.reports.drawing import house_style

    with replacing(out) as draft, house_style():
        figure.savefig(draft, format=out.suffix[1:].lower(), dpi=200)
    if as_json:
        print_json({"figure": out})
    else:
        tell(f"Wrote {out}")


def register(app: typer.Typer) -> None:
    plot = typer.Typer(no_args_is_help=True, help="Draw sessions' events.", rich_markup_mode=None)
    for command in (raster, cumulative, learning):
        plot.command()(command)
    app.add_typer(plot, name="plot")
