"""Running a study's sessions on Dask, into a folder from which it can be taken up again."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from filelock import FileLock, Timeout
from msgspec import Struct

from upsy_hw.config.files import DRAFT_PREFIX, replacing
from upsy_hw.model.errors import FaultError, InputError, UpsyError, describe, needs_extra
from upsy_hw.records.folder import Record
from upsy_hw.records.writer import refuse_existing
from upsy_hw.studies.design import Job
from upsy_hw.studies.worker import run_job

MARKER = ".study"
"""Marks a study's folder, and is locked while the study runs."""
FAULT = "fault.txt"
"""In a session's folder, it has the session run again when the study is resumed."""
IN_FLIGHT = 500
CONNECT_TIMEOUT_S = 10


class Outcome(Struct):
    out: Path
    sessions: int
    resumed: int = 0
    """Sessions that were there already."""
    ran: int = 0
    failed: list[dict[str, str]] = []


def run_study(
    jobs: Sequence[Job],
    out: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Outcome], None] = lambda _: None,
) -> Outcome:
    with _claimed(out):
        waiting = [job for job in jobs if not _is_done(job, out)]
        outcome = Outcome(out, len(jobs), resumed=len(jobs) - len(waiting))
        progress(outcome)
        if waiting:
            with _client(workers, scheduler, len(waiting)) as client:
                for job, future in _finishing(client, waiting):
                    if reason := _keep(future, out / job.folder, first=not any(_sessions(out))):
                        outcome.failed.append({"session": str(out / job.folder), "reason": reason})
                    outcome.ran += 1
                    progress(outcome)
    outcome.failed.sort(key=lambda failure: failure["session"])
    return outcome


def _distributed() -> Any:
    with needs_extra("cluster", "upsy study"):
        return import_module("distributed")


def _sessions(out: Path) -> Iterator[Path]:
    return (path for path in out.iterdir() if path.name != MARKER)


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    """Have the folder to ourselves, and leave none behind if nothing came of it."""
    if not (out / MARKER).exists():
        refuse_existing(out)
    existed = out.exists()
    try:
        (out / MARKER).mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / MARKER / "lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"A study is running in {out}. Let it end first.") from error
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    try:
        with lock:
            for draft in list(out.rglob(f"{DRAFT_PREFIX}*")):
                shutil.rmtree(draft, ignore_errors=True)
            yield
    finally:
        if not any(_sessions(out)):
            shutil.rmtree(out / MARKER if existed else out, ignore_errors=True)


def _is_done(job: Job, out: Path) -> bool:
    folder = out / job.folder
    if not folder.exists() or (folder / FAULT).exists():
        return False
    if Record(folder).manifest.origin.get("study", {}).get("digest") != job.digest:
        raise InputError(
            f"{folder} was run with other options or files than the study now has. "
            "Use another --out, or change the study back."
        )
    return True


@contextmanager
def _client(workers: int | None, scheduler: str | None, jobs: int) -> Iterator[Any]:
    distributed = _distributed()
    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler is None:
            cluster = distributed.LocalCluster(
                n_workers=min(workers or import_module("dask.system").CPU_COUNT, jobs),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                local_directory=stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)),
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(cluster)
        try:
            client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler} ({error}). Check the address, "
                "which looks like tcp://HOST:8786."
            ) from error
        yield stack.enter_context(client)


def _finishing(client: Any, jobs: Sequence[Job]) -> Iterator[tuple[Job, Any]]:
    """Each job as it ends. Only so many are out at once, which keeps memory flat."""
    waiting, running = iter(jobs), {}
    ending = _distributed().as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for job in islice(waiting, count):
            future = client.submit(run_job, job, pure=False)
            running[future] = job
            ending.add(future)

    submit(IN_FLIGHT)
    for future in ending:
        yield running.pop(future), future
        future.release()
        submit(1)


def _keep(future: Any, folder: Path, *, first: bool) -> str | None:
    """Put a session in its place, whole or not at all, and give the reason if it failed."""
    if future.cancelled():
        raise FaultError("The scheduler was lost. Run the same command again to resume.")
    try:
        archive, fault = future.result()
    except _distributed().KilledWorker:
        return "It killed every worker that tried it. Run it alone with `upsy run` to see why."
    except UpsyError as error:
        if first and isinstance(error, InputError):
            raise
        return str(error)
    except Exception as error:  # Whatever a worker's own installation or disk may raise.
        return f"Its worker raised {describe(error)}."
    shutil.rmtree(folder, ignore_errors=True)
    with replacing(folder) as draft:
        ZipFile(BytesIO(archive)).extractall(draft)
        if fault is not None:
            (draft / FAULT).write_text(fault, "utf-8")
    return str(fault) if fault is not None else None
