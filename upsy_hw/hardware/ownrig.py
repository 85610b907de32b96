"""The rig file of one physical box. Changes to it keep its owner's comments and layout."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from upsy_hw.config.settings import configure
from upsy_hw.hardware.rigfile import (
    RigFile,
    known_rigs,
    own_folder,
    parse_rig,
    refuse_bad_wiring,
    shipped_folder,
)
from upsy_hw.model.errors import InputError
from upsy_hw.model.rig import Calibration

WATER_UL_PER_G = 1002
"""At 20 °C."""


def new_rig(name: str, pattern: RigFile, serial_number: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise InputError(f'"{name}" cannot name a rig. Use letters, digits, - and _.')
    if taken := {known.lower(): path for known, path in known_rigs().items()}.get(name.lower()):
        raise InputError(f'There is already a rig "{name}", in {taken}. Choose another name.')
    document: Any = tomlkit.parse(pattern.text)
    document["name"] = name
    if "board" in document:
        document["board"]["serial_number"] = serial_number
    # Another valve's volumes would be wrong for this one.
    document["dispenser"].pop("calibration", None)
    own_folder().mkdir(parents=True, exist_ok=True)
    return _save(own_folder() / f"{name}.toml", document)


def refuse_uncalibratable(file: RigFile) -> None:
    if file.path.resolve().parent == shipped_folder().resolve():
        raise InputError(
            f'"{file.rig.name}" is a pattern for many boxes, and each valve differs. '
            f"Give yours its own file with: upsy rig new NAME --from {file.rig.name}"
        )
    if file.rig.dispenser.kind != "valve":
        raise InputError(
            f"Only a valve is calibrated. A {file.rig.dispenser.kind} dispenser has its own unit."
        )


def calibration_from(grams: Mapping[float, float], pulses: int) -> Calibration:
    """From the weight of water that `pulses` pulses gave at each width."""
    widths = sorted(grams)
    volumes = [round(grams[width] * WATER_UL_PER_G / pulses, 3) for width in widths]
    table = {"date": datetime.date.today(), "pulse_ms": widths, "volume_ul": volumes}
    return configure(Calibration, table, f"The weights {', '.join(map(str, grams.values()))}")


def save_calibration(file: RigFile, calibration: Calibration, reward_ul: float | None) -> str:
    """With `reward_ul`, also set the width that gives it. Gives a warning, if there is one."""
    dispenser = file.rig.dispenser
    widths, warning = calibration.pulse_ms, ""
    pulse_ms: float | None = dispenser.pulse_ms
    if reward_ul is not None:
        pulse_ms = calibration.width_for(reward_ul / dispenser.pulses_per_reward)
    if pulse_ms is None or not widths[0] <= pulse_ms <= widths[-1]:
        # The weighing is kept: it took minutes, and it is still true.
        pulse_ms = min(max(dispenser.pulse_ms, widths[0]), widths[-1])
        warning = f"That reward is outside what was weighed, so a pulse is {pulse_ms:g} ms."
    document: Any = tomlkit.parse(file.text)
    document["dispenser"]["pulse_ms"] = min(max(round(pulse_ms, 2), widths[0]), widths[-1])
    table = tomlkit.inline_table()
    table.update(date=calibration.date, pulse_ms=widths, volume_ul=calibration.volume_ul)
    document["dispenser"].pop("calibration", None)
    document["dispenser"]["calibration"] = table
    _save(file.path, document)
    return warning


def _save(path: Path, document: tomlkit.TOMLDocument) -> Path:
    text = tomlkit.dumps(document)
    refuse_bad_wiring(parse_rig(text, str(path)), str(path))
    draft = path.with_suffix(".draft")
    draft.write_bytes(text.encode())
    draft.replace(path)
    return path
