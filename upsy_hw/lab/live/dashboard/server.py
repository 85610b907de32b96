"""The dashboard's routes."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from upsy_hw.adapters.browser.web import MAX_MESSAGE_BYTES, STATIC, file_handler, new_token, serve
from upsy_hw.lab.live.commands import OperatorCommand, is_late
from upsy_hw.lab.live.dashboard.launch import Launch
from upsy_hw.lab.live.dashboard.sessions import LiveSessions
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.profile import load_subject, subject_names
from upsy_hw.lab.subjects.weights import UnconfirmedWeightError, record_weight
from upsy_hw.model.errors import InputError, UpsyError

OWN_STATIC = Path(str(files(__package__))) / "static"
REFRESH_S = 0.15
SUBJECTS_REFRESH_S = 2.0


class SubjectForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a subject's row holds when one of its buttons is pressed."""

    weight: str = ""
    confirmed: bool = False
    time: float | None = None


def watch(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve the dashboard until interrupted."""
    asyncio.run(Dashboard(LiveSessions()).run(host, port, announce))


class Dashboard:
    def __init__(self, sessions: LiveSessions) -> None:
        self._sessions = sessions
        self._subjects: list[dict[str, Any]] = []
        self._launches: dict[str, Launch] = {}

    async def run(self, host: str, port: int, announce: Callable[[str], None]) -> None:
        routes = [
            web.get("/", file_handler(OWN_STATIC / "dashboard.html")),
            web.get("/ws", self._stream),
            web.post("/sessions/{id}/command", _control(self._command)),
            web.post("/sessions/{id}/end", _control(self._end)),
            web.post("/sessions/{id}/dismiss", _control(self._dismiss)),
            web.post("/subjects/{name}/start", _control(self._start)),
            web.post("/subjects/{name}/cancel", _control(self._cancel)),
            web.post("/subjects/{name}/weigh", _control(self._weigh)),
        ]
        await self._read_subjects()
        folders = [STATIC, OWN_STATIC]
        async with serve(routes, folders, host=host, port=port, token=new_token()) as address:
            announce(address)
            await asyncio.gather(
                _every(REFRESH_S, self._read_sessions),
                _every(SUBJECTS_REFRESH_S, self._read_subjects),
            )

    async def _read_sessions(self) -> None:
        self._sessions.refresh()
        for name, launch in self._launches.items():
            if self._sessions.is_busy(name):
                launch.progressed_s = time.monotonic()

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
        """The page dates its requests by `time`, so its own clock need not be right."""
        subjects = [known | self._activity(known["name"]) for known in self._subjects]
        return {"time": time.time(), "sessions": self._sessions.view(), "subjects": subjects}

    def _activity(self, name: str) -> dict[str, Any]:
        launch = self._launches.get(name)
        return {
            "busy": self._sessions.is_busy(name),
            "running": bool(launch and launch.is_running),
            "stuck": bool(launch and launch.is_stuck),
            "failure": launch and launch.failure,
        }

    async def _command(self, request: web.Request) -> None:
        command = msgspec.json.decode(await request.read(), type=OperatorCommand)
        if command.time is None:
            command = msgspec.structs.replace(command, time=time.time())
        await self._sessions.find(request.match_info["id"]).send(command)

    async def _end(self, request: web.Request) -> None:
        await self._sessions.find(request.match_info["id"]).end()

    async def _dismiss(self, request: web.Request) -> None:
        self._sessions.find(request.match_info["id"]).dismiss()

    async def _start(self, request: web.Request) -> None:
        form = msgspec.json.decode(await request.read(), type=SubjectForm)
        subject = load_subject(request.match_info["name"])
        activity = self._activity(subject.name)
        if activity["busy"] or activity["running"]:
            raise InputError(f"{subject.name} is in a session already.")
        if is_late(form.time):
            raise InputError("Not started: the command was held up on its way.")
        if form.weight.strip():
            record_weight(subject, form.weight, confirmed=form.confirmed)
        self._launches[subject.name] = Launch(subject)
        await self._read_subjects()

    async def _cancel(self, request: web.Request) -> None:
        if launch := self._launches.get(request.match_info["name"]):
            await launch.cancel()

    async def _weigh(self, request: web.Request) -> None:
        form = msgspec.json.decode(await request.read(), type=SubjectForm)
        subject = load_subject(request.match_info["name"])
        record_weight(subject, form.weight, confirmed=form.confirmed)
        await self._read_subjects()


def _control(act: Callable[[web.Request], Awaitable[None]]) -> Handler:
    """The page shows the text of a refusal, and asks the operator about that of a conflict."""

    async def handle(request: web.Request) -> web.Response:
        try:
            await act(request)
        except UnconfirmedWeightError as error:
            raise web.HTTPConflict(text=error.doubt) from error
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
