"""The comparison that `upsy compare` prints and its report draws."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import Meta, Struct

from upsy_hw.measures.ability.score import subjects_mean
from upsy_hw.measures.compare import cautions
from upsy_hw.measures.compare.agreement import agreement
from upsy_hw.measures.compare.difference import (
    Difference,
    Pairs,
    Weighted,
    difference,
    standardise,
)
from upsy_hw.measures.compare.groups import (
    Group,
    Rule,
    Sample,
    level_labels,
    make_groups,
    pair_up,
)
from upsy_hw.measures.compare.inference import holm
from upsy_hw.measures.estimate import Estimate, Findings, UnsupportedError
from upsy_hw.measures.intervals import ALPHA, Design
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber import measure_weber
from upsy_hw.measures.sessions import by_class
from upsy_hw.model.errors import InputError
from upsy_hw.records.folder import Record

T = TypeVar("T")
Json = dict[str, Any]

MAX_GROUPS = 40
MAX_LEVELS_APART = 40
"""Past so many shared difficulties, there is no difference for each."""
RULES = {
    "omit": "Unanswered items are left out in every group.",
    "count": "Unanswered items count in every group, and score 0 unless they had earned a part.",
}


class Choices(Struct, frozen=True, kw_only=True):
    margin: Annotated[float, Meta(gt=0, le=1e9)] = 0.1
    unanswered: Rule = "omit"
    paired: bool = True


class Comparison:
    def __init__(
        self, named: Mapping[str, Sequence[Record]], choices: Choices | None = None
    ) -> None:
        self._choices = choices or Choices()
        records = [record for own in named.values() for record in own]
        self.task = _one_task(records)
        if not 2 <= len(named) <= MAX_GROUPS:
            raise InputError(
                f"A comparison takes 2 to {MAX_GROUPS} groups, and these sessions make "
                f"{len(named)}: {', '.join(named):.200}. Give a folder for each group, or --by."
            )
        self.labels = level_labels(records)
        self.groups = make_groups(named, self._choices.unanswered, self.labels)
        self._lacking: dict[tuple[str, str], list[str]] = {}

    def as_json(self) -> Json:
        self._lacking.clear()
        scores = [group.scores for group in self.groups]
        common = self._attempt("shared score", "all groups at once", lambda: standardise(scores))
        sides = common[1] if common else [None] * len(scores)
        differences = [self._between(*two) for two in combinations(self.groups, 2)]
        tested = [found for found in differences if found["p"] is not None]
        for found, p_holm in zip(tested, holm([found["p"] for found in tested]), strict=True):
            found |= {"p_holm": p_holm, "different": p_holm < ALPHA}
        return {
            "task": self.task,
            "unanswered": self._choices.unanswered,
            "difficulties": self._named(common[0]) if common else [],
            "groups": [self._describe(*both) for both in zip(self.groups, sides, strict=True)],
            "differences": differences,
            "warnings": cautions.cautions(self.groups, self._choices.unanswered),
            "notes": [RULES[self._choices.unanswered], *self._reasons(), *_pairing(differences)],
        }

    def _attempt(self, what: str, whom: str, measure: Callable[[], T]) -> T | None:
        try:
            return measure()
        except UnsupportedError as reason:
            self._lacking.setdefault((what, str(reason)), []).append(whom)
            return None

    def _reasons(self) -> Iterator[str]:
        for (what, reason), names in self._lacking.items():
            yield f"No {what} for {'; '.join(names)}: {reason}."

    def _named(self, levels: Any) -> list[Any]:
        labels = dict(enumerate(self.labels))
        return [labels.get(level, level) for level in levels.tolist()]

    def _describe(self, group: Group, shared: Weighted | None) -> Json:
        means = (
            {}
            if shared is None
            else dict(zip(shared.subjects, shared.subject_means(), strict=True))
        )
        return {
            "name": group.name,
            "subjects": len(group.subjects),
            "sessions": len(group.records),
            "items": len(group.scores),
            "unanswered": group.unanswered,
            "score": shared.estimate() if shared else None,
            "own_score": own_mean(group.scores),
            "latency_s": own_mean(group.latencies_s),
            "weber": self._weber(group),
            "subject_scores": {group.subjects[n]: float(mean) for n, mean in means.items()},
        }

    def _weber(self, group: Group) -> Estimate | None:
        if len(by_class(group.records)) > 1 or group.records[0].manifest.task.name != "number":
            return None
        findings, items = Findings(), Items.of(group.records)
        if len(items):
            measure_weber(items, findings, lapses=False)
        for reason in findings.reasons():
            key = "Weber fraction", reason.partition(": ")[2].removesuffix(".")
            self._lacking.setdefault(key, []).append(group.name)
        return findings.estimates.get("weber")

    def _between(self, first: Group, second: Group) -> Json:
        names = f"{first.name} and {second.name}"
        pairs = pair_up(first, second) if self._choices.paired else None
        score = self._attempt(
            "difference", names, lambda: difference(first.scores, second.scores, pairs)
        )
        found: Json = {"first": first.name, "second": second.name, "paired": pairs is not None}
        found |= dict.fromkeys(("score", "p", "p_holm", "different", "equivalence", "latency_s"))
        found |= {"agreement": None, "interface_cost": None, "sides": [], "difficulties": []}
        found |= {"by_difficulty": []}
        if score is None:
            return found
        if len(first.latencies_s) and len(second.latencies_s):
            found["latency_s"] = self._attempt(
                "difference in latency",
                names,
                lambda: difference(first.latencies_s, second.latencies_s, pairs).estimate(),
            )
        found |= {
            "score": score.estimate(),
            "p": float(score.mean.p_value()),
            "equivalence": self._equivalence(score),
            "agreement": self._attempt(
                "agreement",
                names,
                lambda: agreement(first.failures, second.failures, pairs),
            ),
            "sides": [
                {
                    "subjects": len(side.subjects),
                    "items": len(side.sample),
                    "score": side.estimate(),
                }
                for side in score.sides
            ],
            "difficulties": self._named(score.levels),
            "by_difficulty": self._by_difficulty(score, pairs is not None),
        }
        return found | {"interface_cost": _interface_cost(first, second, found)}

    def _equivalence(self, score: Difference) -> Json:
        low, high = score.mean.interval(2 * ALPHA)
        p_value = score.mean.equivalence_p_value(self._choices.margin)
        return {
            "margin": self._choices.margin,
            "equivalent": p_value < ALPHA,
            "p": p_value,
            "low": low,
            "high": high,
            "method": "two one-sided t tests, with the 90% interval",
        }

    def _by_difficulty(self, score: Difference, paired: bool) -> list[Json]:
        if len(score.levels) > MAX_LEVELS_APART:
            return []
        ours, theirs = (side.sample for side in score.sides)
        numbers = np.arange(len(score.sides[0].subjects))
        pairs: Pairs | None = (numbers, numbers) if paired else None
        rows = []
        for level, name in zip(score.levels, self._named(score.levels), strict=True):
            here = ours.where(ours.level == level), theirs.where(theirs.level == level)
            try:
                rows.append({"difficulty": name, **difference(*here, pairs).estimate()})
            except UnsupportedError:
                continue  # Both groups met this difficulty, but no pair did.
        return rows


def _pairing(differences: Sequence[Json]) -> list[str]:
    paired = [
        f"{found['first']} with {found['second']}" for found in differences if found["paired"]
    ]
    note = (
        f"Paired by name or by yoke: {'; '.join(paired)}. Subjects with no pair are left out of "
        "those differences. If names are alike only by chance, give --unpaired."
    )
    return [note] if paired else []


def own_mean(sample: Sample) -> Estimate | None:
    """The mean of the subjects' means over all their items."""
    if len(sample) < 2:
        return None
    if sample.bounds:
        return subjects_mean(sample.value, sample.subject, sample.bounds, Design())
    return standardise([sample])[1][0].estimate()


