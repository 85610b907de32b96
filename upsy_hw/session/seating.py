"""Who takes a test through which interface, checked before anything is started."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from upsy_hw import adapters
from upsy_hw.agents import make_agent
from upsy_hw.config.options import Options
from upsy_hw.config.settings import split_spec
from upsy_hw.hardware.compatibility import misfits
from upsy_hw.hardware.rigfile import DEFAULT_RIG, RigFile, known_rigs, load_rig
from upsy_hw.model.adapter import Adapter, Channels, Setup
from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError
from upsy_hw.model.record import SubjectInfo
from upsy_hw.model.task import TaskClass

_FOR_THE_LIVING = ("serial", "browser", "remote")


class Seat(Struct, frozen=True):
    """One subject, and the interfaces offered to it as (name, settings)."""

    subject: SubjectInfo
    agent: Agent | None
    adviser: Agent | None
    vias: list[tuple[str, dict[str, str]]]
    rig: RigFile | None
    channels: Channels
    port: str | None
    camera: str | None

    def connect(self, via: tuple[str, dict[str, str]], seed: int, folder: Path) -> Adapter:
        name, options = via
        setup = Setup(
            channels=self.channels,
            rig=self.rig.rig if self.rig else None,
            agent=self.agent,
            seed=seed,
            folder=folder,
            port=self.port,
            options=options,
        )
        adapter = adapters.connect(name, setup, self.camera)
        if self.adviser is None:
            return adapter
        from upsy_hw.agents.advised import Advised

        return Advised(adapter, self.adviser, self.channels)


def seat_subjects(options: Options, task: TaskClass[Any], seed: int) -> list[Seat]:
    seats = task.needs().seats
    partner = Options(
        task=task,
        agent=options.partner,
        via=options.partner_via,
        rig=options.partner_rig,
        port=options.partner_port,
        subject=options.partner_subject,
    )
    if seats == 1 and partner != Options(task=task):
        raise InputError(f"{task.name} has one seat. Drop the --partner options.")
    if seats not in (1, 2):
        raise InputError(f"{task.name} needs {seats} seats, but a session has one or two.")
    return [_seat(wish, task, seed, n) for n, wish in enumerate((options, partner)[:seats])]


def _seat(options: Options, task: TaskClass[Any], seed: int, number: int) -> Seat:
    vias = [
        split_spec(via) for via in ([options.via] if isinstance(options.via, str) else options.via)
    ]
    if not vias:
        raise InputError("No interface is named. Give at least one --via.")
    names = [name for name, _ in vias]
    needs_rig = [adapters.find_interface(name).needs_rig for name in names]
    if options.port and not {"serial", "browser"}.intersection(names):
        raise InputError("--port is for a physical rig. Add --via serial, or drop --port.")

    needs = task.needs()
    rig = load_rig(options.rig or DEFAULT_RIG) if options.rig or any(needs_rig) else None
    if rig:
        _check_fit(task, rig)
        channels = Channels(rig.rig.lights(), tuple(rig.rig.buttons))
    else:
        channels = Channels(needs.lights(), needs.buttons)

    spec = options.agent
    brings_own_mind = names[0] in _FOR_THE_LIVING or "controller" in vias[0][1]
    if spec is None and number and not brings_own_mind:
        spec = "ideal"
    agent = None if spec is None else make_agent(spec, task, seed, number)
    adviser = None if options.adviser is None else make_agent(options.adviser, task, seed, -1)
    subject = SubjectInfo(
        name=options.subject or _name(spec) or "unnamed",
        group=options.group,
        agent=_name(spec),
        adviser=_name(options.adviser),
    )
    return Seat(subject, agent, adviser, vias, rig, channels, options.port, options.camera)


def _name(agent: str | Agent | None) -> str | None:
    return agent if agent is None or isinstance(agent, str) else type(agent).__name__


def _check_fit(task: TaskClass[Any], rig: RigFile) -> None:
    needs = task.needs()
    problems = list(misfits(needs, rig.rig))
    if not problems:
        return
    fixes = [f"--rig {name}" for name in known_rigs() if _fits(task, name)] or ["a larger rig"]
    if needs.hint:
        fixes.append(needs.hint)
    raise InputError(
        f"The rig {rig.rig.name} cannot give {task.name}: {'; '.join(problems)}. "
        f"Use {' or '.join(fixes)}."
    )


def _fits(task: TaskClass[Any], rig: str) -> bool:
    try:
        return not any(misfits(task.needs(), load_rig(rig).rig))
    except InputError:
        return False  # Someone's half-written rig file is no reason to hide the real message.
