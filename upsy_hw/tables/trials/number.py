"""Choices between two counts."""

import math
from typing import Any

import numpy as np

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import TaskInfo
from upsy_hw.model.traits import Traits
from upsy_hw.tables.column import Column, Floats
from upsy_hw.tables.request import Scoring
from upsy_hw.tables.trials.roles import (
    NEEDED,
    Roles,
    Trials,
    disagreements,
    side_names,
    sides,
    truths,
)

MAX_COUNT = 1_000_000
_COUNTED = (("left", "right"), ("smaller", "larger"))


def number_answer(roles: Roles) -> str:
    """The role from which the answers come."""
    if "left" in roles.choose(*_COUNTED):
        return roles.choose(("choice",), ("correct",))[0]
    return roles.choose(("correct",), ("choice",))[0] if "larger_side" in roles else "correct"


def number_trials(roles: Roles, scoring: Scoring) -> Trials:
    counted = roles.choose(*_COUNTED)
    first, second = (_counts(roles[role]) for role in counted)
    if (name := roles[counted[0]].name) == roles[counted[1]].name:
        raise InputError(f'The column "{name}" is given as both counts. Check each --column.')
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    if "left" in counted:
        larger_is_left = np.where(np.isnan(larger), np.nan, first > second)
    elif "larger_side" in roles:
        larger_is_left = sides(roles["larger_side"], scoring)
    else:
        larger_is_left = np.full(len(first), np.nan)
    rewarded = scoring.rewarded or "larger"
    rewarded_is_left = larger_is_left if rewarded == "larger" else 1 - larger_is_left

    notes = []
    if number_answer(roles) == "choice":
        chose_left = sides(roles["choice"], scoring)
        correct = 1 - np.abs(chose_left - rewarded_is_left)
        answered = ~np.isnan(chose_left)
        if "left" not in counted:
            roles["larger_side"].refuse(answered & np.isnan(larger_is_left), NEEDED)
        if "correct" in roles:
            untied = np.where(smaller < larger, correct, np.nan)
            if differing := disagreements(roles["correct"], untied, scoring):
                notes.append(
                    f'Scores come from the side chosen. The column "{roles["correct"].name}" '
                    f"disagrees with them in {differing} rows; if that is most of them, check "
                    "--rewarded."
                )
    else:
        correct = truths(roles["correct"], scoring)
        answered = ~np.isnan(correct)
        chose_left = np.where(smaller < larger, 1 - np.abs(correct - rewarded_is_left), np.nan)
    for role, counts in zip(counted, (first, second), strict=True):
        if (lacking := answered & np.isnan(counts)).any():
            roles[role].refuse(lacking, NEEDED)

    def parameters(row: int) -> dict[str, Any]:
        low, high, side = int(smaller[row]), int(larger[row]), larger_is_left[row]
        if math.isnan(side):
            return {"smaller": low, "larger": high}
        return {"left": high, "right": low} if side else {"left": low, "right": high}

    task = TaskInfo(
        name="number",
        settings={"rewarded": rewarded},
        ability="numerical discrimination",
        score_range=(-1.0, 1.0),
        difficulty_range=(0.0, 1.0),
        traits=Traits(
            chance=0.5,
            magnitudes=("left", "right", "smaller", "larger"),
            graded_by_ratio=True,
            difficulty_label="smaller count / larger count",
            draw_settings=("m", "n", "draw", "ties"),
        ),
    )
    scores = np.where(answered, np.where(smaller < larger, 2 * correct - 1, 0.0), np.nan)
    ratios = np.divide(smaller, larger, out=np.ones_like(larger), where=larger != 0)
    return Trials(task, scores, ratios, parameters, side_names(chose_left), notes)


def _counts(column: Column) -> Floats:
    counts = column.numbers()
    column.refuse(
        (counts < 0) | (counts > MAX_COUNT) | (counts % 1 > 0),
        f"A count is a whole number from 0 to {MAX_COUNT:,}. For other amounts, use --task table.",
    )
    return counts
