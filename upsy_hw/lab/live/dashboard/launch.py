"""Starting a subject's next session as `upsy run`, in a process that outlives the dashboard."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from upsy_hw.lab.live.feed import OPENING_NOTE
from upsy_hw.lab.subjects.history import History
from upsy_hw.lab.subjects.next_session import usual_session
from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.model.errors import InputError

_FLAGS = {"time_limit_s": "time-limit", "gap_s": "gap"}
_SHOWN_BYTES = 4000


class Launch:
    def __init__(self, subject: Subject) -> None:
        options, directory = usual_session(subject, History(subject))
        if "task" not in options:
            raise InputError(
                f"{subject.name} has no session to start. Give it one with: upsy subject set"
            )
        flags = as_flags(options | {"subject": subject.name})
        self._log = subject.folder / "last-start.txt"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "upsy_hw", "run", *flags, "--", options["task"]],
                cwd=directory if directory and directory.is_dir() else None,
                env=os.environ | {OPENING_NOTE: "Started from the dashboard."},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # Windows' way to detach.
            )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def view(self) -> dict[str, Any]:
        """Why it failed, if it did, or the address of its subject's page, if it has one."""
        said = ""
        with suppress(OSError):  # The subject's folder has been moved away.
            said = self._log.read_bytes()[-_SHOWN_BYTES:].decode(errors="replace").strip()
        if not self.is_running:
            return {"failure": said.rpartition("\n")[2] if self._process.returncode else ""}
        page = re.search(r"page: (http://\S+)", said)
        return {"running": True, "page": page and page[1]}


def as_flags(options: Mapping[str, Any]) -> Iterator[str]:
    for key, value in options.items():
        if key == "settings":
            for name, setting in value.items():
                yield f"--set={name}={setting if isinstance(setting, str) else json.dumps(setting)}"
        elif key != "task":
            flag = _FLAGS.get(key, key.replace("_", "-"))
            yield from (f"--{flag}={v}" for v in (value if isinstance(value, list) else [value]))
