"""An adaptive test from a bank of items that `upsy irt` has fitted."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from upsy_hw.config.settings import read_text, refuse_newer
from upsy_hw.measures.ability.posterior import Posterior, evidence
from upsy_hw.measures.estimate import estimate
from upsy_hw.measures.intervals import z_quantile
from upsy_hw.measures.irt.model import BANK_VERSION, success
from upsy_hw.model.errors import InputError
from upsy_hw.model.procedure import Choice, Plan, Procedure
from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.model.task import stream
from upsy_hw.procedures.base import OPEN_ENDED_SESSIONS
from upsy_hw.procedures.ladder import item_with, mixed

MAX_BANK_BYTES = 200_000_000


class _Item(Struct):
    name: str
    a: float | None
    b: float | None
    c: Annotated[float, Meta(ge=0, lt=1)] | None
    parameters: dict[str, Any] = {}


class _Bank(Struct):
    format: int
    task: str | None
    items: list[_Item]


def _read_bank(path: Path, task: str) -> list[_Item]:
    advice = "Make one with `upsy irt SESSIONS --json`."
    try:
        bank = msgspec.json.decode(read_text(path, MAX_BANK_BYTES), type=_Bank)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a bank of items: {error}. {advice}") from error
    refuse_newer("bank format", bank.format, BANK_VERSION, str(path))
    if bank.task != task:
        raise InputError(f"{path} was fitted to {bank.task or 'a table'}, not to {task}. {advice}")
    items = [item for item in bank.items if None not in (item.a, item.b, item.c)]
    if not items:
        raise InputError(f"{path} has no fitted item. {advice}")
    return items


class Banked(Procedure):
    """Estimates θ on the scale of the population that the bank was fitted to."""

    def __init__(self, path: Path, plan: Plan, explore: float, precision: float | None) -> None:
        self._plan, self._explore, self._precision = plan, explore, precision
        self._items = _read_bank(path, plan.task.name)
        for item in self._items:
            item_with(item.parameters, plan, 0, f"{path}, item {item.name}")
        theta = np.linspace(-6, 6, 241)
        self._success = success(theta, *np.array([(i.a, i.b, i.c) for i in self._items]).T)
        self._posterior = Posterior(theta, self._success, -(theta**2) / 2)
        self._columns = {_key(item.parameters): n for n, item in enumerate(self._items)}
        self._column: int | None = None
        if precision:
            self.default_items = OPEN_ENDED_SESSIONS * plan.task.default_items

    def choose(self, index: int) -> Choice | Ending:
        if self._precision and self._half_width() <= self._precision:
            return "precision"
        plan, random = self._plan, stream(self._plan.seed, "item", index)
        if drawn := stream(plan.seed, "choice", index).random() < self._explore:
            item = plan.task.sample(random)
            self._column = self._columns.get(_key(plan.task.parameters(item)))
        else:
            self._column = int(self._posterior.gains().argmax())
            item = plan.task.item_from(self._items[self._column].parameters, random)
        return mixed(item, plan, drawn, self._explore)

    def observe(self, outcome: ItemEnded) -> None:
        if self._column is not None and outcome.given:
            self._posterior.update(evidence(self._success[:, self._column], outcome.score > 0))

    def _half_width(self) -> float:
        return z_quantile() * self._posterior.mean_and_error()[1]

    def indicators(self) -> dict[str, Any]:
        theta, half = self._posterior.mean_and_error()[0], self._half_width()
        return {"theta": estimate(theta, (theta - half, theta + half), "posterior mean and SD")}


def _key(parameters: dict[str, Any]) -> bytes:
    return msgspec.json.encode(parameters, order="sorted")
