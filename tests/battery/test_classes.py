"""The classes against published values, closed forms and slow but plain oracles."""

from collections import Counter
from itertools import product
from math import log2
from random import Random

import numpy as np
import pytest
from scipy import ndimage

import upsy_hw
from tests.support import upsy_json
from upsy_hw import InputError, Press
from upsy_hw.audit.trials import ZERO, Trials, mean_score
from upsy_hw.cli.tasks import _as_typed
from upsy_hw.model.events import Reward, Show
from upsy_hw.tasks import load_task, series, task_classes
from upsy_hw.tasks.good_evil import Space, World
from upsy_hw.tasks.graphs import phrases
from upsy_hw.tasks.tape import Machine
from upsy_hw.tasks.universal import stratum_of


def draw(name, count, **settings):
    task = load_task(name, settings)
    return task, [task.sample(Random(seed)) for seed in range(count)]


def scores(trials):
    return np.array([trial.outcome.score for trial in trials])


def test_tasks_lists_every_class_with_settings_that_can_be_given_back():
    listed = upsy_json("tasks")
    assert {task["name"] for task in listed} == task_classes().keys()
    for task in listed:
        assert task["ability"] and load_task(task["name"], task["settings"])


@pytest.mark.parametrize("name", task_classes())
def test_the_listed_settings_can_be_typed_as_they_are_shown(name):
    task = load_task(name, {})
    assert load_task(name, {key: _as_typed(v) for key, v in task.settings().items()}) == task


UNBOUNDED = {"discrimination", "five-choice", "reaction", "schedule"}
"""Their difficulty has no top, or they have none."""
PROTOCOLS = {"bandit", "five-choice", "go-nogo", "schedule", "two-choice"}


@pytest.mark.parametrize("name", sorted(task_classes().keys() - {"reaction", "number"} - PROTOCOLS))
def test_a_box_is_never_dark_within_an_item(name):
    for trial in Trials(load_task(name, {}), items=30).of("random"):
        for frame in (entry for entry in trial.log if isinstance(entry, Show)):
            assert frame.pictures or any(map(any, frame.panels.values()))


@pytest.mark.parametrize("name", sorted(task_classes().keys() - UNBOUNDED))
def test_difficulty_keeps_to_its_range(name):
    task, items = draw(name, 100)
    low, high = task.difficulty_range()
    assert all(low <= task.difficulty(item) <= high for item in items)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("matching", {"longest_delay_s": 3000}),
        ("delayed-response", {"cue_s": 300}),
        ("cooperation", {"longest_delay_s": 130}),
        ("reversal", {"trials": 800}),
        ("maze", {"pause_s": 400}),
        ("good-evil", {"pause_s": 100}),
        ("universal", {"pause_s": 200}),
    ],
)
def test_the_default_time_limit_follows_settings_that_make_an_item_long(name, settings):
    result = upsy_hw.run(name, "ideal:latency_s=5", settings=settings, items=8, seed=1)
    assert not any(outcome.cut_off for outcome in result.outcomes)


def test_the_ideal_agent_catches_good_on_a_ring_wherever_they_start():
    trials = Trials(load_task("good-evil", {}), items=30)
    starts = [(good, evil) for good in range(6) for evil in range(6) if good != evil]
    trials.item = lambda index: Space(RING, (1,), 0, *starts[index])
    assert scores(trials.of("ideal")).min() > 0.4


def test_good_evil_gives_the_published_results():
    trials = Trials(load_task("good-evil", {}), items=400)
    learner = trials.of("q-learning")
    assert mean_score(learner).value == pytest.approx(0.26, abs=0.05)
    assert mean_score(trials.of("random")).value == pytest.approx(0, abs=0.03)
    complexity = [trial.outcome.difficulty for trial in learner]
    assert np.corrcoef(complexity, scores(learner))[0, 1] == pytest.approx(-0.45, abs=0.15)
    assert np.mean([len(trials.item(n).pattern) for n in range(400)]) == pytest.approx(5.7, abs=0.8)


def test_lempel_and_zivs_own_example_has_six_phrases():
    assert phrases([int(bit) for bit in "0001101001000101"]) == 6
    assert phrases([1] * 30) == 2


