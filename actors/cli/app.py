"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

from itertools import pairwise
from typing import Annotated

import typer

from actors import cli
from actors.cli.entry import start_bridge
from actors.system.discovery import modules_of
from config import __version__
from config.file import ConfigError

OPTIONS_WITH_VALUES = ("--transport", "--engine")

app = typer.Typer(pretty_exceptions_enable=False, rich_markup_mode=None)
for module in modules_of(cli, ending="_commands"):
    app.add_typer(module.app)


@app.callback(invoke_without_command=True)
def bridge(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    debug: Annotated[bool, typer.Option(help="Log everything, also to debug.log.")] = False,
    onboard: Annotated[bool, typer.Option(help="Run the set-up wizard first.")] = False,
    final_notify: Annotated[
        bool, typer.Option(help="Send each answer as a new message, instead of an edit.")
    ] = True,
    transport: Annotated[str, typer.Option(help="Only telegram exists.")] = "telegram",
    engine: Annotated[
        str | None, typer.Option(help="The default engine. `untether ENGINE` says the same.")
    ] = None,
) -> None:
    """Run coding agents from Telegram. With no command, start the bridge."""
    if version:
        print(__version__)
        raise typer.Exit
    if transport != "telegram":
        raise ConfigError(f"unknown transport `{transport}`; the only one is telegram")
    if context.invoked_subcommand is None:
        start_bridge(debug=debug, onboard=onboard, final_notify=final_notify, engine=engine)


@app.command()
def chat(
    prompt: Annotated[
        list[str] | None, typer.Argument(help="Run this and exit, instead of conversing.")
    ] = None,
) -> None:
    """Talk to an agent in this terminal. Needs no token and no config."""
    from actors.cli import terminal

    raise typer.Exit(terminal.converse(" ".join(prompt or ())))


def dispatch(arguments: list[str]) -> None:
    app(_with_engine_option(arguments), prog_name="untether")


def _with_engine_option(arguments: list[str]) -> list[str]:
    """Engines come from the config, so `untether ENGINE` cannot be a declared command."""
    for position, (before, word) in enumerate(pairwise(["", *arguments])):
        if not word.startswith("-") and before not in OPTIONS_WITH_VALUES:
            option = ["--engine"] if _is_engine(word) else []
            return [*arguments[:position], *option, *arguments[position:]]
    return arguments


def _is_engine(word: str) -> bool:
    if word in typer.main.get_group(app).commands:
        return False
    from config.load import load
    from config.paths import config_path

    return any(agent.name == word for agent in load(config_path(), optional=True).agents)
