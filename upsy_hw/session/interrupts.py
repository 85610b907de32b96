"""Ctrl-C and SIGTERM as a request to stop in good order."""

import signal
import threading
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

PATIENCE_S = 5.0


@contextmanager
def stopping_on_interrupt(stop: Callable[[], None]) -> Iterator[threading.Event]:
    """The first signal calls `stop`. A second, or a block that does not end soon, breaks it off.

    The event tells afterwards whether there was a signal.
    """
    interrupted = threading.Event()
    impatience = threading.Timer(PATIENCE_S, interrupt_main)

    def handle(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()
        stop()
        impatience.start()

    handled = (signal.SIGINT, signal.SIGTERM)
    in_charge = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handle) for number in handled if in_charge}
    try:
        with suppress(KeyboardInterrupt):
            yield interrupted
    finally:
        impatience.cancel()
        for number, handler in earlier.items():
            signal.signal(number, handler)
