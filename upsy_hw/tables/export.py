"""Writing sessions as CSV, Parquet or NWB."""

import csv
import json
from collections.abc import Iterable, Sequence
from hashlib import file_digest
from pathlib import Path
from typing import Any

from upsy_hw.config.files import replacing
from upsy_hw.model.errors import InputError, needs_extra, unknown
from upsy_hw.records.folder import LOG, MANIFEST, Record
from upsy_hw.tables.tidy import EXPORT_VERSION, Animal, Tidy

FORMATS = ("csv", "parquet", "nwb")


def export(
    records: Sequence[Record], format: str, out: Path, animal: Animal | None = None
) -> list[Path]:
    """Write the sessions' items to `out`, and give the files that were written."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if animal and format != "nwb":
        raise InputError("--species, --sex and --age are for --format nwb. Leave them out.")
    _refuse_to_destroy(out, records)
    if format == "nwb":
        with needs_extra("export", "An NWB export"):
            from upsy_hw.tables.nwb import write_nwb
        with replacing(out) as draft:
            write_nwb(records, animal or Animal(), draft)
        return [out]
    table = Tidy(records)
    if format == "parquet":
        _write_parquet(table, out)
        return [out]
    dictionary = out.parent / f"{out.stem}.dictionary.csv"
    write_csv(out, [field.name for field in table.fields], table.rows())
    write_csv(dictionary, ("column", "type", "meaning"), table.fields)
    return [out, dictionary]


def _refuse_to_destroy(out: Path, records: Sequence[Record]) -> None:
    if out.name in (LOG, MANIFEST):
        raise InputError(f"{out} is the name of a session's own file. Use another --out.")
    sources = {record.manifest.origin.get("import", {}).get("sha256") for record in records}
    if any(sources) and out.is_file():
        with out.open("rb") as file:
            if file_digest(file, "sha256").hexdigest() in sources:
                raise InputError(f"These sessions were imported from {out}. Use another --out.")


def write_csv(out: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if type(cell) is str and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell


def _write_parquet(table: Tidy, out: Path) -> None:
    with needs_extra("export", "A Parquet export"):
        import pyarrow
        import pyarrow.parquet
    schema = pyarrow.schema(
        [pyarrow.field(name, kind, metadata={"meaning": why}) for name, kind, why in table.fields],
        metadata={"upsy_hw": json.dumps({"export": EXPORT_VERSION})},
    )
    columns = {field.name: values for field, values in table.columns()}
    with replacing(out) as draft:
        pyarrow.parquet.write_table(pyarrow.table(columns, schema), draft)
