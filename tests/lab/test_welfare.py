import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

import upsy_hw
from harness.emulated_rig import edited_rig
from tests.lab.watching import logged, pulses
from tests.support import require_tool, upsy, upsy_json, wait_until
from upsy_hw.config.options import Options
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.history import Weighed, remember
from upsy_hw.lab.subjects.ledger import Dose, Ledger
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.lab.subjects.welfare import Welfare
from upsy_hw.lab.supervise import supervise
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Paid, Reward
from upsy_hw.model.record import SessionEnded
from upsy_hw.session.resolve import resolve
from upsy_hw.testing.probes import Idler, entries

NO_TIES = {"ties": False}


def planned(**options):
    return resolve(Options(task="number", no_limits=True, **options))


def limited(name="rex", unit="pulses", **limits):
    return add_subject(name, {"limits": {"unit": unit, **limits}})


def run(agent="ideal", **options):
    return upsy_hw.run("number", agent, subject="rex", settings=NO_TIES, seed=1, **options)


def test_the_daily_cap_holds_at_the_pins_across_two_sessions_and_a_sigkill(start):
    require_tool("avr-gcc")
    rex = limited(reward_per_day=8)
    board = start("rig", "emulate", "--agent", "ideal:latency_s=0.1", "--pins", "pins.csv")
    options = ["run", "number", "--via", "serial", "--port", board.port, "--subject", "rex"]
    options += ["--set", "ties=false"]

    killed = start(*options, "--gap", 2, "--out", "one/place")
    wait_until(lambda: pulses("pins.csv") >= 2)
    killed.kill()
    killed.wait()
    assert not logged("one/place", SessionEnded)
    assert upsy_json(*options, "--gap", 0.1, "--out", "another")["ended"] == "welfare"
    with pytest.raises(InputError, match="8 of 8 pulses today"):
        run()

    first, second = (len(logged(folder, Reward)) for folder in ("one/place", "another"))
    assert first >= 2 and second >= 1
    # The kill may fall between writing a reward down and giving it.
    assert 7 <= pulses("pins.csv") <= 8
    known = overview(rex)
    assert known["reward_today"] == {"pulses": 8}
    assert [session["ended"] for session in known["sessions"]] == [None, "welfare"]


def test_a_session_ends_before_an_item_that_could_not_be_paid():
    limited(reward_per_session=5, reward_per_day=8)
    for items, period in ((5, "in this session"), (3, "today")):
        result = run()
        assert [outcome.rewards for outcome in result.outcomes] == [1] * items
        assert result.end.ended == "welfare"
        assert period in result.end.reason


@pytest.mark.parametrize(
    ("fate", "counted"), [(None, 1), ("paid", 1), ("unknown", 1), ("jammed", 0), ("refused", 0)]
)
def test_only_a_reward_known_not_to_be_paid_is_not_counted(fate, counted):
    rex = limited(unit="ul", reward_per_day=100)
    with closing(Ledger(rex, Dose(20, "ul"))) as ledger:
        welfare = Welfare(rex, ledger)
        welfare.watch(Reward(0, 1))
        welfare.watch(Reward(1, -1))
        welfare.watch(Reward(2, 1, seat=1))
        if fate:
            welfare.watch(Paid(0, 0, fate))
    assert Ledger(rex, Dose(25, "ul")).in_day == 20 * counted
    doubts = ["20 ul may not have reached rex" in text for text in overview(rex)["warnings"]]
    assert any(doubts) == (fate == "unknown")


@pytest.mark.parametrize("fate", ["refused", "jammed"])
def test_a_reward_cut_short_counts_by_the_part_that_came(fate):
    rex = limited(unit="ul", reward_per_day=100)
    with closing(Ledger(rex, Dose(20, "ul"))) as ledger:
        welfare = Welfare(rex, ledger)
        welfare.watch(Reward(0, 5))
        assert overview(rex)["reward_today"] == {"ul": 100} and welfare.forbids(1, 0)
        welfare.watch(Paid(0, 0, fate, given=2))
        assert not welfare.forbids(3, 0) and welfare.forbids(4, 0)
    assert overview(rex)["reward_today"] == {"ul": 40}


@pytest.mark.parametrize("limit", ["minutes", "idle_minutes"])
def test_time_asleep_counts_and_a_clock_set_back_gives_none_back(limit, monkeypatch):
    manifest = run(items=1).manifest
    (used,) = manifest.interfaces
    manifest = replace(
        manifest, interfaces=[replace(used, source=replace(used.source, clock="wall"))]
    )
    rex, asleep_ns, shift_ns, calendar_ns = limited(**{limit: 20}), 0, 0, time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: calendar_ns() + shift_ns)
    monkeypatch.setattr(
        "upsy_hw.lab.subjects.welfare.host_now_ns", lambda: time.monotonic_ns() + asleep_ns
    )
    with closing(Ledger(rex, Dose(1, "pulses"))) as ledger:
        (welfare := Welfare(rex, ledger)).begin(Path(), manifest)
        stops = []
        for minutes in (0, 12, -60, 9):
            shift_ns += minutes * 60 * 10**9
            asleep_ns += max(minutes, 0) * 60 * 10**9
            stops.append(len(list(welfare.intervene(0))))
    assert stops == [0, 0, 0, 1]


