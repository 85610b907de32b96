"""What a task keeps of its own: an item's columns, and its memory from item to item."""

import math
from typing import Any

from upsy_hw.model.record import encoder

MAX_MEMORY_BYTES = 100_000
MAX_NOTE_CHARACTERS = 1000


def checked_notes(columns: dict[str, Any]) -> dict[str, Any]:
    """As plain values, which a cell of a table can hold. NaN is an empty cell."""
    plain = {}
    for name, given in columns.items():
        value = given.item() if getattr(given, "shape", None) == () else given
        if not isinstance(value, str | int | float | None):
            raise TypeError(f"note takes numbers and short texts, but {name} is {given!r:.60}")
        if isinstance(value, str) and len(value) > MAX_NOTE_CHARACTERS:
            raise ValueError(f"the note {name} is over {MAX_NOTE_CHARACTERS:,} characters")
        plain[name] = None if isinstance(value, float) and not math.isfinite(value) else value
    return plain


def check_memory(memory: dict[str, Any]) -> None:
    try:
        size = len(encoder.encode(memory))
    except TypeError as error:
        raise TypeError(f"its memory may hold only JSON values, and {error}") from error
    if size > MAX_MEMORY_BYTES:
        raise ValueError(
            f"its memory is over {MAX_MEMORY_BYTES:,} bytes; keep counts, or the latest few values"
        )
