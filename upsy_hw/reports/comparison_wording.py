"""A comparison in words: its tables, its verdicts and a paragraph of methods."""

from collections.abc import Sequence
from typing import Any

from upsy_hw import __version__
from upsy_hw.measures.compare.cautions import (
    described,
    interface,
    is_imported,
    perception,
    time_limit,
)
from upsy_hw.measures.compare.comparison import RULES, Json
from upsy_hw.measures.compare.groups import Group
from upsy_hw.measures.estimate import estimate_text
from upsy_hw.model.record import Manifest

Table = tuple[list[str], list[list[Any]]]


def groups_table(result: Json) -> Table:
    columns = {
        "name": "Group",
        "subjects": "Subjects",
        "items": "Items",
        "unanswered": "Unanswered",
        "score": "Score, shared",
        "own_score": "Score, all items",
        "weber": "Weber fraction",
        "latency_s": "Latency (s)",
    }
    groups = result["groups"]
    shown = [key for key in columns if any(group[key] is not None for group in groups)]
    return [columns[key] for key in shown], [[group[key] for key in shown] for group in groups]


def differences_table(result: Json) -> Table:
    header = ["Groups", "Subjects", "Score", "p (Holm)", "Verdict", "Latency (s)", "Agreement (κ)"]
    return header, [
        [
            pair_name(found),
            _sizes(found),
            found["score"],
            None if found["p_holm"] is None else p_text(found["p_holm"]),
            verdict(found),
            found["latency_s"],
            found["agreement"],
        ]
        for found in result["differences"]
    ]


def _sizes(found: Json) -> str | None:
    counts = [side["subjects"] for side in found["sides"]]
    if not counts:
        return None
    return _count(counts[0], "pair") if found["paired"] else f"{counts[0]} and {counts[1]}"


def pair_name(found: Json) -> str:
    return f"{found['first']} − {found['second']}"


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def verdict(found: Json) -> str:
    if found["score"] is None:
        return "not comparable"
    if found["equivalence"]["equivalent"]:
        return "different, but within the margin" if found["different"] else "equivalent"
    return "different" if found["different"] else "undecided"


def interface_costs(result: Json) -> list[str]:
    sentences = []
    for cost in filter(None, (found["interface_cost"] for found in result["differences"])):
        added_s = cost["latency_added_s"]
        sentences.append(
            f"For {cost['mind']}, going from {cost['from']} to {cost['to']} costs "
            f"{estimate_text(cost['score_lost'])} in score"
            + (f", and adds {estimate_text(added_s)} s of latency." if added_s else ".")
        )
    return sentences


def methods(groups: Sequence[Group], result: Json) -> str:
    """Written from the manifests, for a paper's authors to start from."""
    differences = [found for found in result["differences"] if found["score"]]
    sentences = [*map(_how_tested, groups), RULES[result["unanswered"]]]
    if differences:
        paired = [
            f"{found['first']} with {found['second']}" for found in differences if found["paired"]
        ]
        tests = "Welch's t test (with no more degrees of freedom than equal spreads would give)"
        if paired:
            others = f", and {tests} otherwise" if len(paired) < len(differences) else ""
            tests = f"a paired t test ({'; '.join(paired)}){others}"
        sentences += [
            "Each two groups were compared on the difficulties that both met, weighted to a common "
            "mix (the harmonic mean of their own), with every subject counting equally.",
            f"The subject was the unit of inference, in {tests}.",
            f"Equivalence was tested by two one-sided tests at α = 0.05, with a margin of "
            f"±{differences[0]['equivalence']['margin']:g} in score.",
            "Agreement in failures is Cohen's κ, with a jackknife interval.",
        ]
    if any(len(group.subjects) == 1 for group in groups):
        sentences.append("For a group of one subject, items took the place of subjects as units.")
    if len(differences) > 1:
        sentences.append(
            f"The {len(differences)} p values of differences were adjusted by Holm's method; "
            "intervals and equivalence tests were not."
        )
    return " ".join([*sentences, f"The analysis was made with upsy-hw {__version__}."])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _how_tested(group: Group) -> str:
    sizes = (
        f"{_count(len(group.subjects), 'subject')}, {_count(len(group.records), 'session')}, "
        f"{_count(group.shown, 'item')}"
    )
    tested = f"The group “{group.name}” ({sizes}) {described(group, _provenance)}."
    agents = sorted(filter(None, {record.manifest.subjects[0].agent for record in group.records}))
    if len(agents) > 1:
        return f"{tested} It was simulated by {len(agents)} agents, {agents[0]} to {agents[-1]}."
    return f"{tested} It was simulated by the agent {agents[0]}." if agents else tested


def _provenance(manifest: Manifest) -> str:
    task = manifest.task
    settings = ", ".join(f"{key}={value}" for key, value in task.settings.items())
    if is_imported(manifest):
        source = manifest.origin["import"]
        where = source.get("request", {}).get("where")
        rows = f", from the rows with {' and '.join(where)}" if where else ""
        return (
            f"was imported as {task.name} ({settings}) from {source['file']} "
            f"(SHA-256 {source['sha256'][:12]}){rows}"
        )
    if yoke := manifest.origin.get("yoke"):
        items = "yoked to those of " + (f"“{yoke['group']}”" if yoke["group"] else "other subjects")
    else:
        items = f"chosen by the {manifest.procedure.name} procedure"
    return (
        f"took {task.name} (version {task.sha256[:8]}; {settings}) via "
        f"{interface(manifest)}, perceiving by {perception(manifest)}, with its items {items} and "
        f"a time limit of {time_limit(manifest)}"
    ).replace("of adapted", "that adapted")
