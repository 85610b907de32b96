"""The rig as a page, for people and for animals at a touch screen."""

from contextlib import ExitStack

from msgspec.structs import replace

from upsy_hw.adapters.interfaces import Page
from upsy_hw.model.adapter import Adapter, Setup


def connect(setup: Setup, settings: Page) -> Adapter:
    from upsy_hw.adapters.browser.adapter import open_page

    if setup.port is None:
        return open_page(setup, settings)

    from upsy_hw.adapters import serial
    from upsy_hw.adapters.browser.dispensing import Dispensing

    board = serial.connect(replace(setup, agent=None))
    with ExitStack() as on_failure:
        on_failure.callback(board.close)
        page = open_page(setup, settings)
        on_failure.pop_all()
    return Dispensing(page, board)
