"""All that is known of a subject, for `upsy subject show` and the dashboard."""

from datetime import date
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from upsy_hw.config.secrets import for_showing
from upsy_hw.lab.subjects.history import History, PastSession, now
from upsy_hw.lab.subjects.ledger import Given, doubtful_totals, given_on, totals
from upsy_hw.lab.subjects.next_session import usual_session
from upsy_hw.lab.subjects.profile import Subject
from upsy_hw.lab.subjects.welfare import weight_problem
from upsy_hw.lab.training.schedule import Schedule, load_schedule
from upsy_hw.model.errors import InputError


def schedule_of(subject: Subject, history: History) -> Schedule | None:
    options, directory = usual_session(subject, history)
    if "schedule" not in options:
        return None
    beside = (directory or Path()) / options["schedule"]
    return load_schedule(beside if beside.is_file() else Path(options["schedule"]))


def overview(subject: Subject, latest: int | None = None) -> dict[str, Any]:
    """`latest` keeps only that many sessions and weights."""
    history = History(subject)
    warnings, stage = [], None
    if problem := weight_problem(subject, history):
        warnings.append(problem)
    today = given_on(subject, now().date())
    for unit, amount in doubtful_totals(today).items():
        warnings.append(
            f"Of today's reward, {amount:g} {unit} may not have reached {subject.name}, "
            "because of a jam or a fault."
        )
    try:
        if schedule := schedule_of(subject, history):
            stage = schedule.next_stage(history).name
    except InputError as error:
        warnings.append(str(error))
    kept = slice(-latest if latest else None, None)
    weights = sorted(history.weights, key=lambda weighed: weighed.time)[kept]
    return {
        "name": subject.name,
        "species": subject.species,
        "group": subject.group,
        "notes": subject.notes,
        "limits": to_builtins(subject.limits),
        "next_session": for_showing(usual_session(subject, history)[0]),
        "next_stage": stage,
        "reward_today": totals(today),
        "weights": [{"time": w.time.isoformat(), "weight_g": w.weight_g} for w in weights],
        "sessions": [_row(subject, session) for session in history.sessions[kept]],
        "warnings": warnings,
        "folder": str(subject.folder),
    }


def _row(subject: Subject, session: PastSession) -> dict[str, Any]:
    began, end, tally = session.began, session.end, session.tally
    first = began.time.date().toordinal()
    last = end.time.date().toordinal() if end else first + 1
    days = (date.fromordinal(day) for day in range(first, last + 1))
    given: list[Given] = [g for day in days for g in given_on(subject, day)]
    return {
        "time": began.time.isoformat(),
        "task": began.task,
        "stage": began.stage,
        "items": tally.items,
        "answered": tally.answered,
        "correct": tally.correct,
        "reward": totals([g for g in given if g.session == began.folder]),
        "minutes": end.minutes if end else None,
        "ended": end.ended if end else None,
        "session": began.folder,
    }
