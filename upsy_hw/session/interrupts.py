"""Ctrl-C, SIGTERM and a closed terminal as requests to stop in good order."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

PATIENCE_S = 5.0

if sys.platform == "win32":
    _HANG_UP = signal.SIGBREAK
else:
    _HANG_UP = signal.SIGHUP
_REASONS = {
    signal.SIGINT: "Interrupted.",
    signal.SIGTERM: "Told to end by another program.",
    _HANG_UP: "Its terminal was closed.",
}


class Interrupts:
    """Handles the signals within `with`, on the main thread.

    Before `defer`, one raises KeyboardInterrupt. After it, only Ctrl-C as a second signal does:
    a terminal that closes sends several, and they must not cut the record's closing short.
    """

    def __init__(self) -> None:
        self.reason: str | None = None
        """Of the first signal, if there was one."""
        self._is_deferring = False
        self._stop: Callable[[str], None] | None = None
        self._impatience = threading.Timer(PATIENCE_S, _press_ctrl_c)
        self._earlier: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            under_nohup = signal.getsignal(_HANG_UP) == signal.SIG_IGN
            for number in _REASONS.keys() - ({_HANG_UP} if under_nohup else set()):
                self._earlier[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def defer(self) -> None:
        self._is_deferring = True

    @contextmanager
    def stopping(self, stop: Callable[[str], None]) -> Iterator[None]:
        """A signal calls `stop` with its reason, and breaks off a block that does not end soon."""
        try:
            with suppress(KeyboardInterrupt):
                if self.reason:
                    stop(self.reason)
                self._stop = stop
                yield
        finally:
            self._stop = None
            self._impatience.cancel()

    def _handle(self, number: int, _: object) -> None:
        is_first = self.reason is None
        self.reason = self.reason or _REASONS[signal.Signals(number)]
        if not self._is_deferring or (number == signal.SIGINT and not is_first):
            raise KeyboardInterrupt
        if is_first and self._stop:
            self._stop(self.reason)
            self._impatience.start()


def _press_ctrl_c() -> None:
    """As a real signal, which also ends a blocking call."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
