"""A task class tried on one item before a subject is brought to it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import iscoroutine
from typing import Annotated, Any

import msgspec

from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.stage import EpisodeStage
from upsy_hw.engine.watchdog import StuckError, Watchdog
from upsy_hw.model.errors import InputError, UpsyError, task_fault
from upsy_hw.model.record import ItemStarted, encoder
from upsy_hw.model.task import TaskClass, stream
from upsy_hw.model.traits import Traits


@contextmanager
def blaming(task: TaskClass[Any]) -> Iterator[None]:
    """What a task's own methods raise before a session is bad input, and so is their hanging."""
    try:
        with Watchdog(task):
            yield
    except StuckError as error:
        raise InputError(str(error)) from error
    except UpsyError:
        raise
    except Exception as error:
        raise InputError(str(task_fault(task.name, error))) from error


def validate_task(task: TaskClass[Any], seed: int, time_scale: float) -> TaskContext:
    with blaming(task):
        context = TaskContext(task, seed, time_scale)
        item = task.sample(stream(seed, "rehearsal"))
        low, high = context.score_range
        if not -math.inf < low < high < math.inf:
            raise _unfit(task, f"has the score_range {low} to {high}. Give two finite bounds")
        _check_recordable(task, item)
        play = task.play(EpisodeStage(context, ItemStarted(0, 0, item)), item)
        if not iscoroutine(play):
            raise _unfit(task, "cannot wait. Write its play as `async def play(self, stage, item)`")
        play.close()
    return context


def _check_recordable(task: TaskClass[Any], item: Any) -> None:
    """What does not read back as its type would leave a record that cannot be opened."""
    parts: dict[str, tuple[Any, Any]] = {
        "name": (task.name, str),
        "ability": (task.ability, str),
        "timed": (task.timed, bool),
        "settings": (task.settings(), dict),
        "difficulty_range": (task.difficulty_range(), tuple[float, float] | None),
        "traits": (task.traits(), Traits),
        "parameters": (task.parameters(item), dict),
        "item_type": (item, task.item_type),
        "default_items": (task.default_items, Annotated[int, msgspec.Meta(ge=1)]),
        "default_time_limit_s": (task.default_time_limit_s, Annotated[float, msgspec.Meta(gt=0)]),
        "default_gap_s": (task.default_gap_s, Annotated[float, msgspec.Meta(ge=0)]),
    }
    for part, (value, kind) in parts.items():
        try:
            msgspec.json.decode(encoder.encode(value), type=kind)
        except (TypeError, msgspec.ValidationError) as error:
            raise _unfit(task, f"cannot be recorded ({error}). Check its {part}") from error


def _unfit(task: TaskClass[Any], problem: str) -> InputError:
    return InputError(f"The task {task.name} {problem}.")
