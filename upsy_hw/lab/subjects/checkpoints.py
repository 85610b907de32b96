"""How far each day's ledger had got. Kept apart from it, so that lost lines are noticed."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from upsy_hw.config.files import save_text
from upsy_hw.config.settings import read_text
from upsy_hw.lab.subjects.day import Day, now
from upsy_hw.model.errors import InputError

CHECKPOINTS = "checkpoints.json"
KEPT_DAYS = 7

Instant = Annotated[datetime, Meta(tz=True)]


class Checkpoint(Struct, frozen=True):
    lines: int
    totals: dict[str, float] | None
    """By unit. None if lines were lost before there was a checkpoint."""
    last_began: Instant
    """Of the day's latest session."""
    ends: Instant
    """The day's end, in the zone that the lab had then."""


Checkpoints = dict[date, Checkpoint]


def read_checkpoints(folder: Path) -> Checkpoints | None:
    """None if they are lost."""
    try:
        return msgspec.json.decode(read_text(folder / CHECKPOINTS), type=Checkpoints)
    except (InputError, msgspec.DecodeError):
        return None


def save_checkpoints(folder: Path, checkpoints: Checkpoints) -> None:
    latest = dict(list(checkpoints.items())[-KEPT_DAYS:])
    save_text(folder / CHECKPOINTS, msgspec.json.encode(latest).decode())


def dates_counted(day: Day, checkpoints: Checkpoints) -> list[date]:
    """The ledgers that make up a day. There are several only after a change of zone.

    A reward counts until the day is over in both the old zone and the new.
    """
    unfinished = [
        other
        for other, point in checkpoints.items()
        if point.last_began < day.ends and (now() < point.ends or point.last_began >= day.starts)
    ]
    return sorted({day.date, *unfinished})
