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
from upsy_hw.session.run import run_session


class Result(Record):
    """A finished session. Its record is in `folder`."""

    def summary(self) -> dict[str, Any]:
        """What `upsy run --json` prints."""
        from upsy_hw.measures.summary import summarise

        return summarise([self])


def run(task: str | TaskClass[Any], agent: str | Agent | None = None, **options: Any) -> Result:
    """Run one session. The options are those of `upsy run`, as docs/commands.md names them.

    Bad input raises InputError. A fault is logged, and ends the session as `fault`.
    """
    parts = plan_sessions(make_options(task=task, agent=agent, **options))
    if len(parts) > 1:
        raise InputError("That folder holds several subjects. Yoke to one, or use `upsy run`.")
    result = run_planned(*parts[0])
    if result.end and result.end.ended == "fault":
        logging.getLogger("upsy_hw").warning("%s ended early. %s", result.folder, result.end.reason)
    return result


def make_options(**given: Any) -> Options:
    return configure(Options, given, "run")


def run_all(options: Options) -> list[Result]:
    return [run_planned(*part) for part in plan_sessions(options)]


def plan_sessions(options: Options) -> list[tuple[Options, dict[str, Any]]]:
    """One session, or one for each subject that is yoked to; each with its items' origin."""
    if options.yoke is None:
        return [(options, {})]
    from upsy_hw.session.yoke import expand

    return expand(options)


def run_planned(options: Options, origin: dict[str, Any]) -> Result:
    with supervise(options) as (attended, supervisors, schedule):
        return Result(run_session(attended, supervisors, origin | schedule).folder)
