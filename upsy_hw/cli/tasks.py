"""`upsy tasks`."""

from inspect import cleandoc
from typing import Any

import typer

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell


def tasks(json: JsonFlag = False) -> None:
    """List the task classes, with the shipped rigs that fit and their default settings."""
    from upsy_hw.engine.validation import blaming
    from upsy_hw.hardware.rigfile import load_rig, shipped_folder
    from upsy_hw.model.errors import InputError
    from upsy_hw.tasks import TASKS, load_task

    rigs = {path.stem: load_rig(path).rig for path in sorted(shipped_folder().glob("*.toml"))}
    listed: list[dict[str, Any]] = []
    for name in TASKS.names():
        try:
            with blaming(task := load_task(name, {})):
                listed.append({"name": name} | _describe(task, rigs))
        except InputError as error:  # One broken plug-in must not hide the others.
            tell(str(error))
    if json:
        print_json(listed)
        return
    rows = [
        (
            task["name"],
            task["ability"],
            " ".join(task["rigs"]),
            " ".join(f"{key}={_as_typed(value)}" for key, value in task["settings"].items()),
        )
        for task in listed
    ]
    print_table(("Task", "Ability", "Rigs", "Settings, for --set"), rows)


def _describe(task: Any, rigs: dict[str, Any]) -> dict[str, Any]:
    from upsy_hw.hardware.compatibility import misfits

    return {
        "ability": task.ability,
        "rigs": [name for name, rig in rigs.items() if not any(misfits(task.needs(), rig))],
        "has_score": task.traits().has_score,
        "settings": task.settings(),
        "description": cleandoc(task.__doc__ or "").partition("\n\n")[0],
    }


def _as_typed(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:g}"
        case tuple() | list():
            return ",".join(map(_as_typed, value))
        case _:
            return str(value)


def register(app: typer.Typer) -> None:
    app.command()(tasks)
