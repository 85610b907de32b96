"""The rig file of one physical box. Changes to it keep its owner's comments and layout."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from upsy_hw.config.files import save_text
from upsy_hw.hardware.rigfile import (
    RigFile,
    known_rigs,
    own_folder,
    parse_rig,
    refuse_bad_wiring,
)
from upsy_hw.model.errors import InputError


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


def _save(path: Path, document: tomlkit.TOMLDocument) -> Path:
    text = tomlkit.dumps(document)
    refuse_bad_wiring(parse_rig(text, str(path)), str(path))
    save_text(path, text)
    return path
