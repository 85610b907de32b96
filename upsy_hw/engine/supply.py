"""Gets users' files into the record, and to one adapter before it needs them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.rehearsal import Rehearsal, stimuli_in
from upsy_hw.model.errors import FaultError
from upsy_hw.model.events import Cancel, Command, File, Prepare, Silence
from upsy_hw.model.record import encoder
from upsy_hw.model.stimuli import Audio, Picture

PART_BYTES = 500_000
"""As Base64, one fits a message on the bus."""
MAX_PREPARED = 64
_REHEARSALS = 4


class Supply:
    def __init__(self, context: TaskContext, keep: Callable[[], None] = lambda: None) -> None:
        """`keep` saves the context's new files in the record."""
        self._context = context
        self._keep = keep
        self._sent: set[str] = set()
        self._has_declared = False

    def forget(self, outbox: Iterable[Command]) -> list[Command]:
        """After a fault the adapter may be a new one. Gives the commands that need no files."""
        self._sent, self._has_declared = set(), False
        return [c for c in outbox if not (isinstance(c, File | Prepare) or any(stimuli_in([c])))]

    def files_for(self, stimuli: Iterable[Picture | Audio]) -> list[File]:
        """Those not yet sent, by hash: an order that says nothing of their use."""
        store = self._context.files
        hashes = {each for stimulus in stimuli for each in store.hashes(stimulus)} - self._sent
        if not hashes:
            return []
        self._keep()
        self._sent |= hashes
        parts = []
        for sha256 in sorted(hashes):
            data = store.data(sha256)
            for start in range(0, len(data), PART_BYTES):
                part, last = data[start : start + PART_BYTES], start + PART_BYTES >= len(data)
                parts += [File(sha256, part, start, last, seat) for seat in self._context.seats]
        return parts

    def before_item(
        self, index: int, content: Any, time_limit_ns: int, prepares: bool
    ) -> list[Command]:
        """The task's declared files, and what this item may use if the adapter `prepares`."""
        context = self._context
        declared = () if self._has_declared else map(context.files.describe, context.needs.files)
        self._has_declared = True
        likely = self._likely(index, content, time_limit_ns) if prepares else ()
        commands: list[Command] = [*self.files_for([*declared, *likely])]
        return commands + [Prepare(likely, seat) for seat in context.seats if likely]

    def _likely(self, index: int, content: Any, time_limit_ns: int) -> tuple[Picture | Audio, ...]:
        found: dict[bytes, Picture | Audio] = {}
        with suppress(FaultError):  # The item itself will show it, if the subject gets that far.
            for seed in range(_REHEARSALS):
                rehearsal = Rehearsal(self._context, time_limit_ns, seed)
                for stimulus in stimuli_in(rehearsal.play(index, content)):
                    if len(found) < MAX_PREPARED:
                        found[encoder.encode(stimulus)] = stimulus
        return tuple(found[key] for key in sorted(found))


def one_step_of(outbox: list[Command]) -> tuple[list[Command], list[Command]]:
    """What one step may carry, which is at most one part of a file, and what must wait."""
    end = next((n + 1 for n, command in enumerate(outbox) if isinstance(command, File)), None)
    if end is None:
        return outbox, []
    now, later = outbox[:end], list[Command]()
    for command in outbox[end:]:
        (now if isinstance(command, Cancel | Silence) else later).append(command)
    return now, later
