"""An animal's presses are no user input, so a laptop left alone would go to sleep."""

import logging
from contextlib import AbstractContextManager


def keeping_awake() -> AbstractContextManager[object]:
    from wakepy import keep

    return keep.running(on_fail=_warn)


def _warn(_: object) -> None:
    logging.getLogger("upsy_hw").warning(
        "This computer cannot be asked to stay awake. Check that it is set never to sleep."
    )