def test_good_and_evil_never_share_a_cell():
    trials = Trials(load_task("good-evil", {"noise": 0.3, "swaps": 0.1, "cells": 4}), items=30)
    frames = [e for trial in trials.of("random") for e in trial.log if isinstance(e, Show)]
    assert all(frame.panels["left"] != frame.panels["right"] for frame in frames)


RING = tuple((cell, (cell + 1) % 6) for cell in range(6))


def test_a_trail_halves_at_each_step_and_is_eaten_once():
    rules = load_task("good-evil", {"trails": True})
    world = World(rules, Space(RING, (1,), subject=5, good=0, evil=3), Random(0))
    assert [world.advance(cell, 1) for cell in (0, 0, 1)] == [0, 0, 0.25]
    assert world.advance(4, 1) == 1


def test_a_rival_in_the_cell_takes_half():
    space = Space(RING, (0,), subject=0, good=0, evil=3, rivals=((0, 0),))
    assert World(load_task("good-evil", {}), space, Random(0)).advance(0, 0) == 0.5


@pytest.mark.parametrize(
    ("program", "rewards", "stratum"),
    [
        (",.", [1, -2, 2], "immediate"),
        (",+.", [2, -1, -2], "immediate"),
        (",,.", [0, 1, -2], "delayed"),
        (".,", [0, 1, -2], "delayed"),
        (",[->+<]>.<", [1, -1, 1], "short"),  # The sum of all actions so far, wrapped.
        (",>+.<", [1, 2, -2], None),
    ],
)
def test_the_tape_machine_runs_programs_worked_out_on_paper(program, rewards, stratum):
    machine = Machine(program, Random(0))
    assert [machine.cycle(action)[0] for action in (1, -2, 2)] == rewards
    assert stratum_of(program, Random(0)) == stratum


def test_endless_programs_are_bounded_and_dropped_as_is_pure_noise():
    machine = Machine(",[>+<].", Random(0))
    assert machine.cycle(1) == (0, 0) and machine.overran
    assert stratum_of(",[>+<].", Random(0)) is None
    assert stratum_of(",%.", Random(0)) is None


def test_universal_has_both_signs_and_can_keep_to_a_stratum():
    assert {item.sign for item in draw("universal", 20)[1]} == {1, -1}
    assert {item.stratum for item in draw("universal", 10, stratum="delayed")[1]} == {"delayed"}


def test_delayed_rewards_put_the_three_learners_in_the_published_order():
    # Over all strata it takes the benchmark's 600 items to tell them apart.
    trials = Trials(load_task("universal", {"steps": 1000, "stratum": "delayed"}), items=30)
    q = "q-learning:alpha=0.5,gamma=0.6,epsilon=0.04,initial=0"
    means = [scores(trials.of(spec)).mean() for spec in ("frequency", q, f"{q},trace=0.5")]
    assert 0 < means[0] < means[1] < means[2]


def plain_run(first, body, terms):
    registers, at, printed, steps = list(first), 0, [], 0
    while len(printed) < terms:
        instruction, steps = body[steps % len(body)], steps + 1
        printed += [registers[at] % 8] * (instruction == ".")
        registers[at] += (instruction == "+") - (instruction == "-")
        at = (at + (instruction == ">")) % len(registers)
    return tuple(printed), steps


def test_the_series_machine_prints_its_documented_example():
    assert series.run((0, 7), ".+>.->", 6) == (0, 7, 1, 6, 2, 5)


def test_kt_and_answers_agree_with_trying_every_program():
    longest, by_series = 6, {}
    for registers in (1, 2, 3):
        for size in range(1, longest - registers + 1):
            for first in product(range(8), repeat=registers):
                for body in (body for body in product(".+->", repeat=size) if "." in body):
                    printed, steps = plain_run(first, body, 13)
                    found = (registers + size, registers + size + log2(steps), printed[-1])
                    by_series.setdefault(printed[:-1], []).append(found)
    checked = 0
    for item in draw("sequence", 150, shortest=4)[1]:
        programs = by_series.get(item.series, [])
        if programs and min(programs)[0] < longest:
            checked += 1
            assert item.kt == round(min(kt for _, kt, _ in programs), 1)
            rivals = {last for length, _, last in programs if length <= min(programs)[0] + 1}
            assert rivals == {item.answer}
    assert checked > 30


