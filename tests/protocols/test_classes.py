"""What each protocol does with a subject whose every act is known."""

from itertools import groupby
from random import Random

import numpy as np
import pytest

import upsy_hw
from tests.protocols.scripts import Script, logged, noted, played
from upsy_hw import InputError, Observation, Press, Tone
from upsy_hw.model.events import Play, Pulse, Reward, Started
from upsy_hw.model.record import ItemStarted
from upsy_hw.model.time import to_s
from upsy_hw.tasks import load_task


def values(session, *names):
    estimates = session.summary()["estimates"]
    return pytest.approx([estimates[name]["value"] for name in names])


def ends_s(session):
    return pytest.approx([to_s(outcome.time_ns) for outcome in session.outcomes])


class TestGoNogo:
    @pytest.mark.parametrize(
        ("go", "licks", "outcome", "score", "rewards", "seconds"),
        [
            (1, True, "hit", 1, 1, 1),
            (1, False, "miss", -1, 0, 2),
            (0, True, "false_alarm", -1, 0, 6),
            (0, False, "correct_rejection", 1, 0, 2),
        ],
    )
    def test_each_outcome_is_an_answer(self, go, licks, outcome, score, rewards, seconds):
        script = Script(*[Press("lick", 1)] * licks)
        session = played("go-nogo", script, settings={"go_share": go, "quiet_s": 0})
        (item,) = session.outcomes
        assert (item.status, item.notes["outcome"]) == ("answered", outcome)
        assert (item.score, item.rewards, to_s(item.time_ns)) == (score, rewards, seconds)

    def test_a_lick_puts_the_tone_off(self):
        licks = [Press("lick", at_s) for at_s in np.arange(0.5, 9, 0.5).tolist()]
        (started,) = logged(played("go-nogo", Script(*licks)), Started)
        assert 9.5 <= to_s(started.time_ns) <= 10.5

    def test_an_item_with_no_tone_is_neither_a_miss_nor_a_rejection(self):
        (item,) = played("go-nogo", "fast").outcomes
        assert not item.scored and "outcome" not in item.notes

    def test_licking_at_everything_scores_nothing_even_if_most_tones_say_go(self):
        session = played("go-nogo", "one-side", 50, settings={"go_share": 0.8})
        assert values(session, "score") == [0]


class TestFiveChoice:
    def test_its_figures_are_counted_as_labs_count_them(self):
        task = load_task("five-choice", {})
        holes = [i.content["hole"] for i in logged(played(task, "ideal", 4), ItemStarted)]
        wrong = "hole1" if holes[2] != "hole1" else "hole2"
        acts = [
            *[("magazine", 1), ("hole2", 3)],
            *[("magazine", 20), (holes[1], 26), ("hole1", 26.5), ("hole4", 27), ("magazine", 28)],
            *[("magazine", 40), (wrong, 45.2)],
            ("magazine", 60),
        ]
        session = played(task, Script(*(Press(*act) for act in acts)), 4)
        assert noted(session, "outcome") == ["premature", "correct", "incorrect", "omission"]
        assert [item.score for item in session.outcomes if item.scored] == [1, -0.25, 0]
        assert ends_s(session) == [8, 28, 50.2, 75.5]
        assert values(session, "accuracy", "omissions", "premature") == [1 / 2, 1 / 3, 1 / 4]
        assert values(session, "perseverative_pokes") == [2]

    def test_its_latencies_are_those_of_the_subject(self):
        session = played("five-choice", "ideal:latency_s=0.7", 10)
        assert values(session, "correct_latency_s", "collection_latency_s") == [0.7, 0.7]

    def test_a_glancer_sees_as_many_flashes_as_its_rate_gives(self):
        session = played("five-choice", "limited", 500, settings={"flash_s": 0.25})
        seen = 1 - np.exp(-3 * 0.25)
        share = np.mean([item.score > 0 for item in session.outcomes])
        assert share == pytest.approx(seen + (1 - seen) / 5, abs=0.06)


