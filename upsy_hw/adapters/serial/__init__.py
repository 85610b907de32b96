"""A physical rig, through the serial protocol of firmware/PROTOCOL.md."""

from upsy_hw.adapters.serial.adapter import SerialAdapter
from upsy_hw.adapters.serial.finding import open_port
from upsy_hw.model.adapter import Setup
from upsy_hw.model.errors import InputError


def connect(setup: Setup) -> SerialAdapter:
    assert setup.rig is not None
    if setup.agent is not None:
        raise InputError(
            "A program cannot press a physical rig's buttons. Drop --agent, or use --via emulator, "
            "or give the agent to `upsy rig emulate`."
        )
    port = open_port(setup.rig, setup.port)
    return SerialAdapter(setup.rig, port, setup.seed, setup.channels)
