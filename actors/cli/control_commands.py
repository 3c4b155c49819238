"""Commands for the running bridge."""

from typing import Annotated

import typer

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the running bridge's actors, runs, queues, restarts and memory."""
    from actors.cli import control

    control.status(as_json=as_json)


@app.command()
def stop() -> None:
    """Stop the bridge and end its engines."""
    from actors.cli import control

    control.stop()


@app.command()
def restart() -> None:
    """Restart the bridge. Runs carry on meanwhile."""
    from actors.cli import control

    control.restart()
