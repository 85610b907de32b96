"""Parts of an emulated box are broken, and whoever watches must be told."""

import pytest

import upsy_hw
from harness.emulated_rig import SPARE_PIN, EmulatedRig, S, edited_rig
from tests.support import require_tool, wait_until
from upsy_hw.lab.live.alerts import Alerts
from upsy_hw.lab.live.feed import notices_folder, read_notice
from upsy_hw.lab.live.status import Monitor
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.ledger import Dose
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.model.events import Fault, Note, Paid
from upsy_hw.testing.probes import Counter, entries


def alerts(result):
    return [note.data["text"] for note in entries(result, Note) if note.topic == "alert"]


def test_a_jam_reaches_the_record_the_dashboard_the_room_and_the_subjects_day(mosquitto):
    require_tool("avr-gcc")
    mosquitto.start()
    listener = mosquitto.subscribe()
    rex = add_subject("rex", {"limits": {"unit": "pellets", "reward_per_day": 5}})
    pellets = {"kind": "pellet", "drop_sensor": "chute", "gap_ms": 300}
    chute = {"pin": SPARE_PIN["bench"], "active_low": False}
    emulated = EmulatedRig(
        edited_rig("bench", dispenser=pellets, sensors={"chute": chute}), Counter()
    )
    emulated.later(3 * S, setattr, emulated.box, "jammed", True)
    options = {"gap_s": 1, "settings": {"ties": False}, "mqtt": f"{mosquitto.address},station=a"}
    result = emulated.session("number", subject="rex", **options)

    jams = sum(time_ns > 3 * S for time_ns in emulated.edges("reward"))
    assert 0 < jams < len(emulated.edges("reward")) == 5
    assert ["jammed" in text for text in alerts(result)] == [True] * jams
    (notice,) = map(read_notice, notices_folder().iterdir())
    assert [remark.text for remark in notice.status.remarks] == alerts(result)
    wait_until(lambda: listener.state("a") == "ended")
    assert [alert["text"] for alert in listener.on("upsy/a/alert")] == alerts(result)
    known = overview(rex)
    assert known["reward_today"] == {"pellets": 5}
    assert f"{jams} pellets may not have reached rex" in known["warnings"][0]


def test_a_button_whose_wire_is_cut_raises_one():
    require_tool("avr-gcc")
    emulated = EmulatedRig(agent=Counter())
    contact = emulated.box.contact
    emulated.box.contact = lambda name, closed: name == "right" or contact(name, closed)
    (text,) = alerts(emulated.session("number", items=45, gap_s=0.05, time_limit_s=0.3))
    assert '"right" is lit again and again' in text


@pytest.mark.parametrize(
    ("task", "agent"), [("number", "random"), ("good-evil", "ideal"), ("universal", "ideal")]
)
def test_sound_buttons_raise_none(task, agent):
    add_subject("rex", {})
    assert not alerts(upsy_hw.run(task, agent, subject="rex", seed=1))


def test_a_jam_that_its_source_does_not_tell_of_raises_one_each_time_it_begins():
    watcher = Alerts()
    for number, fate in enumerate(["paid", "jammed", "jammed", "paid", "jammed"]):
        watcher.watch(Paid(number, number, fate))
    assert ["jammed" in note.data["text"] for note in watcher.intervene(9)] == [True, True]


@pytest.mark.parametrize("topic", ["page", "board"])
def test_a_link_is_seen_to_be_back_without_waiting_for_an_item(topic):
    monitor = Monitor("box", Dose(1, "pulses"), None)
    monitor.watch(Fault(1, "Lost."))
    assert not monitor.status.link_up
    monitor.watch(Note(2, topic))
    assert monitor.status.link_up
