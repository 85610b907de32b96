"""A robot in PyBullet, which sees through its camera and presses with its body."""

from upsy_hw.adapters.sim.conditions import SimOptions
from upsy_hw.adapters.sim.lockstep import SimAdapter
from upsy_hw.adapters.sim.simulation import Simulation
from upsy_hw.config.settings import configure
from upsy_hw.model.adapter import Adapter, Setup


def connect(setup: Setup) -> Adapter:
    options = configure(SimOptions, setup.options, "--via sim")
    simulation = Simulation(setup, options)
    if options.board is None:
        return SimAdapter(simulation)
    from upsy_hw.adapters.sim.board import BoardAdapter

    return BoardAdapter(setup, simulation)
