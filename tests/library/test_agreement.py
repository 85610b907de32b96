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


def by_hand(folder):
    """From the log alone, by the definition: the weighted mean over the scored items."""
    entries = map(json.loads, (folder / "log.jsonl").read_text().splitlines())
    items = [e for e in entries if e.get("status") in ("answered", "unanswered")]
    scored = [(e.get("weight", 1), e["score"]) for e in items if e.get("scored", True)]
    total = sum(weight for weight, _ in scored)
    score = sum(weight * score for weight, score in scored) / total if total else None
    return len(items), sum(e["score"] > 0 for e in items), score


def value(estimate):
    return estimate and estimate["value"]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(TESTS), st.booleans(), st.integers(1, 60), st.integers(0, 999))
@example(("number", "adaptive"), False, 60, 1)
@example(("number", "fixed:corrections=2"), True, 30, 2)
@example(("reaction", "fixed"), True, 6, 3)
def test_every_way_gives_one_score(test, erratic, items, seed):
    (task, procedure), top = test, Path(mkdtemp(dir="."))
    agent = Erratic(seed) if erratic else "weber:w=0.4" if task == "number" else "random"
    options = {"procedure": procedure, "items": items, "time_limit_s": 20}
    result = upsy_hw.run(task, agent, seed=seed, group="a", out=top / "a", **options)
    count, correct, score = by_hand(result.folder)
    expected = count, correct, score and approx(score)

    for summary in (result.summary(), command("measure", result.folder)):
        found = summary["items"], summary["correct"], value(summary["estimates"]["score"])
        assert found == expected
        assert sum(summary[key] for key in ("correct", "wrong", "ties", "unanswered")) >= count
    tally = Tally()
    for outcome in result.outcomes:
        tally.add(outcome)
    assert (tally.items, tally.correct, tally.score) == expected
    if score is None:
        return

    command("export", result.folder, "--out", top / "items.csv")
    table = pd.read_csv(top / "items.csv").dropna(subset="score").query("scored")
    assert (table.score * table.weight).sum() / table.weight.sum() == approx(score)
    frame = upsy_hw.measure(result).to_frame()
    assert frame[frame.estimate == "score"].value.item() == approx(score)

    (page,) = upsy_hw.report(result, top / "page.html")
    shown = re.search(r"Score Ψ</th>.*?<td>([-+.\de]+) <small>", page.read_text("utf-8"), re.DOTALL)
    assert float(shown[1]) == approx(score, abs=5.1e-4)

    upsy_hw.run(task, "ideal", yoke=result.folder, group="b", out=top / "b")
    groups = command("compare", top, "--unanswered", "count")["groups"]
    assert value(groups[0]["own_score"]) == approx(score)
