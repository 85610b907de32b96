"""A session with everything about it settled. Whatever comes after `resolve` only reads this."""

import secrets
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from upsy_hw.adapters import Via
from upsy_hw.config.options import Options
from upsy_hw.engine.context import TaskContext
from upsy_hw.hardware.rigfile import RigFile
from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.model.agent import Agent
from upsy_hw.model.channels import Channels
from upsy_hw.model.procedure import Procedure
from upsy_hw.model.record import ProcedureInfo, SubjectInfo


class Seat(Struct, frozen=True, kw_only=True):
    """One subject, and the interfaces that it is offered."""

    subject: SubjectInfo
    registered: Subject | None
    """The lab's file on this subject, which has its limits."""
    is_named: bool
    agent: Agent | None
    adviser: Agent | None
    vias: list[Via]
    rig_file: RigFile | None
    channels: Channels
    port: str | None
    camera: str | None

    @property
    def is_living(self) -> bool:
        return self.agent is None and any(via.interface.living for via in self.vias)

    @property
    def has_real_dispenser(self) -> bool:
        uses = {via.interface.uses_port for via in self.vias}
        return "required" in uses or ("optional" in uses and self.port is not None)

    @property
    def reward_step(self) -> float | None:
        """The smallest reward that can be given, or None where amounts are exact."""
        return self.rig_file.rig.reward_step if self.rig_file else None


class SessionPlan(Struct, frozen=True, kw_only=True):
    """Its agents and its procedure learn as they go, so a plan is run once."""

    asked: Options
    """Only for the subject's history, so that such a session can be asked for again."""
    context: TaskContext
    seats: list[Seat]
    procedure: Procedure
    procedure_info: ProcedureInfo
    items: int | None
    minutes: float | None
    time_limit_s: float
    time_limit_given: bool
    gap_s: float
    time_scale: float
    folder: Path
    origin: dict[str, Any]
    mqtt: str | None
    no_limits: bool
    originals: dict[str, str] = {}
    """The path of each passing copy of a user's file, with the path that the record gives."""


def new_folder(name: str) -> Path:
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{name}-{secrets.token_hex(3)}")
