"""What every benchmark shares. A benchmark is a module here with `measure()`, yielding Figures."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS_PYTHON = Path(__file__).parent.parent / ".venv-peers" / "bin" / "python"


@dataclass(frozen=True)
class Figure:
    name: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def run_upsy(folder: Path, line: str) -> tuple[float, float]:
    """Seconds and peak gigabytes of one command, its start included."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-m", "upsy_hw", *line.split()], cwd=folder, **quiet)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0, f"upsy {line} failed"
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def run_peer(script: str, *arguments: object) -> Any:
    """Run a script from `peers/` in the peers' own environment; its last line is JSON."""
    command = [PEERS_PYTHON, Path(__file__).parent / "peers" / script, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])