def test_a_series_with_two_readings_is_never_an_item():
    ambiguous = 0
    _, items = draw("sequence", 100, terms=8)
    for seed in range(300):
        random = Random(seed)
        first, body = random.choices(range(8), k=3), "." + "".join(random.choices(".+->", k=5))
        found = series.explanations(series.run(first, body, 8))
        shortest = min(program.length for program in found)
        ambiguous += len({p.next for p in found if p.length <= shortest + 1}) > 1
    assert ambiguous
    for item in items:
        found = series.explanations(item.series)
        shortest = min(program.length for program in found)
        assert {p.next for p in found if p.length <= shortest + 1} == {item.answer}


@pytest.mark.parametrize("name", ["sequence", "matching", "delayed-response", "maze"])
def test_remembering_items_gains_nothing(name):
    later = Trials(load_task(name, {}), items=500).of("rote")[250:]
    assert not mean_score(later).exceeds(ZERO)


def test_a_series_seldom_recurs_even_under_other_options():
    _, items = draw("sequence", 1000)
    assert len({item.series for item in items}) > 950


def test_the_same_memory_does_beat_a_class_with_few_items():
    later = Trials(load_task("number", {"m": 2, "n": 2}), items=500).of("rote")[250:]
    assert mean_score(later).value > 0.5


def test_a_perfect_subject_loses_one_trial_to_each_reversal():
    trials = Trials(load_task("reversal", {}), items=30)
    for number, trial in enumerate(trials.of("ideal")):
        item = trials.item(number)
        assert trial.outcome.score == pytest.approx(1 - 2 * (len(item.runs) - 1 + item.first) / 40)


def test_too_many_reversals_are_refused_with_the_fix():
    with pytest.raises(InputError, match="Raise trials"):
        load_task("reversal", {"reversals": 20})


def test_a_mazes_route_is_the_number_of_presses_needed():
    for trial in Trials(load_task("maze", {}), items=40).of("ideal"):
        prompts = [entry for entry in trial.log if isinstance(entry, Show) and entry.lit]
        assert len(prompts) == trial.outcome.difficulty


class Late:
    def act(self, seen):
        taut = [side for side in seen.lit if sum(seen.panels[side]) > 1]
        return Press(taut[0], 9) if taut else None


@pytest.mark.parametrize("partner", ["nothing", "one-side", Late()])
def test_no_one_is_rewarded_for_pulling_alone(partner):
    settings = {"delayed": "subject"}
    result = upsy_hw.run("cooperation", "ideal", partner=partner, settings=settings, items=5)
    assert [outcome.score for outcome in result.outcomes] == [0] * 5
    assert not any(isinstance(entry, Reward) for entry in result.entries())


def test_both_are_rewarded_for_pulling_together():
    result = upsy_hw.run("cooperation", "ideal:latency_s=2", items=6)
    assert Counter(e.seat for e in result.entries() if isinstance(e, Reward)) == {0: 6, 1: 6}


@pytest.mark.parametrize("control", ["area", "density", "spread", "all"])
def test_a_controlled_cue_picks_the_larger_number_half_the_time(control):
    task, items = draw("number", 300, control=control, ties=False)
    agreements = Counter()
    for item in items:
        seen = []
        for lights in (item.left, item.right):
            image = np.reshape(lights, (8, 8))
            dots, spread = (
                ndimage.label(image, np.ones((3, 3)))[1],
                image[*ndimage.find_objects(image)[0]].size,
            )
            seen.append(
                {"dots": dots, "area": image.sum(), "spread": spread, "density": dots / spread}
            )
        logged = task.parameters(item)
        assert (logged["left"], logged["right"]) == (seen[0]["dots"], seen[1]["dots"])
        for cue in ("area", "density", "spread"):
            assert logged[f"left_{cue}"] == seen[0][cue]
            agreements[cue] += (seen[0][cue] > seen[1][cue]) == (logged["left"] > logged["right"])
    for cue in agreements if control == "all" else [control]:
        assert agreements[cue] / len(items) == pytest.approx(0.5, abs=0.09)


def test_a_control_refuses_what_it_cannot_draw():
    with pytest.raises(InputError, match="Drop m, n and draw"):
        load_task("number", {"control": "area", "m": 64})
    with pytest.raises(InputError, match="counts of 3 to 8"):
        load_task("number", {"control": "area"}).item_from({"left": 1, "right": 9}, Random(0))
