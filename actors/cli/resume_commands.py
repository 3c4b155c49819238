"""From the phone to the terminal."""

import typer

app = typer.Typer()


@app.command()
def resume() -> None:
    """Take the latest session over from the bridge, in the engine's own terminal interface."""
    from actors.cli import resuming

    resuming.resume()
