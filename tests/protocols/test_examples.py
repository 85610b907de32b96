"""Each kind of task in docs/paradigms.md, as examples/protocols/ writes it."""

import re
import wave
from collections import Counter
from itertools import groupby, pairwise
from math import inf
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.emulated_rig import edited_rig
from tests.protocols.scripts import Script, logged, noted, played
from tests.support import ROOT
from upsy_hw import Move, Noise, Press
from upsy_hw.model.events import Play, Pulse, Reward, Show, Trace
from upsy_hw.model.time import to_s
from upsy_hw.tasks.responders import Responder, presented

EXAMPLES = ROOT / "examples" / "protocols"
FILES = {
    name: path
    for path in EXAMPLES.glob("*.py")
    for name in re.findall(
        r"^class (\w+)\(.*\n(?:(?!class ).*\n)*?    name =", path.read_text(), re.M
    )
}


def example(name):
    return f"{FILES[name]}:{name}"


def seconds(session):
    ends = [0, *(to_s(outcome.time_ns) for outcome in session.outcomes)]
    return pytest.approx(np.diff(ends).tolist())


def paid(session):
    return [(reward.at, reward.amount) for reward in logged(session, Reward)]


def test_a_blinker_changes_its_pace_while_it_runs():
    session = played(example("Blinker"), "nothing", 3, then_set={"on_s": "2"})
    assert seconds(session) == [1, 2.5, 2.5]


def test_a_box_has_a_setting_of_its_own():
    rig = edited_rig("ports", settings={"blinker": {"on_s": 3}})
    assert seconds(played(example("Blinker"), "nothing", rig=rig)) == [3.5]


def test_presses_are_counted():
    presses = [Press("middle", at_s) for at_s in (1, 2, 4)]
    assert seconds(played(example("CountPresses"), Script(*presses))) == [5]


def test_a_random_ratio_is_geometric():
    presses = noted(played(example("RandomRatio"), "random", 400), "presses")
    assert np.mean(presses) == pytest.approx(5, abs=0.6)
    assert np.mean(np.equal(presses, 1)) == pytest.approx(0.2, abs=0.06)


def test_a_train_runs_beside_the_lamps_whose_state_outlasts_an_item():
    session = played(example("Beacon"), Script(Press("middle", 3), Press("middle", 14)), 2)
    lamps = [lit for lit, _ in groupby(frame.lit for frame in logged(session, Show) if frame.lit)]
    assert lamps == [("left",), ("middle",), ("right",)]
    assert [train.pulses for train in logged(session, Pulse)] == [5, 5]


def test_operant_asks_for_more_pokes_and_waits_out_the_drinking():
    pokes = [("left", 1), ("left", 1.4), ("right", 5), ("right", 6)]
    script = Script(*(Press(side, at_s, hold_s=0.2) for side, at_s in pokes))
    session = played(example("Operant"), script, 2, settings={"trials_a_step": 1})
    assert paid(session) == [("left", 1), ("right", 1)]
    assert noted(session, "pokes") == [1, 2]
    assert seconds(session) == [2.1, 4.6]


class Chooser(Responder):
    """Holds the centre whenever all is dark, and goes to the side that `read` gives."""

    def __init__(self, read, hold_s=1.0, wait_s=0.5):
        super().__init__(0.3)
        self._read, self._hold_s, self._wait_s = read, hold_s, wait_s

    def notice(self, before, seen):
        if presented(before) != presented(seen) and (side := self._read(seen)):
            self.plan(Press(side, hold_s=self._wait_s))
        elif not self.planned and not seen.held:
            self.plan(Press("middle", hold_s=self._hold_s), after_s=6)


def lit_side(seen):
    return seen.lit[0] if seen.lit else None


def test_a_light_is_chased_though_it_ends_with_the_poke():
    session = played(example("LightChasing"), Chooser(lit_side, hold_s=0.03), 6)
    assert [outcome.score for outcome in session.outcomes] == [1] * 6
    assert {side for side, _ in paid(session)} == {"left", "right"}


def test_a_reversal_comes_only_to_a_subject_that_has_learnt():
    def reversals(agent):
        better = noted(played(example("EarnedReversal"), agent, 200), "better")
        return sum(a != b for a, b in pairwise(better))

    assert reversals("softmax") >= 4
    assert reversals("alternate") == 0


def test_a_valve_drips_while_the_centre_is_held():
    script = Script(Press("right", 1), Press("middle", 2, hold_s=0.9))
    assert paid(played(example("ValveCheck"), script)) == [("right", 1)] * 4


