"""What a subject at the emulated board's pins sees, and what its presses come to."""

from random import Random

import pytest

import upsy_hw
from harness.emulated_rig import MS, EmulatedRig, edited_rig, levels
from upsy_hw import Needs, Press, TaskClass
from upsy_hw.hardware.rigfile import load_rig
from upsy_hw.hardware.wiring import light_places
from upsy_hw.model.events import Paid, Pressed


class Witness:
    def __init__(self, latency_s=None):
        self.seen, self._latency_s = [], latency_s

    def act(self, seen):
        self.seen.append(seen)
        if seen.lit and self._latency_s is not None:
            fuller = sum(seen.panels["left"]) >= sum(seen.panels["right"])
            return Press("left" if fuller else "right", self._latency_s)
        return None


def plain_mega():
    panels = {
        name: {"rows": 2, "columns": 3, "matrix": None, "lights": list(range(first, first + 6))}
        for name, first in (("left", 31), ("right", 37))
    }
    return edited_rig("box", panels=panels | {"middle": None}, matrices=None)


def mixed_mega():
    chain = {"data": 31, "clock": 32, "latch": 33, "enable": 34}
    middle = {"rows": 1, "columns": 3, "matrix": None, "lights": ["q9", "D35", "Q2"]}
    panels = {"middle": middle, "right": {"rows": 5, "columns": 6, "turns": 1, "mirrored": True}}
    return edited_rig("box", chain=chain, panels=panels, buttons={"left": {"lamp": "Q17"}})


@pytest.mark.parametrize("make_rig", [lambda: "bench", lambda: "box", plain_mega, mixed_mega])
def test_every_frame_is_seen_whole_and_once(make_rig):
    witness, random, shown = Witness(), Random(1), []
    emulated = EmulatedRig(make_rig(), witness)
    for _ in range(60):
        panels = {n: tuple(random.choices((0, 1), k=k)) for n, k in emulated.rig.lights().items()}
        shown.append(
            (panels, tuple(name for name in emulated.rig.buttons if random.random() < 0.5))
        )
        emulated.run(0.01, emulated.frame(*shown[-1][1], **panels))
    assert [(seen.panels, seen.lit) for seen in witness.seen] == shown


def test_a_matrix_has_its_first_light_in_the_top_bit_of_its_first_row():
    def first_light(**mounting):
        rig = load_rig(edited_rig("box", panels={"middle": mounting})).rig
        return divmod(int(light_places(rig.panels["middle"])[0][1:]) - 64, 8)

    corners = [first_light(turns=turns) for turns in range(4)]
    assert corners == [(0, 7), (0, 0), (7, 0), (7, 7)]
    assert first_light(mirrored=True) == (0, 0)


def test_a_lit_press_darkens_the_lamps_at_the_board(rig_name):
    emulated = EmulatedRig(edited_rig(rig_name, buttons={"left": {"active_low": False}}))
    emulated.run(0.01, emulated.frame("left", "right", left=(1,)))
    emulated.press("middle", MS)
    emulated.freeze(0.1)
    assert {"lamp.left", "lamp.right"} <= levels(emulated.pins)
    emulated.press("left", MS)
    emulated.freeze(0.1)
    assert levels(emulated.pins) == {"house", "panel.left.0"}
    emulated.run(0.5)
    assert [press.button for press in emulated.of(Pressed)] == ["middle", "left"]


@pytest.mark.parametrize("penalty", ["tone", "house"])
def test_amounts_of_both_signs_are_sensed_from_the_pins(rig_name, penalty):
    witness = Witness()
    emulated = EmulatedRig(
        edited_rig(rig_name, penalty=penalty, dispenser={"pulses_per_reward": 4}), witness
    )
    for amount in (0.25, -0.5, 2):
        witness.seen.clear()
        emulated.run(5, emulated.reward(amount))
        assert sum(seen.reward for seen in witness.seen) == amount
    assert [paid.fate for paid in emulated.of(Paid)] == ["paid"] * 3


def test_a_reward_longer_than_one_train_is_paid_whole():
    dispenser = {"pulse_ms": 1, "gap_ms": 5, "max_pulses_per_minute": 1000}
    emulated = EmulatedRig(edited_rig("bench", dispenser=dispenser))
    emulated.run(5, emulated.reward(600))
    assert len(emulated.edges("reward")) == 600 and emulated.of(Paid)[0].fate == "paid"


def test_the_tone_has_its_frequency(rig_name):
    emulated, edges = EmulatedRig(rig_name), []
    emulated.box._vibrate = lambda name, time_ns, on: edges.append(time_ns) if on else None
    emulated.run(0.5, emulated.reward(-1))
    assert (len(edges) - 1) / (edges[-1] - edges[0]) * 1e9 == pytest.approx(2500, rel=0.002)


class Rapid(TaskClass, frozen=True):
    """Several prompts an item with no pause between them, some the same twice running."""

    name = "rapid"
    item_type = list[int]

    def needs(self):
        return Needs({"left": 1, "right": 1}, ("left", "right"))

    def sample(self, random):
        return random.choices((0, 1), k=4)

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for side in item:
            await stage.show(left=[1 - side], right=[side], buttons=["left", "right"])
            press = await stage.press("left", "right")
            stage.score += (press.button == ("left", "right")[side]) / 4
        await stage.reward(1)


@pytest.mark.parametrize(("latency_s", "gap_s"), [(0, 0), (0, 0.5), (0.3, 0.5)])
def test_a_mind_has_the_observations_and_scores_that_it_has_directly(rig_name, latency_s, gap_s):
    at_pins, directly = Witness(latency_s), Witness(latency_s)
    emulated = EmulatedRig(rig_name, at_pins).session(Rapid(), items=10, gap_s=gap_s)
    direct = upsy_hw.run(Rapid(), directly, rig=rig_name, seed=1, items=10, gap_s=gap_s)
    assert [o.score for o in emulated.outcomes] == [o.score for o in direct.outcomes] == [1] * 10

    def story(witness):
        told = [(s.item, s.panels, s.lit, s.reward) for s in witness.seen]
        return told[next(n for n, seen in enumerate(witness.seen) if seen.lit) :]

    assert story(at_pins) == story(directly)
