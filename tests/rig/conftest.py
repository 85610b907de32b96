import os
import subprocess
from types import SimpleNamespace

import pytest

from harness.emulated_rig import small_ports
from tests.support import UPSY
from upsy_hw.adapters.emulator.chip import harness
from upsy_hw.model.errors import InputError


@pytest.fixture(autouse=True, scope="session")
def _simavr():
    try:
        harness()
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(params=["bench", "box"])
def rig_name(request):
    """Runs a test on the Uno and on the Mega."""
    return request.param


@pytest.fixture(params=["mega", "uno"])
def ports(request):
    """Runs a test on `ports`, and on as much of it as an Uno can be."""
    return "ports" if request.param == "mega" else small_ports()


@pytest.fixture
def spawn():
    """Starts `upsy` in the background, and ends it with the test."""
    processes = []

    def start(*arguments, **options):
        processes.append(subprocess.Popen([*UPSY, *map(str, arguments)], text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def emulate(spawn, tmp_path):
    """Starts `upsy rig emulate`, and gives its port and a reader of its pin file."""

    def start(*arguments):
        path = tmp_path / "pins.csv"
        process = spawn("rig", "emulate", "--pins", path, *arguments, stdout=subprocess.PIPE)

        def pins():
            rows = [line.split(",") for line in path.read_text().split("\n")[:-1]]
            return [(float(time_s), channel, int(level)) for time_s, channel, level in rows]

        return SimpleNamespace(port=process.stdout.readline().strip(), pins=pins, process=process)

    return start
