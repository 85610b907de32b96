"""`upsy tasks`."""

from inspect import cleandoc
from typing import Any

import typer

from upsy_hw.cli.console import JsonFlag, print_json, print_table, tell


def tasks(json: JsonFlag = False) -> None:
    """List the task classes, with their settings at their defaults."""
    from upsy_hw.model.errors import InputError
    from upsy_hw.tasks import TASKS, load_task

    listed: list[dict[str, Any]] = []
    for name in TASKS.names():
        try:
            listed.append({"name": name} | _describe(load_task(name, {})))
        except InputError as error:  # One broken plug-in must not hide the others.
            tell(str(error))
    if json:
        print_json(listed)
        return
    rows = [
        (task["name"], task["ability"], " ".join(map(_as_typed, task["settings"].items())))
        for task in listed
    ]
    print_table(("Task", "Ability", "Settings, for --set"), rows)


def _describe(task: Any) -> dict[str, Any]:
    return {
        "ability": task.ability,
        "settings": task.settings(),
        "description": cleandoc(task.__doc__ or "").partition("\n\n")[0],
    }


def _as_typed(setting: tuple[str, object]) -> str:
    key, value = setting
    return f"{key}={value:g}" if isinstance(value, float) else f"{key}={str(value).lower()}"


def register(app: typer.Typer) -> None:
    app.command()(tasks)
