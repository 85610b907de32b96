"""Which of another recorder's pulses is which of the session's.

The proportions of a few successive intervals depend on no unit and no start, so a run that has
like proportions in both trains is a guess at a match. Each guess is followed outwards, and is
kept only if chance cannot explain how well the intervals agree.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree
from scipy.special import bdtrc

from upsy_hw.model.errors import InputError
from upsy_hw.records.items import Floats, Indices

MIN_PULSES = 5
FALSE_MATCHES = 1e-5
"""The most matches that chance may be expected to give between two unrelated trains."""
NEAR = 0.05
"""Of a usual interval: a pulse this near to where it is expected may be the one."""
_RUNS = (12, 8, 5, 4)
"""Long runs tell rough stamps apart, and short ones survive where many pulses are missing."""
_MOST_RUNS, _MOST_FAILURES = 2000, 40
_BLOCK = 64
"""So many pulses are matched at once, from a line through as many before them."""
_MOST_DRIFT = 2e-4
"""By which two clocks may part, beyond their steady rates, while neither has a pulse."""


class Pairs(NamedTuple):
    """Places in the session's train and in the recorder's, both rising."""

    ours: Indices
    theirs: Indices


class Trains(NamedTuple):
    """Rising times: the session's in seconds, and the recorder's in any unit."""

    ours: Floats
    theirs: Floats

    def line(self, pairs: Pairs) -> tuple[float, Floats]:
        """Our seconds in one of their units, and the offset that this leaves at each pair.

        It is the median over pairs half the list apart, so that a wrong pair cannot tilt it.
        """
        ours, theirs = self.ours[pairs.ours], self.theirs[pairs.theirs]
        half = len(ours) // 2
        slope = float(np.median((ours[half:] - ours[:-half]) / (theirs[half:] - theirs[:-half])))
        return slope, ours - slope * (theirs - theirs[0])

    def reverse(self, pairs: Pairs) -> Pairs:
        """Their places when both trains run backwards."""
        return Pairs(*(len(own) - 1 - at[::-1] for own, at in zip(self, pairs, strict=True)))


def without_bounces(times: Floats) -> Floats:
    """Sorted, and less what closely follows a pulse: its falling edge, a bounce or a copy."""
    times = np.unique(times)
    if len(times) < MIN_PULSES:
        return times
    intervals = np.diff(times)
    long = np.quantile(intervals, 0.85, method="lower")
    apart: Floats = times[np.append(True, intervals > NEAR * long)]
    return apart


def match_pulses(trains: Trains) -> Pairs:
    """Raises InputError unless the trains match in exactly one way."""
    for whose, own in zip(("session", "recorder"), trains, strict=True):
        if len(own) < MIN_PULSES:
            raise InputError(f"The {whose} has {len(own)} pulses, and a match needs {MIN_PULSES}.")
    search = _Search(trains)
    for length in _RUNS:
        search.try_runs(length)
    if search.found is None:
        raise InputError(
            "The recorder's pulses match the session's no better than chance. They may be of "
            "another session or channel, too few, or too evenly spaced to tell one from the next."
        )
    _refuse_parted_ends(trains, search.found)
    return search.found


class _Search:
    def __init__(self, trains: Trains) -> None:
        self.found: Pairs | None = None
        self._trains = trains
        self._backwards = Trains(-trains.ours[::-1], -trains.theirs[::-1])
        self._near_s = NEAR * float(np.median(np.diff(trains.ours)))
        self._partner = np.full(len(trains.ours), -1)

    def try_runs(self, length: int) -> None:
        """It goes on after a match, since a second one would show the first to be unsafe."""
        failures = 0
        for guess in _guesses(self._trains, length):
            if (self._partner[guess.ours] == guess.theirs).any():
                continue
            if _beats_chance(self._trains, self._follow(guess, 2 * _BLOCK)):
                self._take(self._follow(guess, len(self._trains.theirs)))
                self._partner[guess.ours] = guess.theirs
            elif (failures := failures + 1) == _MOST_FAILURES:
                return

    def _follow(self, guess: Pairs, reach: int) -> Pairs:
        trains = self._trains
        onwards = _extend(trains, guess, reach, self._near_s)
        both = _extend(self._backwards, trains.reverse(onwards), reach, self._near_s)
        return _without_strays(trains, trains.reverse(both))

    def _take(self, pairs: Pairs) -> None:
        if self.found:
            if not (self._partner[pairs.ours] == pairs.theirs).any():
                self._refuse_rival(self.found, pairs)
            both = np.unique(np.concatenate([self.found, pairs], axis=1), axis=1)
            pairs = _without_strays(self._trains, _rising(*both))
        self.found = pairs
        self._partner[pairs.ours] = pairs.theirs

    def _refuse_rival(self, first: Pairs, second: Pairs) -> None:
        """Two stretches are one match if the first leads to the second, as after a long silence."""
        ours, theirs = self._trains
        slope, _ = self._trains.line(first)
        nearest = _nearest(theirs[first.theirs], theirs[second.theirs])
        onwards_s = (theirs[second.theirs] - theirs[first.theirs[nearest]]) * slope
        errors_s = ours[second.ours] - ours[first.ours[nearest]] - onwards_s
        if np.median(np.abs(errors_s) - _MOST_DRIFT * np.abs(onwards_s)) <= self._near_s:
            return
        early, late = sorted((first, second), key=lambda pairs: pairs.ours[0])
        if early.ours[-1] < late.ours[0] and early.theirs[-1] < late.theirs[0]:
            raise _parted(f"between {ours[early.ours[-1]]:.1f} s and {ours[late.ours[0]]:.1f} s")
        raise InputError(
            "The recorder's pulses match the session's in more than one way. The intervals repeat, "
            "or the file holds several sessions with one seed. Give only this session's pulses."
        )


def _guesses(trains: Trains, length: int) -> Iterator[Pairs]:
    """Runs of pulses with like proportions, the most alike first."""
    if min(map(len, trains)) < length:
        return
    shorter_first = 1 if len(trains.ours) < len(trains.theirs) else -1
    few, many = (_proportions(own, length) for own in trains[::shorter_first])
    asked = np.arange(0, len(few), -(-len(few) // _MOST_RUNS))
    # Equal runs, as of an even train, would make one slow leaf. Two of each show the ambiguity.
    _, distinct = np.unique(many.round(9), axis=0, return_index=True)
    _, lasts = np.unique(many[::-1].round(9), axis=0, return_index=True)
    kept = np.union1d(distinct, len(many) - 1 - lasts)
    neighbours = min(len(kept), 2)
    distances, found = KDTree(many[kept]).query(few[asked], range(1, neighbours + 1), eps=0.5)
    for place in np.argsort(distances, axis=None, kind="stable"):
        firsts = asked[place // neighbours], kept[found.flat[place]]
        yield Pairs(*(first + np.arange(length) for first in firsts[::shorter_first]))


def _proportions(times: Floats, length: int) -> Floats:
    runs = sliding_window_view(times, length)
    return (runs[:, 1:-1] - runs[:, :1]) / (runs[:, -1:] - runs[:, :1])


def _extend(trains: Trains, pairs: Pairs, reach: int, near_s: float) -> Pairs:
    """With the later pairs, among so many of their pulses. The line follows any slow drift."""
    ours, theirs = trains
    parts, failures = [pairs], 0
    first = int(pairs.theirs[-1]) + 1
    last = min(first + reach, len(theirs))
    recent = Pairs(pairs.ours[-_BLOCK:], pairs.theirs[-_BLOCK:])
    while first < last and failures < 4:
        block = np.arange(first, min(first + len(recent.ours), last))
        first += len(block)
        slope, offsets_s = trains.line(recent)
        expected_s = np.median(offsets_s) + slope * (theirs[block] - theirs[recent.theirs[0]])
        if expected_s[0] > ours[-1] + near_s:
            break
        nearest = _nearest(ours, expected_s)
        hits = (np.abs(ours[nearest] - expected_s) <= near_s) & (nearest > recent.ours[-1])
        possible = min(len(block), nearest[-1] - nearest[0] + 1)
        if hits.sum() < possible / 4:
            failures += possible > 1
            continue
        parts.append(new := _rising(nearest[hits], block[hits]))
        recent, failures = Pairs(*np.concatenate([recent, new], axis=1)[:, -_BLOCK:]), 0
    return Pairs(*np.concatenate(parts, axis=1))


def _nearest(among: Floats, times: Floats) -> Indices:
    after = np.searchsorted(among, times).clip(1, len(among) - 1)
    nearest: Indices = after - (times - among[after - 1] < among[after] - times)
    return nearest


def _rising(ours: Indices, theirs: Indices) -> Pairs:
    """A pulse has one partner."""
    keep = np.append(True, (np.diff(ours) > 0) & (np.diff(np.maximum.accumulate(theirs)) > 0))
    return Pairs(ours[keep], theirs[keep])


def _without_strays(trains: Trains, pairs: Pairs) -> Pairs:
    """A spurious pulse may stand near a missing one's place. Its neighbours then disagree."""
    if len(pairs.ours) <= MIN_PULSES:
        return pairs
    _, offsets_s = trains.line(pairs)
    around = sliding_window_view(np.pad(offsets_s, 3, constant_values=np.inf), 7)
    second_closest_s = np.sort(np.abs(around - offsets_s[:, None]))[:, 2]
    keep = second_closest_s <= 6 * np.quantile(np.abs(np.diff(offsets_s)), 0.75) + 1e-6
    return Pairs(pairs.ours[keep], pairs.theirs[keep])


