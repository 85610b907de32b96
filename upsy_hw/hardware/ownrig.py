"""The rig file of one physical box. Changes to it keep its owner's comments and layout."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from upsy_hw.hardware.rigfile import (
    RigFile,
    known_rigs,
    own_folder,
    parse_rig,
    refuse_bad_wiring,
)
from upsy_hw.model.errors import InputError


def draft_rig(name: str, pattern: RigFile, serial_number: str) -> RigFile:
    """A new box's file, not yet saved."""
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise InputError(f'"{name}" cannot name a rig. Use letters, digits, - and _.')
    if taken := {known.lower(): path for known, path in known_rigs().items()}.get(name.lower()):
        raise InputError(f'There is already a rig "{name}", in {taken}. Choose another name.')
    document: Any = tomlkit.parse(pattern.text)
    document["name"] = name
    if "board" in document:
        document["board"]["serial_number"] = serial_number
        document["board"].pop("id", None)
    # Another valve's volumes would be wrong for this one.
    for dispenser in (document.get("dispenser", {}), *document.get("dispensers", {}).values()):
        dispenser.pop("calibration", None)
    return _checked(own_folder() / f"{name}.toml", document)


def with_board(file: RigFile, board_id: str, serial_number: str) -> RigFile:
    document: Any = tomlkit.parse(file.text)
    document["board"].update(serial_number=serial_number, id=board_id)
    return _checked(file.path, document)


def _checked(path: Path, document: tomlkit.TOMLDocument) -> RigFile:
    text = tomlkit.dumps(document)
    rig = parse_rig(text, str(path))
    refuse_bad_wiring(rig, str(path))
    return RigFile(rig, text, path)
