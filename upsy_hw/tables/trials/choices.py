"""Trials with a model of their own: a side for a signed stimulus, a yes or a no, a bandit's arm."""

import numpy as np

from upsy_hw.model.record import TaskInfo
from upsy_hw.model.traits import Traits
from upsy_hw.tables.column import Column, Floats, fold
from upsy_hw.tables.request import Scoring
from upsy_hw.tables.trials.roles import (
    IS_LEFT,
    NEEDED,
    Roles,
    Trials,
    disagreements,
    side_names,
    sides,
    truths,
    yeses,
)


def choice_trials(roles: Roles, scoring: Scoring) -> Trials:
    column = roles["stimulus"]
    stimuli = column.numbers() + 0.0  # A contrast of 0 times a side of −1 is −0.
    chose_left = sides(roles["choice"], scoring)
    answered = ~np.isnan(chose_left)
    column.refuse(answered & np.isnan(stimuli), NEEDED)
    scores = np.sign(stimuli) * (1 - 2 * chose_left) + 0.0
    notes = []
    if "correct" in roles:
        # Only the file knows which side was paid where there was no stimulus.
        marked = truths(roles["correct"], scoring)
        by_side = np.where(scores == 0, np.nan, (scores + 1) / 2)
        if differing := disagreements(roles["correct"], by_side, scoring):
            notes.append(
                f'Scores come from the column "{roles["correct"].name}", which disagrees with the '
                f"side chosen in {differing:,} rows. If that is most of them, check each --code, "
                "and that a stimulus above 0 is to the right."
            )
        scores = np.where(answered & ~np.isnan(marked), 2 * marked - 1, scores)
    if not ((stimuli < 0).any() and (stimuli > 0).any()):
        notes.append(
            f'The stimuli in "{column.name}" are not on both sides of 0. If the side is in another '
            'column, join the two, as in --derive "stimulus=contrast * side".'
        )
    strengths = np.abs(stimuli)
    known = strengths[~np.isnan(strengths)].tolist() or [0.0]
    task = TaskInfo(
        name="choice",
        settings={},
        score_range=(-1.0, 1.0),
        difficulty_range=(min(known), max(known)),
        traits=Traits(
            chance=0.5, stimulus="stimulus", easier="higher", difficulty_label="stimulus strength"
        ),
    )
    return Trials(
        task,
        scores,
        strengths,
        lambda row: {"stimulus": float(stimuli[row])},
        side_names(chose_left),
        notes,
    )


def detection_trials(roles: Roles, scoring: Scoring) -> Trials:
    signals, responses = yeses(roles["signal"], scoring), yeses(roles["response"], scoring)
    roles["signal"].refuse(~np.isnan(responses) & np.isnan(signals), NEEDED)
    task = TaskInfo(
        name="detection",
        settings={},
        score_range=(-1.0, 1.0),
        difficulty_range=(0.0, 0.0),
        traits=Traits(chance=0.5, signal="signal", response="response", has_difficulty=False),
    )
    return Trials(
        task,
        scores=1 - 2 * np.abs(signals - responses),
        difficulties=0 * signals,
        parameters=lambda row: {"signal": bool(signals[row])},
        actions=[{1.0: "yes", 0.0: "no"}.get(response) for response in responses.tolist()],
        cells=lambda row: {} if np.isnan(responses[row]) else {"response": bool(responses[row])},
    )


def bandit_trials(roles: Roles, scoring: Scoring) -> Trials:
    arms, rewards = _arms(roles["choice"], scoring), _amounts(roles["reward"], scoring)
    answered = np.array([arm is not None for arm in arms])
    roles["reward"].refuse(answered & np.isnan(rewards), NEEDED)
    task = TaskInfo(
        name="bandit",
        settings={},
        score_range=(0.0, 1.0),
        difficulty_range=(0.0, 0.0),
        traits=Traits(reward="rewards", has_score=False, has_difficulty=False, independent=False),
    )
    notes = []
    if len(labels := sorted(set(filter(None, arms)))) > 2:
        notes.append(
            f"The choices are taken as {len(labels)} arms: {', '.join(labels):.200}. If one of "
            "them stands for no choice, give it as --missing."
        )
    scores = np.where(answered, 0.0, np.nan)
    amounts = np.nan_to_num(rewards)
    return Trials(task, scores, np.zeros(len(arms)), actions=arms, notes=notes, rewards=amounts)


def _arms(column: Column, scoring: Scoring) -> list[str | None]:
    """Each row's label. Sides get the names that they have everywhere else."""
    names, codes = column.names(may_be_missing=True)
    words: dict[str, str] = {fold(code): word for code, word in scoring.codes.items()}
    if all(fold(name) in IS_LEFT for name in names):
        words = {key: "left" if is_left else "right" for key, is_left in IS_LEFT.items()} | words
    labels = [words.get(fold(name), name) for name in names]
    return [labels[code] if code >= 0 else None for code in np.where(column.missing(), -1, codes)]


def _amounts(column: Column, scoring: Scoring) -> Floats:
    return column.numbers() if column.is_mostly_numeric() else yeses(column, scoring)
