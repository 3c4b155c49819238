"""Commands that start, list and stop the running bridge's runs and triggers."""

from typing import Annotated

import typer

from actors.cli.control_commands import AsJson

app = typer.Typer()
triggers = typer.Typer(no_args_is_help=True, help="List, fire and pause triggers and schedules.")
app.add_typer(triggers, name="triggers")

Key = Annotated[str, typer.Argument(metavar="ID", help="Such as nightly, or cron:nightly.")]
KeyOrAll = Annotated[str | None, typer.Argument(metavar="[ID]", help="Without it, all triggers.")]


@app.command()
def send(
    prompt: Annotated[str, typer.Argument(help="What to ask. With -, it is read from stdin.")],
    project: Annotated[str | None, typer.Option(help="Instead of the default project.")] = None,
    engine: Annotated[str | None, typer.Option(help="Instead of the project's engine.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Print the answer; fail if it did.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start a run in a new session. It appears in Telegram."""
    from actors.cli import runs

    runs.send(prompt, project, engine, wait=wait, as_json=as_json)


@app.command("runs")
def list_runs(as_json: AsJson = False) -> None:
    """List the runs that are working, waiting for an answer or queued."""
    from actors.cli import runs

    runs.show(as_json=as_json)


@app.command()
def cancel(
    run_id: Annotated[str, typer.Argument(metavar="ID", help="As `untether runs` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Stop a run, or drop it from its queue."""
    from actors.cli import runs

    runs.cancel(run_id, as_json=as_json)


@triggers.command("list")
def list_triggers(as_json: AsJson = False) -> None:
    """List the crons, webhooks, /at runs and loops, with their next times."""
    from actors.cli import schedules

    schedules.show(as_json=as_json)


@triggers.command()
def fire(
    key: Key,
    payload: Annotated[str, typer.Option(help="The JSON body, for a webhook.")] = "",
    as_json: AsJson = False,
) -> None:
    """Run one now, even if it is paused."""
    from actors.cli import schedules

    schedules.change("fire", key, payload, as_json=as_json)


@triggers.command()
def pause(key: KeyOrAll = None, as_json: AsJson = False) -> None:
    """Pause one, or all crons and webhooks."""
    from actors.cli import schedules

    schedules.change("pause", key, as_json=as_json)


@triggers.command()
def resume(key: KeyOrAll = None, as_json: AsJson = False) -> None:
    """Undo a pause."""
    from actors.cli import schedules

    schedules.change("resume", key, as_json=as_json)


@triggers.command()
def delete(key: Key, as_json: AsJson = False) -> None:
    """Delete an /at run, a loop, or a cron that was made in a chat."""
    from actors.cli import schedules

    schedules.change("delete", key, as_json=as_json)
