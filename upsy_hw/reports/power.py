"""What `upsy power` prints."""

from typing import Any

from upsy_hw.measures.compare.power import MAX_SUBJECTS, Question
from upsy_hw.reports.display import Block, Table


def as_blocks(question: Question, answer: dict[str, Any]) -> list[Block]:
    rows: dict[object, list[object]] = {}
    for design in answer["designs"]:
        rows.setdefault(design["subjects"], []).append(f"{design['power']:.0%}")
    needed = [design["subjects"] or f">{MAX_SUBJECTS}" for design in answer["needed"]]
    rows[f"Needed for {question.power:.0%}"] = needed
    header = ["Subjects a group", *(f"{design['items']} items" for design in answer["needed"])]
    other = question.score + question.difference
    heading = (
        f"Power to tell a score of {question.score:.3g} from {other:.3g}, "
        f"where subjects differ by an sd of {question.sd:.3g}"
    )
    return [heading, Table(header, [[name, *cells] for name, cells in rows.items()])]
