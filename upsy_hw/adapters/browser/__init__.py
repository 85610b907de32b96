"""The rig as a page, for people and for animals at a touch screen."""

import sys
from contextlib import ExitStack

from msgspec.structs import replace

from upsy_hw.adapters.browser.interface import Page
from upsy_hw.model.adapter import Adapter, Setup
from upsy_hw.model.errors import InputError


def connect(setup: Setup, settings: Page) -> Adapter:
    if setup.port is None:
        return _open_page(setup, settings)

    from upsy_hw.adapters import serial
    from upsy_hw.adapters.browser.dispensing import Dispensing

    board = serial.connect(replace(setup, agent=None))
    with ExitStack() as on_failure:
        on_failure.callback(board.close)
        page = _open_page(setup, settings)
        on_failure.pop_all()
    return Dispensing(page, board)


def _open_page(setup: Setup, settings: Page) -> Adapter:
    from upsy_hw.adapters.browser.adapter import Browser
    from upsy_hw.adapters.browser.link import PageLink

    if setup.agent is not None:
        raise InputError(
            "--via browser is for a person or an animal at the screen. Leave out --agent."
        )
    assert setup.rig is not None
    link = PageLink(settings.host, settings.port, setup.folder)
    print(f"The subject's page: {link.address}", file=sys.stderr, flush=True)
    return Browser(link, setup.rig, settings)
