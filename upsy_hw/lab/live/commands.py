"""What an operator asks of a running session, from the dashboard or over MQTT."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from upsy_hw.model.record import OperatorAct

MAX_ORDER_BYTES = 16_384


class OperatorCommand(Struct, frozen=True, forbid_unknown_fields=True):
    act: Literal["pause", "resume", "stop", "reward", "note"]
    amount: Annotated[float, Meta(gt=0, le=10)] = 1.0
    text: Annotated[str, Meta(max_length=2000)] = ""

    def __post_init__(self) -> None:
        if self.act == "note" and not self.text.strip():
            raise ValueError("a note needs a text")

    def at(self, time_ns: int) -> OperatorAct:
        amount = self.amount if self.act == "reward" else 0.0
        return OperatorAct(time_ns, self.act, amount, self.text)
