"""Commands from other packages. Their buttons are `x:<command>:<arguments>`."""

from collections.abc import Iterator
from functools import partial

from actors.chat import contexts, routing, runs, worktrees
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap
from actors.guards.mentions import defuse_copied
from config import plugins
from messages.base import short_id
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.plugin_api import Request
from messages.plugins import CallPlugin, PluginRuns
from messages.runs import TurnFinished

MAX_DESCRIPTION = 256


def commands(chat: Chat) -> Iterator[Command]:
    for name, plugin in plugins.commands(chat.config).items():
        description = clipped(plugin.summary or plugin.distribution, MAX_DESCRIPTION)
        yield Command(name, description, partial(call, name))


def call(command: str, chat: Chat, said: Said, arguments: str, *, is_tap: bool = False) -> None:
    context = contexts.ambient_context(chat, said.place, said.folder)
    request = Request(
        arguments=arguments,
        chat_id=said.place.chat_id,
        thread_id=said.place.thread_id,
        sender=said.sender,
        replied_text=said.replied.text if said.replied else "",
        folder=context.folder,
        project=context.project,
        branch=context.branch,
        is_tap=is_tap,
    )
    work = CallPlugin(id=said.id, command=command, said=said, request=request)
    worktrees.post(chat, context, work, said)


def tapped(chat: Chat, tap: Tapped, argument: str) -> None:
    command, _, arguments = argument.partition(":")
    if command not in plugins.commands(chat.config):
        raise RefusalError(EXPIRED)
    said = Said(id=tap.id, place=tap.place, sender=tap.sender, message_id=tap.message_id)
    call(command, chat, said, arguments, is_tap=True)


def start_run(chat: Chat, asked: PluginRuns) -> None:
    run = asked.run
    said = asked.call.said.but(id=asked.id, text=run.prompt, replied=None)
    try:
        prompt = routing.compose(chat, said)
        steers = prompt.steer and run.then is None  # in another's turn, it gets no answer
        given = asked.call.request
        words = defuse_copied(
            prompt.text, prompt.options.folder, f"{given.replied_text}\n{given.answer}"
        )
        runs.start(chat, prompt.but(text=words, steer=steers, is_captured=run.captured))
    except RefusalError as refusal:
        chat.reply(said, str(refusal))
    else:
        if run.then is not None:
            chat.table("plugin_runs", PluginRuns)[asked.id] = asked


def run_finished(chat: Chat, finished: TurnFinished) -> None:
    if asked := chat.table("plugin_runs", PluginRuns).pop(finished.turn_id, None):
        request = asked.call.request.but(
            arguments=asked.run.then, is_tap=False, answer=finished.answer, outcome=finished.outcome
        )
        chat.post(asked.call.but(id=short_id(asked.id, "then"), request=request))


FEATURE = Feature(
    more_commands=commands,
    taps=(Tap("x", tapped),),
    listeners={PluginRuns: start_run, TurnFinished: run_finished},
)
