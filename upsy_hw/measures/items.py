"""The table of items of one task class, with what its intervals must allow for."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import structs

from upsy_hw.measures.estimate import Bounds, Floats
from upsy_hw.measures.intervals import Design
from upsy_hw.model.record import TaskInfo
from upsy_hw.records.items import ItemTable
from upsy_hw.records.session import Session


class Items(ItemTable):
    def __init__(self, sessions: Iterable[Session], *, counting_only: bool = False) -> None:
        super().__init__(sessions, counting_only=counting_only)
        self.task = _spanning([session.manifest.task for session in self.sessions])
        self.design = Design(
            anytime=any(map(_open_ended, self.sessions)),
            max_weight=max(session.max_weight for session in self.sessions),
            averages=self.task.timed and bool((self.weight[self.counts] == 1).all()),
        )

    @classmethod
    def every(cls, sessions: Iterable[Session]) -> Self:
        """All the rows, with those that were void, unscored or missing."""
        return cls(sessions)

    @classmethod
    def of(cls, sessions: Iterable[Session]) -> Self:
        """The items that estimates may use."""
        return cls(sessions, counting_only=True)

    @property
    def bounds(self) -> Bounds:
        return self.task.score_range

    @property
    def contrast(self) -> Floats:
        """|n1 − n2| / √(n1² + n2²), for items that compare two magnitudes; otherwise NaN."""
        smaller, larger = self.magnitude_sets.T
        contrasts: Floats = (larger - smaller) / np.maximum(np.hypot(smaller, larger), 1e-300)
        return contrasts[self.parameter_set]

    @cached_property
    def labels(self) -> dict[float, str]:
        """The names of the difficulties that were met, if they have names."""
        levels = self.task.traits.levels
        met = np.unique(self.difficulty).tolist() if levels else []
        return {h: levels[int(h)] for h in met if h in range(len(levels))}


def _spanning(tasks: Sequence[TaskInfo]) -> TaskInfo:
    """Tables that were imported apart may each cover only some of the difficulties."""
    ends = [end for task in tasks for end in task.difficulty_range or ()]
    return structs.replace(tasks[0], difficulty_range=(min(ends), max(ends)) if ends else None)


def _open_ended(session: Session) -> bool:
    """Whether the session's length could have depended on how it went."""
    manifest = session.manifest
    procedure = manifest.procedure
    # Timed items last as long whatever the subject does, so minutes fix their number.
    planned = ("items", "minutes") if manifest.task.timed else ("items",)
    return (
        session.end is None
        or session.end.ended not in planned
        or "anytime" in (procedure.name, manifest.origin.get("yoke", {}).get("procedure"))
        or procedure.settings.get("precision") is not None
    )
