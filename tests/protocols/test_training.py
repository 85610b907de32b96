from pathlib import Path

import pytest
from scipy.stats import norm

import upsy_hw
from upsy_hw import InputError
from upsy_hw.lab.subjects.tally import Tally
from upsy_hw.lab.training.criterion import Criterion
from upsy_hw.lab.training.schedule import load_schedule
from upsy_hw.session.replay import replay

SCHEDULES = {
    "go-nogo": ("ports", "one-side:latency_s=0.3", 5),
    "five-choice": ("five", "random", 8),
    "two-choice": ("ports", "random", 6),
    "bandit": ("ports", "random", 5),
    "progressive-ratio": ("ports", "nothing", 6),
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_an_able_subject_goes_through_every_stage_and_another_does_not(name):
    (rig, unable, days), schedule = SCHEDULES[name], load_schedule(Path(name))

    def stages(agent, subject):
        options = {"subject": subject, "schedule": name, "rig": rig}
        sessions = [upsy_hw.run(schedule.task, agent, seed=day, **options) for day in range(days)]
        assert replay(sessions[0]).passed
        return list(dict.fromkeys(s.manifest.origin["schedule"]["stage"] for s in sessions))

    assert stages("ideal:latency_s=0.5", "able") == [stage.name for stage in schedule.stage]
    assert schedule.stage[-1].name not in stages(unable, "unable")


def tally_of(task, agent, **options):
    tally, session = Tally(), upsy_hw.run(task, agent, seed=1, **options)
    for outcome in session.outcomes:
        tally.add(outcome)
    return tally, [outcome.notes.get("outcome") for outcome in session.outcomes].count


def assert_reached(tally, name, value):
    for bound, falls_short in ((value - 1e-6, False), (value + 1e-6, True)):
        assert Criterion(**{name: bound}).shortfalls([tally]) == [falls_short], name


def test_d_prime_is_that_of_the_four_outcomes():
    tally, count = tally_of("go-nogo", "detector:c=0.5", items=200)
    hits = (count("hit") + 0.5) / (count("hit") + count("miss") + 1)
    alarms = (count("false_alarm") + 0.5) / (count("false_alarm") + count("correct_rejection") + 1)
    assert_reached(tally, "d_prime", norm.ppf(hits) - norm.ppf(alarms))
    assert_reached(tally, "rewards", count("hit"))


def test_aborts_lower_the_share_completed_but_not_the_accuracy():
    tally, count = tally_of("two-choice", "random", items=100)
    assert count("abort") > 5
    assert_reached(tally, "completed", 1 - count("abort") / 100)
    assert_reached(tally, "accuracy", count("correct") / (count("correct") + count("incorrect")))


def schedule_of(task, stage):
    Path("own.toml").write_text(f'task = "{task}"\n[[stage]]\nname = "only"\n{stage}')
    return "own.toml"


@pytest.mark.parametrize(
    ("task", "stage", "message"),
    [
        ("number", "up = { d_prime = 1 }", "no signal to detect"),
        ("schedule", "up = { correct = 0.8 }", "Use `rewards`"),
        ("two-choice", "max_difficulty = 2", "2 or more. Lower"),
    ],
)
def test_what_no_subject_could_reach_is_refused(task, stage, message):
    with pytest.raises(InputError, match=message):
        load_schedule(Path(schedule_of(task, stage)))


def test_easy_items_are_the_strong_cues_where_higher_is_easier():
    schedule = schedule_of("two-choice", "max_difficulty = 0.5")
    session = upsy_hw.run("two-choice", "ideal", subject="pip", schedule=schedule, items=40, seed=1)
    assert {outcome.difficulty for outcome in session.outcomes} == {0.5, 1}
