"""The sessions on this computer, followed through their notices."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from upsy_hw.adapters.browser.address import posted_address
from upsy_hw.adapters.browser.layout import wall_of
from upsy_hw.lab.live.commands import OperatorCommand
from upsy_hw.lab.live.dashboard.process import end_session, process_of
from upsy_hw.lab.live.notice import Notice, notices_folder, read_notice
from upsy_hw.lab.live.sending import send_command, unanswered
from upsy_hw.model.errors import InputError


class LiveSession:
    def __init__(self, path: Path, notice: Notice) -> None:
        self.status = notice.status
        self._path = path
        self._notice = notice
        self._page: str | None = None

    @property
    def is_over(self) -> bool:
        return self.status.state in ("ended", "lost")

    def view(self) -> dict[str, Any]:
        wall = self._notice.rig and wall_of(self._notice.rig)
        return {"id": self._path.stem, "wall": wall, "page": self._page, "status": self.status}

    def refresh(self) -> None:
        if self.status.state == "ended":
            return
        notice = read_notice(self._path) or self._notice
        if not notice.status.is_silent:
            self.status = notice.status
        elif self.status.state != "lost" or notice != self._notice:
            state = "frozen" if process_of(notice) else "lost"
            self.status = msgspec.structs.replace(notice.status, state=state, panels={}, lit=())
        self._notice = notice
        self._page = None if self.is_over else posted_address(Path(self.status.session))

    async def send(self, command: OperatorCommand) -> None:
        """Raises unless the session took it."""
        if self.is_over:
            raise unanswered(command)
        # A thread of its own, so that a Stop never queues behind commands to a frozen session.
        thread = ThreadPoolExecutor(1, "command")
        try:
            await asyncio.wrap_future(thread.submit(send_command, self._notice, command))
        finally:
            thread.shutdown(wait=False)

    async def end(self) -> None:
        self.refresh()
        if self.status.state != "frozen":
            raise InputError("That session is no longer frozen. If it is running, use Stop.")
        await end_session(self._notice)

    def dismiss(self) -> None:
        if not self.is_over:
            raise InputError("That session is still running. Stop it first.")
        self._path.unlink(missing_ok=True)


class LiveSessions:
    def __init__(self) -> None:
        self._sessions: dict[str, LiveSession] = {}

    def find(self, key: str) -> LiveSession:
        if session := self._sessions.get(key):
            return session
        raise InputError("That session is gone.")

    def refresh(self) -> None:
        paths = {path.stem: path for path in notices_folder().glob("*.json")}
        for key in self._sessions.keys() - paths.keys():
            del self._sessions[key]
        for key in paths.keys() - self._sessions.keys():
            if notice := read_notice(paths[key]):
                self._sessions[key] = LiveSession(paths[key], notice)
        for session in self._sessions.values():
            session.refresh()

    def is_busy(self, subject: str) -> bool:
        return any(s.status.subject == subject and not s.is_over for s in self._sessions.values())

    def view(self) -> list[dict[str, Any]]:
        order = sorted(self._sessions.values(), key=lambda s: (s.status.station, s.status.started))
        return [session.view() for session in order]
