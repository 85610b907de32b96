"""Where an imported session came from, and what its file did and did not say."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from upsy_hw.model.record import Manifest

Dated = Literal["time", "day"]


class Source(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A manifest's `origin["import"]`."""

    file: str | None = None
    sha256: str = ""
    request: dict[str, Any] = {}
    """The options of the import. Its expressions are kept for people to read, and never run."""
    session: str = ""
    line: int = 0
    imported: str | None = None
    """When the import was made. Older records have that as their start."""
    format: str | None = None
    """That of a rig's log. None for a table."""
    dated: Dated | None = None
    """How much of the manifest's `started` is real. If None, it is only the time of the import.

    A start with no offset from UTC is by the lab's own clock, in a zone that the file left out.
    """
    clocked: bool = False
    """Whether the log's times are real. A table has no clock, and its times are all 0."""
    about: dict[str, str] = {}
    """What the file says of itself, such as `program`, `box`, `species` or `experimenter`."""


def source_of(manifest: Manifest) -> Source | None:
    """None for a session that was run, and not imported."""
    if "import" not in manifest.origin:
        return None
    return msgspec.convert(manifest.origin["import"], Source)
