"""Simulated subjects whose true abilities are known, taking the real procedures in memory.

Leaving out the engine and the disk makes thousands of sessions affordable. The subject answers
by the Weber model, written here from its definition and not taken from the package.
"""

from dataclasses import dataclass, replace
from math import erf, hypot, sqrt
from random import Random

import numpy as np
from scipy.optimize import brentq

from upsy_hw.config.spec import Spec
from upsy_hw.measures.ability.curve import Curve
from upsy_hw.measures.ability.indicators import measure_indicators
from upsy_hw.measures.ability.score import ability
from upsy_hw.measures.estimate import Findings
from upsy_hw.measures.items import Items
from upsy_hw.measures.psychophysics.weber import measure_weber
from upsy_hw.model.procedure import Plan
from upsy_hw.model.record import (
    InterfaceInfo,
    ItemEnded,
    Manifest,
    ProcedureInfo,
    SessionEnded,
    SubjectInfo,
    TaskInfo,
)
from upsy_hw.procedures import make_procedure
from upsy_hw.records.session import Session
from upsy_hw.tasks.number import Number


@dataclass(frozen=True)
class Subject:
    w: float
    lapse: float = 0.0
    latency_s: float = 0.5

    def score(self, first, second):
        """The expected score on these counts."""
        if first == second:
            return 0.0
        return (1 - self.lapse) * erf(abs(first - second) / hypot(first, second) / self.w / sqrt(2))

    def truths(self, task):
        kinds = [(task.parameters(item), p) for item, p in task.support()]
        return {
            "score": sum(p * self.score(kind["left"], kind["right"]) for kind, p in kinds),
            "weber": None if self.lapse else self.w,
            "mdp": self.score(1, 2),
            "msp": brentq(lambda ratio: self.score(ratio, 1) - 0.5, 0, 1),
            "area": np.mean([self.score((step + 0.5) / 1000, 1) for step in range(1000)]),
        }


class FromOne(Number, frozen=True):
    """Counts that are uniform from 1, where the class's own start from 0."""

    def sample(self, random):
        counts = {"left": random.randint(1, self.m), "right": random.randint(1, self.n)}
        return self.item_from(counts, random)

    def support(self):
        kinds = [item for item, _ in super().support() if all(self.parameters(item).values())]
        return [(item, 1 / len(kinds)) for item in kinds]


@dataclass(frozen=True, eq=False)
class Sitting(Session):
    """A simulated session that keeps its outcomes, so that it can be cut short or altered."""

    outcomes: list = None

    @classmethod
    def of(cls, manifest, outcomes, end):
        return replace(super().of(manifest, outcomes, end), outcomes=outcomes)

    def altered(self, **changes):
        """With another `manifest`, `outcomes` or `end`."""
        kept = {"manifest": self.manifest, "outcomes": self.outcomes, "end": self.end}
        return self.of(**kept | changes)

    def first(self, items, ended="items"):
        return self.altered(outcomes=self.outcomes[:items], end=SessionEnded(0, ended))


def sit(task, subject, procedure="fixed", items=100, seed=0, name="subject"):
    """One session of a number task."""
    test = make_procedure(
        spec := Spec.parse(procedure), Plan(task=task, seed=seed, items=items, time_limit_s=30)
    )
    random, outcomes, ended = Random(seed), [], "items"
    for index in range(items):
        choice = test.choose(index)
        if isinstance(choice, str):
            ended = choice
            break
        outcomes.append(_answer(task, subject, index, choice, random))
        test.observe(outcomes[-1])
    manifest = Manifest(
        package="",
        started="2000-01-01T00:00:00+00:00",
        task=TaskInfo(
            name=task.name,
            settings=task.settings(),
            score_range=task.score_range(),
            difficulty_range=task.difficulty_range(),
            traits=task.traits(),
        ),
        subjects=[SubjectInfo(name=name)],
        interfaces=[InterfaceInfo(via="direct")],
        procedure=ProcedureInfo(spec.name, spec.settings),
        seed=seed,
    )
    return Sitting.of(manifest, outcomes, SessionEnded(0, ended, "", test.indicators()))


def _answer(task, subject, index, choice, random):
    counts = task.parameters(choice.content)
    outcome = ItemEnded(0, index, "unanswered", 0.0, task.difficulty(choice.content), counts)
    outcome.weight, outcome.scored, outcome.chosen = choice.weight, choice.scored, choice.chosen
    if subject.latency_s <= choice.time_limit_s:
        lead = counts["right"] - counts["left"]
        right = 2 * random.random() - 1 < subject.score(counts["left"], counts["right"])
        outcome.status, outcome.latency_ns = "answered", round(subject.latency_s * 1e9)
        outcome.action = "right" if (lead > 0) == right else "left"
        outcome.score = 0.0 if not lead else 1.0 if right else -1.0
    return outcome


def estimates(session, names=("score", "weber", "msp")):
    """Some of a summary's estimates, without the time that the rest would take."""
    items, findings = Items.of([session]), Findings()
    findings.attempt("score", lambda: ability(items))
    if "weber" in names:
        measure_weber(items, findings, lapses=False)
    if "msp" in names:
        measure_indicators(Curve.of(items), findings)
    return findings.estimates


def most_flattering(session, truth):
    """Stopped, by someone who knows the truth, where Ψ is most standard errors above it."""
    excess = np.cumsum([o.weight * (o.score - truth) for o in session.outcomes])
    moment = np.argmax(excess / np.sqrt(np.arange(1, len(excess) + 1)))
    return session.first(int(moment) + 1, "stopped")


def tally_coverage(task, subject, procedure, seeds):
    """For each stop and estimate: the runs that gave it, those that missed, and their widths."""
    truths, tally = subject.truths(task), {}
    for seed in seeds:
        whole = sit(task, subject, procedure, 500, seed)
        stops = {
            "20 items": whole.first(20),
            "500 items": whole,
            "most flattering stop": most_flattering(whole, truths["score"]),
        }
        for stop, session in stops.items():
            for name, found in estimates(session).items():
                if truths.get(name) is not None:
                    counts = tally.setdefault((stop, name), np.zeros(3))
                    if found:
                        missed = not found["low"] <= truths[name] <= found["high"]
                        counts += (1, missed, found["high"] - found["low"])
    return tally