def _one_task(records: Sequence[Record]) -> str:
    """An imported `table` may stand for any task."""
    tasks = [record.manifest.task for record in records]
    names = sorted({task.name for task in tasks} - {"table"}) or ["table"]
    if len(names) > 1:
        raise InputError(f"These sessions are of {' and '.join(names)}. Choose one with --task.")
    if len({task.settings.get("h", "ratio") for task in tasks if task.name == "number"}) > 1:
        raise InputError(
            "These sessions measure difficulty in different ways (the setting h), so they share "
            "none. Compare sessions that have the same h."
        )
    return names[0]


def _interface_cost(first: Group, second: Group, found: Json) -> Json | None:
    """What one mind loses in the more demanding of two interfaces."""
    minds = [
        {r.manifest.subjects[0].agent or r.manifest.subjects[0].name for r in group.records}
        for group in (first, second)
    ]
    vias = [cautions.described(group, cautions.interface) for group in (first, second)]
    if minds[0] != minds[1] or minds[0] == {"unnamed"} or vias[0] == vias[1]:
        return None
    score, latency_s = found["score"], found["latency_s"]
    if _burden(first) > _burden(second):
        vias, score = vias[::-1], _negated(score)
    else:
        latency_s = latency_s and _negated(latency_s)
    return {
        "mind": ", ".join(sorted(minds[0])),
        "from": vias[0],
        "to": vias[1],
        "score_lost": score,
        "latency_added_s": latency_s,
    }


def _burden(group: Group) -> tuple[bool, bool]:
    manifest = group.records[0].manifest
    return cautions.perception(manifest) != "symbols", manifest.interfaces[0].via != "direct"


def _negated(found: Estimate) -> Estimate:
    return {**found, "value": 0 - found["value"], "low": -found["high"], "high": -found["low"]}
