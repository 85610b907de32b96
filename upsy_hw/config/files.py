"""Writing a file or a folder so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from upsy_hw.model.errors import InputError

DRAFT_PREFIX = ".upsy-"
"""Begins the name of a folder that is still being filled, and may have been left half done."""


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """A path to write a file or folder at. It becomes `out` only once it is whole."""
    try:
        target = out.resolve()
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise InputError(f"{out} is not an ordinary file. Use another --out.")
        # On Windows, what is moved out of a TemporaryDirectory stays its owner's alone.
        scratch = target.with_name(DRAFT_PREFIX + secrets.token_hex(6))
        scratch.mkdir(parents=True)
        try:
            yield (draft := scratch / target.name)
            _put_in_place(draft, target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error


def save_text(path: Path, text: str) -> None:
    """The text is on the disk before it takes the old file's place, against a power cut."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        for child in draft.iterdir():
            child.rename(target / child.name)
    else:
        draft.replace(target)
