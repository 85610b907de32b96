"""`--via browser` as it describes itself. Its server is imported only when it connects."""

from typing import Annotated

from msgspec import Meta

from upsy_hw.model.adapter import Adapter, Setup
from upsy_hw.model.interface import Interface


class Page(Interface, frozen=True):
    living = True
    watched = True
    uses_port = "optional"
    extra = "lab"

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 0
    autostart: bool = False
    sound: bool = True

    def connect(self, setup: Setup) -> Adapter:
        from upsy_hw.adapters import browser

        return browser.connect(setup, self)
