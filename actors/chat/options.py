"""A run's options: the config, under what the chat, the topic and a trigger say."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from actors.chat import topics
from actors.chat.chat import Chat
from actors.chat.preamble import preamble
from actors.chat.prefs import EnginePrefs, overlaid
from messages.base import Place
from messages.runs import Options

T = TypeVar("T", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """Where a run takes place."""

    folder: Path
    project: str | None = None
    branch: str | None = None

    @classmethod
    def of(cls, options: Options) -> "Context":
        return cls(options.folder, options.project, options.branch)


def resumes_by_itself(chat: Chat, place: Place) -> bool:
    in_topic = topics.is_managed(chat, place)
    return chat.config.telegram.session_mode == "chat" or in_topic or place.client is not None


def options_for(
    chat: Chat, place: Place, engine: str, context: Context, overrides: EnginePrefs | None = None
) -> Options:
    config, telegram = chat.config, chat.config.telegram
    info, table = config.engine(engine), config.engine_table(engine)
    prefs = overlaid(chat.prefs.for_engine(place, engine), overrides or EnginePrefs())
    is_bounded = context.project is not None or not Path.home().is_relative_to(context.folder)
    asks = prefs.ask_questions is not False
    shows_resume = telegram.show_resume_line or not resumes_by_itself(chat, place)
    return Options(
        engine=engine,
        folder=context.folder,
        project=context.project,
        branch=context.branch,
        table=table,
        model=prefs.model or table.model,
        reasoning=prefs.reasoning if prefs.reasoning in info.reasoning_levels else None,
        mode=prefs.permission_mode or info.mode_for(table, is_bounded=is_bounded),
        preamble=preamble(config, ask_questions=asks) if info.is_agent and not place.client else "",
        ask_questions=asks,
        diff_preview=prefs.diff_preview is not False,
        show_resume_line=shows_resume if prefs.show_resume_line is None else prefs.show_resume_line,
        originator_only=telegram.approval_originator_only,
        final_notify=chat.invocation.final_notify or place.client is not None,
        trim=telegram.message_overflow == "trim",
        progress=_under(config.progress, verbosity=chat.prefs.resolved(place).verbosity),
        footer=_under(
            config.footer,
            show_api_cost=prefs.show_api_cost,
            show_subscription_usage=prefs.show_subscription_usage,
        ),
        budget=_under(
            config.cost_budget, enabled=prefs.budget_enabled, auto_cancel=prefs.budget_auto_cancel
        ),
        loop=_under(config.loop, enabled=prefs.loop_enabled),
        watchdog=config.watchdog,
        auto_continue=config.auto_continue,
        security=config.security,
        files=telegram.files,
    )


def _under(table: T, **prefs: object) -> T:
    return table.model_copy(
        update={key: value for key, value in prefs.items() if value is not None}
    )
