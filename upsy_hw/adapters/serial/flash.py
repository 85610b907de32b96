"""The firmware images that ship with the package, and loading one into a board."""

import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from upsy_hw.hardware.wiring import BoardType
from upsy_hw.model.errors import FaultError, InputError

_PROGRAMMERS = {"uno": "arduino", "mega": "wiring"}
_LIMIT_S = 120
_PROCESSOR_LIMIT_S = 10


def image_path(board: BoardType) -> Path:
    return Path(str(files("upsy_hw.firmware"))) / "images" / f"{board.image}.hex"


def flash(board: BoardType, port: str, baud: int) -> None:
    """Write and verify the image through the board's own bootloader."""
    if not (avrdude := shutil.which("avrdude")):
        raise InputError(
            "Flashing needs avrdude. Run `sudo apt-get install avrdude`, `brew install avrdude` "
            "or `winget install avrdude`."
        )
    image = image_path(board)
    command = [avrdude, "-p", board.mcu, "-c", _PROGRAMMERS[board.image], "-b", str(baud), "-D"]
    # avrdude splits this argument at colons, which a Windows path has, so it runs beside the file.
    command += ["-P", port.replace("socket://", "net:"), "-U", f"flash:w:{image.name}:i"]
    try:
        subprocess.run(
            command,
            cwd=image.parent,
            capture_output=True,
            text=True,
            check=True,
            timeout=_LIMIT_S,
            preexec_fn=None if sys.platform == "win32" else _limit_processor_time,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        said = error.stderr.splitlines() if isinstance(error.stderr, str) else []
        raise FaultError(
            "\n".join(
                [
                    f"avrdude could not flash {port}. Check the port and the rig's board type. "
                    "A Nano with the old bootloader needs --baud 57600.",
                    *[line for line in said if "error" in line.lower()][-2:],
                ]
            )
        ) from error


def _limit_processor_time() -> None:
    """avrdude spins for ever on a port that has closed. This ends it even if upsy is killed."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CPU, (_PROCESSOR_LIMIT_S, _PROCESSOR_LIMIT_S))
