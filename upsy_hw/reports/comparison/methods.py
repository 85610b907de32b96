"""A paragraph of methods, written from the manifests for a paper's authors to start from."""

from collections.abc import Iterator, Sequence

from upsy_hw import __version__
from upsy_hw.measures.compare.groups import Group
from upsy_hw.measures.declared import fits_asked_for
from upsy_hw.records.session import Session
from upsy_hw.reports.comparison import conditions
from upsy_hw.reports.comparison.wording import Json, confidence, rule_text
from upsy_hw.reports.glossary import count_text

_MIXES = {
    "shared": "on the difficulties that both met, weighted to a common mix (the harmonic mean of "
    "their own)",
    "class": "on their mean scores over the task class",
}

_FITS = {
    "stimulus": "P(right) = l + (1 − l − r)·Φ((stimulus − bias)/σ) was fitted by maximum "
    "likelihood, with profile-likelihood intervals.",
    "signal": "In d′ = z(H) − z(F) and c = −(z(H) + z(F))/2, rates of 0 and 1 out of N were taken "
    "as 1/(2N) and 1 − 1/(2N).",
    "reward": "Q-learning with a softmax rule, and with values of 0.5 at each session's start, was "
    "fitted to wins and losses by maximum likelihood, with profile-likelihood intervals.",
}


def methods(groups: Sequence[Group], summary: Json) -> str:
    differences = [found for found in summary["differences"] if found["score"]]
    sentences = [*map(_how_tested, groups), rule_text(groups[0])]
    if any(group.is_weighted for group in groups):
        sentences.append(
            "An adaptively chosen item was weighted by its probability in the class over its "
            "probability under the procedure."
        )
    if differences:
        sentences += _how_compared(differences)
    if any(group.subjects == 1 for group in groups):
        is_dependent = any(group.measured.design.dependent for group in groups)
        units = "items or, where those were dependent, sessions" if is_dependent else "items"
        sentences.append(
            f"For a group of one subject, {units} took the place of subjects as units."
        )
    fits = frozenset().union(*(fits_asked_for(group.measured.task.traits) for group in groups))
    sentences += [text for trait, text in _FITS.items() if trait in fits]
    if any(any(found["estimates"].values()) for found in summary["differences"]):
        sentences.append(
            "Estimates other than the score were compared by t tests on the subjects' own values "
            "or, for a single subject, by combining the two intervals, with no adjustment."
        )
    if len(differences) > 1:
        sentences.append(
            f"The {len(differences)} p values of differences in score were adjusted by Holm's "
            f"method, and their intervals are at the level of its last step, {confidence(summary)}."
            " Other intervals and the equivalence tests were not adjusted."
        )
    return " ".join([*sentences, f"The analysis was made with upsy-hw {__version__}."])


def _how_compared(differences: Sequence[Json]) -> Iterator[str]:
    def names(some: Sequence[Json]) -> str:
        return "; ".join(f"{found['first']} with {found['second']}" for found in some)

    ways = [
        way if len(own) == len(differences) else f"{way} ({names(own)})"
        for mix, way in _MIXES.items()
        if (own := [found for found in differences if found["mix"] == mix])
    ]
    yield f"Each two groups were compared {', or '.join(ways)}, each subject counting equally."
    tests = "Welch's t test (with no more degrees of freedom than equal spreads would give)"
    if paired := [found for found in differences if found["paired"]]:
        others = f", and {tests} otherwise" if len(paired) < len(differences) else ""
        tests = f"a paired t test ({names(paired)}){others}"
    yield f"The subject was the unit of inference, in {tests}."
    yield (
        "Equivalence was tested by two one-sided tests at α = 0.05, with a margin of "
        f"±{differences[0]['equivalence']['margin']:g} in score."
    )
    if any(found["agreement"] for found in differences):
        yield "Agreement in failures is Cohen's κ, with a jackknife interval."


def _how_tested(group: Group) -> str:
    sizes = (
        count_text(group.subjects, "subject"),
        count_text(len(group.sessions), "session"),
        count_text(len(group.shown), "item"),
    )
    provenance = conditions.described(group, _provenance)
    tested = f"The group “{group.name}” ({', '.join(sizes)}) {provenance}."
    agents = sorted(filter(None, {own.manifest.subjects[0].agent for own in group.sessions}))
    if len(agents) > 1:
        return f"{tested} It was simulated by {len(agents)} agents, {agents[0]} to {agents[-1]}."
    return f"{tested} It was simulated by the agent {agents[0]}." if agents else tested


def _provenance(session: Session) -> str:
    manifest, task = session.manifest, session.manifest.task
    settings = ", ".join(f"{key}={value}" for key, value in task.settings.items())
    if session.is_imported:
        source = manifest.origin["import"]
        kind = f"{task.name} ({settings})" if settings else task.name
        where = session.import_filters
        rows = f", from the rows with {' and '.join(where)}" if where else ""
        return (
            f"was imported as {kind} from {source['file'] or 'a DataFrame'} "
            f"(SHA-256 {source['sha256'][:12]}){rows}"
        )
    if yoke := manifest.origin.get("yoke"):
        items = "yoked to those of " + (f"“{yoke['group']}”" if yoke["group"] else "other subjects")
    else:
        items = f"chosen by the {manifest.procedure.name} procedure"
    return (
        f"took {conditions.task_version(session)} ({settings}) via "
        f"{conditions.interface(session)}, perceiving by {conditions.perception(session)}, with "
        f"its items {items} and a time limit of {conditions.time_limit(session)}"
    ).replace("of adapted", "that adapted")
