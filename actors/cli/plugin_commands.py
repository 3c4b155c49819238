"""`untether plugins`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def plugins(
    load: Annotated[bool, typer.Option("--load", help="Import each, and report errors.")] = False,
) -> None:
    """List the engines, and the chat commands that other packages add."""
    from actors.cli import plugin_checks
    from config.load import load as load_config
    from config.paths import config_path

    plugin_checks.print_all(load_config(config_path(), optional=True), load=load)