def test_an_operators_small_reward_does_not_keep_a_session_going_unpaid():
    rex = limited(reward_per_day=4)
    with closing(Ledger(rex, Dose(1, "pulses"))) as ledger:
        welfare = Welfare(rex, ledger)
        for entry in (Reward(0, 1, by="operator"), Reward(1, 2), Reward(2, 1, seat=1)):
            welfare.watch(entry)
        for entry in (Paid(0, 0, "paid"), Paid(0, 1, "paid"), Paid(0, 2, "paid", seat=1)):
            assert not list(welfare.intervene(0)), "a stop would cut a reward short"
            welfare.watch(entry)
        assert [act.act for act in welfare.intervene(0)] == ["stop"]


def test_small_drops_fill_a_limit_exactly():
    rex = limited(unit="ul", reward_per_day=3)
    with closing(Ledger(rex, Dose(0.1, "ul"))) as ledger:
        welfare = Welfare(rex, ledger)
        for number in range(30):
            assert not welfare.forbids(1, 0)
            welfare.watch(Reward(number, 1))
        assert welfare.forbids(1, 0)
        assert not welfare.forbids(-1, 0)


def test_a_reward_that_cannot_be_written_down_is_not_given():
    (limited(reward_per_day=5).folder / "rewards").symlink_to("nowhere")
    result = run()
    assert result.end.ended == "fault"
    assert not [paid for paid in entries(result, Paid) if paid.fate == "paid"]


def test_limits_in_another_unit_than_the_dispensers_refuse_the_session():
    limited(unit="ul", reward_per_day=1500)
    with pytest.raises(InputError, match=r"in ul, but .* counts pulses"):
        run(rig="bench")


@pytest.mark.parametrize(
    ("agent", "limit", "reason"),
    [("ideal", "minutes", "longest session"), (Idler(), "idle_minutes", "pressed nothing")],
)
def test_length_and_inactivity_end_a_session(agent, limit, reason):
    limited(**{limit: 2})
    end = run(agent, items=1000, time_limit_s=3, gap_s=1).end
    assert (end.ended, reason in end.reason) == ("welfare", True)
    assert 120 <= end.time_ns / 1e9 <= 125


def test_a_subject_that_keeps_pressing_is_not_idle():
    limited(idle_minutes=0.5)
    assert run(items=100).end.ended == "items"


def test_length_is_by_the_wall_while_a_page_is_not_there():
    limited(minutes=0.005)
    end = upsy_hw.run("cooperation", "ideal", partner_subject="rex", partner_via="browser").end
    assert (end.ended, "longest session" in end.reason) == ("welfare", True)


@pytest.mark.parametrize(("name", "hint"), [("rxe", 'Did you mean "rex"'), (None, "No subject is")])
def test_a_living_subject_without_limits_is_warned_of(name, hint, caplog):
    limited()
    with supervise(planned(via="browser", subject=name)):
        assert "No welfare limits apply" in caplog.text and hint in caplog.text


def test_an_underweight_or_unweighed_subject_gets_no_session():
    rex = limited(min_weight_g=20)
    with pytest.raises(InputError, match="not been weighed"):
        run()
    remember(rex, Weighed(19.5))
    with pytest.raises(InputError, match=r"19\.5 g"):
        run()
    remember(rex, Weighed(20))
    assert run(items=1).end.ended == "items"


def test_a_partner_has_its_own_limits():
    limited("fido", reward_per_day=3)
    result = upsy_hw.run("cooperation", "ideal", partner_subject="fido", seed=1)
    assert result.end.ended == "welfare"
    assert sum(r.amount for r in entries(result, Reward) if r.seat == 1 and r.amount > 0) == 3


class TestClaims:
    def refused(self, held, wanted):
        with supervise(planned(**held)):
            try:
                with supervise(planned(**wanted)):
                    return False
            except InputError as error:
                return str(error)

    def test_a_subject(self):
        limited()
        assert 'subject "rex"' in self.refused({"subject": "rex"}, {"subject": "Rex"})
        unregistered = {"subject": "ann", "via": "browser"}
        assert self.refused(unregistered, unregistered)
        program = {"subject": "bot", "via": "emulator", "agent": "ideal"}
        assert not self.refused(program, program)

    def test_a_port_by_any_of_its_names(self):
        Path("device").touch()
        Path("by-id").symlink_to("device")
        first, alias, other = ({"via": "serial", "port": p} for p in ("device", "by-id", "other"))
        assert "The port" in self.refused(first, alias)
        assert not self.refused(first, other)

    def test_a_labs_own_box(self):
        upsy("rig", "new", "box1", "--from", "bench")
        box = {"via": "serial", "rig": "box1"}
        assert 'rig "box1"' in self.refused(box | {"port": "a"}, box | {"port": "b"})

    def test_a_file_anywhere_that_names_its_board(self):
        for serial_number in ("", "85736"):
            rig = edited_rig("bench", board={"serial_number": serial_number})
            box = {"via": "browser", "rig": rig}
            assert bool(self.refused(box, box)) == bool(serial_number)

    def test_between_processes(self):
        limited()
        with supervise(planned(subject="rex")):
            second = upsy("run", "number", "--agent", "ideal", "--subject", "rex", expect=2)
        assert "in another session" in second.stderr
        assert not Path("runs").exists()
