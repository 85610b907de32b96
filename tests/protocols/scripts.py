"""Subjects that do as they are told, and a session that is known to replay."""

from collections import deque

from msgspec.structs import replace

import upsy_hw
from upsy_hw.api.running import Result, make_options
from upsy_hw.model.record import ItemEnded, OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.session.replay import replay
from upsy_hw.session.resolve import resolve
from upsy_hw.session.run import run_session


class Script:
    """Each action's `after_s` counts from the session's start."""

    def __init__(self, *actions):
        self._actions = deque(actions)

    def act(self, seen):
        if self._actions and seen.time_s > self._actions[0].after_s - 1e-6:
            self._actions.popleft()
        if not self._actions:
            return None
        return replace(self._actions[0], after_s=self._actions[0].after_s - seen.time_s)


class Setter(Supervisor):
    """Does what `upsy set` does, once the first item is over."""

    def __init__(self, settings):
        self._settings, self._acts = settings, []

    def watch(self, entry):
        if isinstance(entry, ItemEnded) and entry.item == 0:
            self._acts.append(OperatorAct(entry.time_ns, "set", settings=self._settings))

    def intervene(self, time_ns):
        acts, self._acts = self._acts, []
        return acts


def played(task, agent, items=1, then_set=None, **options):
    options = {"items": items, "seed": 1} | options
    if then_set:
        plan = resolve(make_options(task=task, agent=agent, **options))
        session = Result(run_session(plan, [Setter(then_set)]).folder)
    else:
        session = upsy_hw.run(task, agent, **options)
    assert session.end.ended in ("items", "minutes", "task"), session.end.reason
    assert replay(session).difference is None
    return session


def logged(session, kind):
    return [entry for entry in session.entries() if isinstance(entry, kind)]


def noted(session, column):
    return [outcome.notes.get(column) for outcome in session.outcomes]
