"""Parts of an emulated box are broken, and whoever watches must be told."""

import pytest

import upsy_hw
from harness.emulated_rig import SPARE_PIN, EmulatedRig, S, edited_rig
from tests.support import require_tool, wait_until
from upsy_hw import Needs, TaskClass
from upsy_hw.lab.live.alerts import Alerts
from upsy_hw.lab.live.notice import notices_folder, read_notice
from upsy_hw.lab.live.status import Monitor
from upsy_hw.lab.overview import overview
from upsy_hw.lab.subjects.ledger import Dose
from upsy_hw.lab.subjects.profile import add_subject
from upsy_hw.model.events import Fault, Note, Paid
from upsy_hw.testing.probes import Counter, Idler, entries


def alerts(result):
    return [note.data["text"] for note in entries(result, Note) if note.topic == "alert"]


def test_a_jam_reaches_the_record_the_dashboard_the_room_and_the_subjects_day(mosquitto):
    require_tool("avr-gcc")
    mosquitto.start()
    listener = mosquitto.subscribe()
    rex = add_subject("rex", {"limits": {"unit": "pellets", "reward_per_day": 9}})
    pellets = {"kind": "pellet", "drop_sensor": "chute", "gap_ms": 300}
    chute = {"pin": SPARE_PIN["bench"], "active_low": False}
    emulated = EmulatedRig(
        edited_rig("bench", dispenser=pellets, sensors={"chute": chute}), Counter()
    )
    emulated.later(3 * S, setattr, emulated.box, "jammed", True)
    options = {"gap_s": 1, "settings": {"ties": False}, "mqtt": f"{mosquitto.address},station=a"}
    result = emulated.session("number", subject="rex", **options)

    jams = sum(time_ns > 3 * S for time_ns in emulated.edges("reward"))
    assert jams == 3 < len(emulated.edges("reward"))
    assert ["jammed" in text for text in alerts(result)] == [True] * jams
    (notice,) = map(read_notice, notices_folder().iterdir())
    assert [remark.text for remark in notice.status.remarks] == alerts(result)
    wait_until(lambda: listener.state("a") == "ended")
    assert [alert["text"] for alert in listener.on("upsy/a/alert")] == alerts(result)
    assert overview(rex)["reward_today"] == {"pellets": len(emulated.edges("contact.chute"))}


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
    notes = watcher.intervene(9)
    assert [note.topic for note in notes] == ["alert", "alert_cleared", "alert"]
    assert {note.data["about"] for note in notes} == {"dispenser"}


class Marquee(TaskClass, frozen=True):
    """Each prompt is an animation of 80 frames, with its buttons steady or flashing."""

    name = "marquee"
    item_type = int

    flashing: bool = False

    def needs(self):
        return Needs({"left": 8}, ("left", "right"))

    def sample(self, random):
        return 0

    def difficulty(self, item):
        return 0

    async def play(self, stage, item):
        for frame in range(80):
            lit = () if self.flashing and frame % 2 else ("left", "right")
            await stage.show(left=[0] * (frame % 8) + [1], buttons=lit)
            await stage.wait(0.01)


@pytest.mark.parametrize("flashing", [False, True])
def test_an_animation_is_one_prompt(flashing):
    add_subject("rex", {})
    assert not alerts(upsy_hw.run(Marquee(flashing=flashing), Idler(), subject="rex", items=30))
    assert (
        len(alerts(upsy_hw.run(Marquee(flashing=flashing), Idler(), subject="rex", items=32))) == 2
    )


@pytest.mark.parametrize("topic", ["page", "board"])
def test_a_link_is_seen_to_be_back_without_waiting_for_an_item(topic):
    monitor = Monitor("box", Dose(1, "pulses"), None)
    monitor.watch(Fault(1, "Lost."))
    assert not monitor.status.link_up
    monitor.watch(Note(2, topic))
    assert monitor.status.link_up
