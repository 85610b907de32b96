"""The formats by name, and what a file's first bytes say that it is."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from upsy_hw.model.errors import InputError
from upsy_hw.tables.logs import bpod, fed3, medpc, nwb, pycontrol
from upsy_hw.tables.logs.log import Log, NoLogError
from upsy_hw.tables.request import Request
from upsy_hw.tables.sheet import MAX_BYTES

HEAD_BYTES = 4096


class Format(NamedTuple):
    title: str
    mark: re.Pattern[bytes]
    """Found near the start of every such file."""
    read: Callable[[Path, Request], Iterator[Log]]
    begins: str
    """The mark, for a user."""
    max_bytes: float = MAX_BYTES


FORMATS = {
    "pycontrol": Format(
        "pyControl", pycontrol.MARK, pycontrol.read, 'the columns "time" and "type", or "I" lines'
    ),
    "bpod": Format("Bpod", bpod.MARK, bpod.read, "the header of a MATLAB file"),
    "medpc": Format(
        "Med-PC", medpc.MARK, medpc.read, '"Start Date:" or "BOX:", which stripped files lack'
    ),
    "fed3": Format("FED3", fed3.MARK, fed3.read, 'the column "MM:DD:YYYY hh:mm:ss"'),
    # Its recordings may be of any size, and are not read.
    "nwb": Format("NWB", nwb.MARK, nwb.read, "the header of an HDF5 file", float("inf")),
}


def likely_format(path: Path) -> str | None:
    """None for a file of no known format, and for one that cannot be read."""
    if not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        # Without its zeros, UTF-16 has the same marks.
        head = head.replace(b"\0", b"").replace(b"\r", b"\n")
        return next((name for name, each in FORMATS.items() if each.mark.search(head)), None)
    return None


def check_format(path: Path, name: str) -> None:
    """Refuse a file that is not of this format, saying what it is instead."""
    wanted = FORMATS[name]
    path.open("rb").close()  # One that cannot be read is not to be passed over as no log.
    if not (size := path.stat().st_size):
        raise NoLogError(f"{path} is empty. Copy it from the rig again.")
    if (likely := likely_format(path)) and likely != name:
        raise NoLogError(f"{path} is not from {wanted.title}. {suggestion(path)}")
    if not likely:
        raise NoLogError(
            f"{path} is not a {wanted.title} log, or its start is lost. Such a log begins with "
            f"{wanted.begins}. For a table of trials, leave out --format."
        )
    if size > wanted.max_bytes:
        raise InputError(f"{path} is past the limit of {wanted.max_bytes:,} bytes.")


def suggestion(top: Path) -> str:
    """The format to give for a file or a folder, if any is likely."""
    name = next(filter(None, map(likely_format, files_at(top))), None)
    return f"It looks like {FORMATS[name].title}'s: give --format {name}." if name else ""


def files_at(top: Path) -> list[Path]:
    """The file itself, or all those in and below a folder that are not hidden."""
    if not top.exists():
        raise InputError(f"There is no file or folder {top}. Check the path.")
    if not top.is_dir():
        return [top]
    return [
        path
        for path in sorted(top.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(top).parts)
    ]
