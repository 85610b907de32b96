"""One subject through several task classes."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from upsy_hw.adapters import parse_vias
from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.records.writer import refuse_existing
from upsy_hw.session.plan import SessionPlan
from upsy_hw.session.resolve import resolve
from upsy_hw.tasks import load_task, task_classes

FULL_RIG = "box"


def plan_battery(
    specs: Sequence[str], settings: Mapping[str, str], out: Path, **shared: Any
) -> list[SessionPlan]:
    """A session for each class, or for all of them. All are checked before any can start.

    A setting's key is `TASK.KEY`, and `shared` holds the options that the sessions have in common.
    """
    refuse_existing(out)
    specs = specs or sorted(task_classes())
    named = {load_task(spec, {}).name: spec for spec in specs}
    if len(named) < len(specs):
        raise InputError("Two of these task classes have the same name. Give each class once.")
    own = _settings_by_task(settings, named)
    shared.setdefault("seed", secrets.randbelow(2**31))
    for via in parse_vias(shared.get("via", "direct")):
        if len(named) > 1 and (key := via.interface.single_session_setting):
            raise InputError(
                f"A {key} is of one session. Drop {key}=, or give one class with `upsy run`."
            )
    plans = []
    for name, spec in named.items():
        folder = out / "".join(letter if letter.isalnum() else "-" for letter in name)
        options = configure(
            Options, shared | {"task": spec, "settings": own[name], "out": folder}, "run"
        )
        plans.append(resolve(options, default_rig=FULL_RIG))
    return plans


def _settings_by_task(
    settings: Mapping[str, str], names: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    own: dict[str, dict[str, str]] = {name: {} for name in names}
    for qualified, value in settings.items():
        name, _, key = qualified.rpartition(".")
        if not name:
            raise InputError(f'Say which task "{key}" is for, as in --set TASK.{key}={value}.')
        if name not in own:
            raise unknown("task in this battery", name, own)
        own[name][key] = value
    return own
