"""PsychoPy and jsPsych write a row for every screen. Instructions and the like are no trials."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from upsy_hw.tables.table import Table

_LOOP_COUNTER = re.compile(r"(.+\.)?this(N|RepN|TrialN)")
_JSPSYCH_MARKS = ("trial_type", "trial_index", "time_elapsed")
_ON_ANY_SCREEN = {*_JSPSYCH_MARKS, "rt", "stimulus", "response", "key_press", "button_pressed"}
_NEVER_TRIALS = ("instructions", "preload", "fullscreen", "call-function", "browser-check")

Mask = NDArray[np.bool_]


def is_jspsych(table: Table) -> bool:
    return all(name in table for name in _JSPSYCH_MARKS)


def screens(table: Table, used: Collection[int]) -> Mask:
    """The rows that are screens. `used` are the columns from which items and answers come."""
    if is_jspsych(table):
        # A welcome screen has a response and a latency too, but nothing of the lab's own.
        own = [place for place in used if table.header[place] not in _ON_ANY_SCREEN]
        plugin = table.column("trial_type")
        other: Mask = np.any([plugin.equals(name) for name in _NEVER_TRIALS], axis=0)
        return other | ~_filled(table, own).any(axis=1) if own else other
    counters = [n for n, name in enumerate(table.header) if _LOOP_COUNTER.fullmatch(name)]
    if not counters:
        return np.zeros(len(table), bool)
    # A rest between blocks is in the outer loop alone, where no row has an item or an answer.
    in_loop = _filled(table, counters)
    _, loops = np.unique(in_loop, axis=0, return_inverse=True)
    has_trial = _filled(table, used).any(axis=1) & in_loop.any(axis=1)
    return ~np.isin(loops.ravel(), loops.ravel()[has_trial])


def _filled(table: Table, places: Collection[int]) -> Mask:
    filled = [~table.column(place).missing() for place in places]
    return np.array(filled, bool).reshape(len(places), len(table)).T
