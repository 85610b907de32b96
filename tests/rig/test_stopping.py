"""Whatever stops a session stops its rewards at the pins, and the record says what came out."""

import signal
from pathlib import Path
from unittest import mock

import pytest

import upsy_hw
from harness.emulated_rig import MS, SPARE_PIN, EmulatedRig, S, edited_rig, levels
from harness.operators import Operator, run_with
from upsy_hw import Needs, TaskClass
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.model.events import Note, Paid, Reward
from upsy_hw.records.folder import Record
from upsy_hw.session.replay import replay
from upsy_hw.tasks import load_task
from upsy_hw.testing.probes import Counter, Idler, entries

PROMISE_NS = 300 * MS
SLOW_VALVE = {"pulse_ms": 200, "gap_ms": 100}


class Lavish(TaskClass, frozen=True):
    """Queues far more than a slow valve and a long tone can give meanwhile."""

    name = "lavish"
    item_type = int

    amounts: tuple[float, ...] = (9, -9, 8, 7)
    pause_s: float = 0.1
    then_s: float = 0.0
    fails: bool = False
    seats: int = 1

    def needs(self):
        return Needs(buttons=("left",), penalties=True, seats=self.seats)

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for amount in self.amounts:
            if self.pause_s:
                await stage.wait(self.pause_s)
            for seat in range(self.seats):
                await stage.reward(amount, seat)
        await stage.wait(self.then_s)
        assert not self.fails


def slow_rig(**dispenser):
    return edited_rig(
        "bench", dispenser=SLOW_VALVE | dispenser, outputs={"tone": {"pulse_ms": 900}}
    )


def session(emulated, task, *orders, **options):
    usual = {"via": "serial", "rig": emulated.rig_name, "no_limits": True, "out": Path("s")}
    with mock.patch("upsy_hw.adapters.connect", return_value=emulated.adapter):
        return run_with(Operator(*orders), task, seed=1, **usual | options)


def pin_time_ns(record, time_s, seat=0):
    link = next(n for n in entries(record, Note) if (n.topic, n.seat) == ("link", seat))
    return round((link.data["host_time_s"] + time_s) * S) - link.time_ns


def given(record, sign=1, seat=0):
    """What the record says came out. Each reward must have one fate, and a known one."""
    rewards, fates = {r.id: r for r in entries(record, Reward)}, entries(record, Paid)
    assert sorted(paid.id for paid in fates) == list(rewards)
    assert "unknown" not in {paid.fate for paid in fates}
    amounts = [
        rewards[p.id].amount if p.fate == "paid" else p.given for p in fates if p.seat == seat
    ]
    return sum(abs(amount) for amount in amounts if amount * sign > 0)


def assert_cut_at(time_s, record, pins, seat=0):
    cut_ns = pin_time_ns(record, time_s, seat)
    edges = [edge for edge in pins if edge[1] in ("reward", "tone")]
    assert not levels(edges)
    assert cut_ns - 150 * MS < edges[-1][0] < cut_ns + PROMISE_NS
    assert given(record, seat=seat) == sum(edge[1:] == ("reward", 1) for edge in edges) > 0
    assert all(paid.reason for paid in entries(record, Paid) if paid.fate == "refused")


def read_pins(path):
    rows = [line.split(",") for line in Path(path).read_text().splitlines()]
    return [(round(float(time_s) * S), channel, int(level)) for time_s, channel, level in rows]


def alerts(record, topic="alert"):
    return [note.data["text"] for note in entries(record, Note) if note.topic == topic]


@pytest.mark.parametrize("then_s", [0, 20], ids=["in the gap", "in the item"])
@pytest.mark.parametrize(
    ("orders", "limits", "ended"),
    [
        ([(1.5, "stop")], {}, "stopped"),
        ([(1.5, "pause"), (2.2, "stop")], {}, "stopped"),
        ([], {"minutes": 1.5 / 60}, "welfare"),
        ([], {"idle_minutes": 1.5 / 60}, "welfare"),
    ],
    ids=["stop", "pause", "time limit", "idle limit"],
)
def test_rewards_and_penalties_end_with_the_session(orders, limits, ended, then_s):
    rex = add_subject("rex", {"limits": {"unit": "pulses", "reward_per_day": 99, **limits}})
    emulated, task = EmulatedRig(slow_rig()), Lavish(then_s=then_s)
    record = session(emulated, task, *orders, subject="rex", no_limits=False)
    assert record.end.ended == ended
    assert_cut_at(1.5, record, emulated.pins)
    assert overview(rex)["reward_today"] == {"pulses": len(emulated.edges("reward"))}
    assert given(record, -1) == pytest.approx(sum(emulated.widths("tone")) / (900 * MS), abs=0.01)
    assert not alerts(record) and replay(record, task).passed


