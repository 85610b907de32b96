"""What all episodes of a session share."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from upsy_hw.model.needs import Needs
from upsy_hw.model.stimuli import Surface
from upsy_hw.model.task import TaskClass
from upsy_hw.model.time import NS_PER_S, to_ns

if TYPE_CHECKING:
    from upsy_hw.stimuli.files import FileStore


class TaskContext:
    def __init__(self, task: TaskClass[Any], seed: int, time_scale: float = 1.0) -> None:
        self.task = task
        self.seed = seed
        self.time_scale = time_scale
        self.ns_per_task_s = NS_PER_S * time_scale
        self.needs: Needs = task.needs()
        self.seats = range(self.needs.seats)
        self.lights = self.needs.lights()
        self.buttons = frozenset(self.needs.buttons)
        self.inputs = self.needs.inputs
        self.score_range = task.score_range()
        self.traits = task.traits()
        self.least_latency_ns = to_ns(self.traits.least_latency_s)
        """In the subject's own time, since a slower task does not slow its nerves."""
        self.screens: list[Surface] = []
        """Of the seats, so that a large picture is not reduced below their size."""
        self.memory: dict[str, Any] = {}
        self.first_settings = task.settings()
        self.changed: dict[str, Any] = {}
        """The settings that are no longer as they were at the start."""

    @property
    def has_stimuli(self) -> bool:
        return bool(self.needs.screens or self.needs.sounds)

    @cached_property
    def files(self) -> "FileStore":
        """The user's pictures and recordings. A task without stimuli never loads the renderer."""
        from upsy_hw.stimuli.files import FileStore

        return FileStore(max((max(s.width_px, s.height_px) for s in self.screens), default=0))
