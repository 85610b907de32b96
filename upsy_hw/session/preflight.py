"""A task's pictures and sounds, tried before a subject is brought to them."""

import time
from collections.abc import Iterator

from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.rehearsal import Rehearsal, stimuli_in
from upsy_hw.model.errors import FaultError, InputError, MisfitError
from upsy_hw.model.stimuli import Audio, Picture
from upsy_hw.model.task import stream
from upsy_hw.session.plan import SessionPlan

MAX_ITEMS = 300
MAX_S = 3.0


def check_stimuli(plan: SessionPlan) -> None:
    """Raises InputError for a file that cannot be used, or what an interface cannot give."""
    context = plan.context
    used = set(_stimuli(plan)) if context.has_stimuli else set()
    sounds = [stimulus for stimulus in used if isinstance(stimulus, Audio)]
    for seat in plan.seats:
        rig = seat.rig_file.rig if seat.rig_file else None
        for via in seat.vias:
            if problems := sorted(set(via.interface.misfits(context.needs, rig, sounds))):
                raise MisfitError(
                    f"--via {via.spec.name} cannot give {context.task.name}: "
                    f"{'; '.join(problems[:5])}."
                )


def _stimuli(plan: SessionPlan) -> Iterator[Picture | Audio]:
    """The declared files, and all that the first items use. Most sessions get those very items."""
    context = plan.context
    yield from map(context.files.describe, context.needs.files)
    # A store of its own, so that the record keeps only what the subject may meet.
    trial = TaskContext(context.task, context.seed, context.time_scale)
    rehearsal = Rehearsal(trial, round(plan.time_limit_s * context.ns_per_task_s))
    give_up_s = time.monotonic() + MAX_S
    for index in range(min(plan.items or MAX_ITEMS, MAX_ITEMS)):
        try:
            item = context.task.sample(stream(context.seed, "item", index))
            yield from stimuli_in(rehearsal.play(index, item))
        except FaultError as fault:
            if isinstance(fault.__cause__, InputError):
                raise InputError(f"The task {context.task.name}: {fault.__cause__}") from fault
        if time.monotonic() > give_up_s:
            return
