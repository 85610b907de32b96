"""What a session gives its subject, once a training stage or a yoke has had its say."""

from typing import Any, Protocol, Self

from msgspec import Struct

from upsy_hw.config.options import Options
from upsy_hw.config.spec import Spec
from upsy_hw.model.procedure import Plan, Procedure
from upsy_hw.model.task import TaskClass


class ProcedureMaker(Protocol):
    @property
    def name(self) -> str: ...

    def __call__(self, plan: Plan) -> Procedure: ...


class Programme(Struct, frozen=True, kw_only=True):
    """A length that is None is left to the task class."""

    task: TaskClass[Any]
    procedure: Spec | ProcedureMaker
    items: int | None
    minutes: float | None
    time_limit_s: float | None
    gap_s: float | None
    origin: dict[str, Any] = {}
    """For the manifest: where the items come from, if not simply from the class."""

    @classmethod
    def as_asked(cls, options: Options, task: TaskClass[Any]) -> Self:
        procedure = options.procedure
        return cls(
            task=task,
            procedure=Spec.parse(procedure) if isinstance(procedure, str) else procedure,
            items=options.items,
            minutes=options.minutes,
            time_limit_s=options.time_limit_s,
            gap_s=options.gap_s,
        )
