"""`untether send`, `runs` and `cancel`."""

import json
import secrets
import sys
import time
from contextlib import suppress

from actors.cli import control
from actors.cli.control import PATIENCE, connected
from actors.cli.printing import as_text, printable, run_line
from actors.system.client import Client
from config.file import ConfigError
from messages.runs import Cancel
from messages.schedules import AskRun, SendPrompt, SentRun
from messages.system import AskStatus, RunStatus, Status

RESTART_PATIENCE = 60.0
POLL_SECONDS = 0.02


def send(
    prompt: str, project: str | None, engine: str | None, *, wait: bool, as_json: bool
) -> None:
    given = sys.stdin.buffer.read().decode(errors="replace") if prompt == "-" else as_text(prompt)
    if not (words := given.strip()):
        raise ConfigError("the prompt is empty")
    project, engine = (name and as_text(name).lower() for name in (project, engine))
    with connected() as client:
        client.post(SendPrompt(id=secrets.token_hex(6), text=words, project=project, engine=engine))
        sent = client.expect(SentRun, PATIENCE)
    sent = _finished(sent) if wait and not sent.refusal else sent
    if sent.refusal:
        raise ConfigError(sent.refusal.removeprefix("error: "))
    report: dict[str, object] = {"id": sent.id, "chat_id": sent.place.chat_id}
    if not (wait and (end := sent.finished)):
        print(json.dumps(report) if as_json else sent.id)
        return
    report |= {"outcome": end.outcome, "answer": end.answer}
    report |= {"engine": end.session.engine, "session_id": end.session.id}
    if as_json or end.answer:
        print(json.dumps(report) if as_json else printable(end.answer))
    if end.outcome != "done":
        raise ConfigError(f"the run ended with `{end.outcome}`; its chat has the details")


def show(*, as_json: bool) -> None:
    runs = control.ask_status().runs
    if as_json:
        print(json.dumps([run.model_dump(mode="json") for run in runs]))
    else:
        print("\n".join(map(run_line, runs)) or "no runs")


def cancel(run_id: str, *, as_json: bool) -> None:
    with connected() as client:
        if not (run := _find(client, run_id)):
            raise ConfigError(f"there is no run `{run_id}`; `untether runs` lists them")
        client.post(
            Cancel(runner=run.runner, turn_id=run.id, reason="Cancelled from the terminal.")
        )
        deadline = time.monotonic() + PATIENCE
        while _find(client, run_id):
            if time.monotonic() > deadline:
                raise ConfigError("the run has not stopped; see the bridge's log")
            time.sleep(POLL_SECONDS)
    print(json.dumps({"id": run.id, "cancelled": True}) if as_json else f"cancelled {run.id}")


def _find(client: Client, run_id: str) -> RunStatus | None:
    client.post(AskStatus())
    return next((run for run in client.expect(Status, PATIENCE).runs if run.id == run_id), None)


def _finished(sent: SentRun) -> SentRun:
    """A run outlives a restart of the bridge, and so does the wait for it."""
    deadline = time.monotonic() + RESTART_PATIENCE
    while time.monotonic() < deadline:
        with suppress(ConfigError, OSError), connected() as client:
            client.post(AskRun(place=sent.place, id=sent.id, client=client.name))
            try:
                while True:
                    news = client.receive()
                    if isinstance(news, SentRun) and (news.finished or news.refusal):
                        return news
            finally:
                deadline = time.monotonic() + RESTART_PATIENCE
        time.sleep(10 * POLL_SECONDS)
    raise ConfigError("the bridge has stopped; if the run goes on, its chat will get the answer")
