"""Running sessions from Python."""

import logging
from typing import Any

from upsy_hw.config.options import Options
from upsy_hw.config.settings import configure
from upsy_hw.lab.supervise import supervise
from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError
from upsy_hw.model.task import TaskClass
from upsy_hw.records.folder import Record
from upsy_hw.session.plan import SessionPlan
from upsy_hw.session.resolve import resolve, split_request
from upsy_hw.session.run import run_session


class Result(Record):
    """A finished session, as `run` gives it. `load`, `measure`, `compare` and `report` take it.

    Attributes:
        folder: Where its record is.
        manifest: What was asked for: the task, the subjects, the interfaces and the seed.
        outcomes: Each item's status, score, difficulty and latency, in order.
        end: What ended it, as `end.ended`, and any fault's `end.reason`.
    """

    def summary(self) -> dict[str, Any]:
        """What `upsy run --json` prints."""
        from upsy_hw.records.dataset import load
        from upsy_hw.reports.summary import summarise

        return summarise(load([self.folder]))


def run(task: str | TaskClass[Any], agent: str | Agent | None = None, **options: Any) -> Result:
    """Run one session to its end, as `upsy run` does.

    A fault at the rig does not raise: it is logged, and the session's `ended` is "fault".

    Args:
        task: A name that `upsy tasks` lists, "file.py:Class", or an instance of a task class.
        agent: A program such as "weber:w=0.3", or an object with `act`. None for a living subject.
        options: Those of `upsy run`, which docs/commands.md lists. The usual ones are `settings`
            (the task's, as a dict), `via`, `rig`, `port`, `subject`, `group`, `seed`, `out`,
            `items`, `minutes`, `time_limit_s`, `gap_s`, `procedure` and `yoke`.

    Returns:
        The session, whose `summary()` has its counts and estimates.

    Raises:
        InputError: An argument is not valid, `out` exists, or the task does not fit the rig.

    Example:
        session = upsy_hw.run("number", "weber:w=0.3", items=200, seed=1, out="runs/first")
        session.summary()["estimates"]["weber"]["value"]
    """
    parts = split_request(make_options(task=task, agent=agent, **options))
    if len(parts) > 1:
        raise InputError("That folder holds several subjects. Yoke to one, or use `upsy run`.")
    result = run_plan(resolve(*parts[0]))
    if result.end and result.end.ended == "fault":
        logging.getLogger("upsy_hw").warning("%s ended early. %s", result.folder, result.end.reason)
    return result


def make_options(**given: Any) -> Options:
    return configure(Options, given, "run")


def run_plan(plan: SessionPlan) -> Result:
    with supervise(plan) as supervisors:
        return Result(run_session(plan, supervisors).folder)
