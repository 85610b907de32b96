"""Which checks apply. A lab's protocol may have no score, and no ideal agent."""

from collections.abc import Callable
from functools import wraps

from upsy_hw.audit.trials import Finding, Trials, inapplicable

Checker = Callable[[Trials], Finding]


def with_ideal(trials: Trials, spec: str) -> tuple[str, ...]:
    """This ideal agent, unless the class is a protocol that has none. A test must have one."""
    return (spec,) if trials.has_ideal or not trials.is_protocol else ()


def _only_if(holds: Callable[[Trials], object], otherwise: str) -> Callable[[Checker], Checker]:
    def narrow(check: Checker) -> Checker:
        @wraps(check)
        def narrowed(trials: Trials) -> Finding:
            return check(trials) if holds(trials) else inapplicable(otherwise)

        return narrowed

    return narrow


needs_score = _only_if(lambda trials: trials.has_score, "It has no score.")
needs_ideal = _only_if(
    lambda trials: with_ideal(trials, "ideal"),
    "It has no ideal agent. Give it an `ideal` method to have this checked.",
)
