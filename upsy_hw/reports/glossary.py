"""A name and one plain sentence for each figure, as the terminal and the report give them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from upsy_hw.reports.numbers import estimate_text, number_text


class Term(NamedTuple):
    label: str
    meaning: str


TERMS = {
    "score": Term("Score Ψ", "The mean score over the task class; 0 takes no skill."),
    "mdp": Term("MDP", "The score on items of medium difficulty."),
    "msp": Term("MSP", "The difficulty, from 0 to 1, at which the score falls to half the best."),
    "msp_difficulty": Term("MSP, own units", "The MSP in the task's own units of difficulty."),
    "area": Term("Area", "The mean score if every difficulty were equally common."),
    "weber": Term("Weber w", "The noise in an amount, as a share of it; smaller is more precise."),
    "lapse": Term("Lapse rate", "The share of answers that were as good as a coin toss."),
    "median_latency_s": Term("Median latency (s)", "Half the answers came sooner than this."),
    "side_bias": Term(
        "Side bias", "The excess share of choices to the right; always left gives −0.5."
    ),
    "perseveration": Term(
        "Perseveration", "The excess share of choices that repeat the last; alternating gives −0.5."
    ),
    "before": Term("Ψ before", "The score on the first items, before training."),
    "potential": Term("Potential", "The score after the stated training life."),
    "gain": Term("Gain", "How much the score rose with training."),
    "alpha": Term("Alpha", "The share of the variance among subjects' scores that is not noise."),
    "sem": Term("Standard error", "How far a subject's score typically is from its true one."),
    "split_half": Term("Split-half", "How well odd and even items agree, at the full length."),
    "test_retest": Term("Test-retest", "How well first and second sessions agree."),
}
_POOLED = {
    "weber": Term("Weber w, pooled", "One fit to all subjects' answers, which may describe none."),
    "lapse": Term("Lapse rate, pooled", "The share of all their answers that were a coin toss."),
}
FATES = {"paid": "paid", "refused": "refused", "jammed": "jammed", "unknown": "of unknown fate"}
OWN_WEBERS = "Own Weber w: median (range)"


def terms(summaries: Iterable[Mapping[str, Any]]) -> dict[str, Term]:
    """`TERMS`, with the fits marked as pooled if any of these summaries has several subjects."""
    return TERMS | _POOLED if any(one.get("weber_by_subject") for one in summaries) else TERMS


def own_webers_cell(summary: Mapping[str, Any]) -> str:
    found = summary.get("weber_by_subject")
    if not found or not found["range"]:
        return "–"
    median = "–" if found["median"] is None else number_text(found["median"])
    lacking = found["at_chance"] + found["no_error"]
    unfitted = f"; {lacking} with none" if lacking else ""
    return f"{median} ({_from_to(found['range'])}{unfitted})"


def own_webers_text(summary: Mapping[str, Any]) -> str:
    if not (found := summary.get("weber_by_subject")):
        return ""
    spread = []
    if found["median"] is not None:
        spread.append(f"median {number_text(found['median'])}")
    if None not in found["quartiles"] and len(found["subjects"]) >= 4:
        spread.append(f"middle half {_from_to(found['quartiles'])}")
    if found["range"]:
        spread.append(f"range {_from_to(found['range'])}")
    lacking = {"too near chance": found["at_chance"], "too nearly perfect": found["no_error"]}
    parts = [", ".join(spread)] if spread else []
    parts += [f"{count} {why} to have one" for why, count in lacking.items() if count]
    return f"The {len(found['subjects'])} subjects' own Weber fractions: {'; '.join(parts)}."


def _from_to(ends: Sequence[float]) -> str:
    return " to ".join(map(number_text, ends))


def estimate_columns(
    names: Iterable[str], summaries: Sequence[Mapping[str, Any]], cell: Callable[[Any], Any]
) -> dict[str, list[Any]]:
    """A cell for each summary under each heading. Subjects' own fits lead one that pools them."""
    columns, labels = {}, terms(summaries)
    for name in names:
        if name == "weber" and any(one.get("weber_by_subject") for one in summaries):
            columns[OWN_WEBERS] = list(map(own_webers_cell, summaries))
        columns[labels[name].label] = [cell(all_estimates(one).get(name)) for one in summaries]
    return columns


def all_estimates(summary: Mapping[str, Any]) -> dict[str, Any]:
    return {**summary["estimates"], **summary.get("reliability", {})}


def counts_text(summary: Mapping[str, Any]) -> str:
    """Such as "60 items, 44 correct, 16 ties", which accounts for every item."""
    counts = [count_text(summary["items"], "item"), f"{summary['correct']:,} correct"]
    counts += [
        count_text(summary[key], "tie") if key == "ties" else f"{summary[key]:,} {key}"
        for key in ("wrong", "ties", "unanswered", "void")
        if summary[key]
    ]
    return ", ".join(counts)


def correct_cell(counts: Mapping[str, Any]) -> str:
    """Of a summary, or of a point of its curve."""
    ties = f" ({count_text(counts['ties'], 'tie')})" if counts["ties"] else ""
    return f"{counts['correct']}/{counts['items']}{ties}"


def rewards_text(summary: Mapping[str, Any]) -> str:
    counts = [f"{count:,} {FATES[fate]}" for fate, count in summary["rewards"].items() if count]
    return f"Rewards: {', '.join(counts)}" if counts else ""


def count_text(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def notes_by_part(parts: Mapping[str, Sequence[str]]) -> list[str]:
    """Each once, after the parts that it concerns unless that is all of them."""
    concerns: dict[str, list[str]] = {}
    for label, notes in parts.items():
        for note in dict.fromkeys(notes):
            concerns.setdefault(note, []).append(label)
    return [
        note if len(labels) == len(parts) else f"{', '.join(labels)}: {note}"
        for note, labels in concerns.items()
    ]


def headline(estimates: Sequence[Mapping[str, Any]]) -> list[str]:
    """Ψ, and as many of the most telling other estimates as fit beside it in a terminal."""
    telling = ("potential", "gain", "weber", "lapse", "msp", "mdp")
    return ["score", *[name for name in telling if any(e.get(name) for e in estimates)][:2]]


def criterion_text(summary: Mapping[str, Any]) -> str:
    found, subjects = summary["criterion"], summary["subjects"]
    if found is None:
        return ""
    text = f"Criterion of {found['share']:.0%} right in {found['window']} items: "
    who = f"met by {found['reached']} of {subjects} subjects" if subjects > 1 else "met"
    if found["items"] is None:
        return text + (f"{who}." if subjects > 1 else "not met.")
    when = f"at {'a median of ' * (subjects > 1)}{found['items']:g} items"
    luck = " Guessing could have done that." if found["by_chance"] > 0.05 else ""
    return f"{text}{who}, {when}.{luck}"


def procedure_text(summary: Mapping[str, Any]) -> str:
    """What a single session's procedure found of its own, if anything."""
    own = dict(summary.get("procedure", {}))
    name = own.pop("name", "")
    parts = [
        f"{label} {estimate_text(own[key]) if key == 'theta' else format(own[key], '.4g')}"
        for key, label in _INDICATORS.items()
        if own.get(key) is not None
    ]
    return f"Procedure {name}: {'; '.join(parts)}." if parts else ""


_INDICATORS = {
    "xi": "level ξ",
    "tau_s": "time limit τ in seconds",
    "upsilon": "mean reward Υ",
    "threshold": "threshold",
    "reversals": "reversals",
    "theta": "ability θ",
}
