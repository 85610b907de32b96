"""`upsy rig calibrate`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell
from upsy_hw.cli.rig import PortOption, RigName, RigOption, agrees, chosen_rig, finite, rig_app

if TYPE_CHECKING:
    from upsy_hw.hardware.calibration import Recalibration
    from upsy_hw.lab.subjects.profile import Subject
    from upsy_hw.model.rig import Dispenser, Rig


def calibrate(
    name: RigName = None,
    rig: RigOption = None,
    port: PortOption = None,
    at: Annotated[
        str, Option("--dispenser", metavar="NAME", help="Which valve, if the rig has several.")
    ] = "",
    pulse_ms: Annotated[
        list[float] | None,
        Option(min=1, max=2000, help="A width to weigh; repeatable.", show_default="15, 30, 60"),
    ] = None,
    pulses: Annotated[int, Option(min=1, max=10_000, help="Pulses at each width.")] = 100,
    grams: Annotated[
        list[float] | None, Option(help="A weight already taken, for each width. Gives no pulses.")
    ] = None,
    reward_ul: Annotated[
        float | None, Option(min=0, callback=finite, help="Set the width that gives this.")
    ] = None,
    confirm: Annotated[bool, Option("--confirm", help="Save a large change unasked.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Weigh a valve's pulses, and write their volumes and the date into its rig file."""
    from upsy_hw.config.files import save_text
    from upsy_hw.hardware.calibration import calibration_from, recalibrate, refuse_uncalibratable
    from upsy_hw.lab.subjects.usual_box import subjects_in
    from upsy_hw.model.errors import InputError

    file, widths = chosen_rig(name, rig), pulse_ms or [15, 30, 60]
    refuse_uncalibratable(file, at)
    if len(set(widths)) < len(widths) or not all(map(math.isfinite, widths)):
        raise InputError("Give each --pulse-ms once, as a number.")
    if grams and len(grams) != len(widths):
        raise InputError(f"Give one --grams for each of the {len(widths)} widths.")
    subjects = subjects_in(file)
    grams = grams or [_weigh(file.rig, port, at, width, pulses) for width in widths]
    calibration = calibration_from(dict(zip(widths, grams, strict=True)), pulses)
    change = recalibrate(file, at, calibration, reward_ul)
    width, (volume_ul, _) = change.after.pulse_ms, change.after.reward_size

    if not change.reaches_reward:
        tell(f"That reward is outside what was weighed, so a pulse is {width:g} ms.")
    effects = {subject.name: _effect_on(subject, change) for subject in subjects}
    for effect in effects.values():
        tell(effect)
    is_in_use = subjects or change.before.calibration
    if is_in_use and change.is_large and not confirm and not _agrees_to(change):
        again = " ".join(f"--grams {weight:g}" for weight in grams)
        raise InputError(
            "Nothing was changed. If the weights are right, run the command again with: "
            f"{again} --confirm"
        )
    save_text(file.path, change.text)

    if as_json:
        saved = {"calibration": calibration, "pulse_ms": width, "reward_ul": volume_ul}
        print_json(saved | {"subjects": effects})
    else:
        rows = zip(calibration.pulse_ms, calibration.volume_ul, strict=True)
        print_table(("pulse_ms", "volume_ul"), rows)
        print(f"A reward of 1 is {_reward(change.after)}.")
    raise typer.Exit(not change.reaches_reward)


def _weigh(rig: "Rig", port: str | None, at: str, pulse_ms: float, pulses: int) -> float:
    from upsy_hw.adapters.serial.finding import open_port
    from upsy_hw.adapters.serial.workbench import workbench

    with workbench(rig, open_port(rig, port), pulse_ms, at=at) as bench:
        tell(f"Giving {pulses} pulses of {pulse_ms:g} ms.")
        for _ in range(pulses):
            bench.pulse(rig.reward_channel(at))
    return _ask_grams()


def _ask_grams() -> float:
    from upsy_hw.model.errors import InputError

    while True:
        tell("How many grams of water did these pulses add? (as in 0.52)")
        try:
            if 0 < (grams := float(input())) < math.inf:
                return grams
        except ValueError:
            pass
        except EOFError:
            raise InputError("No weight was given. Type it, or use --grams.") from None


def _agrees_to(change: "Recalibration") -> bool:
    return agrees(
        f"This is a large change. A reward of 1 was {_reward(change.before)}, "
        f"and will be {_reward(change.after)}. Save it?"
    )


def _reward(valve: "Dispenser") -> str:
    volume = f"{valve.reward_size[0]:.4g} µl" if valve.calibration else "of unknown volume"
    return f"{volume}, in pulses of {valve.pulse_ms:g} ms"


def _effect_on(subject: "Subject", change: "Recalibration") -> str:
    limits, (volume_ul, unit) = subject.limits, change.after.reward_size
    text = f"{subject.name} will get {volume_ul:.4g} µl a reward"
    if change.before.calibration:
        text += f", in place of {change.before.reward_size[0]:.4g}"
    if limits.caps_reward and limits.unit != unit:
        return (
            f"{text}. Its limits are in {limits.unit}, so no session can start until you give them "
            f"again with: upsy subject set --unit {unit}"
        )
    for limit, period in ((limits.reward_per_session, "session"), (limits.reward_per_day, "day")):
        if limit is not None:
            text += f"; at most {math.floor(round(limit / volume_ul, 6))} rewards a {period}"
    return f"{text}."


def register(app: typer.Typer) -> None:
    rig_app.command()(calibrate)
