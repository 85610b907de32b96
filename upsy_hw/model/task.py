"""A task class (Definitions 8 to 13), and the stage on which its items are played."""

from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct, structs

from upsy_hw.model.agent import Agent
from upsy_hw.model.errors import InputError
from upsy_hw.model.events import Show
from upsy_hw.model.traits import Traits

Item = TypeVar("Item")
Score = float | Callable[[float], float]
"""A number, or a function of the seconds since the item began."""


class Needs(Struct, frozen=True):
    """The channels that a task class uses, at each of its seats.

    Attributes:
        panels: Each one's number of lights, its (rows, columns), or None if its length varies.
        buttons: Their names, as in the rig file.
        penalties: Whether the task gives negative rewards.
        seats: 2 for a task that two subjects take together.
        hint: Tells the user of a rig that is too small which settings to lower.

    Example:
        Needs(panels={"middle": (8, 8)}, buttons=("left", "right"))
    """

    panels: Mapping[str, int | tuple[int, int] | None] = {}
    buttons: tuple[str, ...] = ()
    penalties: bool = False
    seats: int = 1
    hint: str = ""

    def lights(self) -> dict[str, int]:
        """How many lights each panel has when no rig gives it a size."""
        return {
            name: size[0] * size[1] if isinstance(size, tuple) else size or 0
            for name, size in self.panels.items()
        }


class Cue(Struct, eq=False, gc=False):
    """A frame that `Stage.show` gave. Pass it as `since=`; its fields are the engine's."""

    show: Show
    onset_ns: int | None = None

    def __await__(self) -> Generator[None, None, "Cue"]:
        return self
        yield  # Makes this a generator, which never suspends.


class Answer(Struct, frozen=True):
    """A press as a task sees it.

    Attributes:
        button: Which one was pressed.
        time_s: When, in seconds since the item began.
        latency_s: The seconds since its cue, which `Stage.press` defines.
        was_lit: Whether the button was lit at that moment.
        seat: Whose it was, in a task for two.
    """

    button: str
    time_s: float
    latency_s: float
    was_lit: bool
    seat: int = 0


class Stage(Protocol):
    """A task's only way to time, chance and the subject. `TaskClass.play` is handed one.

    Example:
        async def play(self, stage, item):
            await stage.show(left=item.left, right=item.right, buttons=("left", "right"))
            answer = await stage.press("left", "right")
            stage.score = 1 if answer.button == item.side else -1
            await stage.reward(max(stage.score, 0))
    """

    score: Score
    """The item's result if it were cut off now. It starts at 0 and never reaches the subject."""

    @property
    def time_s(self) -> float:
        """Seconds since the item began. It moves on only while the task waits."""

    @property
    def random(self) -> Random:
        """This item's own stream of chance, which a replay draws again."""

    def show(
        self, *, buttons: Iterable[str] = (), seat: int = 0, **panels: Iterable[int]
    ) -> Awaitable[Cue]:
        """Replace the frame: these panels and lit buttons, and all else dark.

        It takes none of the task's time. The frame becomes visible a moment later, at its onset.

        Args:
            buttons: Those to light. A press on any of them darkens them all.
            seat: Who is to see it, in a task for two.
            panels: Each panel's lights, as 0s and 1s row by row, or as a numpy grid.

        Returns:
            The frame as a cue, for `since=`.

        Example:
            cue = await stage.show(left=[1, 0, 1], buttons=("left", "right"))
        """

    def press(
        self,
        *buttons: str,
        counts: bool = True,
        since: Cue | None = None,
        latency_if_dark: bool = True,
    ) -> Awaitable[Answer]:
        """Wait for a press, whether or not its button is lit.

        Its latency counts from the onset at which the button last went from dark to lit, so
        frames that keep it lit restart nothing. If it has not lit up since the previous press,
        the latency counts from the latest frame. A press between a `show` and its onset is taken
        only if it answers an earlier cue, as when its button was already lit.

        Args:
            buttons: Those to wait for. With none, any of the task's.
            counts: False for a press that only starts or paces an item, and is no answer.
            since: Count the latency at this cue's seat from its onset, and take no press before.
            latency_if_dark: False to record no latency for a dark button, as for a false start.

        Returns:
            The press.

        Example:
            await stage.show(buttons=("left", "right"))
            await stage.wait(0.5)
            stimulus = await stage.show(middle=lights, buttons=("left", "right"))
            answer = await stage.press("left", "right", since=stimulus)
        """

    def press_within(
        self,
        seconds: float,
        *buttons: str,
        counts: bool = True,
        since: Cue | None = None,
        latency_if_dark: bool = True,
    ) -> Awaitable[Answer | None]:
        """Wait for a press as `press` does, but only for a time.

        Args:
            seconds: How long from now, whatever `since` is.
            buttons: Those to wait for. With none, any of the task's.
            counts: False for a press that is no answer.
            since: The cue from whose onset the latency counts.
            latency_if_dark: False to record no latency for a dark button.

        Returns:
            The press, or None when the time is up.

        Example:
            if answer := await stage.press_within(2, "left"):
                stage.score = 1 - answer.latency_s / 2
        """

    def wait(self, seconds: float, *, since: Cue | None = None) -> Awaitable[None]:
        """Let time pass. Presses meanwhile are recorded, but are no answers.

        Args:
            seconds: How long.
            since: Count them from this cue's onset, and not from now. They may be over already.

        Example:
            flash = await stage.show(middle=lights)
            await stage.wait(0.2, since=flash)
        """

    def reward(self, amount: float, seat: int = 0) -> Awaitable[None]:
        """Give a reward or a penalty. It takes none of the task's time.

        Args:
            amount: Above 0, that many drops or pellets, rounded to the rig's step. Below 0, a
                tone or the house light, which needs `penalties=True` in the task's Needs.
            seat: Who is to get it, in a task for two.

        Example:
            await stage.reward(1 if answer.button == item.side else -1)
        """