def _beats_chance(trains: Trains, pairs: Pairs) -> bool:
    """Whether more intervals agree than would if each train's own intervals were shuffled.

    In an even train any interval agrees with any other, so agreement there shows nothing.
    """
    if len(pairs.ours) < MIN_PULSES:
        return False
    slope, offsets_s = trains.line(pairs)
    are_next = (np.diff(pairs.ours) == 1) & (np.diff(pairs.theirs) == 1)
    errors_s = np.sort(np.abs(np.diff(offsets_s))[are_next])
    ours, theirs = (
        np.diff(own[max(at[0] - _BLOCK, 0) : at[-1] + _BLOCK])
        for own, at in zip(trains, pairs, strict=True)
    )
    ours, theirs = np.sort(ours), theirs * slope
    spread_s = 2 * np.ptp(np.quantile(ours, (0.25, 0.75)))
    tries = {len(errors_s) * tenths // 10 for tenths in (5, 9, 10)} - {0, 1}
    for agreeing in tries:
        within_s = errors_s[agreeing - 1] + 1e-7
        alike = np.searchsorted(ours, theirs + within_s) - np.searchsorted(ours, theirs - within_s)
        # A short train may have no two intervals alike, though the next could well have been.
        by_spread = 2 * within_s / max(spread_s, 2 * within_s)
        chance = max((alike.sum() - agreeing) / (len(ours) * len(theirs) - agreeing), by_spread)
        # One agreement is owed to the fitted rate, and the match could have begun anywhere.
        by_luck = bdtrc(agreeing - 2, len(are_next) - 1, chance)
        if by_luck * len(tries) * len(trains.ours) * len(trains.theirs) < FALSE_MATCHES:
            return True
    return False


def _refuse_parted_ends(trains: Trains, pairs: Pairs) -> None:
    """Where both trains go on together and no longer match, the map would be wrong."""
    ours, theirs = trains
    slope, _ = trains.line(pairs)
    for end, way, word in ((0, -1, "before"), (-1, 1, "after")):
        at_s = ours[pairs.ours[end]]
        beyond_s = way * (ours - at_s), way * slope * (theirs - theirs[pairs.theirs[end]])
        shared_s = min(own.max() for own in beyond_s)
        counts = [np.count_nonzero((own > 0) & (own <= shared_s)) for own in beyond_s]
        if min(counts) >= max(2 * MIN_PULSES, max(counts) / 2):
            raise _parted(f"{word} {at_s:.1f} s")


def _parted(when: str) -> InputError:
    return InputError(
        f"The two clocks part {when} of the session: one of them stopped or jumped. Split the "
        "recorder's pulses there, and align each part by itself."
    )
