"""`upsy export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from upsy_hw.cli.console import JsonFlag, option, print_json

Text = str | None


def export(
    paths: Annotated[list[Path], Argument(help="Sessions, or folders above sessions.")],
    out: Annotated[Path, Option(help="The file to write.")],
    table: Annotated[
        str, Option(metavar="items|events|sessions", help="What each row is.")
    ] = "items",
    format: Annotated[
        Text, Option(help="csv, parquet or nwb. By default, the ending of --out.")
    ] = None,
    species: Annotated[
        Text, option("--species", "NAME", 'For nwb, such as "Canis familiaris".')
    ] = None,
    sex: Annotated[Text, option("--sex", "M|F|U|O", "For nwb.")] = None,
    age: Annotated[
        Text, option("--age", "AGE", "For nwb: P3Y for three years, or P1Y/P5Y.")
    ] = None,
    weight: Annotated[Text, option("--weight", "GRAMS", "For nwb: 24.5, or 1.2kg.")] = None,
    experimenter: Annotated[
        list[str] | None, option("--experimenter", '"LAST, FIRST"', "For nwb. Repeatable.")
    ] = None,
    started: Annotated[
        Text, option("--started", "2024-03-01T09:30", "For nwb, if an imported file did not say.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write sessions as a table of items, events or sessions, or as an NWB file."""
    from upsy_hw.api import exporting
    from upsy_hw.config.settings import configure
    from upsy_hw.records.dataset import load
    from upsy_hw.tables.export import FORMATS

    typed = {"species": species, "sex": sex and sex.upper(), "age": age, "weight": weight}
    given = typed | {"experimenter": experimenter, "started": started}
    told = configure(exporting.Told, {k: v for k, v in given.items() if v}, "upsy export")
    ending = out.suffix[1:].lower()
    format, table = (format or (ending if ending in FORMATS else "csv")).lower(), table.lower()
    dataset = load(paths)
    files, rows, own_notes = exporting.export(dataset, format, out, table, told)
    notes = dataset.notes + own_notes
    if as_json:
        sessions = len(dataset.sessions)
        print_json({"files": files, "sessions": sessions, "rows": rows, "notes": notes})
    else:
        print(f"Wrote {rows:,} {table} to {' and '.join(map(str, files))}")
        for note in notes:
            print(f"Note: {note}")


def register(app: typer.Typer) -> None:
    app.command()(export)
