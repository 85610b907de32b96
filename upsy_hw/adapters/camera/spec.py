"""What `--camera` asks for: a source, its regions, and how they are watched."""

import re
from collections.abc import Sequence

from upsy_hw.adapters.camera.regions import Sensitivity
from upsy_hw.config.address import is_network_address
from upsy_hw.config.secrets import parse_address
from upsy_hw.config.settings import configure
from upsy_hw.config.spec import Spec
from upsy_hw.model.errors import InputError, unknown

PASSWORD_VARIABLE = "UPSY_CAMERA_PASSWORD"


def parse_camera(text: str, buttons: Sequence[str]) -> tuple[str, dict[str, str], Sensitivity]:
    """The source, with its password if it has one; each button's region; and the sensitivity."""
    keys = (*buttons, *Sensitivity.__struct_fields__)
    spec = _parse_stream(text, keys) if is_network_address(text) else Spec.parse(text)
    for key in spec.settings.keys() - keys:
        raise InputError(f"--camera: {unknown('button or setting', key, keys)}")
    boxes = {key: value for key, value in spec.settings.items() if key in buttons}
    others = {key: value for key, value in spec.settings.items() if key not in buttons}
    return spec.name, boxes, configure(Sensitivity, others, "--camera")


def _parse_stream(text: str, keys: Sequence[str]) -> Spec:
    address, settings = parse_address(text, "--camera", PASSWORD_VARIABLE)
    keys_in_address = re.findall(r"[,:]\s*([\w-]+)\s*=", address.location)
    if "=" in address.location and (settings.keys() - keys or set(keys_in_address) & set(keys)):
        # Which it is cannot be told, and the key may be a part of the password.
        raise InputError(
            f"--camera: what follows {address.public} is not a list of regions and settings. "
            f"Each is KEY=NUMBERS, for a key among: {', '.join(keys)}. "
            "Write a comma in the address itself as %2C."
        )
    return Spec(address.url, settings)