class TestTwoChoice:
    def test_leaving_early_ends_the_tone_and_the_laser_and_is_not_scored(self):
        script = Script(Press("middle", 1, hold_s=0.25))
        session = played("two-choice", script, settings={"laser_share": 1})
        assert noted(session, "outcome") == ["abort"] and not session.outcomes[0].scored
        assert [train.pulses for train in logged(session, Pulse)] == [6, 0]
        assert [play.sound is None for play in logged(session, Play)] == [False, True]
        assert ends_s(session) == [4.25]

    def test_a_choice_has_its_movement_time_and_pays_at_its_own_valve(self):
        side = played("two-choice", "ideal").outcomes[0].action
        script = Script(Press("middle", 1, hold_s=0.6), Press(side, 2, hold_s=1.5))
        session = played("two-choice", script)
        assert noted(session, "movement_s") == [pytest.approx(0.4)]
        assert noted(session, "drink_s") == [1.5]
        assert [reward.at for reward in logged(session, Reward)] == [side]

    def test_no_laser_is_needed_or_fired_unless_asked_for(self):
        assert not load_task("two-choice", {}).needs().outputs
        session = played("two-choice", "ideal", 200, settings={"laser_share": 0.25})
        with_laser = [item.item for item in session.outcomes if item.parameters["laser"]]
        assert [train.item for train in logged(session, Pulse)] == with_laser
        assert 30 < len(with_laser) < 70


class TestSchedule:
    def test_a_progressive_ratio_follows_its_series_and_ends_at_the_breakpoint(self):
        presses = Script(*(Press("left", 3.0 * n) for n in range(1, 110)))
        session = played("schedule", presses, 50, settings={"kind": "progressive-ratio"})
        assert noted(session, "ratio") == [1, 2, 4, 6, 9, 12, 15, 20, 25, 32]
        assert noted(session, "presses")[-1] == 109 - 94
        assert (session.end.ended, session.end.reason) == ("task", "breakpoint")
        assert values(session, "breakpoint") == [25]
        assert session.summary()["estimates"]["score"] is None

    def test_a_subject_that_never_presses_has_a_breakpoint_of_0(self):
        session = played("schedule", "nothing", 50, settings={"kind": "progressive-ratio"})
        assert values(session, "breakpoint") == [0]

    def test_an_interval_pays_the_first_press_after_it(self):
        presses = Script(*(Press("left", at_s) for at_s in (5, 29.9, 41, 50)))
        session = played("schedule", presses, settings={"kind": "fixed-interval"})
        assert (ends_s(session), noted(session, "presses")) == ([41], [3])

    @pytest.mark.parametrize(
        ("kind", "part", "mean"),
        [("variable-ratio", "presses", 10), ("variable-interval", "interval_s", 30)],
    )
    def test_a_variable_schedule_has_its_mean(self, kind, part, mean):
        task, random = load_task("schedule", {"kind": kind, "ratio": 10}), Random(1)
        drawn = [getattr(task.sample(random), part) for _ in range(20_000)]
        assert np.mean(drawn) == pytest.approx(mean, rel=0.02) and np.std(drawn) > mean / 2

    def test_the_session_ends_on_time_with_every_press_in_its_rate(self):
        presses = Script(*(Press("left", n + 0.5) for n in range(200)))
        session = played("schedule", presses, None, minutes=2, settings={"ratio": 1000})
        assert ends_s(session) == [120]
        assert session.summary()["estimates"]["presses_per_min"]["value"] == pytest.approx(60, 0.02)

    def test_a_subject_that_takes_no_time_cannot_stop_the_clock(self):
        settings = {"kind": "fixed-interval", "interval_s": 2}
        assert noted(played("schedule", "random:latency_s=0", settings=settings), "earned") == [
            True
        ]


class TestBandit:
    def test_its_blocks_swap_and_each_side_pays_as_often_as_it_should(self):
        session = played("bandit", "random", 1500)
        blocks = [len(list(run)) for _, run in groupby(noted(session, "p_left"))][:-1]
        assert min(blocks) >= 20 and max(blocks) <= 40 and len(set(blocks)) > 10
        for score, chance in ((1, 0.8), (-1, 0.2)):
            rewards = [item.rewards for item in session.outcomes if item.score == score]
            assert np.mean(rewards) == pytest.approx(chance, abs=0.04)

    def test_the_ideal_agent_beats_the_learners(self):
        def score(agent):
            return np.mean([item.score for item in played("bandit", agent, 600).outcomes])

        assert score("ideal") > max(score("softmax"), score("win-stay:carry=true")) > 0.2


