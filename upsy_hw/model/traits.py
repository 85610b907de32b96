"""What a task class says of itself, so that no analysis needs to know it by name."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Traits(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Plain data that goes into each session's manifest, and decides which analyses apply.

    A task class returns it from `traits`. A column is a key of the class's `parameters`, or one
    that it gives to `Stage.note`.

    Example:
        def traits(self):
            return Traits(version=2, chance=0.5, magnitudes=("left_ms", "right_ms"))
    """

    version: int = 1
    """Raise it when a change makes another test. Sessions of two versions are never pooled."""
    chance: Annotated[float, Meta(ge=0, lt=1)] | None = None
    """The probability of guessing right, where an item is one choice."""
    magnitudes: tuple[str, ...] = ()
    """The columns with the two amounts that an item compares. They give a Weber fraction."""
    graded_by_ratio: bool = False
    """Whether the difficulty is the smaller magnitude over the larger."""
    stimulus: str | None = None
    """The column with a signed stimulus, which is above 0 where the answer is `right`."""
    signal: str | None = None
    """The column that says whether there was something to detect."""
    choice: str | None = None
    """The column with what the subject chose, where that is not the button."""
    least_latency_s: Annotated[float, Meta(ge=0)] = 0.0
    """A quicker answer is an anticipation: it is counted apart, and its item is not scored."""
    has_score: bool = True
    """False for a protocol in which nothing is right or wrong. It gets no Ψ."""
    has_difficulty: bool = True
    """False for a protocol that leaves out `difficulty`. The session fills this in."""
    independent: bool = True
    """False if an item depends on what happened in earlier ones."""
    difficulty_label: str = ""
    """What the difficulty measures, for an axis. Unlike labels mean unlike scales."""
    easier: Literal["lower", "higher"] = "lower"
    levels: tuple[str, ...] = ()
    """The names of the difficulties 0, 1, 2 and so on, if they are not amounts."""
    ordered: bool = True
    """False if the levels are in no known order, so that no curve is fitted to them."""
    draw_settings: tuple[str, ...] = ()
    """The settings that say only how often each item comes, and so leave the curve as it is."""
    any_task: bool = False
    """A table that does not say what its task was. It is compared with any, by difficulty."""
    cautions: dict[str, str] = {}
    """Ways to score well without the ability, each under a short name."""