@pytest.mark.parametrize(
    ("agent", "outcome"),
    [
        (Chooser(lit_side), "rewarded"),
        (Chooser(lit_side, hold_s=0.1), "left the centre"),
        (Chooser(lit_side, wait_s=0.05), "did not wait"),
        (Chooser(lambda seen: None), "no choice"),
    ],
)
def test_a_choice_of_light_has_each_outcome(agent, outcome):
    assert noted(played(example("LightChoice"), agent, 4), "outcome") == [outcome] * 4


def test_a_choice_of_tones_gives_noise_after_an_error():
    def by_pitch(low):
        def read(seen):
            hz = seen.sounds[0].hz if seen.sounds else None
            return hz and ("left" if (hz < 1000) == low else "right")

        return played(example("ToneChoice"), Chooser(read), 4)

    assert noted(by_pitch(low=True), "outcome") == ["rewarded"] * 4
    sounds = [play.sound for play in logged(by_pitch(low=False), Play)]
    assert [isinstance(sound, Noise) for sound in sounds] == [False, True] * 4


def test_a_choice_of_recordings_is_made_from_their_samples():
    for side, level in (("left", 3000), ("right", 20_000)):
        with wave.open(f"{side}.wav", "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((level * np.sin(np.arange(800))).astype("<i2").tobytes())

    def read(seen):
        return seen.sounds and ("right" if seen.sounds[0].samples.max() > 0.3 else "left")

    assert (
        noted(played(example("RecordingChoice"), Chooser(read), 6), "outcome") == ["rewarded"] * 6
    )


def test_a_choice_of_films_is_made_from_their_pixels():
    for side, greys in (("left", (60, 90)), ("right", (200, 230))):
        first, second = (Image.new("L", (8, 8), grey) for grey in greys)
        first.save(f"{side}.gif", save_all=True, append_images=[second], duration=100)

    def read(seen):
        return seen.pictures and ("right" if seen.pictures["middle"].max() > 128 else "left")

    assert noted(played(example("FilmChoice"), Chooser(read), 6), "outcome") == ["rewarded"] * 6


def test_an_analogue_input_is_traced_and_its_level_gates_the_cue():
    script = Script(Press("middle", 1, hold_s=inf), Move("sniff", 5, after_s=1.5, over_s=0.5))
    session = played(example("SniffChoice"), script)
    assert noted(session, "sniff_s") == [pytest.approx(1.9)]
    assert logged(session, Trace)[0].positions == (0, 5)


@pytest.mark.parametrize(("speed", "reward", "ends_s"), [(60, 1, 20), (600, 2, 20)])
def test_a_run_pays_and_a_sprint_doubles_it(speed, reward, ends_s):
    script = Script(Move("wheel", 12 * speed, after_s=3, over_s=12))
    session = played(example("RunAndRest"), script)
    assert paid(session) == [("", reward)]
    assert to_s(session.outcomes[0].time_ns) == pytest.approx(ends_s, abs=0.1)


def test_a_run_that_is_too_short_does_not_pay():
    script = Script(Move("wheel", 480, after_s=1, over_s=8))
    assert paid(played(example("RunAndRest"), script)) == []


class ClickCounter(Responder):
    def notice(self, before, seen):
        if seen.sounds and not before.sounds:
            left, right = (np.abs(seen.sounds[0].stereo) > 0.3).sum(axis=0)
            self.plan(Move("wheel", 50 if right > left else -50))


def test_clicks_are_answered_with_a_wheel():
    session = played(example("ClickWheel"), ClickCounter(0.5), 8)
    assert [outcome.score for outcome in session.outcomes] == [1] * 8


def test_the_table_has_all_25_and_names_only_examples_that_are_tested_here():
    text = (ROOT / "docs" / "paradigms.md").read_text()
    rows = re.findall(r"^\| (pyControl|Bpod) \| (.*?) \| (.*?) \| ?(.*?) \|$", text, re.M)
    counts = Counter()
    for source, theirs, here, difference in rows:
        counts[source] += (tasks := theirs.count("`") // 2)
        counts["whole"] += tasks * (not difference.startswith("In part"))
        assert any(f"`{name}`" in here for name in FILES), here
    assert counts == {"pyControl": 11, "Bpod": 14, "whole": 23}
    assert set(re.findall(r'example\("(\w+)"\)', Path(__file__).read_text())) == FILES.keys()
