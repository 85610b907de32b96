"""`upsy align`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from upsy_hw.cli.console import JsonFlag, option, print_json

Text = str | None


def align(
    session: Annotated[Path, Argument(help="One session's folder.")],
    pulses: Annotated[
        Path, Argument(help="When the recorder saw each pulse, in any unit: a table or a .npy.")
    ],
    column: Annotated[Text, option("--column", "NAME", "The column with those times.")] = None,
    event: Annotated[Text, option("--event", "NAME", "The session's event for a pulse.")] = None,
    times: Annotated[
        Path | None, option("--times", "FILE", "Other times of the recorder's, to convert.")
    ] = None,
    times_column: Annotated[Text, option("--times-column", "NAME", "Their column.")] = None,
    out: Annotated[
        Path | None, option("--out", "FILE.csv", "Gets them, with session_time_s added.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Map another recorder's clock onto a session's, from the sync pulses."""
    from upsy_hw.api import aligning
    from upsy_hw.model.errors import InputError

    if (times is None) != (out is None):
        raise InputError("--times and --out go together: the times to convert, and where to.")
    if out and out.resolve() in (pulses.resolve(), times and times.resolve()):
        raise InputError(f"{out} is the recorder's own file. Use another --out.")
    alignment = aligning.align(session, pulses, event=event, column=column)
    written = aligning.convert(alignment, times, times_column, out) if times and out else {}
    if as_json:
        print_json(alignment.to_dict() | written)
        return
    print(alignment)
    if written:
        print(f"Wrote {written['rows']:,} rows to {out}")
    if written.get("extrapolated"):
        print(
            f"Note: {written['extrapolated']:,} of them lie before or after all the matched "
            "pulses, where nothing checks the map."
        )


def register(app: typer.Typer) -> None:
    app.command()(align)
