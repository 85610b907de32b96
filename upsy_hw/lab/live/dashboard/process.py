"""Finding the process of a session that has gone silent, and ending it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from upsy_hw.lab.live.notice import Notice

SESSION_GRACE_S = 8.0
"""A session breaks off its task 5 s after a signal, and then closes its record."""
ADAPTER_GRACE_S = 3.0


def process_of(notice: Notice) -> psutil.Process | None:
    """None if the session is gone. Its number may then be another process's, but that one would
    be younger than the session, and would not be listening on its port."""
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(notice.process_id)
        is_older = process.create_time() <= notice.status.stepped + 1
        listening = [c for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN]
        if is_older and any(socket.laddr.port == notice.port for socket in listening):
            return process
    return None


async def end_session(notice: Notice) -> None:
    """A program that outlives its session, such as a notebook, is left to go on."""
    if process := process_of(notice):
        await end_process(process, lambda: process_of(notice) is not None)


async def end_process(process: psutil.Process, is_at_work: Callable[[], bool]) -> None:
    """In good order if it can still be done, or else by force.

    psutil checks before each signal that a number is still the same process's.
    """
    adapters = []
    with suppress(psutil.NoSuchProcess):
        adapters = [child for child in process.children() if _is_adapter(child)]
        process.terminate()
        process.resume()  # One that Ctrl-Z suspended would not hear.
        if await _persists(is_at_work, SESSION_GRACE_S):
            process.kill()
    # An adapter puts its outputs off and leaves when its session does, unless it is frozen too.
    if await _persists(lambda: any(map(_is_adapter, adapters)), ADAPTER_GRACE_S):
        for adapter in adapters:
            with suppress(psutil.NoSuchProcess):
                adapter.kill()


def _is_adapter(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.cmdline()[-2:] == ["-m", "upsy_hw.adapters"])
    return False


async def _persists(condition: Callable[[], bool], limit_s: float) -> bool:
    give_up = time.monotonic() + limit_s
    while condition():
        if time.monotonic() > give_up:
            return True
        await asyncio.sleep(0.1)
    return False
