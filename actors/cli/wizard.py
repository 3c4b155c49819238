"""The first run: from a bot token to a saved config."""

import sys
from functools import partial
from pathlib import Path

import typer
from telegram import Bot

from actors.cli import pairing, terminal
from actors.outbox.errands.topics import forum_problem
from config import edit
from config.file import ConfigError
from config.load import load
from config.settings import Config
from config.telegram import Telegram

WORKFLOWS = {
    "assistant": "one ongoing conversation; /new starts another",
    "workspace": "a group with topics, each with its own project and conversation",
    "handoff": "each message starts afresh; reply to an answer to continue it",
}
FRONT_ENDS = {
    "telegram": "set up a Telegram bot (two minutes)",
    "terminal": "chat here first, with no account",
}


def print_paths() -> None:
    print("1. bot token\n2. workflow:")
    for name, about in WORKFLOWS.items():
        print(f"   {name}: {about}")
    print(
        "3. chat and user, from a message\n4. topic checks (workspace)\n5. default engine\n6. save"
    )


def run(path: Path, *, offer_chat: bool) -> None:
    try:
        if offer_chat and _choose("No bot yet. Where to begin?", FRONT_ENDS) == "terminal":
            sys.exit(terminal.converse(""))
        _set_up(path)
    except typer.Abort:
        sys.exit(130)


def _set_up(path: Path) -> None:
    config = _current(path)
    telegram = _ask_token(config.telegram)
    workflow = _choose("How do you want to work?", WORKFLOWS)
    if workflow == "workspace":
        print("Make a group, turn on Topics, add the bot as an admin, and write in that group.")
    chat_id, user_id = _pair(config, telegram, needs_topics=workflow == "workspace")
    values = {
        "bot_token": telegram.bot_token,
        "chat_id": chat_id,
        "allowed_user_ids": list(dict.fromkeys([*telegram.allowed_user_ids, user_id])),
        "session_mode": "stateless" if workflow == "handoff" else "chat",
        "show_resume_line": workflow == "handoff",
        "topics.enabled": workflow == "workspace",
    }
    engine = _ask_engine(config)
    with edit.editing(path) as document:
        if engine:
            edit.set_value(document, ["default_engine"], engine)
        for key, value in values.items():
            edit.set_value(document, ["transports", "telegram", *key.split(".")], value)
    print(f"Saved {path}. Register a repository by running `untether init` in it.")


def _current(path: Path) -> Config:
    try:
        return load(path, optional=True)
    except ConfigError as problem:
        kept = path.with_suffix(".toml.invalid")
        if kept.exists() or not typer.confirm(f"{problem}\nMove it to {kept.name} and start over?"):
            raise
    path.rename(kept)
    return load(path, optional=True)


def _ask_token(settings: Telegram) -> Telegram:
    print("In Telegram, send /newbot to @BotFather. It answers with a token.")
    while True:
        try:
            settings = pairing.with_token(settings, typer.prompt("Bot token", hide_input=True))
            print(f"Connected to @{pairing.call(settings, Bot.get_me).username}.")
            return settings
        except ConfigError as problem:
            print(f"That did not work: {problem}")


def _pair(config: Config, telegram: Telegram, *, needs_topics: bool) -> tuple[int, int]:
    while True:
        message = pairing.next_message(config, telegram)
        chat_id, user = message.chat.id, message.from_user
        if not user or not typer.confirm(
            f"Got one from {user.full_name!r} (id {user.id}). Let them run code here?", default=True
        ):
            continue
        check = partial(forum_problem, chat_id=chat_id)
        if not (needs_topics and (problem := pairing.call(telegram, check))):
            return chat_id, user.id
        print(f"Not ready for topics: {problem}.")


def _ask_engine(config: Config) -> str | None:
    usable = {a.name: a.title for a in config.agents if not config.engine_problem(a.name)}
    return _choose("Default engine?", usable) if len(usable) > 1 else next(iter(usable), None)


def _choose(question: str, choices: dict[str, str]) -> str:
    print(question)
    by_number = {str(number): name for number, name in enumerate(choices, 1)}
    for number, name in by_number.items():
        print(f"  {number}. {name}: {choices[name]}")
    while True:
        answer = typer.prompt("Choose", "1").strip().lower()
        if (chosen := by_number.get(answer, answer)) in choices:
            return str(chosen)
