"""A valve's volumes from weighed water, and what they change about its rewards."""

import datetime
from collections.abc import Mapping
from typing import Any

import tomlkit
from msgspec import Struct

from upsy_hw.config.settings import configure
from upsy_hw.hardware.rigfile import RigFile, parse_rig, refuse_bad_wiring, shipped_folder
from upsy_hw.model.errors import InputError, unknown
from upsy_hw.model.rig import Calibration, Dispenser

WATER_UL_PER_G = 1002
"""At 20 °C."""
LARGE_CHANGE = 0.15


class Recalibration(Struct, frozen=True):
    """A valve as it is, and as it would be."""

    before: Dispenser
    after: Dispenser
    text: str
    """The whole file's."""
    reaches_reward: bool
    """False if the reward that was wanted lies outside what was weighed."""

    @property
    def is_large(self) -> bool:
        """Of the volume or of the width, since a mistyped weight may change only one of them."""
        old, new = self.before, self.after
        ratios = [new.pulse_ms / old.pulse_ms]
        if old.calibration:
            ratios.append(new.reward_size[0] / old.reward_size[0])
        return any(abs(ratio - 1) > LARGE_CHANGE for ratio in ratios)


def refuse_uncalibratable(file: RigFile, at: str) -> None:
    if file.path.resolve().parent == shipped_folder().resolve():
        raise InputError(
            f'"{file.rig.name}" is a pattern for many boxes, and each valve differs. '
            f"Give yours its own file with: upsy rig new NAME --from {file.rig.name}"
        )
    names = file.rig.dispensers
    if at and at not in names:
        raise unknown("dispenser", at, names)
    if not at and not file.rig.dispenser:
        raise InputError(f"Each valve differs. Name one: --dispenser {' or '.join(names)}")
    if (kind := file.rig.dispenser_at(at).kind) != "valve":
        raise InputError(f"Only a valve is calibrated. A {kind} dispenser has its own unit.")


def calibration_from(grams: Mapping[float, float], pulses: int) -> Calibration:
    """From the weight of water that `pulses` pulses gave at each width."""
    widths = sorted(grams)
    volumes = [round(grams[width] * WATER_UL_PER_G / pulses, 3) for width in widths]
    table = {"date": datetime.date.today(), "pulse_ms": widths, "volume_ul": volumes}
    return configure(Calibration, table, f"The weights {', '.join(map(str, grams.values()))}")


def recalibrate(
    file: RigFile, at: str, calibration: Calibration, reward_ul: float | None
) -> Recalibration:
    """With `reward_ul`, the width is set to give that. The owner's comments and layout are kept."""
    dispenser, widths = file.rig.dispenser_at(at), calibration.pulse_ms
    wanted_ms: float | None = dispenser.pulse_ms
    if reward_ul is not None:
        wanted_ms = calibration.width_for(reward_ul / dispenser.pulses_per_reward)
    pulse_ms = min(max(round(wanted_ms or dispenser.pulse_ms, 2), widths[0]), widths[-1])

    document: Any = tomlkit.parse(file.text)
    table = tomlkit.inline_table()
    table.update(date=calibration.date, pulse_ms=widths, volume_ul=calibration.volume_ul)
    valve = document["dispensers"][at] if at else document["dispenser"]
    valve["pulse_ms"] = pulse_ms
    valve.pop("calibration", None)
    valve["calibration"] = table
    rig = parse_rig(text := tomlkit.dumps(document), str(file.path))
    refuse_bad_wiring(rig, str(file.path))
    reaches_reward = wanted_ms is not None and widths[0] <= wanted_ms <= widths[-1]
    return Recalibration(dispenser, rig.dispenser_at(at), text, reaches_reward)
