"""Gymnasium environments: `Task-v0` for a mind alone, and `Robot-v0` for a mind in a body.

An episode is one item. It gives rewards, never the score.
"""

from upsy_hw.model.errors import needs_extra

with needs_extra("sim", "upsy_hw.gym"):
    import gymnasium

from upsy_hw.gym.robot import RobotEnv
from upsy_hw.gym.task import TaskEnv

__all__ = ["RobotEnv", "TaskEnv"]

gymnasium.register("Task-v0", f"{__name__}:TaskEnv")
gymnasium.register("Robot-v0", f"{__name__}:RobotEnv")
