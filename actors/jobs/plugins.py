"""Runs a plugin's command. Its code is loaded only here, where it can hold up nobody."""

from collections.abc import Iterator

from actors.guards.redaction import redact
from actors.jobs.table import perform
from actors.system.logs import log
from config import plugins
from config.settings import Config
from messages.base import Message, short_id
from messages.content import markdown, text
from messages.plugin_api import Reply, Run
from messages.plugins import CallPlugin, PluginRuns
from messages.screen import Attachment, Button, Show
from messages.system import Invocation

MAX_BUTTON_BYTES = 64


@perform.register
def call_plugin(call: CallPlugin, config: Config, _invocation: Invocation) -> Iterator[Message]:
    try:
        function = plugins.commands(config)[call.command].entry.load()
        settings = (config.plugins.model_extra or {}).get(call.command, {})
        for index, action in enumerate(function(call.request.but(settings=settings)) or ()):
            yield _mail(call, short_id(call.id, index), action)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the border to someone else's code
        log.error("plugin.failed", command=call.command, exc_info=error)
        cause = redact(f"{type(error).__name__}: {error}", config.secrets())
        failure = Reply(text=f"error: the plugin /{call.command} failed. {cause}")
        yield _mail(call, short_id(call.id, "failed"), failure)


def _mail(call: CallPlugin, mail_id: str, action: object) -> Message:
    if isinstance(action, Run):
        return PluginRuns(place=call.said.place, id=mail_id, call=call, run=action)
    if not isinstance(action, Reply):
        raise TypeError(f"it gave a {type(action).__name__}, not a Reply or a Run")
    buttons = ((_button(call, label, value),) for label, value in action.buttons.items())
    path = action.file and call.request.folder / action.file
    return Show(
        key=f"plugin:{mail_id}",
        place=call.said.place,
        body=markdown(action.text) if action.markdown else text(action.text),
        buttons=tuple(buttons),
        file=Attachment(name=path.name, path=path) if path else None,
        reply_to=call.said.message_id,
    )


def _button(call: CallPlugin, label: str, value: str) -> Button:
    data = f"x:{call.command}:{value}"
    if (excess := len(data.encode()) - MAX_BUTTON_BYTES) > 0:
        raise ValueError(f"the value of the button {label!r} is {excess} bytes too long")
    return Button(label=label, data=data)
