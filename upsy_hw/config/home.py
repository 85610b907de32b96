"""Where a lab's own things are kept from day to day."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("UPSY_HOME") or user_data_path("upsy", appauthor=False))
