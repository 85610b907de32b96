"""The classes that show pictures, and the agents that read them."""

from pathlib import Path
from random import Random

import numpy as np
import PIL.Image
import pytest
from msgspec.structs import replace
from PIL import ImageFilter
from scipy.stats import norm

import upsy_hw
from tests.compare.support import command, refusal
from tests.stimuli.support import Witness, photograph
from upsy_hw import Press, Surface
from upsy_hw.stimuli.reading import count_blobs
from upsy_hw.stimuli.render import render
from upsy_hw.tasks import dots, load_task
from upsy_hw.tasks.discrimination import SHAPES


def run(task, agent, items, **settings):
    return upsy_hw.run(task, agent, items=items, seed=1, settings=settings)


class ThroughACamera:
    """Hands an agent small, blurred, dim and noisy pictures."""

    def __init__(self, agent):
        self._agent, self._random = agent, np.random.default_rng(0)

    def _spoiled(self, pixels):
        small = PIL.Image.fromarray(pixels).resize((80, 80)).filter(ImageFilter.GaussianBlur(0.5))
        noisy = np.asarray(small) * 0.6 + self._random.normal(20, 4, (80, 80, 3))
        return noisy.clip(0, 255).astype(np.uint8)

    def act(self, seen):
        pictures = {name: self._spoiled(pixels) for name, pixels in seen.pictures.items()}
        return self._agent.act(replace(seen, pictures=pictures))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("contrast", {"percents": "6.25,100"}),
        ("contrast", {"percents": 25, "answer": "wheel"}),
        ("contrast", {"percents": [12.5], "answer": "touch", "cycles": 9.5}),
        ("motion", {"coherences": "0.128,0.512"}),
        ("number", {"draw": "dots", "ties": False, "m": 16, "n": 12}),
        ("matching", {"pictures": "."}),
    ],
)
def test_the_ideal_agent_is_right_even_through_a_poor_camera(name, settings):
    for seed in range(6):
        photograph(f"{seed}.png", seed)
    agent = ThroughACamera(load_task(name, settings).ideal(0.2))
    assert [outcome.score for outcome in run(name, agent, 20, **settings).outcomes] == [1] * 20


def test_contrast_shows_what_its_columns_say_with_no_other_cue():
    witness = Witness()
    outcomes = run("contrast", witness, 60).outcomes
    shown = {seen.item: seen.pictures for seen in witness.seen}
    assert {outcome.difficulty for outcome in outcomes} == {0, 6.25, 12.5, 25, 100}
    for outcome in outcomes:
        left, right = (shown[outcome.item][side].astype(float) for side in ("left", "right"))
        signed = 100 * (right.std() - left.std()) * 2**0.5 / 128
        assert signed == pytest.approx(outcome.parameters["stimulus"], abs=0.3)
        assert left.mean() == pytest.approx(right.mean(), abs=0.3)


def test_the_observer_has_the_psychometric_function_that_it_is_given():
    agent = "observer:noise=12,bias=5,lapse=0.1,lapse_right=0.15"
    outcomes = run("contrast", agent, 1200).outcomes
    stimuli = np.array([outcome.parameters["stimulus"] for outcome in outcomes])
    went_right = np.array([outcome.notes["choice"] == "right" for outcome in outcomes])
    for stimulus in set(stimuli):
        expected, own = 0.05 + 0.75 * norm.cdf(stimulus, 5, 12), went_right[stimuli == stimulus]
        assert abs(own.mean() - expected) < 3.5 * np.sqrt(expected * (1 - expected) / len(own))
    assert "lacks" in refusal("run maze --agent observer")


def test_motion_is_read_at_its_coherence_and_more_slowly_when_it_is_weak():
    def right_and_latency_s(coherence, agent):
        outcomes = run("motion", agent, 12, coherences=coherence).outcomes
        right = [o.action == "right" for o in outcomes if o.parameters["side"] == "right"]
        return np.mean(right), np.mean([outcome.latency_ns for outcome in outcomes]) / 1e9

    assert right_and_latency_s(0.5, "observer:noise=0,bias=0.4")[0] == 1
    assert right_and_latency_s(0.5, "observer:noise=0,bias=0.6")[0] == 0
    assert right_and_latency_s(0.032, "ideal")[1] > 4 * right_and_latency_s(0.5, "ideal")[1]


