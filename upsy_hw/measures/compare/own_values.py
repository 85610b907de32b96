"""Differences in the estimates that a class declares, from each subject's own value."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from upsy_hw.measures.compare.inference import Mean
from upsy_hw.measures.estimate import Estimate, UnsupportedError, estimate, has_interval
from upsy_hw.measures.intervals import subtract


class OwnValues(NamedTuple):
    """Of one estimate in one group."""

    whole: Estimate | None
    by_subject: Mapping[str, float]
    """Empty if the group is one subject."""
    subjects: int

    def mean(self) -> Mean | None:
        """None where the subjects say nothing of its error."""
        if self.subjects == 1:
            return None
        if len(self.by_subject) < 2:
            raise UnsupportedError("fewer than 2 subjects of a group have a value of their own")
        mean = Mean.of(np.array(list(self.by_subject.values())))
        return mean if mean.varies else None

    def estimate(self) -> Estimate:
        if mean := self.mean():
            return mean.estimate("")
        if self.whole is None:
            raise UnsupportedError("a group has no value")
        if not has_interval(self.whole):
            raise UnsupportedError("a group's value is from one session, and has no interval")
        return self.whole


def own_difference(first: OwnValues, second: OwnValues, pairs: Mapping[str, str]) -> dict[str, Any]:
    """The first less the second, with a `p` where that is from a t test."""
    ours, theirs = first.by_subject, second.by_subject
    within = [ours[a] - theirs[b] for a, b in pairs.items() if a in ours and b in theirs]
    if len(within) > 1 and (mean := Mean.of(np.array(within))).varies:
        method = f"paired t over {len(within)} pairs of subjects"
    elif (here := first.mean()) and (there := second.mean()):
        mean, method = here.minus(there), f"Welch's t over {len(ours)} and {len(theirs)} subjects"
    else:
        return {**subtract(first.estimate(), second.estimate()), "p": None}
    return {**estimate(mean.value, mean.interval(), method), "p": float(mean.p_value())}
