"""`upsy audit`."""

from typing import Annotated

import typer

from upsy_hw.cli.console import JsonFlag, option, output_to_stderr, print_json, print_table


def audit(
    task: Annotated[str, typer.Argument(help="A name from `upsy tasks`, or file.py:name.")],
    settings: Annotated[
        list[str] | None, option("--set", "KEY=VALUE", "A setting of the task. Repeatable.")
    ] = None,
    items: Annotated[
        int | None, option("--items", "N", "For each agent. Default: up to 2,000, by their length.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Of the items and agents.")] = 0,
    limited: Annotated[
        str | None, option("--limited", "AGENT", "One whose scores should fall with difficulty.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Check that a task class is a sound test or protocol; exit 1 if it is not."""
    from upsy_hw import audit as auditing
    from upsy_hw.config.settings import split_pairs
    from upsy_hw.tasks import load_task

    with output_to_stderr():
        loaded = load_task(task, split_pairs(settings or ()))
        result = auditing.audit(loaded, items=items, seed=seed, limited=limited)
    if json:
        print_json(result)
    else:
        rows = [(check.name, check.verdict, check.detail) for check in result.checks]
        print_table(("Check", "Result", "Detail (± is one standard error)"), rows)
        failed = ", ".join(check.name for check in result.checks if not check.passed)
        print(f"{loaded.name} fails: {failed}." if failed else f"{loaded.name} passes the audit.")
    raise typer.Exit(0 if result.passed else 1)


def register(app: typer.Typer) -> None:
    app.command()(audit)
