"""The dashboard's routes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from upsy_hw.adapters.browser.web import MAX_MESSAGE_BYTES, STATIC, file_handler, new_token, serve
from upsy_hw.lab.live.commands import OperatorCommand
from upsy_hw.lab.live.dashboard.launch import Launch
from upsy_hw.lab.live.dashboard.sessions import Followed, LiveSessions
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.history import Weighed, remember
from upsy_hw.lab.subjects.profile import load_subject, subject_names
from upsy_hw.lab.subjects.weights import parse_weight
from upsy_hw.model.errors import InputError, UpsyError

OWN_STATIC = Path(str(files(__package__))) / "static"
REFRESH_S = 0.15
SUBJECTS_REFRESH_S = 2.0


def watch(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve the dashboard until interrupted."""
    # ZeroMQ's sockets need a selector loop, which is not the default on Windows.
    with (
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        closing(LiveSessions()) as room,
    ):
        runner.run(Dashboard(room).run(host, port, announce))


class Dashboard:
    def __init__(self, room: LiveSessions) -> None:
        self._room = room
        self._subjects: list[dict[str, Any]] = []
        self._launches: dict[str, Launch] = {}

    async def run(self, host: str, port: int, announce: Callable[[str], None]) -> None:
        routes = [
            web.get("/", file_handler(OWN_STATIC / "dashboard.html")),
            web.get("/ws", self._stream),
            web.post("/sessions/{id}/order", _control(self._order)),
            web.post("/sessions/{id}/dismiss", _control(self._dismiss)),
            web.post("/subjects/{name}/start", _control(self._start)),
            web.post("/subjects/{name}/weigh", _control(self._weigh)),
        ]
        await self._read_subjects()
        folders = [STATIC, OWN_STATIC]
        async with serve(routes, folders, host=host, port=port, token=new_token()) as address:
            announce(address)
            await asyncio.gather(
                _every(REFRESH_S, self._room.refresh),
                _every(SUBJECTS_REFRESH_S, self._read_subjects),
            )

    async def _read_subjects(self) -> None:
        self._subjects = await asyncio.to_thread(lambda: list(map(_glance, subject_names())))

    async def _stream(self, request: web.Request) -> web.WebSocketResponse:
        """Each page is sent the latest view when it can take one, so none holds up another."""
        page = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        await page.prepare(request)
        with suppress(ConnectionError):
            while not page.closed:
                await page.send_str(msgspec.json.encode(self._view()).decode())
                with suppress(TimeoutError):
                    await page.receive(timeout=REFRESH_S)
        return page

    def _view(self) -> dict[str, Any]:
        launches = {name: launch.view() for name, launch in self._launches.items()}
        subjects = [
            known | {"busy": self._room.is_busy(known["name"])} | launches.get(known["name"], {})
            for known in self._subjects
        ]
        return {"sessions": self._room.view(), "subjects": subjects}

    async def _order(self, request: web.Request) -> None:
        order = msgspec.json.decode(await request.read(), type=OperatorCommand)
        session = self._session(request)
        if session.status.state == "ended" or not await session.order(order):
            raise InputError("The session did not answer. Look at its rig before you try again.")

    async def _dismiss(self, request: web.Request) -> None:
        if not (session := self._session(request)).is_over:
            raise InputError("That session is still running. Stop it first.")
        session.path.unlink(missing_ok=True)

    async def _start(self, request: web.Request) -> None:
        subject = load_subject(request.match_info["name"])
        earlier = self._launches.get(subject.name)
        if self._room.is_busy(subject.name) or (earlier and earlier.is_running):
            raise InputError(f"{subject.name} is in a session already.")
        self._launches[subject.name] = Launch(subject)

    async def _weigh(self, request: web.Request) -> None:
        weight_g = parse_weight(msgspec.json.decode(await request.read(), type=str))
        remember(load_subject(request.match_info["name"]), Weighed(weight_g))
        await self._read_subjects()

    def _session(self, request: web.Request) -> Followed:
        if session := self._room.sessions.get(request.match_info["id"]):
            return session
        raise InputError("That session is gone.")


def _control(act: Callable[[web.Request], Awaitable[None]]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        try:
            await act(request)
        except (UpsyError, OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        return web.Response(status=204)

    return handle


async def _every(interval_s: float, job: Callable[[], Awaitable[None]]) -> None:
    while True:
        await job()
        await asyncio.sleep(interval_s)


def _glance(name: str) -> dict[str, Any]:
    """One subject's damaged file must not hide the others."""
    try:
        return overview(load_subject(name), latest=1)
    except InputError as error:
        return {"name": name, "warnings": [str(error)]}
