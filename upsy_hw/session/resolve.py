"""From what was asked to what will be done. Bad input is found here, and nothing is written."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from upsy_hw.adapters import parse_vias
from upsy_hw.config.home import home
from upsy_hw.config.options import Options
from upsy_hw.config.programme import Programme
from upsy_hw.config.secrets import from_storage, settings_without_secrets
from upsy_hw.config.spec import Spec
from upsy_hw.engine.validation import blaming, validate_task
from upsy_hw.hardware.rigfile import DEFAULT_RIG
from upsy_hw.lab.subjects.history import History
from upsy_hw.lab.subjects.profile import (
    Subject,
    check_name,
    find_subject,
    load_subject,
    subject_command,
    subject_names,
)
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.procedure import Plan
from upsy_hw.model.record import ProcedureInfo
from upsy_hw.model.task import TaskClass
from upsy_hw.procedures import make_procedure
from upsy_hw.records.writer import refuse_existing
from upsy_hw.session.own_settings import with_own_settings
from upsy_hw.session.plan import Seat, SessionPlan, new_folder
from upsy_hw.session.preflight import check_plan
from upsy_hw.session.seating import seat_subjects
from upsy_hw.tasks import load_task

if TYPE_CHECKING:
    from upsy_hw.session.yoke import Leader


def split_request(options: Options) -> "list[tuple[Options, Leader | None]]":
    """One session, or one for each subject that is yoked to."""
    if options.yoke is None:
        return [(options, None)]
    from upsy_hw.session.yoke import followers

    return [*followers(options)]


def resolve(
    options: Options, leader: "Leader | None" = None, *, default_rig: str = DEFAULT_RIG
) -> SessionPlan:
    """A yoked session needs its `leader`, which `split_request` gives."""
    options = Options(**from_storage(structs.asdict(options)))
    subject, partner = _subject(options), _registered(options.partner_subject)
    programme = _programme(options, subject, leader)
    task = programme.task
    seed = secrets.randbelow(2**31) if options.seed is None else options.seed
    context = validate_task(task, seed, options.time_scale)
    folder = options.out or new_folder("".join(filter(str.isalnum, task.name)))
    refuse_existing(folder)
    with blaming(task):
        seats = seat_subjects(options, task, seed, (subject, partner), default_rig)
    context.screens = [screen for seat in seats for screen in seat.channels.screens.values()]
    if context.has_stimuli:
        for leaders in programme.origin.get("yoke", {}).get("sessions", ()):
            context.files.borrow(Path(leaders))
    if not options.no_limits:
        for seat, flag in zip(seats, ("--subject", "--partner-subject"), strict=False):
            _require_reward_limit(seat, flag)

    plan = Plan(
        task=task,
        seed=seed,
        items=programme.items or (None if programme.minutes else task.default_items),
        time_limit_s=programme.time_limit_s or task.default_time_limit_s,
        time_limit_given=programme.time_limit_s is not None,
        interfaces=len(seats[0].vias),
    )
    wanted = programme.procedure
    with blaming(task):
        procedure = make_procedure(wanted, plan)
    settings = settings_without_secrets(wanted.settings) if type(wanted) is Spec else {}
    has_length = programme.items or programme.minutes
    resolved = SessionPlan(
        asked=options,
        context=context,
        seats=seats,
        procedure=procedure,
        procedure_info=ProcedureInfo(wanted.name, settings),
        items=plan.items if has_length else procedure.default_items or plan.items,
        minutes=programme.minutes,
        time_limit_s=plan.time_limit_s,
        time_limit_given=plan.time_limit_given,
        gap_s=task.default_gap_s if programme.gap_s is None else programme.gap_s,
        time_scale=options.time_scale,
        folder=folder,
        origin=programme.origin,
        mqtt=options.mqtt,
        no_limits=options.no_limits,
    )
    check_plan(resolved)
    return resolved


def _registered(name: str | None) -> Subject | None:
    return find_subject(name) if name else None


def _subject(options: Options) -> Subject | None:
    """A program in training is registered by its first session. An animal's name may be a slip."""
    registered = _registered(options.subject)
    if registered or not options.schedule:
        return registered
    if not options.subject:
        raise InputError("A schedule is taken up where a subject left off. Add --subject NAME.")
    if options.agent is None and any(via.interface.living for via in parse_vias(options.via)):
        return load_subject(options.subject)
    return Subject(name=check_name(options.subject))


def _programme(options: Options, subject: Subject | None, leader: "Leader | None") -> Programme:
    if leader:
        return leader.programme(options)
    if options.schedule and subject:
        from upsy_hw.lab.training.schedule import load_schedule

        programme = load_schedule(options.schedule).programme(options, History(subject))
        asked = programme.origin["schedule"]["definition"]["settings"] | options.settings
    else:
        programme = Programme.as_asked(options, load_task(options.task, options.settings))
        asked = _set_in_code(options.task) | options.settings
    task = with_own_settings(programme.task, asked, options, subject)
    return structs.replace(programme, task=task)


def _set_in_code(task: object) -> dict[str, Any]:
    """Of a task that is given as an object, the settings that are not its defaults."""
    if not isinstance(task, TaskClass):
        return {}
    defaults = {field.name: field.default for field in structs.fields(task)}
    return {key: value for key, value in task.settings().items() if value != defaults[key]}


def _require_reward_limit(seat: Seat, flag: str) -> None:
    subject, name = seat.registered, seat.subject.name
    if not seat.has_real_dispenser or (subject and subject.limits.caps_reward):
        return
    if subject:
        command = subject_command("set", name)
        problem = f"{name} has none. Set one with: {command} --reward-per-day N"
    elif seat.is_named:
        fix = "register it with `upsy subject add`"
        problem = f"{unknown('subject', name, subject_names(), fix)} Subjects are in {home()}."
    else:
        problem = f"No subject is named. Add {flag} NAME."
    raise InputError(
        f"A real dispenser needs a subject with a reward limit. {problem}\n"
        "If no animal is in the box, add --no-limits."
    )
