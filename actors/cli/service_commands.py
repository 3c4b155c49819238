"""`untether service`."""

from typing import Annotated

import typer

app = typer.Typer()
service = typer.Typer(no_args_is_help=True, help="Run the bridge as a service of this user.")
app.add_typer(service, name="service")

Force = Annotated[
    bool, typer.Option("--force", help="Also if the unit was not written here. A copy is kept.")
]


@service.command()
def install(force: Force = False) -> None:
    """Write a systemd user unit. On macOS, print a launchd plist."""
    from actors.cli import service

    service.install(force=force)


@service.command()
def uninstall(force: Force = False) -> None:
    """Remove the unit."""
    from actors.cli import service

    service.uninstall(force=force)