def test_ctrl_c_ends_them():
    emulated = EmulatedRig(slow_rig())
    with pytest.raises(KeyboardInterrupt):
        session(emulated, Lavish(), (1.5, lambda: signal.raise_signal(signal.SIGINT)))
    assert_cut_at(1.5, Record(Path("s")), emulated.pins)


def test_a_fault_of_the_task_ends_them():
    emulated = EmulatedRig(slow_rig())
    record = session(emulated, Lavish(then_s=1.1, fails=True))
    assert record.end.ended == "fault"
    assert_cut_at(1.5, record, emulated.pins)


def test_none_is_kept_for_when_a_frozen_host_wakes():
    emulated = EmulatedRig(slow_rig())
    orders = (0.75, lambda: emulated.freeze(3)), (9, "stop")
    record = session(emulated, Lavish(then_s=20), *orders, gap_s=20)
    assert_cut_at(1.5, record, emulated.pins)


def test_none_is_kept_for_a_board_that_is_away():
    emulated = EmulatedRig(slow_rig())
    emulated.later(S, setattr, emulated.port, "plugged", False)
    emulated.later(4 * S, setattr, emulated.port, "plugged", True)

    class Impatient(Operator):
        def intervene(self, time_ns):
            if not emulated.port.plugged:
                self.orders.appendleft((0, "reward", 1))
            return super().intervene(time_ns)

    with mock.patch("upsy_hw.adapters.connect", return_value=emulated.adapter):
        options = {"via": "serial", "rig": emulated.rig_name, "no_limits": True, "gap_s": 20}
        record = run_with(Impatient((9, "stop")), Lavish(), **options)
    assert max(emulated.edges("reward")) < 2 * S
    by_hand = {reward.id for reward in entries(record, Reward) if reward.by == "operator"}
    reasons = [paid.reason for paid in entries(record, Paid) if paid.id in by_hand]
    assert set(reasons) == {"The link to the rig is down."}


@pytest.mark.parametrize("seats", [1, 2])
def test_a_stop_reaches_emulated_boards_in_processes_of_their_own(seats):
    options = {"agent": Idler(), "via": "emulator:pins=0.csv", "rig": slow_rig()}
    if seats == 2:
        options |= {"partner": Idler(), "partner_via": "emulator:pins=1.csv"}
        options |= {"partner_rig": options["rig"], "adviser": Idler()}
    record = run_with(Operator((1.5, "stop")), Lavish(seats=seats), **options)
    for seat in range(seats):
        assert_cut_at(1.5, record, read_pins(f"{seat}.csv"), seat)


def test_a_hopper_that_is_cut_short_counts_by_its_time():
    rex = add_subject("rex", {"limits": {"unit": "s", "reward_per_day": 99}})
    emulated = EmulatedRig(slow_rig(kind="hopper", pulse_ms=8000))
    session(emulated, Lavish(amounts=(1,)), (2, "stop"), subject="rex")
    (open_ns,) = emulated.widths("reward")
    assert open_ns < 2.2 * S
    assert overview(rex)["reward_today"] == {"s": pytest.approx(open_ns / S, abs=0.001)}


def test_a_session_goes_on_after_a_pause_in_which_the_operator_may_reward():
    emulated = EmulatedRig(slow_rig())
    orders = (1, "pause"), (1, "reward", 2), (1.8, "resume")
    record = session(emulated, Lavish(amounts=(9,)), *orders, items=2, gap_s=0)
    assert [(p.fate, p.given) for p in entries(record, Paid)][1:] == [("paid", 0)] * 2
    assert 2 + 9 < given(record) == len(emulated.edges("reward")) < 2 + 9 + 5


@pytest.mark.parametrize(
    ("options", "ration", "ended"),
    [({"items": 1}, 99, "items"), ({"minutes": 0.001}, 99, "minutes"), ({}, 17, "welfare")],
)
def test_a_last_reward_that_fits_is_given_whole(options, ration, ended):
    add_subject("rex", {"limits": {"unit": "pulses", "reward_per_session": ration}})
    emulated = EmulatedRig(slow_rig())
    task = Lavish(amounts=(9, 8, 7) if ended == "welfare" else (9, 8))
    record = session(emulated, task, subject="rex", gap_s=0, **options)
    assert record.end.ended == ended
    assert emulated.widths("reward") == [pytest.approx(200 * MS, abs=MS)] * 17


