"""Whether a rig can give a task without adding or hiding anything (Proposition 1)."""

from collections.abc import Iterator

from upsy_hw.model.rig import Panel, Rig
from upsy_hw.model.task import Needs


def misfits(needs: Needs, rig: Rig) -> Iterator[str]:
    """Each channel on which two observations would look alike, or an action cannot be made."""
    for name, size in needs.panels.items():
        if name not in rig.panels:
            yield f'there is no panel "{name}"'
        elif problem := _panel_misfit(size, rig.panels[name]):
            yield f'panel "{name}" {problem}'
    for name in needs.buttons:
        if name not in rig.buttons:
            yield f'there is no button "{name}"'
    if needs.penalties and not rig.has_penalty:
        yield "there is no tone or house light, so a penalty would look like no reward"


def _panel_misfit(size: int | tuple[int, int] | None, panel: Panel) -> str | None:
    if size is None:
        return "has a fixed size, so a missing light would look like a dark one"
    if isinstance(size, int):
        return f"has {panel.size} lights, but {size} are needed" if size > panel.size else None
    rows, columns = size
    if rows > panel.rows or columns != panel.columns:
        return f"is {panel.rows}×{panel.columns}, but {rows}×{columns} is needed"
    return None
