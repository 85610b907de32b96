"""Looking at a session from outside while it runs."""

from pathlib import Path

from tests.support import wait_until
from upsy_hw.records.folder import Record
from upsy_hw.testing.probes import entries


def logged(folder, kind):
    """The entries of this kind so far."""
    manifest = Path(folder, "manifest.json")
    is_written = manifest.exists() and manifest.read_text().endswith("}\n")
    return entries(Record(Path(folder)), kind) if is_written else []


def wait_for(folder, kind, count=1):
    wait_until(lambda: len(logged(folder, kind)) >= count, f"{count} {kind} in {folder}")
    return logged(folder, kind)


def levels(pins, channel):
    """The changes of one channel in an emulated board's `--pins` file."""
    rows = [line.split(",") for line in Path(pins).read_text().split("\n")[:-1]]
    return [int(level) for _, name, level in rows if name == channel]


def pulses(pins):
    return sum(levels(pins, "reward"))
