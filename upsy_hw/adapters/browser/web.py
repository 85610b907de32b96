"""Serving a page that only the holder of its token can use. The dashboard does it this way too."""

import ipaddress
import re
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from upsy_hw.model.errors import InputError

MAX_MESSAGE_BYTES = 16_384
STATIC = Path(str(files(__package__))) / "static"
HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Named here because Windows takes them from its registry, where `.js` is often plain text.
CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def new_token() -> str:
    return secrets.token_urlsafe(18)


@asynccontextmanager
async def serve(
    routes: list[web.RouteDef], folders: list[Path], *, host: str, port: int, token: str
) -> AsyncIterator[str]:
    """Serve the routes, and the folders' scripts and styles. Gives the page's address."""
    app = web.Application(middlewares=[_guard(host, token)], client_max_size=MAX_MESSAGE_BYTES)
    app.add_routes(routes)
    for path in (path for folder in folders for path in folder.iterdir()):
        if path.suffix in (".js", ".css"):
            app.router.add_get(f"/static/{path.name}", file_handler(path))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise InputError(
                f"Cannot serve a page on {host}, port {port}: {error.strerror}. "
                "Choose another port, or an address of this computer."
            ) from error
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        yield f"http://{name}:{runner.addresses[0][1]}/?token={token}"
    finally:
        await runner.cleanup()


def file_handler(path: Path) -> Handler:
    body = path.read_bytes()

    async def handle(request: web.Request) -> web.Response:
        kind = CONTENT_TYPES[path.suffix]
        headers = HEADERS | {"Content-Security-Policy": _content_policy(request.host)}
        return web.Response(body=body, content_type=kind, charset="utf-8", headers=headers)

    return handle


def _content_policy(host: str) -> str:
    """Safari 15 does not count a page's own WebSocket as 'self'. A policy cannot name every host,
    such as one given by its IPv6 address."""
    own_socket = f"ws://{host}" if re.fullmatch(r"[A-Za-z\d.-]+(:\d+)?", host) else "ws:"
    return (
        f"default-src 'self'; connect-src 'self' {own_socket}; img-src data:; "
        "frame-ancestors 'none'"
    )


def _guard(host: str, token: str) -> Middleware:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        own_origin = f"{request.scheme}://{request.host}"
        # Another site's name can be made to resolve to loopback, and its origin would then match.
        renamed = _is_loopback(host) and not _is_loopback(re.sub(r":\d+$", "", request.host))
        if renamed or request.headers.get("Origin", own_origin) != own_origin:
            raise web.HTTPForbidden(text="Requests from another site are refused.")
        offered = request.query.get("token", "").encode(errors="replace")
        is_code = request.path.startswith("/static/")
        if not is_code and not secrets.compare_digest(offered, token.encode()):
            raise web.HTTPForbidden(
                text="Open the whole address that upsy printed, with its token."
            )
        return await handler(request)

    return guard


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
