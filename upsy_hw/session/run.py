"""Puts one session together, runs it, and leaves its record closed."""

import secrets
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from upsy_hw import __version__
from upsy_hw.adapters.seats import Seats
from upsy_hw.config.options import Options
from upsy_hw.engine.control import Control
from upsy_hw.engine.gate import RewardGate
from upsy_hw.engine.loop import Length, Loop
from upsy_hw.engine.runner import EpisodeRunner
from upsy_hw.engine.validation import blaming, validate_task
from upsy_hw.model.adapter import Adapter
from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Plan, Procedure
from upsy_hw.model.record import InterfaceInfo, Manifest, RigInfo
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_ns
from upsy_hw.procedures import make_procedure
from upsy_hw.records.folder import Record
from upsy_hw.records.writer import RecordWriter, refuse_existing
from upsy_hw.session.interrupts import stopping_on_interrupt
from upsy_hw.session.manifest import describe_procedure, describe_task
from upsy_hw.session.seating import seat_subjects
from upsy_hw.tasks import load_task


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the session's record has been closed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"The record is in {folder}")
        self.folder = folder


def run_session(
    options: Options, supervisors: Sequence[Supervisor] = (), origin: dict[str, Any] | None = None
) -> Record:
    """Bad input raises before anything is written. A fault only ends the session."""
    return _Session(options, origin or {}).run(supervisors)


def new_folder(name: str) -> Path:
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{name}-{secrets.token_hex(3)}")


class _Session:
    def __init__(self, options: Options, origin: dict[str, Any]) -> None:
        self._options, self._origin = options, origin
        task = load_task(options.task, options.settings)
        self._seed = secrets.randbelow(2**31) if options.seed is None else options.seed
        self._context = validate_task(task, self._seed, options.time_scale)
        self._folder = options.out or new_folder("".join(filter(str.isalnum, task.name)))
        refuse_existing(self._folder)
        self._gap_s = task.default_gap_s if options.gap_s is None else options.gap_s
        with blaming(task):
            self._seats = seat_subjects(options, task, self._seed)
        self._plan = Plan(
            task=task,
            seed=self._seed,
            items=options.items or (None if options.minutes else task.default_items),
            time_limit_s=options.time_limit_s or task.default_time_limit_s,
            time_limit_given=options.time_limit_s is not None,
            interfaces=len(self._seats[0].vias),
        )
        if self._plan.interfaces > 1 and len(self._seats) > 1:
            raise InputError(f"{task.name} has two seats, so each takes one --via.")
        spec = options.procedure
        self._procedure: Procedure = (
            make_procedure(spec, self._plan) if isinstance(spec, str) else spec(self._plan)
        )
        self._items = self._plan.items
        if not options.items and not options.minutes:
            self._items = self._procedure.default_items or self._items

    def run(self, supervisors: Sequence[Supervisor]) -> Record:
        with ExitStack() as stack:
            adapters, interfaces = self._connect(stack)
            manifest = self._manifest(interfaces)
            live = any(adapter.source.clock != "virtual" for adapter in adapters)
            writer = stack.enter_context(RecordWriter(self._folder, manifest, live=live))
            control = Control(writer.write, supervisors)
            for supervisor in supervisors:
                supervisor.begin(self._folder, manifest)
            stop = partial(control.end, "stopped", "Interrupted.")
            with stopping_on_interrupt(stop) as interrupted:
                self._loop(adapters, control).run()
        if interrupted.is_set():
            raise Interrupted(self._folder)
        return Record(self._folder)

    def _connect(self, stack: ExitStack) -> tuple[list[Adapter], list[InterfaceInfo]]:
        adapters, interfaces = [], []
        for number, seat in enumerate(self._seats):
            for via in seat.vias:
                adapter = seat.connect(via, self._seed + number, self._folder.absolute())
                adapters.append(stack.enter_context(closing(adapter)))
                interfaces.append(
                    InterfaceInfo(via=via[0], options=via[1], seat=number, source=adapter.source)
                )
        return adapters, interfaces

    def _loop(self, adapters: Sequence[Adapter], control: Control) -> Loop:
        if len(self._seats) > 1:
            adapters = [Seats(adapters)]
        steps = [seat.rig.rig.reward_step if seat.rig else None for seat in self._seats]
        gate = RewardGate(control, steps)
        runners = [EpisodeRunner(adapter, self._context, control, gate) for adapter in adapters]
        minutes = self._options.minutes
        length = Length(
            self._items,
            to_ns(minutes * 60) if minutes else None,
            round(self._gap_s * self._context.ns_per_task_s),
        )
        return Loop(self._context, self._procedure, runners, control, length)

    def _manifest(self, interfaces: list[InterfaceInfo]) -> Manifest:
        rig = self._seats[0].rig
        return Manifest(
            package=__version__,
            started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
            task=describe_task(self._plan.task),
            subjects=[seat.subject for seat in self._seats],
            interfaces=interfaces,
            procedure=describe_procedure(self._options.procedure),
            seed=self._seed,
            rig=RigInfo(rig.rig.name, rig.text) if rig else None,
            items=self._items,
            minutes=self._options.minutes,
            time_limit_s=self._plan.time_limit_s,
            gap_s=self._gap_s,
            time_scale=self._options.time_scale,
            origin=self._origin,
        )
