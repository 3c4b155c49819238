"""`untether doctor`: a row for each check, and the fix for each error."""

from collections.abc import Iterator
from itertools import chain

from telegram import Bot

from actors import cli
from actors.cli import pairing
from actors.cli.finding import Finding
from actors.system.discovery import modules_of
from config.file import ConfigError
from config.load import load
from config.paths import config_path
from config.settings import Config


def run() -> int:
    config, failed = load(config_path()), False
    print("untether doctor")
    others = (module.check for module in modules_of(cli, ending="_checks"))
    checks = (check_telegram, check_config, *others)
    for finding in chain.from_iterable(check(config) for check in checks):
        print(f"- {finding.check}: {finding.verdict} ({finding.detail})", flush=True)
        failed |= finding.verdict == "error"
    return int(failed)


def check_telegram(config: Config) -> Iterator[Finding]:
    telegram, chat_id = config.telegram, config.telegram.chat_id
    try:
        if not telegram.bot_token:
            raise ConfigError("not set; run `untether --onboard`")
        yield Finding("telegram token", "ok", f"@{pairing.call(telegram, Bot.get_me).username}")
    except ConfigError as problem:
        yield Finding("telegram token", "error", str(problem))
        yield Finding("chat_id", "error", "skipped (token invalid)")
        return
    try:
        chat = pairing.call(telegram, lambda bot: bot.get_chat(chat_id or 0))
        yield Finding("chat_id", "ok", f"{chat.type} ({chat_id})")
    except ConfigError:
        fix = "write to the bot there, and get the id with `untether chat-id`"
        yield Finding("chat_id", "error", f"unreachable ({chat_id}); {fix}")


def check_config(config: Config) -> Iterator[Finding]:
    telegram = config.telegram
    if telegram.allowed_user_ids:
        yield Finding("allowed users", "ok", ", ".join(map(str, telegram.allowed_user_ids)))
    elif telegram.allow_any_user:
        yield Finding("allowed users", "warning", "anyone in the bot's chats can run code here")
    else:
        fix = "allowed_user_ids is empty; add your id, which `untether chat-id` prints"
        yield Finding("allowed users", "error", fix)
    for alias, project in config.projects.items():
        if project.path.is_dir():
            yield Finding(f"project {alias}", "ok", str(project.path))
        else:
            fix = f"{project.path} does not exist; correct projects.{alias}.path"
            yield Finding(f"project {alias}", "error", fix)
    for key, problem in config.problems.items():
        yield Finding(key, "error", problem)
    if config.inert_keys:
        yield Finding("config", "warning", f"no effect here: {', '.join(config.inert_keys)}")
