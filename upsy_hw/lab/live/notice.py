"""The file through which a session tells `upsy watch` how it is doing, and how to reach it.

The last status stays in it after the end. Only the owner can read it.
"""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from upsy_hw.config.files import replacing
from upsy_hw.config.home import home
from upsy_hw.config.secrets import private_folder
from upsy_hw.lab.live.status import Status
from upsy_hw.model.rig import Rig

NOTICE_LIFE_S = 86_400
MAX_ENDED_NOTICES = 24
_FOLDER = "live"


class Notice(msgspec.Struct, frozen=True):
    process_id: int
    port: int
    """On loopback. It takes commands only from those who have the CURVE `key`."""
    key: str
    rig: Rig | None
    status: Status


def notices_folder() -> Path:
    return home() / _FOLDER


def post_notice(name: str, encoded: bytes) -> None:
    with replacing(private_folder(_FOLDER) / f"{name}.json") as draft:
        draft.write_bytes(encoded)


def read_notice(path: Path) -> Notice | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Notice)
    return None


def clear_notices(station: str) -> None:
    """An ended session stays on show until its station's next, or until many others have ended."""
    ended = []
    for path in notices_folder().glob("*"):
        with suppress(OSError):  # Another session is clearing them too.
            if time.time() - path.stat().st_mtime > NOTICE_LIFE_S:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
            elif (notice := read_notice(path)) and notice.status.ended:
                if notice.status.station == station:
                    path.unlink()
                else:
                    ended.append((notice.status.started, path))
    for _, path in sorted(ended)[:-MAX_ENDED_NOTICES]:
        with suppress(OSError):
            path.unlink()
