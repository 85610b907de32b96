"""`upsy watch` and `upsy set`: sessions that are running."""

from typing import Annotated

import typer

from upsy_hw.cli.console import JsonFlag, print_json, tell


def watch(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free one.")] = 0,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    json: JsonFlag = False,
) -> None:
    """A live page of every running session, with the operator's controls."""
    import sys

    from upsy_hw.model.errors import needs_extra

    with needs_extra("lab", "upsy watch"):
        from upsy_hw.lab.live.dashboard import server

    def announce(address: str) -> None:
        tell(f"The dashboard: {address}")
        tell("Ctrl-C closes it. Sessions go on without it.")
        if json:
            print_json({"address": address})
            sys.stdout.flush()

    server.watch(host, port, announce)


def change_settings(
    subject: Annotated[str, typer.Argument(help="A subject that is in a session, or its box.")],
    pairs: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="With none, list them.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Change settings of a running session's task, from its next item."""
    from upsy_hw.config.settings import as_pairs, split_pairs
    from upsy_hw.lab.live.commands import OperatorCommand
    from upsy_hw.lab.live.sending import running_session, send_command

    asked = split_pairs(pairs or ())
    notice = running_session(subject)
    status = notice.status
    if asked:
        send_command(notice, OperatorCommand("set", settings=asked))
    if json:
        print_json({"session": status.session, "settings": status.settings, "asked": asked})
    elif asked:
        print(f"From its next item, {status.subject} gets {as_pairs(asked)}.")
    else:
        print(as_pairs(status.settings, "\n") or f"{status.task} has no settings.")


def register(app: typer.Typer) -> None:
    app.command()(watch)
    app.command("set")(change_settings)