def test_an_operators_refused_reward_is_recorded_as_that_and_the_session_goes_on():
    rex = add_subject("rex", {"limits": {"unit": "pulses", "reward_per_day": 4}})
    emulated = EmulatedRig(slow_rig(max_reward=6), Counter())
    orders = [(0.1, "reward", amount) for amount in (5, 0.2, 7, 1)]
    record = session(emulated, "number", *orders, subject="rex", items=2, settings={"ties": False})
    assert record.end.ended == "items"
    assert [reward.by for reward in entries(record, Reward)] == ["operator"] * 4 + ["task"] * 2
    assert [paid.reason for paid in entries(record, Paid) if paid.fate == "refused"] == [
        "rex has had 0 of 4 pulses today.",
        "The rig's smallest reward is 1.",
        "The rig's max_reward is 6.",
    ]
    assert overview(rex)["reward_today"]["pulses"] == len(emulated.edges("reward")) == 3


@pytest.mark.parametrize(
    ("dispenser", "amounts", "pulses"),
    [
        ({}, (180,), 10),
        ({}, (1,) * 180, 10),
        ({}, (1e308,), 10),
        ({"max_reward": 2.6, "pulses_per_reward": 4}, (3,), 10),
        ({"max_reward": 40}, (180,), 40),
    ],
)
def test_a_reward_is_capped_however_it_is_asked_for(dispenser, amounts, pulses):
    emulated = EmulatedRig(edited_rig("bench", dispenser=dispenser))
    record = session(emulated, Lavish(amounts=amounts, pause_s=0, then_s=0.1), items=2)
    assert len(emulated.edges("reward")) == 2 * pulses
    assert ["max_reward" in text for text in alerts(record)] == [True]
    assert record.end.indicators["warnings"] == alerts(record)


@pytest.mark.parametrize(("rig", "tones"), [({}, 10), ({"max_penalty": 3}, 3)])
def test_penalties_are_bounded_until_the_next_press(rig, tones):
    emulated = EmulatedRig(edited_rig("bench", **rig))
    emulated.press("left", 4 * S)
    record = session(emulated, Lavish(amounts=(-1,) * 40, pause_s=0.2), items=1)
    assert len(emulated.edges("tone")) == 2 * tones
    assert ["max_penalty" in text for text in alerts(record)] == [True]


def test_with_no_rig_amounts_are_exact_and_a_run_of_penalties_is_still_bounded():
    def amounts(*asked):
        record = upsy_hw.run(Lavish(amounts=asked), Idler(), items=1, time_limit_s=99)
        return [reward.amount for reward in entries(record, Reward)]

    assert amounts(250.5, -99.5) == [250.5, -99.5]
    assert amounts(*[-0.01] * 300) == [-0.01] * 300
    assert amounts(*[-1] * 300) == [-1] * 10


@pytest.mark.parametrize("task", ["reaction", "good-evil", "universal"])
@pytest.mark.parametrize("agent", ["random", "ideal"])
def test_no_shipped_task_with_penalties_or_graded_rewards_meets_a_cap(task, agent):
    assert load_task(task, {}).needs().penalties
    record = upsy_hw.run(task, agent, rig="box", items=3, seed=2)
    assert entries(record, Reward) and not alerts(record)


def pellet_box():
    pellets = {"kind": "pellet", "drop_sensor": "chute", "pulses_per_reward": 2, "gap_ms": 100}
    chute = {"pin": SPARE_PIN["bench"], "active_low": False}
    return EmulatedRig(edited_rig("bench", dispenser=pellets, sensors={"chute": chute}))


def test_three_jams_in_a_row_end_the_session_and_what_is_queued():
    emulated = pellet_box()
    emulated.box.jammed = True
    record = session(emulated, Lavish(amounts=(1, -1) * 6, pause_s=0.01))
    assert record.end.ended == "fault" and "jammed 3 times in a row" in record.end.reason
    assert [paid.fate for paid in entries(record, Paid)].count("jammed") == 3
    assert emulated.edges("reward", 0)[-1] - emulated.edges("reward", 0)[5] < PROMISE_NS
    assert not alerts(record, "alert_cleared")


def test_a_dispenser_that_works_again_clears_its_alert_and_the_count():
    emulated = pellet_box()
    orders = [
        (item + 0.01, lambda jammed=jammed: setattr(emulated.box, "jammed", jammed))
        for item, jammed in enumerate([True, True, False, True, True, False])
    ]
    record = session(emulated, Lavish(amounts=(1,), then_s=0.9), *orders, items=6, gap_s=0)
    assert record.end.ended == "items"
    notes = [n.topic for n in entries(record, Note) if n.data.get("about") == "dispenser"]
    assert notes == ["alert", "alert", "alert_cleared"] * 2
