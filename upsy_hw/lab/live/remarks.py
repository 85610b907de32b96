"""What the log has to tell an operator, in words."""

from typing import Literal, assert_never

from msgspec import Struct

from upsy_hw.config.settings import as_pairs
from upsy_hw.model.events import REFUSAL_TOPIC, Fault, Note, Paid, Reward
from upsy_hw.model.record import Entry, OperatorAct, SettingsChanged
from upsy_hw.model.time import to_s

Kind = Literal["alert", "cleared", "fault", "operator", "command"]
"""`operator` is a command that was carried out, and `command` one that was not."""

_NOTES: dict[str, Kind] = {"alert": "alert", "alert_cleared": "cleared", REFUSAL_TOPIC: "command"}


class Remark(Struct, frozen=True):
    time_s: float
    kind: Kind
    text: str


class Remarks:
    """An operator's reward gets its remark only once its fate is known."""

    def __init__(self) -> None:
        self._operators_rewards: dict[int, float] = {}

    def on(self, entry: Entry) -> Remark | None:
        match entry:
            case Note() if entry.topic in _NOTES:
                text = str(entry.data.get("text", ""))
                return Remark(to_s(entry.time_ns), _NOTES[entry.topic], text)
            case Fault(away=False):
                return Remark(to_s(entry.time_ns), "fault", entry.reason)
            case SettingsChanged():
                text = f"From this item on: {as_pairs(entry.settings)}."
                return Remark(to_s(entry.time_ns), "operator", text)
            case OperatorAct(act="set"):
                text = f"Asked for the next item: {as_pairs(entry.settings)}."
                return Remark(to_s(entry.time_ns), "operator", text)
            case OperatorAct(by="operator") if entry.act != "reward":
                text = entry.text if entry.act == "note" else entry.act.capitalize()
                return Remark(to_s(entry.time_ns), "operator", text)
            case Reward(by="operator"):
                self._operators_rewards[entry.id] = entry.amount
            case Paid() if entry.id in self._operators_rewards:
                text = _describe(entry, self._operators_rewards.pop(entry.id))
                kind: Kind = "operator" if entry.fate == "paid" else "command"
                return Remark(to_s(entry.time_ns), kind, f"{text} {entry.reason}".strip())
        return None


def _describe(paid: Paid, amount: float) -> str:
    match paid.fate:
        case "paid":
            return "Reward given."
        case "refused" | "jammed" if paid.given:
            return f"Reward cut short, at {paid.given:g} of {amount:g}."
        case "refused":
            return "Reward not given."
        case "jammed":
            return "Reward not given: the dispenser jammed."
        case "unknown":
            return "The reward may not have been given."
        case _:
            assert_never(paid.fate)
