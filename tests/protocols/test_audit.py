"""The audit on protocols as users write them, and the generic agents on every kind of input."""

from random import Random

import numpy as np
import pytest

from tests.protocols.scripts import logged, played
from tests.support import upsy
from upsy_hw import Needs, Observation, Press, TaskClass, Tone, Traits
from upsy_hw.agents.impaired import Forgetter, Misreader
from upsy_hw.agents.vote import Assembly
from upsy_hw.audit import audit
from upsy_hw.model.channels import Channels
from upsy_hw.model.events import Moved, Pressed, Released
from upsy_hw.tasks import load_task
from upsy_hw.tasks.go_nogo import Licker


class Plain(TaskClass):
    """A sound go/no-go task that declares nothing. Its window opens a second after the tone."""

    name, item_type = "plain", bool
    go_share: float = 0.5
    timeout_s: float = 6
    false_alarm: float = -1

    def needs(self):
        return Needs(sensors=("lick",), sounds=True)

    def sample(self, random):
        return random.random() < self.go_share

    def difficulty(self, go):
        return 1

    async def play(self, stage, go):
        while await stage.press_within(1.5, "lick", counts=False):
            pass
        await self.cue(stage, go)
        await stage.wait(1)
        if not await stage.press_within(1):
            stage.score = -1 if go else -self.false_alarm
        elif go:
            stage.score = 1
            await stage.reward(1)
        else:
            stage.score = self.false_alarm
            await stage.wait(self.timeout_s)

    async def cue(self, stage, go):
        await stage.sound(Tone(4000 if go else 8000, 0.2))


class WithIdeal(Plain):
    def ideal(self, latency_s):
        return Licker(1.1 + latency_s, 4000, 8000)


class AtALever(TaskClass):
    """The same in lights and one lever that is never lit, with mostly go trials."""

    name, item_type = "lever", bool

    def needs(self):
        return Needs(panels={"middle": 2}, buttons=("lever",))

    def sample(self, random):
        return random.random() < 0.8

    async def play(self, stage, go):
        while await stage.press_within(1.5, counts=False):
            pass
        await stage.show(middle=(1, go))
        pressed = bool(await stage.press_within(1))
        stage.score = 1 if pressed == go else -1
        await stage.reward(pressed and go)


def verdicts(task):
    checks = audit(task, items=150).checks
    failed = {check.name: check.detail for check in checks if not check.passed}
    return failed, {check.name for check in checks if not check.applies}


def test_a_sound_task_passes_with_one_difficulty():
    assert verdicts(WithIdeal()) == ({}, {"difficulty"})


def test_without_an_ideal_agent_the_other_checks_are_still_made():
    assert verdicts(Plain()) == ({}, {"ideal", "observations", "pays", "difficulty"})


@pytest.mark.parametrize(
    ("task", "button"),
    [
        (Plain(go_share=0.8), "lick"),
        (Plain(false_alarm=0), "lick"),
        (AtALever(), "lever"),
    ],
)
def test_it_finds_that_responding_to_everything_pays(task, button):
    assert f'presses "{button}" at every cue' in verdicts(task)[0]["blind"]


def test_it_finds_that_without_a_time_out_there_is_nothing_to_learn_for():
    failed, _ = verdicts(WithIdeal(timeout_s=0))
    assert failed.keys() == {"pays"} and "earns 100%" in failed["pays"]


class TurnsPay(TaskClass):
    name, item_type = "turns-pay", bool

    def needs(self):
        return Needs(buttons=("left",), axes=("wheel",))

    def sample(self, random):
        return random.random() < 0.85

    async def play(self, stage, is_right):
        await stage.show(buttons=("left",))
        if turn := await stage.move_within(3, "wheel", by=35):
            stage.score = 1 if (turn.position > 0) == is_right else -1


def test_it_finds_that_one_way_of_a_wheel_pays():
    assert 'moves "wheel" by 90' in verdicts(TurnsPay())[0]["blind"]


def test_the_command_says_what_does_not_apply_and_why():
    words = " ".join(upsy("audit", "schedule", "--items", 30).stdout.split())
    assert "balanced does not apply It has no score." in words and "schedule passes" in words


def test_a_class_that_ends_its_session_is_played_on():
    task = load_task("schedule", {"kind": "progressive-ratio", "give_up_s": 3})
    assert audit(task, items=30).passed


class Anything(TaskClass):
    name, item_type = "anything", int

    def needs(self):
        return Needs(
            buttons=("key",), sensors=("beam",), screens=("window",), axes=("wheel",), releases=True
        )

    def sample(self, random):
        return 0

    def traits(self):
        return Traits(has_score=False)

    async def play(self, stage, item):
        await stage.move_within(20, "wheel", by=10)


@pytest.mark.parametrize("agent", ["random", "fast"])
def test_a_blind_agent_uses_every_input(agent):
    session = played(Anything(), agent, 60)
    presses, releases = logged(session, Pressed), logged(session, Released)
    assert {press.button for press in presses} == {"key", "beam", "window"}
    assert {np.sign(move.position) for move in logged(session, Moved)} == {-1, 1}
    beam = [[e.time_ns for e in edges if e.button == "beam"] for edges in (presses, releases)]
    assert max(up - down for down, up in zip(*beam, strict=False)) > 0.1e9


@pytest.mark.parametrize("answer", ["touch", "wheel"])
@pytest.mark.parametrize(
    ("agent", "choices"),
    [("one-side", {"left"}), ("one-side:side=right", {"right"}), ("random", {"left", "right"})],
)
def test_a_habit_holds_at_screens_and_wheels(answer, agent, choices):
    session = played("contrast", agent, 12, settings={"answer": answer})
    assert {item.notes["choice"] for item in session.outcomes} == choices


def test_a_vote_holds_and_lets_go_as_its_members_do():
    session = played("two-choice", "vote:of=ideal+random+ideal", 10)
    assert {item.score for item in session.outcomes} == {1}


class Diary:
    def __init__(self, calls):
        self._calls = calls

    def start(self, briefing):
        self._calls.append("start")

    def act(self, seen):
        return Press("left")

    def close(self):
        self._calls.append("close")


@pytest.mark.parametrize(
    ("wrap", "lives"),
    [
        (lambda new: Misreader(new(), 0.1, Random(1)), ["start", "close"]),
        (lambda new: Assembly([new(), new()], Random(1)), ["start", "start", "close", "close"]),
        (lambda new: Forgetter(new, 0.001, Random(1)), ["start", "close", "start", "close"]),
    ],
)
def test_a_wrapper_starts_and_closes_each_member(wrap, lives):
    calls = []
    agent = wrap(lambda: Diary(calls))
    agent.start(Channels({}, ("left",)))
    agent.act(Observation(1, {}, ("left",)))
    agent.close()
    assert calls == lives


def test_blurring_inverts_its_share_of_the_pixels():
    class Keeper:
        def act(self, seen):
            self.seen = seen

    black = {"left": np.zeros((100, 100, 3), np.uint8)}
    Misreader(keeper := Keeper(), 0.2, Random(1)).act(Observation(0, {}, (), pictures=black))
    assert keeper.seen.pictures["left"].mean() / 255 == pytest.approx(0.2, abs=0.02)
