"""What the lab adds to a session: claims, a subject's limits and training, and watchers."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from upsy_hw.adapters import find_interface
from upsy_hw.config.home import home
from upsy_hw.config.options import Options
from upsy_hw.config.settings import split_spec
from upsy_hw.hardware.rigfile import DEFAULT_RIG, RigFile, load_rig
from upsy_hw.lab.live.alerts import Alerts
from upsy_hw.lab.live.status import Monitor
from upsy_hw.lab.subjects.history import Historian, History
from upsy_hw.lab.subjects.ledger import Dose, Ledger
from upsy_hw.lab.subjects.next_session import repeatable
from upsy_hw.lab.subjects.profile import (
    Subject,
    check_name,
    find_subject,
    load_subject,
    subject_names,
)
from upsy_hw.lab.subjects.welfare import Welfare
from upsy_hw.model.errors import InputError, needs_extra, unknown
from upsy_hw.model.supervisor import Supervisor

WATCHED = {"serial", "browser", "emulator", "remote"}
PHYSICAL = {"serial", "browser"}
LEAST_EXACT_REWARD = 1e-3


class _Seat(Struct, frozen=True):
    name: str | None
    subject: Subject | None
    is_living: bool
    vias: set[str]
    rig_name: str | None
    port: str | None

    def rig_file(self) -> RigFile | None:
        needed = self.rig_name or any(find_interface(via).needs_rig for via in self.vias)
        return load_rig(self.rig_name or DEFAULT_RIG) if needed else None


@contextmanager
def supervise(options: Options) -> Iterator[tuple[Options, list[Supervisor], dict[str, Any]]]:
    """The session's options as its schedule has them, its supervisors, and its items' origin."""
    if options.camera and isinstance(options.via, list) and len(options.via) > 1:
        raise InputError("A video follows one interface's clock. Give --camera only one --via.")
    seats = _seats(options)
    if not (options.schedule or options.mqtt or any(s.subject or s.vias & WATCHED for s in seats)):
        yield options, [], {}
        return
    with ExitStack() as stack:
        yield _prepare(options, seats, stack)


def interface_names(via: str | list[str]) -> set[str]:
    return {split_spec(spec)[0] for spec in ([via] if isinstance(via, str) else via)}


def _seats(options: Options) -> list[_Seat]:
    wishes = [
        (options.subject, options.agent, options.via, options.rig, options.port),
        (
            options.partner_subject,
            options.partner,
            options.partner_via,
            options.partner_rig,
            options.partner_port,
        ),
    ]
    seats = []
    for name, agent, via, rig, port in wishes:
        vias = interface_names(via)
        is_living = agent is None and bool(vias & PHYSICAL)
        seats.append(_Seat(name, find_subject(name) if name else None, is_living, vias, rig, port))
    return seats


def _prepare(
    options: Options, seats: list[_Seat], stack: ExitStack
) -> tuple[Options, list[Supervisor], dict[str, Any]]:
    again = repeatable(options)
    if options.schedule:
        seats[0] = replace(seats[0], subject=_trainee(seats[0]))
    rigs = [seat.rig_file() for seat in seats]
    for seat, rig_file in zip(seats, rigs, strict=True):
        _claim(seat, rig_file, stack)

    welfares = [_admit(seat, n, rigs[n], stack) for n, seat in enumerate(seats)]
    supervisors: list[Supervisor] = [welfare for welfare in welfares if welfare]
    origin: dict[str, Any] = {}
    subject, partner = (seat.subject for seat in seats)
    if partner:
        options = replace(options, partner_subject=partner.name)
        supervisors.append(Historian(partner, None))
    if subject:
        group = options.group or subject.group or None
        options = replace(options, subject=subject.name, group=group)
        supervisors.append(Historian(subject, again))
        if options.schedule:
            from upsy_hw.lab.training.schedule import take_up

            options, origin = take_up(options.schedule, options, History(subject))
    return options, supervisors + _watchers(options, rigs[0], welfares[0], stack), origin


def _admit(seat: _Seat, number: int, rig_file: RigFile | None, stack: ExitStack) -> Welfare | None:
    if not (subject := seat.subject):
        if seat.is_living and (known := subject_names()):
            slip = unknown("subject", seat.name, known) if seat.name else "No subject is named."
            logging.getLogger("upsy_hw").warning("No welfare limits apply. %s", slip)
        return None
    ledger = stack.enter_context(closing(Ledger(subject, _dose(rig_file, subject.limits.unit))))
    welfare = Welfare(subject, ledger, number)
    welfare.admit(History(subject), rig_file.rig.reward_step if rig_file else LEAST_EXACT_REWARD)
    return welfare


def _trainee(seat: _Seat) -> Subject:
    """A program is registered by its first session. An animal's name must not be a slip."""
    if not seat.name:
        raise InputError("A schedule is taken up where a subject left off. Add --subject NAME.")
    if seat.is_living:
        return load_subject(seat.name)
    return seat.subject or Subject(name=check_name(seat.name))


def _claim(seat: _Seat, rig_file: RigFile | None, stack: ExitStack) -> None:
    from upsy_hw.lab.subjects.claims import claim, port_name

    if name := seat.subject.name if seat.subject else seat.is_living and seat.name:
        stack.enter_context(claim("subject", name))
    if seat.vias & PHYSICAL and rig_file and _is_one_box(rig_file):
        stack.enter_context(claim("rig", rig_file.rig.name))
    if seat.port:
        stack.enter_context(claim("port", port_name(seat.port)))


def _is_one_box(rig_file: RigFile) -> bool:
    """Any other rig file is a design, of which a lab may have built many."""
    if (board := rig_file.rig.board) and board.serial_number:
        return True
    return rig_file.path.resolve().is_relative_to(home().resolve())


def _dose(rig_file: RigFile | None, unit: str | None = None) -> Dose:
    """With no rig there is no dispenser, and a reward of 1 is one of whatever is counted."""
    return Dose(*rig_file.rig.reward_size) if rig_file else Dose(1, unit or "rewards")


def _watchers(
    options: Options, rig_file: RigFile | None, welfare: Welfare | None, stack: ExitStack
) -> list[Supervisor]:
    from upsy_hw.lab.live.feed import Feed

    rig = rig_file.rig if rig_file else None
    if rig_file and _is_one_box(rig_file):
        station = rig_file.rig.name
    else:
        station = "-".join(filter(None, (rig.name if rig else "upsy", options.subject)))
    monitor = Monitor(station, welfare.ledger.dose if welfare else _dose(rig_file), welfare)
    watchers = [Alerts(), monitor, stack.enter_context(closing(Feed(monitor.status, rig)))]
    if options.mqtt:
        with needs_extra("lab", "--mqtt"):
            from upsy_hw.lab.live.broker import parse_broker
            from upsy_hw.lab.live.mqtt import Reporter
        reporter = Reporter(parse_broker(options.mqtt), monitor.status)
        watchers.append(stack.enter_context(closing(reporter)))
    return watchers
