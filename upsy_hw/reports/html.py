"""Self-contained pages from the templates beside this file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from upsy_hw import __version__
from upsy_hw.config.files import save_text
from upsy_hw.model.errors import InputError
from upsy_hw.reports.drawing import Plot
from upsy_hw.reports.numbers import estimate_text, number_text


def render_page(template: str, out: Path, **context: Any) -> None:
    """Write a template that extends `base.html`. Everything in `context` is escaped."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} would hold a web page. Give --out a name that ends in .html.")
    environment = Environment(
        loader=PackageLoader("upsy_hw.reports"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"estimate": estimate_text, "number": number_text}
    save_text(out, environment.get_template(template).render(version=__version__, **context))


def write_figures(figures: Sequence[Plot], folder: Path | None) -> list[Path]:
    """Each as an SVG file in `folder`, if that is given."""
    if folder is None:
        return []
    files = [folder / f"{n:02}-{figure.name}.svg" for n, figure in enumerate(figures, 1)]
    for file, figure in zip(files, figures, strict=True):
        save_text(file, figure.svg)
    return files
