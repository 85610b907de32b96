"""Setting the date that the lab's code sees."""

from contextlib import contextmanager
from datetime import datetime
from unittest.mock import patch

from upsy_hw.lab.subjects import day


@contextmanager
def clock_at(instant):
    """`instant` is ISO 8601 with an offset, or a datetime."""
    fixed = datetime.fromisoformat(str(instant))

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return fixed.astimezone(tz)

        combine = datetime.combine

    with patch.object(day, "datetime", Stopped):
        yield
