"""One subject through several task classes."""

import logging
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from upsy_hw.adapters import parse_vias
from upsy_hw.adapters.browser.interface import Page, refuse_without_board
from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure
from upsy_hw.model.errors import InputError, MisfitError, needs_extra, unknown
from upsy_hw.records.folder import Record
from upsy_hw.records.writer import refuse_existing
from upsy_hw.session.plan import SessionPlan
from upsy_hw.session.resolve import resolve
from upsy_hw.tasks import load_task, task_classes

FULL_RIG = "box"


def plan_battery(
    specs: Sequence[str], settings: Mapping[str, str], out: Path, **shared: Any
) -> list[SessionPlan]:
    """A session for each class. All are checked before any can start.

    With none named, it has every class that has a score and that the rig and interface can give.
    A setting's key is `TASK.KEY`, and `shared` holds the options that the sessions have in common.
    """
    refuse_existing(out)
    is_chosen = bool(specs)
    specs = specs or [n for n in sorted(task_classes()) if load_task(n, {}).traits().has_score]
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
    plans: list[SessionPlan] = []
    misfits: dict[str, MisfitError] = {}
    for name, spec in named.items():
        folder = out / "".join(letter if letter.isalnum() else "-" for letter in name)
        options = configure(
            Options, shared | {"task": spec, "settings": own[name], "out": folder}, "run"
        )
        try:
            plans.append(_checked(resolve(options, default_rig=FULL_RIG)))
        except MisfitError as misfit:
            if is_chosen or own[name]:
                raise
            misfits[name] = misfit
    if not plans:
        raise next(iter(misfits.values()))
    if misfits:
        logging.getLogger("upsy_hw").warning(
            "Left out, as this rig or interface cannot give them: %s.", ", ".join(misfits)
        )
    return plans


@contextmanager
def at_one_page(plans: list[SessionPlan], records: Sequence[Record]) -> Iterator[list[SessionPlan]]:
    """The plans, with one link for them all if they use a page.

    By the block's end, `records` has the sessions that were run, and the page says how they went.
    """
    settings = plans[0].seats[0].vias[0].interface
    if not isinstance(settings, Page):
        yield plans
        return
    with needs_extra(settings.extra, "--via browser"):
        from upsy_hw.adapters.browser.link import Sign, sign_for
        from upsy_hw.adapters.browser.opening import SharedPage, open_link

    def sharing(number: int, plan: SessionPlan) -> SessionPlan:
        seat, *partners = plan.seats
        page = SharedPage(**asdict(settings), link=link, part=(number, len(plans)))
        seat = replace(seat, vias=[replace(seat.vias[0], interface=page)])
        return replace(plan, seats=[seat, *partners])

    link = open_link(settings)
    sign: Sign = "broken"
    try:
        yield [sharing(number, plan) for number, plan in enumerate(plans, 1)]
        sign = sign_for(records[-1].end)
    except KeyboardInterrupt:
        sign = "stopped"
        raise
    finally:
        link.close(sign)


def _checked(plan: SessionPlan) -> SessionPlan:
    """A page would say this only as its session starts."""
    seat = plan.seats[0]
    if isinstance(seat.vias[0].interface, Page) and seat.rig_file and not seat.port:
        refuse_without_board(plan.context.needs, seat.rig_file.rig)
    return plan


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
