"""`upsy import` and `upsy export`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from upsy_hw.cli.console import JsonFlag, option, print_json

Text = str | None
Texts = list[str] | None


def import_(
    file: Annotated[Path, Argument(help="A CSV, TSV or xlsx table with a row a trial.")],
    task: Annotated[str, Option(help="number, or table for any right-or-wrong task.")],
    out: Annotated[Path, Option(help="A new folder for the sessions.")],
    column: Annotated[
        Texts,
        option(
            "--column",
            "ROLE=NAME",
            "Roles: subject, group, session, latency. For number: left, right, choice; or "
            "smaller, larger, correct, larger_side. For table: difficulty, correct.",
        ),
    ] = None,
    where: Annotated[
        Texts, option("--where", "NAME=VALUE", "Keep only such rows; also !=.")
    ] = None,
    missing: Annotated[Texts, option("--missing", "TOKEN", "A text that means no value.")] = None,
    group: Annotated[Text, option("--group", "NAME", "One label for every row.")] = None,
    rewarded: Annotated[Text, option("--rewarded", "larger|smaller", "For number.")] = None,
    chance: Annotated[
        float | None, option("--chance", "P", "For table: the chance of a lucky guess.")
    ] = None,
    easier: Annotated[Text, option("--easier", "lower|higher", "For table.")] = None,
    levels: Annotated[
        Text, option("--levels", "A,B,...", "For table: its labels in order.")
    ] = None,
    code: Annotated[
        Texts, option("--code", "1=left", "Your own word for left, right, correct or wrong.")
    ] = None,
    latency_unit: Annotated[Text, option("--latency-unit", "s|ms", "By default, seconds.")] = None,
    decimal: Annotated[Text, option("--decimal", ".|,", "The decimal mark.")] = None,
    sheet: Annotated[Text, option("--sheet", "NAME", "Of a workbook.")] = None,
    encoding: Annotated[str, option("--encoding", "NAME", "If not UTF-8.")] = "utf-8-sig",
    as_json: JsonFlag = False,
) -> None:
    """Turn a lab's own table into sessions."""
    from upsy_hw.api.loading import import_table
    from upsy_hw.api.measuring import measure
    from upsy_hw.cli.measure import print_summary
    from upsy_hw.config.settings import split_pairs

    options: dict[str, Any] = {
        "columns": split_pairs(column or ()),
        "where": where or (),
        "group": group,
        "missing": missing or (),
        "rewarded": rewarded,
        "chance": chance,
        "easier": easier,
        "levels": [label.strip() for label in levels.split(",")] if levels else (),
        "codes": split_pairs(code or ()),
        "latency_unit": latency_unit,
        "decimal": decimal,
        "sheet": sheet,
        "encoding": encoding,
    }
    summary = measure(import_table(file, task=task, out=out, **options)).to_dict()
    (print_json if as_json else print_summary)(summary | {"session": str(out)})


def export(
    paths: Annotated[list[Path], Argument(help="Sessions, or folders above sessions.")],
    out: Annotated[Path, Option(help="The file to write.")],
    table: Annotated[
        str, Option(metavar="items|events|sessions", help="What each row is.")
    ] = "items",
    format: Annotated[
        str | None, Option(help="csv, parquet or nwb. By default, the ending of --out.")
    ] = None,
    species: Annotated[
        Text, option("--species", "NAME", 'For nwb, such as "Canis familiaris".')
    ] = None,
    sex: Annotated[Text, option("--sex", "M|F|U|O", "For nwb.")] = None,
    age: Annotated[
        Text, option("--age", "AGE", "For nwb: P3Y for three years, or P1Y/P5Y.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write sessions as one table, with a row for each item, event or session."""
    from upsy_hw.config.settings import configure
    from upsy_hw.records.dataset import load
    from upsy_hw.tables import export as exports

    told = {
        key: value for key, value in (("species", species), ("sex", sex), ("age", age)) if value
    }
    animal = configure(exports.Animal, told, "upsy export") if told else None
    ending = out.suffix[1:].lower()
    format = format or (ending if ending in exports.FORMATS else "csv")
    dataset = load(paths)
    files, rows = exports.export(dataset, format.lower(), out, table.lower(), animal)
    if as_json:
        sessions = len(dataset.sessions)
        print_json({"files": files, "sessions": sessions, "rows": rows, "notes": dataset.notes})
    else:
        print(f"Wrote {rows:,} {table.lower()} to {' and '.join(map(str, files))}")
        for note in dataset.notes:
            print(f"Note: {note}")


def register(app: typer.Typer) -> None:
    app.command("import")(import_)
    app.command()(export)
