"""The replaceable parts of Definition 15's loop."""

from typing import Any

from msgspec import Struct, structs

from upsy_hw.model.record import Ending, ItemEnded
from upsy_hw.model.task import TaskClass


class Plan(Struct, frozen=True, kw_only=True):
    """What a procedure is told.

    Attributes:
        task: The class, with its settings.
        seed: The session's, for the procedure's own chance.
        items: The session itself stops after so many, if this is set.
        time_limit_s: For an item.
        time_limit_given: Whether the user set that limit, or it is the class's default.
        interfaces: How many the subject is offered.
    """

    task: TaskClass[Any]
    seed: int
    items: int | None
    time_limit_s: float
    time_limit_given: bool = False
    interfaces: int = 1


class Choice(Struct):
    """The next item and how to give it.

    Attributes:
        content: The item, as the task's `sample` gives one.
        time_limit_s: How long it may last.
        weight: Its probability in the class over the probability with which it was chosen.
        scored: False for an item that no estimate may use, such as a correction trial.
        interface: Which of those offered, from 0.
        chosen: Anything to record of why it was chosen, as plain JSON values.
        repeatable: False if the task may not have it given again as a correction trial.
        settings: Of the task, to change from this item on.
    """

    content: Any
    time_limit_s: float
    weight: float = 1.0
    scored: bool = True
    interface: int = 0
    chosen: dict[str, Any] = {}
    repeatable: bool = True
    settings: dict[str, Any] = {}


def as_correction(choice: Choice) -> Choice:
    """The same item again, unscored, and numbered after any correction that it was itself."""
    count = choice.chosen.get("correction", 0) + 1
    return structs.replace(choice, scored=False, chosen={"correction": count}, settings={})


class Procedure:
    """Chooses a session's items. Only `choose` must be written.

    Named on the command line, a subclass is made with the session's `plan` and its settings.

    Example:
        class EasiestOf(Procedure):
            def __init__(self, plan, draws=3):
                self.plan, self.draws, self.random = plan, draws, Random(plan.seed)

            def choose(self, index):
                task = self.plan.task
                items = [task.sample(self.random) for _ in range(self.draws)]
                return Choice(min(items, key=task.difficulty), self.plan.time_limit_s, scored=False)
    """

    default_items: int | None = None
    """The most items to give when the user sets no length, if not the task class's default."""

    def choose(self, index: int) -> Choice | Ending:
        """The next item, or why there is none. A subject is waiting, so be quick."""
        raise NotImplementedError

    def observe(self, outcome: ItemEnded) -> None:
        """Learn from the item just given, which may be void or stopped."""

    def indicators(self) -> dict[str, Any]:
        """Figures of the procedure's own, for the end of the record."""
        return {}
