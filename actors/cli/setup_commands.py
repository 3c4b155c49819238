"""Commands for setting the bridge up."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def doctor() -> None:
    """Check the config, Telegram and the engines, and say how to fix what is wrong."""
    from actors.cli import doctor

    raise typer.Exit(doctor.run())


@app.command("chat-id")
def chat_id(
    token: Annotated[str | None, typer.Option(help="Instead of the one in the config.")] = None,
    project: Annotated[str | None, typer.Option(help="Bind the chat to this project.")] = None,
) -> None:
    """Wait for a message to the bot, and print the id of its chat."""
    from actors.cli import pairing

    pairing.print_chat_id(token, project)


@app.command()
def init(
    alias: Annotated[str | None, typer.Argument(help="Its name in Telegram.")] = None,
    default: Annotated[bool, typer.Option("--default", help="Make it the default.")] = False,
) -> None:
    """Register this repository as a project."""
    from actors.cli import projects

    projects.register(alias, as_default=default)


@app.command("onboarding-paths")
def onboarding_paths() -> None:
    """Print the set-up wizard's steps and choices."""
    from actors.cli import wizard

    wizard.print_paths()
