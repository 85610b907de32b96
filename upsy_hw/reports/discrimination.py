"""What `upsy discriminate` says of the test that it found."""

from collections.abc import Sequence
from typing import Any

from upsy_hw.measures.compare.discriminate import FEWEST_SUBJECTS
from upsy_hw.reports.display import Block, Table
from upsy_hw.reports.numbers import estimate_text, number_text


def with_notes(found: dict[str, Any], notes_on_sessions: Sequence[str]) -> dict[str, Any]:
    """The result as `--json` prints it."""
    notes = []
    if found["error_rate"]["high"] >= 0.5:
        notes.append("The test is not shown to beat a coin, which errs half the time.")
    if unmet := found["unmet"]:
        notes.append(f"{unmet} of the fresh ones met none of these items, and count as misjudged.")
    if found["unit"] == "session":
        notes.append(
            f"A population has fewer than {FEWEST_SUBJECTS} subjects, so the rate is for new "
            "sessions of these subjects, not for new subjects."
        )
    return found | {"notes": [*notes, *notes_on_sessions]}


def as_blocks(found: dict[str, Any], names: Sequence[str]) -> list[Block]:
    """`names` are the two populations'."""
    rows = [
        (
            kind["task"],
            " to ".join(dict.fromkeys(f"{end:.3g}" for end in kind["difficulty"])),
            *map(number_text, (*kind["scores"], kind["separation"])),
        )
        for kind in found["kinds"]
    ]
    header = ("Task", "Difficulty", *(f"Score of {name}" for name in names), "Separation (d′)")
    errors = zip(names, found["wrong"], found["fresh"], strict=True)
    return [
        Table(header, rows, "The items that best tell them apart"),
        f"\nError rate on fresh {found['unit']}s: {estimate_text(found['error_rate'])}",
        *(f"  {name}: {wrong} of {fresh} misjudged" for name, wrong, fresh in errors),
        *found["notes"],
    ]
