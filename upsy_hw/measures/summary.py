"""The summary that `run`, `measure` and `import` print."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from upsy_hw.config.settings import configure
from upsy_hw.measures import behaviour, sessions
from upsy_hw.measures.ability import fits, learning, reliability
from upsy_hw.measures.ability import relations as abilities
from upsy_hw.measures.ability.curve import Curve
from upsy_hw.measures.ability.indicators import measure_indicators, why_no_shape
from upsy_hw.measures.ability.score import ability, subject_scores
from upsy_hw.measures.estimate import Findings
from upsy_hw.measures.items import Items, subject_of
from upsy_hw.measures.psychophysics.weber import measure_weber
from upsy_hw.model.errors import unknown
from upsy_hw.records.folder import Record

Summary = dict[str, Any]

GROUPINGS: dict[str, Callable[[Record], str]] = {
    "subject": subject_of,
    "group": sessions.group_of,
    "via": lambda record: "+".join(sessions.vias_of(record)),
    "session": lambda record: str(record.folder),
}


class Analysis(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The choices that an analyst has."""

    lapse: bool = False
    window: Annotated[int, Meta(ge=1, le=10**9)] = 20
    """Items in a block of the learning curve, in the criterion, and in ability before training."""
    criterion: Annotated[float, Meta(gt=0, le=1)] = 0.8
    life: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    """Items of training, after which ability counts as potential."""
    weights: dict[str, Annotated[float, Meta(ge=1e-9, le=1e9)]] = {}
    """ρ in Equation 4, by subject."""


def summarise(records: Sequence[Record], *, by: str | None = None, **choices: Any) -> Summary:
    """Counts and estimates over all the records. `choices` are the fields of `Analysis`."""
    analysis = check_request(records, by, choices)
    summary = _of_any(records, analysis)
    if by is not None:
        groups = sorted(sessions.split(records, GROUPINGS[by]).items())
        summary["groups"] = {name: _of_any(group, analysis) for name, group in groups}
    return summary


def check_request(records: Sequence[Record], by: str | None, choices: dict[str, Any]) -> Analysis:
    analysis = configure(Analysis, choices, "The analysis")
    if by is not None and by not in GROUPINGS:
        raise unknown("grouping", by, GROUPINGS)
    subjects = dict.fromkeys(map(subject_of, records))
    for name in analysis.weights:
        if name not in subjects:
            raise unknown("subject", name, subjects)
    return analysis


def _of_any(records: Sequence[Record], analysis: Analysis) -> Summary:
    classes = sessions.by_class(records)
    if len(classes) == 1:
        return of_class(records, analysis)[0]
    parts = {label: of_class(own, analysis) for label, own in classes.items()}
    findings = Findings()
    reason = f"Ψ belongs to one task class, and these are {len(classes)}, each with its own"
    findings.refuse("score", reason=reason)
    points: list[dict[str, Any]] = []
    notes: list[str] = []
    if sessions.share_a_curve(records):
        curve, notes = _measure_curve(Items.of(records), findings, analysis)
        points = curve.points()
        notes.append("The other estimates pool the classes, which differ only in how they draw.")
    return sessions.facts(records) | {
        "estimates": findings.estimates,
        "curve": points,
        "tasks": {label: summary for label, (summary, _) in parts.items()},
        "abilities": abilities.relate({label: items for label, (_, items) in parts.items()}),
        "notes": findings.reasons() + notes + sessions.incidents(records),
    }


def of_class(records: Sequence[Record], analysis: Analysis) -> tuple[Summary, Items]:
    """The summary of sessions of one task class, and the items that it rests on."""
    summary = sessions.facts(records)
    notes = sessions.incidents(records) + sessions.caveats(records)
    items = Items.of(records)
    offered = sessions.shared(tuple(sessions.vias_of(record)) for record in records) or ()
    if len(offered) > 1 and len(items):
        items, chosen = _best_interface(items, offered)
        summary |= chosen
        notes.append(f"The estimates are for {chosen['via']}, the best of the interfaces offered.")
    if summary["unscored"]:
        notes.append(
            f"{summary['unscored']} of the items enter no estimate: they were correction trials, "
            "or came before the time limit had settled."
        )
    measured = measure_items(items, analysis)
    notes += measured.pop("notes")
    summary |= measured
    if len(records) == 1:
        best = int(items.interface[0]) if len(items) else 0
        summary["procedure"] = sessions.procedure_of(records[0], best)
    return summary | {"notes": notes}, items


def _best_interface(items: Items, vias: Sequence[str]) -> tuple[Items, Summary]:
    """The best is picked on the same scores, so the intervals must hold for all at once."""
    design = items.design._replace(anytime=True, alpha=items.design.alpha / len(vias))
    parts = [replace(items.where(items.interface == n), design=design) for n in range(len(vias))]
    scores = [Findings().attempt("score", partial(ability, part)) for part in parts]
    # By the lower bound, so that a few lucky items do not outrank many good ones.
    best = int(np.argmax([score["low"] if score else -np.inf for score in scores]))
    rows = zip(vias, parts, scores, strict=True)
    listed = [{"via": via, "items": len(part), "score": score} for via, part, score in rows]
    return parts[best], {"via": vias[best], "interfaces": listed}


def measure_items(items: Items, analysis: Analysis) -> Summary:
    findings = Findings()
    findings.attempt("score", lambda: ability(items, analysis.weights))
    curve, notes = _measure_curve(items, findings, analysis)
    notes += learning.drift(items) + _left_out(items)
    if len(behaviour.latencies_s(items)):
        findings.attempt("median_latency_s", lambda: behaviour.median_latency(items))
    if behaviour.is_choice_of_side(items):
        findings.attempt("side_bias", lambda: behaviour.side_bias(items))
        findings.attempt("perseveration", lambda: behaviour.perseveration(items))
    if analysis.life is not None:
        learning.measure_potential(
            items, findings, analysis.life, analysis.window, analysis.weights
        )

    shapes = {} if why_no_shape(curve) else fits.FITS
    summary = {
        "estimates": findings.estimates,
        "curve": curve.points(),
        "fits": {name: fits.describe(curve, fit(curve)) for name, fit in shapes.items()},
        "latency": behaviour.latency_distribution(items),
        "learning": learning.learning_curve(items, analysis.window),
        "criterion": learning.items_to_criterion(items, analysis.criterion, analysis.window),
    }
    if len(items) and len(items.names) >= reliability.MIN_SUBJECTS:
        summary["reliability"] = reliability.of_sessions(items)
    return summary | {"notes": findings.reasons() + notes}


def _measure_curve(items: Items, findings: Findings, analysis: Analysis) -> tuple[Curve, list[str]]:
    """Add the estimates that do not depend on how often each item comes. Also gives caveats."""
    curve, notes, task = Curve.of(items), [], items.task
    # A table's range is only that of its rows.
    uniform = task.name != "table" and np.ptp(task.difficulty_range or (0, 1)) == 0
    if not (task.timed or uniform):
        notes += measure_indicators(curve, findings)
    if task.name == "number":
        notes += measure_weber(items, findings, lapses=analysis.lapse)
    return curve, notes


def _left_out(items: Items) -> list[str]:
    absent = int(np.isnan(subject_scores(items)).sum())
    if absent in (0, len(items.names)):
        return []
    return [f"Ψ leaves out {absent} of the subjects, for want of a scored item from the class."]
