"""A session's side of `upsy watch`: status goes out by a file, and commands come in by a socket.

The session waits for neither.
"""

import logging
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event, Thread

import msgspec
import zmq

from upsy_hw.lab.live.commands import MAX_COMMAND_BYTES, CommandCheck, OperatorCommand
from upsy_hw.lab.live.notice import Notice, clear_notices, post_notice
from upsy_hw.lab.live.status import Status
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Note
from upsy_hw.model.record import Manifest, OperatorAct
from upsy_hw.model.rig import Rig
from upsy_hw.model.supervisor import Supervisor

POST_EVERY_S = 0.1
POLL_EVERY_S = 0.01
"""A program's session takes many steps in this time, and polling at each would slow it."""
LAST_POST_TRIES = 5
"""Windows cannot replace a file while the dashboard is reading it."""


class Feed(Supervisor):
    def __init__(self, status: Status, rig: Rig | None, check: CommandCheck) -> None:
        self._status = status
        self._check = check
        self._name = secrets.token_hex(8)
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._socket = socket = self._context.socket(zmq.REP)
        public_key, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_server, socket.maxmsgsize = True, MAX_COMMAND_BYTES
        port = socket.bind_to_random_port("tcp://127.0.0.1")
        self._notice = Notice(os.getpid(), port, public_key.decode(), rig, status)
        self._posted = b""
        self._poll_due_s = 0.0
        self._closing = Event()
        self._poster = Thread(target=self._keep_posted, name="feed", daemon=True)

    def begin(self, folder: Path, manifest: Manifest) -> None:
        clear_notices(self._status.station)
        if error := self._post():
            logging.getLogger("upsy_hw").warning("upsy watch does not see this session. %s", error)
        self._poster.start()

    def intervene(self, time_ns: int) -> Iterator[OperatorAct | Note]:
        """Each command is answered with the reason for refusing it, or with nothing."""
        if time.monotonic() < self._poll_due_s:
            return
        self._poll_due_s = time.monotonic() + POLL_EVERY_S
        while self._socket.poll(0):
            try:
                command = msgspec.json.decode(
                    self._socket.recv_multipart()[0], type=OperatorCommand
                )
            except (ValueError, msgspec.DecodeError) as error:
                self._socket.send_string(f"The session cannot read that command: {error}.")
                continue
            decision = self._check.decide(command, time_ns)
            self._socket.send_string(decision.data["text"] if isinstance(decision, Note) else "")
            yield decision

    def close(self) -> None:
        self._closing.set()
        if self._poster.is_alive():
            self._poster.join()
        self._context.destroy(linger=100)

    def _keep_posted(self) -> None:
        while not self._closing.wait(POST_EVERY_S):
            self._post()
        for _ in range(LAST_POST_TRIES):
            if not self._post():
                return
            time.sleep(POST_EVERY_S)

    def _post(self) -> InputError | None:
        """Only if there is news. Time is in whole seconds, so a quiet session spares the disk."""
        status = msgspec.structs.replace(self._status, time_s=int(self._status.time_s))
        encoded = msgspec.json.encode(msgspec.structs.replace(self._notice, status=status))
        if encoded != self._posted:
            try:
                post_notice(self._name, encoded)
            except InputError as error:
                return error
            self._posted = encoded
        return None