def test_blocks_favour_each_side_in_turn_and_a_follower_gets_the_same():
    leader = run("contrast", "one-side", 600, block_bias=0.8)
    notes = [outcome.notes for outcome in leader.outcomes]
    assert np.mean([note["side"] == note["block"] for note in notes]) == pytest.approx(
        0.8, abs=0.05
    )
    assert all((o.score == 1) == (o.notes["side"] == "left") for o in leader.outcomes)
    switches = np.flatnonzero(np.diff([note["block"] == "left" for note in notes]))
    assert len(switches) >= 5 and all(20 <= length <= 100 for length in np.diff(switches))
    follower = upsy_hw.run("contrast", "one-side", yoke=leader.folder, seed=2)
    assert [outcome.notes for outcome in follower.outcomes] == notes
    assert command("replay", leader.folder)["passed"]


class Faithful:
    """Touches the blank window, and then always the first of the built-in shapes."""

    _item = None

    def act(self, seen):
        if not seen.pictures:
            return None
        if seen.item != self._item:
            self._item = seen.item
            return Press("middle", 0.2)
        is_left = (seen.pictures["left"] == render(SHAPES[0], Surface())).all()
        return Press("left" if is_left else "right", 0.5)


def test_discrimination_reverses_at_the_criterion_and_then_corrects():
    result = run("discrimination", Faithful(), 26, reversals=1)
    outcomes, estimates = result.outcomes, result.summary()["estimates"]
    assert [outcome.score for outcome in outcomes] == [1] * 20 + [-1] * 6
    assert [outcome.scored for outcome in outcomes] == [True] * 21 + [False] * 5
    assert len({outcome.parameters["side"] for outcome in outcomes[20:]}) == 1
    assert {outcome.latency_ns for outcome in outcomes} == {700_000_000}
    found = [estimates[name]["value"] for name in ("trials_to_criterion", "correction_trials")]
    assert found == [20, 5] and estimates["blank_touches"]["value"] == 26
    assert command("replay", result.folder)["passed"]
    swapped = run("discrimination", Faithful(), 5, reversed=True, corrections=False).outcomes
    assert [(outcome.score, outcome.scored) for outcome in swapped] == [(-1, True)] * 5


@pytest.mark.parametrize("answer", ["press", "touch"])
def test_the_ideal_agent_loses_one_trial_to_each_reversal(answer):
    files = {"rewarded": photograph("a.jpg", 1), "unrewarded": photograph("b.png", 2)}
    outcomes = run("discrimination", "ideal", 70, reversals=2, answer=answer, **files).outcomes
    misses = [outcome.notes["reversals"] for outcome in outcomes[1:] if outcome.score < 0]
    assert misses == [1, 2]


def test_a_follower_keeps_to_its_leaders_trials_whatever_it_gets_wrong():
    leader = run("discrimination", "random", 30)
    follower = upsy_hw.run("discrimination", "one-side", yoke=leader.folder)
    trials = [[(o.parameters, o.scored) for o in each.outcomes] for each in (leader, follower)]
    assert trials[0] == trials[1]


def test_the_built_in_shapes_are_equally_bright():
    first, second = (render(shape, Surface()).mean() for shape in SHAPES)
    assert first == pytest.approx(second, rel=0.01)


def test_on_a_screen_neither_area_nor_density_tells_the_number():
    task, random = load_task("number", {"draw": "dots", "ties": False, "m": 12, "n": 12}), Random(0)
    agreements = []
    for item in (task.sample(random) for _ in range(300)):
        cues = []
        for discs in item.discs:
            pixels = render(dots.as_picture(discs), Surface(128, 128))
            rows, columns = np.nonzero(pixels[..., 0] > 127)
            assert count_blobs(pixels) == len(discs)
            spread = np.ptp(rows) * np.ptp(columns)
            cues.append(np.array([len(discs), pixels.mean(), spread, len(discs) / spread]))
        more_left = cues[0] > cues[1]
        agreements.append(more_left[1:] == more_left[0])
    assert np.mean(agreements, axis=0) == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("contrast --set percents=0,250", "from 0 to 100"),
        ("motion --set coherences=3.2,6.4", "from 0 to 1,"),
        ("contrast --set cycles_per_degree=0.1", "distance_mm"),
        ("contrast --set cycles=500", "fewer cycles"),
        ("discrimination --set rewarded=a.png", "two different pictures"),
        ("discrimination --set rewarded=a.png --set unrewarded=b.png", "Cannot read b.png"),
        ("matching --set pictures=nowhere", "a folder"),
        ("matching --set pictures=.", "phone.heic cannot be used"),
        ("number --set draw=dots --set m=40", "from 4 to 16"),
    ],
)
def test_a_slip_is_refused_before_the_session(line, message):
    photograph("a.png", 0)
    Path("phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    assert message in refusal(f"run {line} --agent ideal")
