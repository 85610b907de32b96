"""One ration a day, whatever the clock, the zone and the season do."""

import os
from contextlib import closing
from datetime import datetime, timedelta

import pytest

import upsy_hw
from tests.lab.clock import clock_at
from tests.support import upsy, upsy_json
from upsy_hw import InputError
from upsy_hw.config.home import home
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.day import lab_zone, set_zone
from upsy_hw.lab.subjects.ledger import Dose, Ledger
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.lab.subjects.welfare import Welfare
from upsy_hw.model.events import Reward


@pytest.fixture
def rex():
    set_zone("Europe/Madrid")
    return add_subject("rex", {"limits": {"unit": "pulses", "reward_per_day": 3}})


def earned_at(instant):
    with clock_at(instant):
        try:
            result = upsy_hw.run("number", "ideal", subject="rex", settings={"ties": False})
        except InputError as error:
            assert "pulses today" in str(error)
            return 0
    return sum(outcome.rewards for outcome in result.outcomes)


def test_a_session_counts_to_the_day_on_which_it_began(rex):
    with clock_at("2026-03-02T23:55+01:00"):
        ledger = Ledger(rex, Dose(1, "pulses"))
        (welfare := Welfare(rex, ledger)).watch(Reward(0, 2))
    with clock_at("2026-03-03T00:05+01:00"), closing(ledger):
        assert welfare.forbids(2, 0) and not welfare.forbids(1, 0)
        welfare.watch(Reward(1, 1))
    assert [path.name for path in rex.folder.glob("rewards/*")] == ["2026-03-02.jsonl"]
    assert earned_at("2026-03-03T09:00+01:00") == 3


@pytest.mark.parametrize(
    ("zone", "midnight", "hours"),
    [
        ("Europe/Madrid", "2026-10-25T00:00+02:00", 25),
        ("Europe/Madrid", "2026-03-29T00:00+01:00", 23),
        ("America/Havana", "2026-11-01T00:00-04:00", 25),  # Its midnight comes twice,
        ("America/Havana", "2026-03-08T01:00-04:00", 23),  # and here never.
    ],
)
def test_daylight_saving_gives_one_ration_a_date(rex, zone, midnight, hours):
    set_zone(zone)
    start = datetime.fromisoformat(midnight)
    minutes = (-1, 0, 61, hours * 60 - 1, hours * 60)
    assert [earned_at(start + timedelta(minutes=m)) for m in minutes] == [3, 3, 0, 0, 3]


@pytest.mark.parametrize("first", ["Pacific/Kiritimati", "XXX-14"])
def test_another_tz_gives_no_second_ration(first):
    east, west = ({"env": os.environ | {"TZ": tz}} for tz in (first, "Etc/GMT+12"))
    upsy("subject", "add", "rex", "--reward-per-day", 3, **east)
    assert lab_zone().utcoffset(datetime.now()) == timedelta(hours=14)
    run = ("run", "number", "--agent", "ideal", "--subject", "rex")
    upsy(*run, **east)
    assert "3 of 3 pulses today" in upsy(*run, expect=2, **west).stderr
    (home() / "lab.toml").unlink()
    assert "3 of 3 pulses today" in upsy(*run, expect=2, **west).stderr


@pytest.mark.parametrize(
    ("zone", "renewed"),
    [
        ("Pacific/Auckland", "2026-06-01T22:00Z"),  # Madrid's midnight is the later,
        ("America/Lima", "2026-06-02T05:00Z"),  # and here the new zone's.
        ("Pacific/Pago_Pago", "2026-06-02T11:00Z"),
    ],
)
def test_a_change_of_zone_renews_no_ration_early(rex, zone, renewed):
    assert earned_at("2026-06-01T10:00Z") == 3
    set_zone(zone)
    renewal = datetime.fromisoformat(renewed)
    for instant in ("2026-06-01T10:01Z", "2026-06-01T13:00Z", renewal - timedelta(minutes=1)):
        assert earned_at(instant) == 0
    assert earned_at(renewal) == 3


def test_a_clock_that_was_once_years_ahead_starves_nobody(rex):
    days = ("2026-06-01", "2036-01-01", "2026-06-01", "2026-06-02")
    assert [earned_at(f"{day}T10:00Z") for day in days] == [3, 3, 0, 3]
    assert [row["time"][:10] for row in overview(rex)["sessions"]] == [days[0], days[1], days[3]]


def test_the_zone_is_shown_changed_and_never_guessed(rex):
    assert upsy_json("subject", "zone")["zone"] == "Europe/Madrid"
    for slip, hint in (("new york", "America/New_York"), ("EST", "Write it as"), ("../x", "Write")):
        with pytest.raises(InputError, match=hint):
            set_zone(slip)
    (home() / "lab.toml").write_text("")
    with pytest.raises(InputError, match="upsy subject zone ZONE"):
        upsy_hw.run("number", "ideal", subject="rex")
    assert upsy_json("subject", "zone", "Asia/Kolkata")["zone"] == "Asia/Kolkata"
