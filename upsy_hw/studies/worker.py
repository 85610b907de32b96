"""What a worker does: run one session on its own disk, and hand back the record as bytes."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from msgspec import structs

from upsy_hw.api.running import run_plan
from upsy_hw.session.resolve import resolve
from upsy_hw.studies.design import SPECS, Job


def run_job(job: Job) -> tuple[bytes, str | None]:
    """The session's folder as a zip archive, and the reason if it ended as a fault."""
    from distributed import get_worker

    # Dask clears a worker's own directory, even if the worker is killed.
    with TemporaryDirectory(dir=get_worker().local_directory) as scratch:
        copies = _unpack(job.files, Path(scratch))
        specs = {name: _moved(getattr(job.options, name), copies) for name in SPECS}
        folder = Path(scratch, "session")
        plan = resolve(structs.replace(job.options, out=folder, **specs), job.leader)
        origin = plan.origin | {"study": {"digest": job.digest}}
        originals = {copy: path for path, copy in copies.items()}
        record = run_plan(structs.replace(plan, origin=origin, originals=originals))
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
