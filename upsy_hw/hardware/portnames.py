"""One name for a serial port, however it was spelt."""

import re
from pathlib import Path


def port_name(port: str) -> str:
    """As pyserial lists it. A device also has links, and on Windows and macOS other spellings."""
    port = port.strip()
    if "://" in port:
        return port.replace("//localhost:", "//127.0.0.1:").partition("?")[0]
    if windows := re.fullmatch(r"(?:\\\\\.\\|//\./)?(com\d+):?", port, re.IGNORECASE):
        return windows[1].upper()
    if Path(port).exists():
        port = str(Path(port).resolve())
    return re.sub(r"^/dev/tty\.", "/dev/cu.", port)
