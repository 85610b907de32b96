"""Carries out a plan, and leaves its record closed."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from upsy_hw import adapters
from upsy_hw.adapters.seats import Seats
from upsy_hw.engine.control import Control
from upsy_hw.engine.gate import RewardGate
from upsy_hw.engine.loop import Length, Loop
from upsy_hw.engine.runner import EpisodeRunner
from upsy_hw.model.adapter import Adapter, Setup
from upsy_hw.model.record import InterfaceInfo
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_ns
from upsy_hw.records.folder import Record
from upsy_hw.records.writer import RecordWriter
from upsy_hw.session.awake import keeping_awake
from upsy_hw.session.interrupts import stopping_on_interrupt
from upsy_hw.session.manifest import describe_session
from upsy_hw.session.plan import SessionPlan


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the session's record has been closed."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"The record is in {folder}")
        self.folder = folder


def run_session(plan: SessionPlan, supervisors: Sequence[Supervisor] = ()) -> Record:
    """An adapter that cannot start raises before anything is written. A fault only ends it."""
    with ExitStack() as stack:
        connected, interfaces = _connect(plan, stack)
        clocks = {adapter.source.clock for adapter in connected}
        if "wall" in clocks:
            stack.enter_context(keeping_awake())
        manifest = describe_session(plan, interfaces)
        writer = stack.enter_context(
            RecordWriter(plan.folder, manifest, live=clocks != {"virtual"})
        )
        control = Control(writer.write, supervisors)
        for supervisor in supervisors:
            supervisor.begin(plan.folder, manifest)
        stop = partial(control.end, "stopped", "Interrupted.")
        with stopping_on_interrupt(stop) as interrupted:
            _loop(plan, connected, control).run()
    if interrupted.is_set():
        raise Interrupted(plan.folder)
    return Record(plan.folder)


def _connect(plan: SessionPlan, stack: ExitStack) -> tuple[list[Adapter], list[InterfaceInfo]]:
    connected, interfaces = [], []
    for number, seat in enumerate(plan.seats):
        setup = Setup(
            channels=seat.channels,
            rig=seat.rig_file.rig if seat.rig_file else None,
            agent=seat.agent,
            seed=plan.context.seed + number,
            folder=plan.folder.absolute(),
            port=seat.port,
        )
        for via in seat.vias:
            adapter = adapters.connect(via, setup, seat.camera)
            if seat.adviser is not None:
                from upsy_hw.agents.advised import Advised

                adapter = Advised(adapter, seat.adviser, seat.channels)
            connected.append(stack.enter_context(closing(adapter)))
            name, settings = via.spec.name, via.spec.settings
            interfaces.append(
                InterfaceInfo(via=name, options=settings, seat=number, source=adapter.source)
            )
    return connected, interfaces


def _loop(plan: SessionPlan, connected: Sequence[Adapter], control: Control) -> Loop:
    if len(plan.seats) > 1:
        connected = [Seats(connected)]
    gate = RewardGate(
        control, [seat.rig_file.rig if seat.rig_file else None for seat in plan.seats]
    )
    runners = [EpisodeRunner(adapter, plan.context, control, gate) for adapter in connected]
    length = Length(
        plan.items,
        to_ns(plan.minutes * 60) if plan.minutes else None,
        round(plan.gap_s * plan.context.ns_per_task_s),
    )
    return Loop(plan.context, plan.procedure, runners, control, length)