class TaskClass(Struct, Generic[Item], frozen=True, forbid_unknown_fields=True):
    """A kind of test: a distribution of items, and how each is played.

    A subclass gives a `name` and an `item_type`, and writes `needs`, `sample`, `difficulty` and
    `play`. The other methods are optional. Its fields are its settings, which `--set` changes.

    Example:
        class Follow(TaskClass):
            name = "follow"
            item_type = str

            pause_s: float = 1.0

            def needs(self):
                return Needs(buttons=("left", "right"))

            def sample(self, random):
                return random.choice(("left", "right"))

            def difficulty(self, item):
                return self.pause_s

            async def play(self, stage, item):
                await stage.show(buttons=(item,))
                await stage.wait(self.pause_s)
                await stage.show(buttons=("left", "right"))
                answer = await stage.press("left", "right")
                stage.score = 1 if answer.button == item else -1
                await stage.reward(max(stage.score, 0))
    """

    name: ClassVar[str]
    ability: ClassVar[str] = ""
    item_type: ClassVar[Any]
    """What `sample` returns: a dataclass, a msgspec Struct or a plain JSON type."""
    timed: ClassVar[bool] = False
    """Whether an item lasts its whole time limit, and doing nothing is the reference."""
    default_items: ClassVar[int] = 100
    default_time_limit_s: ClassVar[float] = 30.0
    default_gap_s: ClassVar[float] = 2.0

    def needs(self) -> Needs:
        """The panels and buttons that it uses. A rig that lacks them is refused."""
        raise NotImplementedError

    def sample(self, random: Random) -> Item:
        """Draw an item from the class's distribution."""
        raise NotImplementedError

    def difficulty(self, item: Item) -> float:
        """Computed from the item alone, never from a population (Definition 11)."""
        raise NotImplementedError

    async def play(self, stage: Stage, item: Item) -> None:
        """One episode. It may be cut off at any `await`."""
        raise NotImplementedError

    def ideal(self, latency_s: float) -> Agent:
        """The best agent that knows only the settings and its observations."""
        raise InputError(f"The task {self.name} has no ideal agent. Give it an `ideal` method.")

    def limited(self, latency_s: float, random: Random) -> Agent | None:
        """An agent short of the very ability that is tested, if the class has one of its own."""
        return None

    def traits(self) -> Traits:
        """What the analyses should know of the class, such as its version and chance level."""
        return Traits()

    def score_range(self) -> tuple[float, float]:
        """The bounds of an item's score. A subject with no skill should average 0."""
        return -1.0, 1.0

    def difficulty_range(self) -> tuple[float, float] | None:
        """The bounds that scale difficulty to [0, 1], or None if it has no upper one."""
        return None

    def parameters(self, item: Item) -> dict[str, Any]:
        """The item's columns in an export: numbers and short texts."""
        return {}

    def support(self) -> Iterable[tuple[Item, float]] | None:
        """An item of each kind with that kind's probability, if the kinds can be listed.

        Items of one kind have the same `parameters`, and `item_from` draws among them.
        """
        return None

    def item_from(self, parameters: Mapping[str, Any], random: Random) -> Item:
        """An item with these parameters, as in a table's row; the rest is drawn."""
        raise InputError(f"The task {self.name} cannot make an item from a table's row.")

    def settings_to_hold(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The settings that `item_from` needs for these rows of a table, which `--yoke` gives."""
        return {}

    def correct_side(self, item: Item) -> str | None:
        """The rewarded button, if the item is a choice between `left` and `right`."""
        return None

    def settings(self) -> dict[str, Any]:
        return structs.asdict(self)


def stream(seed: int, *purpose: str | int) -> Random:
    """An independent stream of chance for each purpose, such as `stream(seed, "item", 3)`."""
    return Random(f"{seed}{purpose}")
