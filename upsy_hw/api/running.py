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
    """A finished session. Its record is in `folder`."""

    def summary(self) -> dict[str, Any]:
        """What `upsy run --json` prints."""
        from upsy_hw.records.dataset import load
        from upsy_hw.reports.summary import summarise

        return summarise(load([self.folder]))


def run(task: str | TaskClass[Any], agent: str | Agent | None = None, **options: Any) -> Result:
    """Run one session. The options are those of `upsy run`, as docs/commands.md names them.

    Bad input raises InputError. A fault is logged, and ends the session as `fault`.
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
