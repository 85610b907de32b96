"""`upsy watch`."""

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


def register(app: typer.Typer) -> None:
    app.command()(watch)
