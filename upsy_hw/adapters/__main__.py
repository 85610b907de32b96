"""The adapter's process. It reads its config from standard input, and ends when that closes."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import ExitStack, closing
from io import BytesIO
from pathlib import Path
from typing import Any

from upsy_hw.adapters import connect_here
from upsy_hw.adapters.child import ChildConfig
from upsy_hw.bus.adapter_side import AdapterSide
from upsy_hw.config.usercode import exiting_despite_threads, import_file
from upsy_hw.model.errors import UpsyError
from upsy_hw.model.mind import briefed

ORPHAN_GRACE_S = 2.0


class _SetupReader(pickle.Unpickler):
    def __init__(self, config: ChildConfig) -> None:
        super().__init__(BytesIO(config.via_and_setup))
        self._user_files = config.user_files
        sys.path[:] = config.search_path

    def find_class(self, module: str, name: str) -> Any:
        if module in self._user_files:
            module = import_file(Path(self._user_files[module])).__name__
        return super().find_class(module, name)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    config: ChildConfig = pickle.load(sys.stdin.buffer)
    orphaned = threading.Event()
    threading.Thread(target=_watch_parent, args=(_take_stdin(), orphaned), daemon=True).start()
    with closing(AdapterSide(config.address, config.routing_id)) as bus, ExitStack() as stack:
        try:
            via, setup = _SetupReader(config).load()
            stack.enter_context(briefed(setup.agent, setup.channels))
            adapter = connect_here(via, setup, config.camera)
        except UpsyError as error:
            bus.refuse(str(error))
            return
        with closing(adapter):
            bus.serve(adapter, setup.channels, orphaned.is_set)


def _take_stdin() -> int:
    """On Windows, a blocked read of standard input can stall any library that touches it."""
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _watch_parent(pipe: int, orphaned: threading.Event) -> None:
    """The pipe closes however the parent dies. An adapter that then hangs is not waited for."""
    os.read(pipe, 1)
    orphaned.set()
    time.sleep(ORPHAN_GRACE_S)
    os._exit(1)


if __name__ == "__main__":
    with exiting_despite_threads():
        try:
            main()
        except UpsyError as error:
            sys.exit(str(error))
