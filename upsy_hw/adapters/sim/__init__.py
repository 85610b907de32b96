"""A robot in PyBullet, which sees through its camera and presses with its body."""

from pathlib import Path
from typing import Literal

from upsy_hw.adapters.sim.conditions import Amount, Conditions
from upsy_hw.model.adapter import Adapter, Setup
from upsy_hw.model.interface import Interface


class Sim(Conditions, Interface, frozen=True, kw_only=True):
    extra = "sim"

    controller: str | None = None
    charge: Amount = 0
    put_back: bool = False
    board: Literal["emulator"] | None = None
    video: str | None = None

    def connect(self, setup: Setup) -> Adapter:
        from upsy_hw.adapters.sim.lockstep import SimAdapter
        from upsy_hw.adapters.sim.simulation import Simulation

        simulation = Simulation(setup, self)
        if self.board is None:
            return SimAdapter(simulation)
        from upsy_hw.adapters.sim.board import BoardAdapter

        return BoardAdapter(setup, simulation)

    @property
    def needs_agent(self) -> bool:
        return self.controller is None

    @property
    def single_session_setting(self) -> str | None:
        return "video" if self.video else None

    @property
    def video_path(self) -> Path | None:
        return Path(self.video).expanduser() if self.video else None
