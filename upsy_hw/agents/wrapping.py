"""Agents that are made of other agents."""

from upsy_hw.model.agent import Agent
from upsy_hw.model.channels import Channels


class Wrapper:
    """Passes `start` and `close` on to those of its members that have them."""

    def __init__(self, *members: Agent) -> None:
        self.members = members
        self._briefing: Channels | None = None

    def start(self, briefing: Channels) -> None:
        self._briefing = briefing
        for member in self.members:
            if hasattr(member, "start"):
                member.start(briefing)

    def close(self) -> None:
        for member in self.members:
            if hasattr(member, "close"):
                member.close()

    def replace_members(self, *members: Agent) -> None:
        self.close()
        self.members = members
        if self._briefing:
            self.start(self._briefing)
