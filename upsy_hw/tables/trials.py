"""What a table's rows mean as items of a task: `number`, or `table` for any other."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from upsy_hw.model.errors import InputError
from upsy_hw.model.record import TaskInfo
from upsy_hw.model.traits import Traits
from upsy_hw.tables.column import TRUTH, Column, Floats, fold

IS_LEFT = {"l": 1.0, "left": 1.0, "r": 0.0, "right": 0.0}
MAX_COUNT = 1_000_000


class Scoring(Struct, frozen=True, kw_only=True):
    """What the user says of the task, which the table does not."""

    rewarded: Literal["larger", "smaller"] | None = None
    chance: float | None = None
    easier: Literal["lower", "higher"] | None = None
    levels: tuple[str, ...] = ()
    codes: dict[str, Literal["left", "right", "correct", "wrong"]] = {}


class Trials(Struct, frozen=True):
    """Every row as an item. A score of NaN is a missing answer, a difficulty of NaN no item."""

    task: TaskInfo
    scores: Floats
    difficulties: Floats
    parameters: Callable[[int], dict[str, Any]]
    actions: list[str | None]
    notes: list[str]


class Roles(Struct, frozen=True):
    """The column that plays each role, and which roles the user gave outright."""

    columns: Mapping[str, str]
    given: Collection[str]
    read: Callable[[str], Column]
    where: str
    """Names the table and its columns, for a message."""

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        if role not in self.columns:
            raise InputError(
                f'No column has the role "{role}". Give --column {role}=NAME. {self.where}'
            )
        return self.read(self.columns[role])

    def choose(self, *ways: tuple[str, ...]) -> tuple[str, ...]:
        """Of several sets of roles, the first that the user named, or else the most complete."""
        return max(
            ways,
            key=lambda way: (any(r in self.given for r in way), sum(r in self for r in way)),
        )


def number_trials(roles: Roles, scoring: Scoring) -> Trials:
    if scoring.chance is not None or scoring.easier or scoring.levels:
        raise InputError("--chance, --easier and --levels are for --task table. Leave them out.")
    counted = roles.choose(("left", "right"), ("smaller", "larger"))
    first, second = (_counts(roles[role]) for role in counted)
    if (name := roles[counted[0]].name) == roles[counted[1]].name:
        raise InputError(f'The column "{name}" is given as both counts. Check each --column.')
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    if "left" in counted:
        larger_is_left = np.where(np.isnan(larger), np.nan, first > second)
    elif "larger_side" in roles:
        larger_is_left = _sides(roles["larger_side"], scoring)
    else:
        larger_is_left = np.full(len(first), np.nan)
    rewarded = scoring.rewarded or "larger"
    rewarded_is_left = larger_is_left if rewarded == "larger" else 1 - larger_is_left

    notes = []
    sided = "left" in counted or "larger_side" in roles
    answers = [("choice",), ("correct",)][:: 1 if "left" in counted else -1]
    if sided and roles.choose(*answers) == ("choice",):
        chose_left = _sides(roles["choice"], scoring)
        correct = 1 - np.abs(chose_left - rewarded_is_left)
        answered = ~np.isnan(chose_left)
        if "left" not in counted:
            roles["larger_side"].refuse(answered & np.isnan(larger_is_left), _NEEDED)
        if "correct" in roles:
            untied = np.where(smaller < larger, correct, np.nan)
            notes += _disagreement(roles["correct"], untied, scoring)
    else:
        correct = _truths(roles["correct"], scoring)
        answered = ~np.isnan(correct)
        chose_left = np.where(smaller < larger, 1 - np.abs(correct - rewarded_is_left), np.nan)
    for role, counts in zip(counted, (first, second), strict=True):
        if (lacking := answered & np.isnan(counts)).any():
            roles[role].refuse(lacking, _NEEDED)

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
    actions = [{1.0: "left", 0.0: "right"}.get(side) for side in chose_left.tolist()]
    return Trials(task, scores, ratios, parameters, actions, notes)


_NEEDED = "The row has an answer, so it needs this too. Fill it in, or leave it out with --where."


def _counts(column: Column) -> Floats:
    counts = column.numbers()
    column.refuse(
        (counts < 0) | (counts > MAX_COUNT) | (counts % 1 > 0),
        f"A count is a whole number from 0 to {MAX_COUNT:,}. For other amounts, use --task table.",
    )
    return counts


def _coded(scoring: Scoring, meanings: Mapping[str, float], *words: str) -> dict[str, float]:
    own = {fold(code): meanings[word] for code, word in scoring.codes.items() if word in words}
    # Where 0 is said to mean correct, 1 cannot be trusted to mean so too.
    overturned = any(meanings.get(code, meaning) != meaning for code, meaning in own.items())
    return own if overturned else {**meanings, **own}


def _sides(column: Column, scoring: Scoring) -> Floats:
    meanings = _coded(scoring, IS_LEFT, "left", "right")
    return column.choices(meanings, "left or right, L or R, or a --code such as 1=left")


def _truths(column: Column, scoring: Scoring) -> Floats:
    meanings = _coded(scoring, TRUTH, "correct", "wrong")
    expected = "1 or 0, true or false, correct or incorrect, or a --code such as hit=correct"
    return column.choices(meanings, expected)


def _disagreement(column: Column, correct: Floats, scoring: Scoring) -> list[str]:
    meanings = _coded(scoring, TRUTH, "correct", "wrong")
    marked = np.array([meanings.get(fold(text), np.nan) for text in column.texts])[column.codes]
    if differing := int((np.abs(marked - correct) == 1).sum()):
        return [
            f'Scores come from the side chosen. The column "{column.name}" disagrees with them '
            f"in {differing} rows; if that is most of them, check --rewarded."
        ]
    return []


def table_trials(roles: Roles, scoring: Scoring) -> Trials:
    chance = scoring.chance
    if scoring.rewarded:
        raise InputError("--rewarded is for --task number. Leave it out.")
    if chance is None or not 0 <= chance < 1:
        raise InputError(
            "--task table needs --chance, the probability of guessing right, from 0 to below 1. "
            "With two alternatives, give --chance 0.5."
        )
    column, correct = roles["difficulty"], _truths(roles["correct"], scoring)
    settings: dict[str, Any] = {"chance": chance, "easier": scoring.easier or "lower"}
    labels: list[str] = []
    notes = []
    # Mostly numbers with a stray word is a slip to report, not a set of labels.
    if not scoring.levels and 2 * column.numeric().sum() >= (~column.missing()).sum():
        difficulties = column.numbers()
    else:
        labels, difficulties = _ranks(column, scoring.levels)
        settings |= {"levels": labels, "ordered": bool(scoring.levels)}
        if not scoring.levels:
            notes.append(
                "The difficulties are labels, taken in alphabetical order. "
                "Give their own order with --levels."
            )
    column.refuse(~np.isnan(correct) & np.isnan(difficulties), _NEEDED)

    def parameters(row: int) -> dict[str, Any]:
        level = float(difficulties[row])
        return {"level": labels[int(level)] if labels else level}

    wrong = 0 - chance / (1 - chance)
    known = np.unique(difficulties[~np.isnan(difficulties)]).tolist() or [0.0]
    task = TaskInfo(
        name="table",
        settings=settings,
        score_range=(wrong, 1.0),
        difficulty_range=(known[0], known[-1]),
        traits=Traits(
            chance=chance,
            easier=scoring.easier or "lower",
            levels=tuple(labels),
            ordered=bool(scoring.levels) or not labels,
            any_task=True,
        ),
    )
    scores = np.where(correct == 0, wrong, correct)
    return Trials(task, scores, difficulties, parameters, [None] * len(scores), notes)


def _ranks(column: Column, levels: tuple[str, ...]) -> tuple[list[str], Floats]:
    """The labels in order, and each row's place among them."""
    names, codes = column.names(may_be_missing=True)
    labels = list(levels) or sorted(names, key=_natural)
    places = {fold(label): place for place, label in enumerate(labels)}
    ranks = np.array([*(places.get(fold(name), np.nan) for name in names), np.nan])[codes]
    column.refuse(np.isnan(ranks) & ~column.missing(), "It is not among --levels. Add it there.")
    return labels, ranks


def _natural(label: str) -> str:
    """Puts `level 9` before `level 10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(label))


class ImportedTask(NamedTuple):
    roles: tuple[str, ...]
    read: Callable[[Roles, Scoring], Trials]


TASKS = {
    "number": ImportedTask(
        ("left", "right", "choice", "smaller", "larger", "correct", "larger_side"), number_trials
    ),
    "table": ImportedTask(("difficulty", "correct"), table_trials),
}
