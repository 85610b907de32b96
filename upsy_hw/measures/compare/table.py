"""The table of items of all the groups at once, so that their difficulties and kinds match."""

from collections.abc import Mapping, Sequence

import numpy as np

from upsy_hw.measures.estimate import Bounds, Floats, Indices
from upsy_hw.measures.items import Items
from upsy_hw.model.errors import InputError
from upsy_hw.records.items import column
from upsy_hw.records.session import Session


class Compared(Items):
    def __init__(self, groups: Sequence[Sequence[Session]]) -> None:
        self._group_of = {session: n for n, own in enumerate(groups) for session in own}
        super().__init__(self._group_of)
        names = (name for session in self._group_of for name in session.manifest.task.traits.levels)
        self.level_names = list({name.casefold(): name for name in names}.values())
        """Of difficulties that are labels, in one order for all groups."""
        ends = [end for session in self.sessions for end in session.manifest.task.score_range]
        self._bounds = min(ends), max(ends)

    @property
    def bounds(self) -> Bounds:
        return self._bounds

    @property
    def is_dependent(self) -> bool:
        """Of these rows, where `design` is of all the groups."""
        if not self.design.dependent:
            return False
        return not all(self.sessions[n].is_independent for n in np.unique(self.session))

    @column
    def group(self) -> Indices:
        return self.of_sessions(self._group_of[session] for session in self.sessions)

    @column
    def level(self) -> Floats:
        """The difficulty or, where those are labels, the label's place in `level_names`."""
        if not self.level_names:
            return self.difficulty.round(9)
        places = {name.casefold(): place for place, name in enumerate(self.level_names)}
        levels = self._places_of_labels(places)
        # A label's place in its list is no amount, so it is never matched with a number.
        if (unlabelled := np.isnan(levels) & self.given).any():
            folder = self.sessions[self.session[unlabelled.argmax()]].folder
            raise InputError(
                f"Some sessions have labels for difficulties ({', '.join(places):.100}), and "
                f"{folder} has an item with none of them. Import the tables with the same "
                "labels, or all with numbers."
            )
        return np.nan_to_num(levels)

    def _places_of_labels(self, places: Mapping[str, int]) -> Floats:
        """A class that is yoked to a table may carry the table's label as the parameter `level`."""
        carried = [str(own.get("level")).casefold() for own in self.parameter_sets]
        levels: Floats = np.array([places.get(name, np.nan) for name in carried], float)
        levels = levels[self.parameter_set]
        declared = [session.manifest.task.traits.levels for session in self.sessions]
        for names in set(declared):
            rows = self.of_sessions(own == names for own in declared)
            for difficulty, name in enumerate(names):
                levels[rows & (self.difficulty == difficulty)] = places[name.casefold()]
        return levels

    @column
    def turn(self) -> Indices:
        """How often the subject had met this kind. With the kind, it names a yoked pair's trial."""
        keys = np.array([self.kind, self.subject, self.group, self.given | self.missing])
        order, places = np.lexsort(keys), np.arange(len(self))
        is_first = np.diff(keys[:, order], prepend=-1).any(axis=0)
        turns = np.empty(len(self), np.intp)
        turns[order] = places - np.maximum.accumulate(places * is_first)
        return turns

    @column
    def timed_answers(self) -> Indices:
        """How many answers `latency_s` is the mean of."""
        return np.bincount(self.answers[1], minlength=len(self))
