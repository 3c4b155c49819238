"""`untether triggers`."""

import json
from typing import Literal

from actors.cli.control import PATIENCE, connected
from actors.cli.printing import as_text, printable
from config.file import ConfigError
from messages.schedules import Listed, Manage

DONE = {"fire": "fired", "pause": "paused", "resume": "resumed", "delete": "deleted"}


def show(*, as_json: bool) -> None:
    listed = _ask(Manage(view="json" if as_json else "table"))
    print(printable(listed.printout) or "no triggers or schedules")
    if listed.is_paused and not as_json:
        print("all triggers are paused; undo that with `untether triggers resume`")


def change(
    verb: Literal["fire", "pause", "resume", "delete"],
    key: str | None,
    payload: str = "",
    *,
    as_json: bool,
) -> None:
    if key == "":  # an unset shell variable must not mean all of them
        raise ConfigError("the id is empty")
    key = _ask(Manage(verb=verb, key=key and as_text(key), payload=as_text(payload))).key
    report = json.dumps({"key": key, "result": DONE[verb]})
    print(report if as_json else f"{DONE[verb]} {key or 'all triggers'}")


def _ask(request: Manage) -> Listed:
    with connected() as client:
        client.post(request)
        listed = client.expect(Listed, PATIENCE)
    if listed.refusal:
        raise ConfigError(listed.refusal)
    return listed
