"""An operator who acts on cue, and a session with one in it."""

from collections import deque

from upsy_hw.api.running import Result, make_options
from upsy_hw.lab.supervise import supervise
from upsy_hw.model.record import OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.model.time import to_ns
from upsy_hw.session.resolve import resolve
from upsy_hw.session.run import run_session


class Operator(Supervisor):
    """Each order is `(time_s, act)` or `(time_s, "reward", amount)`, on the session's clock.

    An act that is a function is called instead.
    """

    def __init__(self, *orders):
        self.orders = deque(orders)

    def intervene(self, time_ns):
        while self.orders and to_ns(self.orders[0][0]) <= time_ns:
            _, act, *amount = self.orders.popleft()
            if callable(act):
                act()
            else:
                yield OperatorAct(time_ns, act, *amount)


def run_with(operator, task, **options):
    """`upsy_hw.run`, with the lab's own supervisors and this one."""
    plan = resolve(make_options(task=task, **options))
    with supervise(plan) as supervisors:
        return Result(run_session(plan, [*supervisors, operator]).folder)
