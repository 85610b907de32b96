"""A subject that was offered several interfaces has the score of its best (Definition 15)."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np

from upsy_hw.measures.ability.score import ability
from upsy_hw.measures.estimate import Findings
from upsy_hw.measures.items import Items
from upsy_hw.records.pooling import shared


def best_interface(items: Items) -> tuple[Items, dict[str, Any]]:
    """The best interface's rows, with its `via` and all the `interfaces` for a summary.

    Where there was no choice, these are all the rows and nothing to say.
    """
    vias = shared(items.sessions[n].vias for n in np.flatnonzero(np.bincount(items.session))) or ()
    if len(vias) < 2:
        return items, {}
    # The best is picked on the same scores, so the intervals must hold for all at once.
    items = copy(items)
    items.design = items.design._replace(anytime=True, alpha=items.design.alpha / len(vias))
    parts = [items.where(items.interface == n) for n in range(len(vias))]
    counted = [part.where(part.counts) for part in parts]
    scores = [Findings().attempt("score", partial(ability, part)) for part in counted]
    # By the lower bound, so that a few lucky items do not outrank many good ones.
    best = int(np.argmax([score["low"] if score else -np.inf for score in scores]))
    rows = zip(vias, counted, scores, strict=True)
    listed = [{"via": via, "items": len(part), "score": score} for via, part, score in rows]
    return parts[best], {"via": vias[best], "interfaces": listed}
