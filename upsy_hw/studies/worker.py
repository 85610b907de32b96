"""What a worker does: run one session on its own disk, and hand back the record as bytes."""

import json
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from msgspec import structs

from upsy_hw.api.running import run_planned
from upsy_hw.records.folder import MANIFEST
from upsy_hw.studies.design import SPECS, Job


def run_job(job: Job) -> tuple[bytes, str | None]:
    """The session's folder as a zip archive, and the reason if it ended as a fault."""
    from distributed import get_worker

    # Dask clears a worker's own directory, even if the worker is killed.
    with TemporaryDirectory(dir=get_worker().local_directory) as scratch:
        copies = _unpack(job.files, Path(scratch))
        specs = {name: _moved(getattr(job.options, name), copies) for name in SPECS}
        folder = Path(scratch, "session")
        options = structs.replace(job.options, out=folder, **specs)
        record = run_planned(options, job.origin | {"study": {"digest": job.digest}})

        # The record names the user's files, not this worker's passing copies of them.
        back = {_in_json(copy): _in_json(path) for path, copy in copies.items()}
        manifest = folder / MANIFEST
        manifest.write_text(_moved(manifest.read_text("utf-8"), back), "utf-8")
        packed = BytesIO()
        with ZipFile(packed, "w") as archive:
            for path in folder.rglob("*"):
                archive.write(path, path.relative_to(folder))
        end = record.end
        return packed.getvalue(), end.reason if end and end.ended == "fault" else None


def _unpack(files: dict[str, bytes], scratch: Path) -> dict[str, str]:
    """Copy the files that this worker cannot see for itself, and say where each now is."""
    copies = {}
    for number, (name, content) in enumerate(files.items()):
        path = Path(name)
        if not path.is_file() or path.read_bytes() != content:
            copy = scratch / str(number) / path.name
            copy.parent.mkdir()
            copy.write_bytes(content)
            copies[name] = str(copy)
    return copies


def _moved(spec: Any, places: dict[str, str]) -> Any:
    if isinstance(spec, list):
        return [_moved(one, places) for one in spec]
    for old, new in places.items() if isinstance(spec, str) else ():
        spec = spec.replace(old, new)
    return spec


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
