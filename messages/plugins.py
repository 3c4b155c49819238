"""Between a chat and the job that runs a plugin's command."""

from messages.base import ToChat, Work
from messages.incoming import Said
from messages.plugin_api import Request, Run


class CallPlugin(Work):
    command: str
    said: Said  # stands for the sender, and is what replies answer
    request: Request


class PluginRuns(ToChat):
    id: str
    call: CallPlugin
    run: Run