@pytest.mark.parametrize(
    ("name", "settings", "changes"),
    [
        ("go-nogo", {}, {"go_share": 0.3, "nogo_hz": 7000, "window_s": 1, "timeout_s": 9}),
        ("five-choice", {}, {"flash_s": 2, "levels": 3, "wait_s": 7, "timeout_s": 0}),
        ("two-choice", {"laser_share": 0}, {"cue_s": 0.5, "levels": 2, "laser_share": 0.5}),
        ("schedule", {}, {"ratio": 3, "kind": "variable-ratio", "interval_s": 5}),
        ("bandit", {}, {"p_better": 0.7, "p_worse": 0.1, "longest_block": 50}),
    ],
)
def test_what_labs_change_can_be_changed_live(name, settings, changes):
    changes |= {"reward": 2}
    session = played(name, "ideal", 12, settings=settings, then_set=changes)
    assert session.outcomes[-1].changed == changes
    assert {item.rewards for item in session.outcomes[1:]} - {0} == {2}


@pytest.mark.parametrize(
    ("name", "agent", "settings", "message"),
    [
        ("go-nogo", "ideal", {"nogo_hz": 6000}, "Let them differ"),
        ("go-nogo", "ideal", {"go_hz": 8}, "go_hz"),
        ("bandit", "ideal", {"p_worse": 0.9}, "above p_better"),
        ("bandit", "ideal", {"shortest_block": 50}, "above longest_block"),
        ("schedule", "ideal", {"kind": "FR"}, "Choose from: fixed-ratio"),
        ("two-choice", "ideal", {"laser_share": 25}, "laser_share"),
        ("two-choice", "detector", {}, "two-choice is not one"),
        ("two-choice", "psychometric:lapse_left=0.6,lapse_right=0.6", {}, "more than 1"),
    ],
)
def test_a_slip_is_refused(name, agent, settings, message):
    with pytest.raises(InputError, match=message):
        upsy_hw.run(name, agent, settings=settings)


@pytest.mark.parametrize(
    ("name", "agent", "truth"),
    [
        ("go-nogo", "detector", {"d_prime": 1.5, "c": -0.4}),
        ("two-choice", "psychometric", {"bias": 0.1, "sigma": 0.25, "lapse_left": 0.15}),
        ("bandit", "softmax", {"learning_rate": 0.4, "inverse_temperature": 4}),
    ],
)
def test_known_parameters_are_recovered_through_the_class(name, agent, truth):
    spec = f"{agent}:" + ",".join(f"{key}={value}" for key, value in truth.items())
    session = upsy_hw.run(name, spec, items=2000, seed=1)
    estimates = upsy_hw.measure(session).to_dict()["estimates"]
    for key, value in truth.items():
        assert estimates[key]["low"] < value < estimates[key]["high"], key
        assert estimates[key]["high"] - estimates[key]["low"] < abs(value), key


@pytest.mark.parametrize(("agent", "anticipated"), [("ideal", 0), ("ideal:latency_s=0.05", 3)])
def test_a_reaction_that_is_too_quick_is_counted_apart_and_earns_nothing(agent, anticipated):
    session = played("reaction", agent, 3)
    assert session.summary()["anticipated"] == anticipated
    assert [item.rewards > 0 for item in session.outcomes] == [not anticipated] * 3
    assert [item.scored for item in session.outcomes] == [not anticipated] * 3


def test_a_slow_body_is_asked_for_one_lick_though_the_tone_ends_on_its_way():
    licker = load_task("go-nogo", {}).ideal(0.1)
    assert licker.act(Observation(1, {}, (), sounds=(Tone(6000),))).button == "lick"
    assert licker.act(Observation(1.8, {}, ())) is None


def test_one_anticipation_leaves_the_other_reactions_of_its_item_standing():
    class JumpyOnce:
        latency_s = 0.03

        def act(self, seen):
            if not seen.lit:
                return None
            latency_s, self.latency_s = self.latency_s, 0.25
            return upsy_hw.Press("middle", latency_s)

    session = upsy_hw.run("reaction", JumpyOnce(), items=1, seed=1, time_scale=3)
    (item,), summary = session.outcomes, session.summary()
    assert item.scored and set(item.latencies_ns) == {250_000_000}
    assert summary["estimates"]["anticipations"]["value"] == 1
