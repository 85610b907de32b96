"""Sentences on why an estimate is null, and on what may make one mislead."""

from collections.abc import Iterable, Mapping
from typing import Any

from upsy_hw.measures.ability.relations import MAX_PROFILES, relate
from upsy_hw.measures.estimate import Doubt, Findings
from upsy_hw.measures.items import Items

_WORDS = {
    "mdp": "MDP",
    "msp": "MSP",
    "msp_difficulty": "MSP in the task's units",
    "weber": "Weber fraction",
    "lapse": "lapse rate",
    "sigma": "σ",
    "lapse_left": "left lapse rate",
    "lapse_right": "right lapse rate",
    "false_alarm_rate": "false-alarm rate",
    "d_prime": "d′",
    "c": "criterion c",
    "win_stay": "win-stay",
    "lose_shift": "lose-shift",
    "before": "score before training",
    "sem": "standard error",
    "split_half": "split-half reliability",
    "test_retest": "test-retest reliability",
    "theory": "correlation with theory",
}
_DOUBTS: dict[Doubt, str] = {
    "msp_beyond_items": (
        "The MSP lies beyond the ratios that were given, so it rests on the Weber model."
    ),
    "weber_misfits": "The Weber model fits these answers badly, so w may mislead. Try --lapse.",
    "too_many_profiles": (
        f"Only the first {MAX_PROFILES} subjects have a profile. Use --by subject."
    ),
}


def notes_on(findings: Findings) -> list[str]:
    return reasons(findings.why) + [_DOUBTS[doubt] for doubt in findings.doubts]


def reasons(why: Mapping[str, str]) -> list[str]:
    """Estimates that are null for one reason share a sentence."""
    refused: dict[str, list[str]] = {}
    for name, reason in why.items():
        refused.setdefault(reason, []).append(name)
    return [f"No {listed(names)}: {reason}." for reason, names in refused.items()]


def listed(names: Iterable[str]) -> str:
    """Estimates in words, such as "MDP, MSP or area"."""
    *others, last = (_WORDS.get(name, name.removesuffix("_s").replace("_", " ")) for name in names)
    return f"{', '.join(others)} or {last}" if others else last


def relations_with_notes(classes: Mapping[str, Items]) -> dict[str, Any]:
    findings = Findings()
    return relate(classes, findings) | {"notes": notes_on(findings)}
