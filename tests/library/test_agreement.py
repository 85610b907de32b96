"""Each public way of getting a score gives the same one, on any session."""

import json
import re
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import pandas as pd
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pytest import approx

import upsy_hw
from tests.compare.support import command
from upsy_hw import Press
from upsy_hw.lab.subjects.tally import Tally


class Erratic:
    """Presses any lit button, and now and then too late."""

    def __init__(self, seed):
        self.random = Random(seed)

    def act(self, seen):
        after_s = self.random.choice((0.2, 0.3, 0.7, 1.1, 40))
        return Press(self.random.choice(seen.lit), after_s) if seen.lit else None


TESTS = [
    ("number", "fixed"),
    ("number", "adaptive"),
    ("number", "staircase"),
    ("number", "anytime"),
    ("number", "fixed:corrections=2"),
    ("matching", "fixed"),
    ("sequence", "adaptive"),
    ("reaction", "fixed"),
    ("good-evil", "fixed"),
]
INTERFACES = st.sampled_from([["direct"], ["direct"], ["zmq", "direct"]])


def by_hand(folder, interface):
    """From the log alone, the weighted mean of one interface's scored items."""
    entries = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
    items = [e for e in entries if e.get("status") in ("answered", "unanswered")]
    scored = [e for e in items if e.get("scored", True)]
    own = [(e.get("weight", 1), e["score"]) for e in scored if e.get("interface", 0) == interface]
    total = sum(weight for weight, _ in own)
    score = sum(weight * score for weight, score in own) / total if total else None
    is_mixed = len({e.get("interface", 0) for e in scored}) > 1
    return len(items), sum(e["score"] > 0 for e in items), score, is_mixed


def value(estimate):
    return estimate and estimate["value"]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(TESTS), st.booleans(), st.integers(1, 60), st.integers(0, 999), INTERFACES)
@example(("number", "adaptive"), False, 60, 1, ["direct"])
@example(("number", "fixed:corrections=2"), True, 30, 2, ["direct"])
@example(("reaction", "fixed"), True, 6, 3, ["direct"])
@example(("number", "adaptive"), True, 60, 4, ["direct", "zmq"])
@example(("number", "fixed"), False, 4, 5, ["direct", "zmq"])
def test_every_way_gives_one_score(test, erratic, items, seed, vias):
    (task, procedure), top = test, Path(mkdtemp(dir="."))
    agent = Erratic(seed) if erratic else "weber:w=0.4" if task == "number" else "random"
    options = {"procedure": procedure, "items": items, "time_limit_s": 20, "via": vias}
    result = upsy_hw.run(task, agent, seed=seed, group="a", out=top / "a", **options)
    best = result.summary()["via"] or vias[0]
    for n, each in enumerate(result.summary().get("interfaces", ())):
        own = by_hand(result.folder, n)[2]
        assert value(each["score"]) == (own and approx(own))
    count, correct, score, is_mixed = by_hand(result.folder, vias.index(best))
    expected = count, correct, score and approx(score)

    for summary in (result.summary(), command("measure", result.folder)):
        found = summary["items"], summary["correct"], value(summary["estimates"]["score"])
        assert found == expected
        assert sum(summary[key] for key in ("correct", "wrong", "ties", "unanswered")) >= count
    tally = Tally()
    for outcome in result.outcomes:
        tally.add(outcome)
    # It takes intervals to say which interface is the best, so a tally has no score for several.
    assert (tally.items, tally.correct) == (count, correct)
    assert tally.score == (None if is_mixed else expected[2])
    if score is None:
        return

    command("export", result.folder, "--out", top / "items.csv")
    table = pd.read_csv(top / "items.csv").dropna(subset="score").query("scored and via == @best")
    assert (table.score * table.weight).sum() / table.weight.sum() == approx(score)
    frame = upsy_hw.measure(result).to_frame()
    assert frame[frame.estimate == "score"].value.item() == approx(score)

    (page,) = upsy_hw.report(result, top / "page.html")
    shown = re.search(r"Score Ψ</th>.*?<td>([-+.\de]+) <small>", page.read_text("utf-8"), re.DOTALL)
    assert float(shown[1]) == approx(score, abs=5.1e-4)

    upsy_hw.run(task, "ideal", yoke=result.folder, group="b", out=top / "b")
    groups = command("compare", top, "--unanswered", "count")["groups"]
    assert value(groups[0]["own_score"]) == approx(score)
