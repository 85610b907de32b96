"""Trials of any task, of which a table says only whether they were right, and how hard."""

import re
from typing import Any

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import TaskInfo
from upsy_hw.model.traits import Traits
from upsy_hw.tables.column import Column, Floats, fold
from upsy_hw.tables.request import Scoring
from upsy_hw.tables.trials.roles import NEEDED, Roles, Trials, truths

LOG_TASK = TaskInfo(
    name="log",
    settings={},
    score_range=(0.0, 1.0),
    difficulty_range=(0.0, 0.0),
    traits=Traits(has_score=False, has_difficulty=False),
)


def table_trials(roles: Roles, scoring: Scoring) -> Trials:
    chance = scoring.chance
    if chance is None or not 0 <= chance < 1:
        raise InputError(
            "--task table needs --chance, the probability of guessing right, from 0 to below 1. "
            "With two alternatives, give --chance 0.5."
        )
    correct = truths(roles["correct"], scoring, "a count with its total as --column count=NAME, ")
    settings: dict[str, Any] = {"chance": chance, "easier": scoring.easier or "lower"}
    is_graded = "difficulty" in roles or bool(scoring.levels or scoring.easier)
    labels: list[str] = []
    difficulties = np.zeros(len(correct))
    if is_graded:
        labels, difficulties = _difficulties(roles["difficulty"], scoring.levels)
        roles["difficulty"].refuse(~np.isnan(correct) & np.isnan(difficulties), NEEDED)
    else:
        settings["graded"] = False
    notes = []
    if labels:
        settings |= {"levels": labels, "ordered": bool(scoring.levels)}
        if not scoring.levels:
            notes.append(
                "The difficulties are labels, taken in alphabetical order. "
                "Give their own order with --levels."
            )
    named = roles["item"] if "item" in roles else None  # noqa: SIM401 - it is no dict.

    def parameters(row: int) -> dict[str, Any]:
        name = named.texts[named.codes[row]] if named else None
        if not is_graded:
            return {"level": name} if name else {}
        level = float(difficulties[row])
        return {"level": labels[int(level)] if labels else level} | ({"name": name} if name else {})

    wrong = 0 - chance / (1 - chance)
    known = np.unique(difficulties[~np.isnan(difficulties)]).tolist() or [0.0]
    task = TaskInfo(
        name="table",
        settings=settings,
        score_range=(wrong, 1.0),
        difficulty_range=(known[0], known[-1]),
        traits=Traits(
            chance=chance,
            has_difficulty=is_graded,
            in_order="count" not in roles,
            easier=scoring.easier or "lower",
            levels=tuple(labels),
            ordered=bool(scoring.levels) or not labels,
            any_task=True,
        ),
    )
    scores = np.where(correct == 0, wrong, correct)
    return Trials(task, scores, difficulties, parameters, notes=notes)


def unjudged_trials(roles: Roles, scoring: Scoring) -> Trials:
    zeros = np.zeros(len(roles.table))
    return Trials(LOG_TASK, zeros, zeros)


def _difficulties(column: Column, levels: tuple[str, ...]) -> tuple[list[str], Floats]:
    """The labels in order, and each row's place among them; or no labels, and its number."""
    # Mostly numbers with a stray word is a slip to report, not a set of labels.
    if not levels and column.is_mostly_numeric():
        return [], column.numbers()
    names, codes = column.names(may_be_missing=True)
    labels = list(levels) or sorted(names, key=_natural)
    places = {fold(label): place for place, label in enumerate(labels)}
    ranks = np.array([*(places.get(fold(name), np.nan) for name in names), np.nan])[codes]
    column.refuse(np.isnan(ranks) & ~column.missing(), "It is not among --levels. Add it there.")
    return labels, ranks


def _natural(label: str) -> str:
    """Puts `level 9` before `level 10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(label))
