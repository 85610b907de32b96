"""Everything that can be asked of one session, as `upsy run`, `run()` and a study all ask it."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

A_YEAR_S = 365 * 86_400


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A request, kept as it was made. What it comes to is a `SessionPlan`."""

    task: Any
    """A name, `file.py:name`, or a TaskClass."""
    settings: dict[str, Any] = {}
    agent: Any = None
    """`NAME[:KEY=VALUE,...]`, `file.py:Class`, an Agent, or None for a living subject."""
    adviser: Any = None
    """An agent whose choice lights up first, for the subject to follow or not."""
    via: str | list[str] = "direct"
    """Several interfaces are offered to the procedure, which chooses among them."""
    rig: str | None = None
    port: str | None = None
    subject: str | None = None
    group: str | None = None
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    out: Path | None = None

    items: Annotated[int, Meta(ge=1)] | None = None
    minutes: Annotated[float, Meta(gt=0, le=A_YEAR_S / 60)] | None = None
    time_limit_s: Annotated[float, Meta(ge=1e-9, le=A_YEAR_S)] | None = None
    gap_s: Annotated[float, Meta(ge=0, le=A_YEAR_S)] | None = None
    time_scale: Annotated[float, Meta(ge=1e-6, le=1e6)] = 1.0
    procedure: Any = "fixed"
    """`NAME[:KEY=VALUE,...]`, or a callable from a Plan to a Procedure, with a `name`."""

    partner: Any = None
    """The agent at the second seat of a task for two. By default the task's ideal one."""
    partner_via: str = "direct"
    partner_rig: str | None = None
    partner_port: str | None = None
    partner_subject: str | None = None

    yoke: Path | None = None
    schedule: Path | None = None
    camera: str | None = None
    mqtt: str | None = None
    no_limits: bool = False
    """Lets a real dispenser serve a subject that has no reward limit."""
