"""A camera stands between a task and none of its channels, and a region can be held."""

import pytest

import upsy_hw
from tests.browser.page_tasks import Probe
from tests.lab.test_camera import REGIONS, film
from upsy_hw.model.events import Moved, Released, Started
from upsy_hw.session.replay import replay
from upsy_hw.testing.probes import Idler, entries


class Staying(Probe, frozen=True):
    def needs(self):
        return upsy_hw.Needs(sensors=("nest",), releases=True)

    async def play(self, stage, item):
        await stage.press("nest")
        stage.note(held_s=(await stage.release("nest")).held_s)


def test_a_visit_to_a_region_is_a_hold():
    result = upsy_hw.run(Staying(), Idler(), camera=f"{film()},nest=0,0,50,90")
    assert result.outcomes[0].notes["held_s"] == pytest.approx(0.5)
    assert replay(result, Staying()).passed


@pytest.mark.parametrize(
    ("task", "settings", "kind"),
    [
        ("two-choice", {}, Released),
        ("go-nogo", {}, Started),
        ("contrast", {"answer": "wheel"}, Moved),
    ],
)
def test_a_filmed_session_is_the_same_session(task, settings, kind):
    regions = REGIONS if task == "two-choice" else ""
    camera = f"{film(seconds=20, visits={})},{regions}".rstrip(",")
    options = {"settings": settings, "items": 3, "gap_s": 0.2, "seed": 1}
    plain, filmed = (upsy_hw.run(task, "ideal", camera=each, **options) for each in (None, camera))
    assert entries(filmed, kind) == entries(plain, kind) != []
    assert filmed.outcomes == plain.outcomes
