"""All that follows a session while it runs, and passes on its operator's commands."""

from contextlib import ExitStack, closing

from upsy_hw.lab.live.alerts import Alerts
from upsy_hw.lab.live.commands import CommandCheck
from upsy_hw.lab.live.feed import Feed
from upsy_hw.lab.live.status import Monitor
from upsy_hw.model.errors import needs_extra
from upsy_hw.model.rig import Rig
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.session.plan import SessionPlan


def open_watchers(
    monitor: Monitor, rig: Rig | None, plan: SessionPlan, stack: ExitStack
) -> list[Supervisor]:
    status, check = monitor.status, CommandCheck(plan)
    watchers = [Alerts(), monitor, stack.enter_context(closing(Feed(status, rig, check)))]
    if mqtt := plan.mqtt:
        with needs_extra("lab", "--mqtt"):
            from upsy_hw.lab.live.broker import parse_broker
            from upsy_hw.lab.live.mqtt import Reporter
        watchers.append(stack.enter_context(closing(Reporter(parse_broker(mqtt), status, check))))
    return watchers
