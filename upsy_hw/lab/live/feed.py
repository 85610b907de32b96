"""A session's side of `upsy watch`: its status goes out, and the operator's orders come in.

The session waits for neither. The sockets are on loopback, and take only those who can read the
session's notice, which is the owner's alone and holds their CURVE key.
"""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

import msgspec
import zmq

from upsy_hw.config.home import home
from upsy_hw.lab.live.commands import MAX_ORDER_BYTES, OperatorCommand
from upsy_hw.lab.live.status import Status
from upsy_hw.model.record import Manifest, OperatorAct
from upsy_hw.model.rig import Rig
from upsy_hw.model.supervisor import Supervisor

PUBLISH_EVERY_S = 0.1
NOTICE_EVERY_S = 10.0
NOTICE_LIFE_S = 86_400
MAX_ENDED_NOTICES = 24
ORDER_PATIENCE_S = 5.0
"""An order that has waited longer is dropped: the operator has been told that it failed."""
OPENING_NOTE = "UPSY_OPENING_NOTE"
"""The dashboard sets this variable, so that a record shows who started its session."""


class Notice(msgspec.Struct, frozen=True):
    """A file that tells watchers of a session. The last status is left in it at the end."""

    status_address: str
    orders_address: str
    key: str
    rig: Rig | None
    status: Status


class TimedCommand(msgspec.Struct, frozen=True):
    order: OperatorCommand
    expires: float


def notices_folder() -> Path:
    return home() / "live"


def read_notice(path: Path) -> Notice | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Notice)
    return None


class Feed(Supervisor):
    def __init__(self, status: Status, rig: Rig | None) -> None:
        self._status = status
        self._rig = rig
        self._path = notices_folder() / f"{secrets.token_hex(8)}.json"
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._public_key, self._secret_key = zmq.curve_keypair()
        self._out, self._orders = self._bind(zmq.PUB), self._bind(zmq.REP)
        self._addresses = [s.get_string(zmq.LAST_ENDPOINT) for s in (self._out, self._orders)]
        self._opening_note = os.environ.get(OPENING_NOTE)
        self._has_stepped = False
        self._closing = Event()
        self._publisher = Thread(target=self._publish, name="feed", daemon=True)

    def begin(self, folder: Path, manifest: Manifest) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _clear_notices(self._status.station)
            self._post_notice()
        except OSError as error:
            logging.getLogger("upsy_hw").warning(
                "upsy watch will not see this session: %s: %s.", self._path, error.strerror
            )
        else:
            self._publisher.start()

    def intervene(self, time_ns: int) -> Iterator[OperatorAct]:
        if self._has_stepped:
            return  # Orders are looked for once a publication, not at each of many quick steps.
        self._has_stepped = True
        if self._opening_note:
            yield OperatorAct(time_ns, "note", text=self._opening_note)
            self._opening_note = None
        if self._orders.poll(0) and (order := self._take_order()):
            yield order.at(time_ns)

    def close(self) -> None:
        self._closing.set()
        if self._publisher.is_alive():
            self._publisher.join()
        self._context.destroy(linger=100)

    def _publish(self) -> None:
        """A session that has stopped stepping falls silent, so that watchers see it is stuck."""
        notice_due = time.monotonic() + NOTICE_EVERY_S
        while not self._closing.wait(PUBLISH_EVERY_S):
            if self._has_stepped:
                self._has_stepped = False
                self._out.send(msgspec.json.encode(self._status))
            if time.monotonic() >= notice_due:
                notice_due = time.monotonic() + NOTICE_EVERY_S
                with suppress(OSError):
                    self._post_notice()
        with suppress(OSError):  # The record is whole; watchers will take the session for lost.
            self._post_notice()

    def _take_order(self) -> OperatorCommand | None:
        order = None
        with suppress(ValueError, msgspec.DecodeError):
            timed = msgspec.json.decode(self._orders.recv_multipart()[0], type=TimedCommand)
            order = timed.order if time.time() < timed.expires else None
        self._orders.send(b"taken" if order else b"dropped")
        return order

    def _bind(self, kind: int) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.curve_secretkey, socket.curve_server = self._secret_key, True
        socket.maxmsgsize, socket.sndhwm = MAX_ORDER_BYTES, 8
        socket.bind("tcp://127.0.0.1:*")
        return socket

    def _post_notice(self) -> None:
        out, orders = self._addresses
        notice = Notice(out, orders, self._public_key.decode(), self._rig, self._status)
        draft = self._path.with_suffix(".draft")
        draft.write_bytes(msgspec.json.encode(notice))
        draft.replace(self._path)


def _clear_notices(station: str) -> None:
    """An ended session stays on show until its station's next, or until many others have ended."""
    ended = []
    for path in notices_folder().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > NOTICE_LIFE_S:
                path.unlink()
            elif path.suffix == ".json" and (notice := read_notice(path)) and notice.status.ended:
                if notice.status.station == station:
                    path.unlink()
                else:
                    ended.append((notice.status.started, path))
    for _, path in sorted(ended)[:-MAX_ENDED_NOTICES]:
        path.unlink(missing_ok=True)
