"""The sessions on this computer, found by their notices and followed by their feeds."""

import asyncio
import time
from pathlib import Path
from typing import Any

import msgspec
import zmq
import zmq.asyncio

from upsy_hw.adapters.browser.web import wall_of
from upsy_hw.lab.live.commands import OperatorCommand
from upsy_hw.lab.live.feed import (
    ORDER_PATIENCE_S,
    Notice,
    TimedCommand,
    notices_folder,
    read_notice,
)
from upsy_hw.lab.live.status import Status

SILENCE_S = 4.0
"""A session speaks several times a second. After this long without a word it is lost."""


class Followed:
    """One session. A lost one is still listened for, since it may only be frozen."""

    def __init__(self, path: Path, notice: Notice, context: zmq.asyncio.Context) -> None:
        self.path = path
        self._notice = notice
        self._context = context
        self._status = notice.status
        self._heard = time.monotonic()
        self._feed = self._connect(zmq.SUB, notice.status_address)

    @property
    def status(self) -> Status:
        if self._status.state != "ended" and time.monotonic() - self._heard > SILENCE_S:
            return msgspec.structs.replace(self._status, state="lost", panels={}, lit=())
        return self._status

    @property
    def is_over(self) -> bool:
        return self.status.state in ("ended", "lost")

    def view(self) -> dict[str, Any]:
        rig = self._notice.rig
        return {"id": self.path.stem, "wall": rig and wall_of(rig), "status": self.status}

    async def catch_up(self) -> None:
        if self._feed.closed:
            return
        if await self._feed.poll(0):
            self._status = msgspec.json.decode(await self._feed.recv(), type=Status)
            self._heard = time.monotonic()
        elif (notice := read_notice(self.path)) and notice.status.state == "ended":
            self._status = notice.status
            self.close()

    async def order(self, order: OperatorCommand) -> bool:
        """Whether the session took it."""
        with self._connect(zmq.REQ, self._notice.orders_address) as socket:
            await socket.send(
                msgspec.json.encode(TimedCommand(order, time.time() + ORDER_PATIENCE_S))
            )
            answered = await socket.poll(round(1000 * (ORDER_PATIENCE_S + 1)))
            return bool(answered) and await socket.recv() == b"taken"

    def close(self) -> None:
        self._feed.close()

    def _connect(self, kind: int, address: str) -> zmq.asyncio.Socket:
        socket = self._context.socket(kind)
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_serverkey, socket.linger = self._notice.key.encode(), 0
        if kind == zmq.SUB:
            socket.conflate = True
            socket.subscribe(b"")
        socket.connect(address)
        return socket


class LiveSessions:
    def __init__(self) -> None:
        self.sessions: dict[str, Followed] = {}
        self._context = zmq.asyncio.Context()

    async def refresh(self) -> None:
        paths = {path.stem: path for path in notices_folder().glob("*.json")}
        for key in self.sessions.keys() - paths.keys():
            self.sessions.pop(key).close()
        for key in paths.keys() - self.sessions.keys():
            if notice := read_notice(paths[key]):
                self.sessions[key] = Followed(paths[key], notice, self._context)
        await asyncio.gather(*(session.catch_up() for session in self.sessions.values()))

    def is_busy(self, subject: str) -> bool:
        return any(s.status.subject == subject and not s.is_over for s in self.sessions.values())

    def view(self) -> list[dict[str, Any]]:
        ordered = sorted(self.sessions.values(), key=lambda s: (s.status.station, s.status.started))
        return [session.view() for session in ordered]

    def close(self) -> None:
        self._context.destroy(linger=0)
