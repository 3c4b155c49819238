"""/usage, /stats, /health and /export."""

from actors.chat.chat import Chat
from actors.chat.choices import Here
from actors.chat.feature import Command, Feature, RefusalError
from messages.base import BUDGET
from messages.incoming import Said
from messages.meters import AskExport, AskStats, AskUsage, CheckLogins
from messages.watch import AskHealth

PERIODS = ("today", "week", "all")


def usage(chat: Chat, said: Said, arguments: str) -> None:
    if arguments.lower() not in ("", "debug"):
        raise RefusalError("usage: /usage [debug]")
    info = Here.of(chat, said).engine
    about = {"engine": info.name, "title": info.title, "quota_url": info.quota_url}
    chat.post(AskUsage(said=said, debug=bool(arguments), **about))


def stats(chat: Chat, said: Said, arguments: str) -> None:
    words = arguments.lower().split()
    if words == ["auth"]:
        chat.post(CheckLogins(id=said.id, said=said))
        return
    engines = [word for word in words if word in chat.agent_names]
    periods = [word for word in words if word in PERIODS]
    if len(engines[:1] + periods[:1]) != len(words):
        raise RefusalError("usage: /stats [engine] [today | week | all], or /stats auth")
    engine, period = next(iter(engines), None), next(iter(periods), "today")
    chat.post(AskStats(said=said, engine=engine).but(period=period))


def health(chat: Chat, said: Said, _arguments: str) -> None:
    chat.post(AskHealth(said=said), BUDGET)


def export(chat: Chat, said: Said, arguments: str) -> None:
    if arguments.lower() not in ("", "md", "json"):
        raise RefusalError("usage: /export [md | json]")
    chat.post(AskExport(said=said, as_json=arguments.lower() == "json"))


FEATURE = Feature(
    commands=(
        Command("usage", "show the quota and the last run's usage", usage),
        Command("stats", "show runs and costs", stats),
        Command("health", "show the machine and the bridge", health),
        Command("export", "send the latest session as a file", export),
    ),
)
