"""The WebSocket to the subject's page, served from a thread of its own."""

import asyncio
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from aiohttp import WSMsgType, web

from upsy_hw.adapters.browser.address import lasting_token, post_address, withdraw_address
from upsy_hw.adapters.browser.web import MAX_MESSAGE_BYTES, STATIC, file_handler, new_token, serve
from upsy_hw.hardware.host_clock import host_now_ns

MAX_WAITING_REPORTS = 10_000
Milliseconds = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Report(msgspec.Struct, frozen=True):
    """What the page says, stamped by its own clock. `opened` and `closed` are the socket's."""

    type: Literal["opened", "ready", "onset", "pressed", "reached", "paid", "hidden", "closed"]
    ms: Milliseconds = 0
    uncertainty_ms: Milliseconds = 0
    frame: int = -1
    button: str = ""
    id: int = -1
    device: dict[str, str | float] = {}


class Arrival(NamedTuple):
    page: web.WebSocketResponse
    host_ns: int
    report: Report


class PageLink:
    def __init__(self, host: str, port: int, session: Path) -> None:
        token = lasting_token(port) if port else new_token()
        self._session = session
        self.arrivals: Queue[Arrival] = Queue()
        self._pages: set[web.WebSocketResponse] = set()
        self._outbox: asyncio.Queue[tuple[web.WebSocketResponse, str] | None] = asyncio.Queue()
        started: Future[str] = Future()
        serving = self._serve(host, port, token, started)
        self._thread = Thread(target=asyncio.run, args=(serving,), name="page", daemon=True)
        self._thread.start()
        self.address = started.result()

    def send(self, page: web.WebSocketResponse, kind: str, **fields: Any) -> None:
        text = msgspec.json.encode({"type": kind, **fields}).decode()
        self._loop.call_soon_threadsafe(self._outbox.put_nowait, (page, text))

    def close(self) -> None:
        withdraw_address(self._session)
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._outbox.put_nowait, None)
            self._thread.join(timeout=2)

    async def _serve(self, host: str, port: int, token: str, started: Future[str]) -> None:
        self._loop = asyncio.get_running_loop()
        routes = [web.get("/", file_handler(STATIC / "page.html")), web.get("/ws", self._listen)]
        try:
            async with serve(routes, [STATIC], host=host, port=port, token=token) as address:
                post_address(self._session, address)
                started.set_result(address)
                while message := await self._outbox.get():
                    page, text = message
                    with suppress(ConnectionError, TimeoutError):  # Its silence will be noticed.
                        await asyncio.wait_for(page.send_str(text), timeout=1)
                await asyncio.gather(*(page.close() for page in self._pages))
        except Exception as error:
            started.set_exception(error)

    async def _listen(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, timeout=0.5)
        await page.prepare(request)
        self._pages.add(page)
        self._arrive(page, Report("opened"))
        try:
            with suppress(msgspec.DecodeError, RecursionError):
                async for message in page:
                    flooded = self.arrivals.qsize() > MAX_WAITING_REPORTS
                    if message.type != WSMsgType.TEXT or flooded:
                        break
                    self._arrive(page, msgspec.json.decode(message.data, type=Report))
        finally:
            self._pages.discard(page)
            self._arrive(page, Report("closed"))
        return page

    def _arrive(self, page: web.WebSocketResponse, report: Report) -> None:
        self.arrivals.put(Arrival(page, host_now_ns(), report))
