"""The engine's rules of time, held against sources that say exactly what happened when."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import upsy_hw
from upsy_hw import Needs, Press, TaskClass
from upsy_hw.config.options import Options
from upsy_hw.engine.context import TaskContext
from upsy_hw.engine.control import Control
from upsy_hw.engine.episode import Episode
from upsy_hw.engine.gate import RewardGate
from upsy_hw.engine.runner import EpisodeRunner
from upsy_hw.model.adapter import Source
from upsy_hw.model.events import Fault, Note, Onset, Paid, Pressed, Reached, Reward, Show
from upsy_hw.model.record import ItemStarted, OperatorAct
from upsy_hw.model.supervisor import Supervisor
from upsy_hw.session.replay import replay
from upsy_hw.session.resolve import resolve
from upsy_hw.session.run import run_session
from upsy_hw.tasks import load_task
from upsy_hw.tasks.number import Panels
from upsy_hw.tasks.reaction import Signals
from upsy_hw.testing.probes import Counter, entries

S = 10**9
LEFT_IS_FULLER = Panels((1, 1), (1, 0))


class Scripted:
    source = Source("wall", "senses")

    def __init__(self, *answers):
        self.answers = list(answers)

    def step(self, commands, until_ns):
        return self.answers.pop(0)


def runner_for(*answers):
    log = []
    control = Control(log.append)
    context = TaskContext(load_task("number", {}), seed=0)
    return EpisodeRunner(Scripted(*answers), context, control, RewardGate(control, [None])), log


def test_a_press_made_in_time_counts_though_it_is_reported_after_the_deadline():
    runner, _ = runner_for([Onset(5, 0)], [], [], [Pressed(S - 1, "left"), Reached(3 * S)])
    outcome = runner.play(0, LEFT_IS_FULLER, S)
    assert (outcome.score, outcome.latency_ns, outcome.cut_off) == (1, S - 6, False)


def test_a_press_after_the_deadline_is_logged_but_is_no_answer():
    runner, log = runner_for([Onset(5, 0), Pressed(S + 1, "left")], [Reached(2 * S)])
    outcome = runner.play(0, LEFT_IS_FULLER, S)
    runner.rest(2 * S)
    assert (outcome.status, outcome.time_ns, outcome.cut_off) == ("unanswered", S, True)
    assert Pressed(S + 1, "left") in log


def test_a_press_before_the_onset_is_no_answer_to_that_frame():
    runner, _ = runner_for([Pressed(1, "left")], [Onset(2, 0), Pressed(9, "right")])
    outcome = runner.play(0, LEFT_IS_FULLER, S)
    assert (outcome.action, outcome.latency_ns, outcome.score) == ("right", 7, -1)


def test_a_fault_voids_the_item_and_the_gap_lasts_until_recovery():
    runner, _ = runner_for([Onset(0, 0), Fault(S, "cable")], [], [], [Reached(9 * S)])
    assert runner.play(0, LEFT_IS_FULLER, 5 * S).status == "void"
    runner.rest(2 * S)
    assert runner.now_ns == 9 * S


def test_a_reward_that_is_never_reported_is_recorded_as_unknown():
    runner, log = runner_for([Onset(0, 0), Pressed(1, "left")], [Reached(S)], [Reached(999 * S)])
    runner.play(0, LEFT_IS_FULLER, S)
    runner.rest(S)
    assert Paid(999 * S, 0, "unknown") in log


def test_a_stop_does_not_wait_on_a_reward_from_a_source_that_is_down():
    runner, log = runner_for([Onset(0, 0), Pressed(1, "left")], [Fault(2, "cable")], [])
    runner.play(0, LEFT_IS_FULLER, S)
    runner._control.supervisors = [Operator({1: "stop"})]
    runner.rest(S)
    assert [(e.time_ns, e.fate) for e in log if isinstance(e, Paid)] == [(2, "unknown")]


@given(limit_ns=st.integers(1, 40 * S), presses=st.lists(st.integers(0, 40 * S), max_size=30))
def test_reaction_has_a_bounded_score_wherever_it_is_cut_off(limit_ns, presses):
    episode = Episode(
        TaskContext(load_task("reaction", {}), 0), ItemStarted(0, 0, Signals(3), limit_ns)
    )
    presses, now_ns, commands = sorted(presses), 0, episode.start()
    while not episode.done:
        for command in commands:
            if isinstance(command, Show):
                episode.step(Onset(now_ns, command.frame))
        in_time = presses and presses[0] <= episode.deadline_ns
        event = Pressed(presses.pop(0), "middle") if in_time else Reached(episode.deadline_ns)
        now_ns, commands = event.time_ns, episode.step(event)
    outcome = episode.outcome()
    assert outcome.time_ns == limit_ns
    assert -5 <= outcome.score <= 5


def test_an_item_depends_on_the_seed_and_its_number_alone():
    first, second = (upsy_hw.run("number", a, seed=3, items=20) for a in ("random", "ideal"))
    assert [o.parameters for o in first.outcomes] == [o.parameters for o in second.outcomes]


@pytest.mark.parametrize("task", ["number", "reaction"])
def test_direct_and_zmq_write_the_same_log(task):
    direct, bus = (upsy_hw.run(task, "random", via=v, seed=3, items=5) for v in ("direct", "zmq"))
    assert list(direct.entries()) == list(bus.entries())


def test_time_scale_stretches_a_task_and_leaves_its_score():
    fast = upsy_hw.run("reaction", "ideal:latency_s=1", seed=1, items=3)
    slow = upsy_hw.run("reaction", "ideal:latency_s=100", seed=1, items=3, time_scale=100)
    assert [o.score for o in slow.outcomes] == pytest.approx([o.score for o in fast.outcomes])
    assert slow.end.time_ns == 100 * fast.end.time_ns
    assert replay(slow).passed


def test_minutes_that_could_never_pass_end_the_session():
    endless = upsy_hw.run("number", "ideal", minutes=1, gap_s=0).end
    assert endless.ended == "fault" and "took no time" in endless.reason
    assert upsy_hw.run("number", "ideal", minutes=1, gap_s=0, items=1500).end.ended == "items"


def test_minutes_shorten_a_timed_item_and_let_any_other_finish():
    timed = upsy_hw.run("reaction", "ideal", minutes=1.5)
    assert (timed.end.ended, [o.time_ns / S for o in timed.outcomes]) == ("minutes", [60, 90])
    untimed = upsy_hw.run("number", "ideal:latency_s=25", minutes=1)
    assert [o.status for o in untimed.outcomes] == ["answered"] * 3


def test_an_agent_that_always_presses_at_once_does_not_stop_the_clock():
    class Hammer:
        def act(self, seen):
            return Press("left")

    assert upsy_hw.run("number", Hammer(), items=3).end.time_ns == 6 * S


def test_rewards_are_rounded_to_a_rig_once_with_a_warning_and_are_exact_without():
    exact, rounded = (
        upsy_hw.run("reaction", "ideal:latency_s=0.6", seed=1, items=1, rig=rig)
        for rig in (None, "bench")
    )
    assert {round(reward.amount, 6) for reward in entries(exact, Reward)} == {2.2}
    assert {reward.amount for reward in entries(rounded, Reward)} == {2}
    assert [note.topic for note in entries(rounded, Note)] == ["warning"]
    assert exact.outcomes[0].score == rounded.outcomes[0].score


class Operator(Supervisor):
    def __init__(self, acts=(), most=float("inf")):
        self.acts, self.most, self.given, self.calls = dict(acts), most, 0, 0

    def watch(self, entry):
        self.given += entry.amount if isinstance(entry, Reward) else 0

    def intervene(self, time_ns):
        self.calls += 1
        act = self.acts.get(self.calls)
        return [OperatorAct(time_ns, act, amount=1)] if act else []

    def forbids(self, amount, seat, at=""):
        return "Enough." if self.given + amount > self.most else None


def test_a_limit_holds_back_the_reward_that_would_pass_it():
    options = Options(task="number", agent=Counter(), settings={"ties": False})
    record = run_session(resolve(options), [Operator(most=2)])
    assert (record.end.ended, record.end.reason) == ("welfare", "Enough.")
    assert [paid.fate for paid in entries(record, Paid)] == ["paid"] * 2


def test_a_pause_voids_the_running_item_which_is_made_up_for():
    options = Options(task="reaction", agent="ideal", items=2, seed=1)
    record = run_session(resolve(options), [Operator({3: "pause", 6: "resume"})])
    assert [outcome.status for outcome in record.outcomes] == ["void", "answered", "answered"]
    assert [act.act for act in entries(record, OperatorAct)] == ["pause", "resume"]
    assert replay(record).passed


class Duet(TaskClass, frozen=True):
    name = "duet"
    item_type = int

    def needs(self):
        return Needs(buttons=("middle",), seats=2)

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for seat in (0, 1):
            await stage.show(buttons=["middle"], seat=seat)
        first, second = await stage.press("middle"), await stage.press("middle")
        stage.score = (second.time_s - first.time_s) * (1 if first.seat else -1)
        await stage.reward(1, seat=first.seat)


def test_two_seats_presses_come_in_the_order_of_their_stamps_even_within_one_slice():
    quick, slow = (load_task("reaction", {}).ideal(latency_s) for latency_s in (0.503, 0.507))
    record = upsy_hw.run(Duet(), slow, partner=quick, partner_via="zmq", items=3)
    assert [outcome.score for outcome in record.outcomes] == pytest.approx([0.004] * 3)
    assert [(paid.seat, paid.fate) for paid in entries(record, Paid)] == [(1, "paid")] * 3
    assert replay(record, Duet()).passed
