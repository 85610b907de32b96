"""The sessions on this computer, followed through their notices."""

from pathlib import Path
from typing import Any

import msgspec
import zmq
import zmq.asyncio

from upsy_hw.adapters.browser.address import posted_address
from upsy_hw.adapters.browser.web import wall_of
from upsy_hw.lab.live.commands import MAX_DELAY_S, OperatorCommand
from upsy_hw.lab.live.dashboard.process import end_session, process_of
from upsy_hw.lab.live.notice import Notice, notices_folder, read_notice
from upsy_hw.model.errors import InputError

ANSWER_WAIT_S = MAX_DELAY_S + 1
"""So that a reward which has had no answer by then can no longer be given."""


class LiveSession:
    def __init__(self, path: Path, notice: Notice, context: zmq.asyncio.Context) -> None:
        self.status = notice.status
        self._path = path
        self._notice = notice
        self._context = context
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
        refusal = await self._ask(command) if not self.is_over else None
        if refusal is None and command.act == "reward":
            raise InputError("Reward not given: the session did not answer.")
        if refusal is None:
            raise InputError("The session did not answer. Look at its rig before you try again.")
        if refusal:
            raise InputError(refusal)

    async def end(self) -> None:
        self.refresh()
        if self.status.state != "frozen":
            raise InputError("That session is no longer frozen. If it is running, use Stop.")
        await end_session(self._notice)

    def dismiss(self) -> None:
        if not self.is_over:
            raise InputError("That session is still running. Stop it first.")
        self._path.unlink(missing_ok=True)

    async def _ask(self, command: OperatorCommand) -> str | None:
        with self._context.socket(zmq.REQ) as socket:
            socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
            socket.curve_serverkey, socket.linger = self._notice.key.encode(), 0
            socket.connect(f"tcp://127.0.0.1:{self._notice.port}")
            await socket.send(msgspec.json.encode(command))
            is_answered = await socket.poll(round(1000 * ANSWER_WAIT_S))
            return await socket.recv_string() if is_answered else None


class LiveSessions:
    def __init__(self) -> None:
        self._sessions: dict[str, LiveSession] = {}
        self._context = zmq.asyncio.Context()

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
                self._sessions[key] = LiveSession(paths[key], notice, self._context)
        for session in self._sessions.values():
            session.refresh()

    def is_busy(self, subject: str) -> bool:
        return any(s.status.subject == subject and not s.is_over for s in self._sessions.values())

    def view(self) -> list[dict[str, Any]]:
        order = sorted(self._sessions.values(), key=lambda s: (s.status.station, s.status.started))
        return [session.view() for session in order]

    def close(self) -> None:
        self._context.destroy(linger=0)
