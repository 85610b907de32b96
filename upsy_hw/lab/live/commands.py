"""What an operator asks of a running session, from the dashboard or over MQTT."""

import math
import time
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from upsy_hw.model.errors import InputError
from upsy_hw.model.events import REFUSAL_TOPIC, Note
from upsy_hw.model.record import OperatorAct
from upsy_hw.session.plan import SessionPlan
from upsy_hw.session.preflight import check_change

MAX_COMMAND_BYTES = 16_384
MAX_DELAY_S = 2.0
"""A reward that comes later than this would reinforce whatever the subject is doing by then."""
LEAST_REWARD_GAP_S = 1.0


class OperatorCommand(Struct, frozen=True, forbid_unknown_fields=True):
    act: Literal["pause", "resume", "stop", "reward", "note", "set"]
    amount: Annotated[float, Meta(gt=0, le=10)] = 1.0
    text: Annotated[str, Meta(max_length=2000)] = ""
    time: float | None = None
    """When it was asked, in Unix time."""
    at: Annotated[str, Meta(max_length=100)] = ""
    """The dispenser of a reward, if not the rig's usual one."""
    settings: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.act == "note" and not self.text.strip():
            raise ValueError("a note needs a text")
        if self.act == "set" and not self.settings:
            raise ValueError("a set needs settings")


def is_late(asked: float | None) -> bool:
    return asked is not None and time.time() - asked > MAX_DELAY_S


class CommandCheck:
    """Every command passes one check, whichever way it came. It is never too late to stop."""

    def __init__(self, plan: SessionPlan) -> None:
        self._plan = plan
        self._rewarded_s = -math.inf

    def decide(self, command: OperatorCommand, time_ns: int) -> OperatorAct | Note:
        """The act to carry out, or a note whose `text` says why not."""
        if refusal := self._refusal(command):
            return Note(time_ns, REFUSAL_TOPIC, {"act": command.act, "text": refusal})
        if command.act != "reward":
            return OperatorAct(time_ns, command.act, text=command.text, settings=command.settings)
        self._rewarded_s = time.monotonic()
        return OperatorAct(time_ns, "reward", command.amount, command.text, at=command.at)

    def _refusal(self, command: OperatorCommand) -> str | None:
        match command.act:
            case "resume" if is_late(command.time):
                return "Not resumed: the command was held up on its way."
            case "reward" if is_late(command.time):
                return "Reward not given: the command was held up on its way."
            case "reward" if time.monotonic() - self._rewarded_s < LEAST_REWARD_GAP_S:
                return f"Reward not given: it came within {LEAST_REWARD_GAP_S:g} s of the last."
            case "set":
                try:
                    check_change(self._plan, command.settings)
                except InputError as error:
                    return f"Nothing was changed. {error}"
        return None
