"""Stops the runs of an engine whose version cannot be used.

Asking a program for its version can take seconds, so it is done beside the first run after the
program has changed, and nothing waits for it.
"""

import os
import shutil

from actors.chat import runs, window
from actors.chat.chat import Chat
from actors.chat.feature import Accepted, Feature
from messages.base import short_id
from messages.content import text
from messages.engines import CheckVersion, VersionChecked
from messages.runs import Prompt
from messages.screen import Show


def _accepted(chat: Chat, news: Accepted) -> None:
    prompt, engine = news.prompt, news.prompt.options.info
    if engine.refused_major is None or not (path := shutil.which(engine.program)):
        return
    status = os.stat(path)
    binary = short_id(status.st_ino, status.st_size, status.st_ctime_ns)
    known = chat.table("versions", VersionChecked).get(engine.name)
    if not known or known.binary != binary or known.problem:
        chat.post(CheckVersion(id=prompt.id, place=prompt.place, engine=engine.name, binary=binary))


def _checked(chat: Chat, news: VersionChecked) -> None:
    def is_affected(prompt: Prompt) -> bool:
        return prompt.options.engine == news.engine

    chat.table("versions", VersionChecked)[news.engine] = news
    if not news.problem:
        return
    drafts = window.drop(chat, is_affected)
    for draft in drafts:
        chat.post(draft.prompt.dropped(news.problem))
    affected = [turn_id for turn_id, run in chat.runs.items() if is_affected(run.prompt)]
    for turn_id in affected:
        runs.cancel(chat, turn_id, news.problem)
    if not drafts and not affected:  # it has failed already, without saying why
        chat.post(Show(key=f"version:{chat.now}", place=news.place, body=text(news.problem)))


FEATURE = Feature(listeners={Accepted: _accepted, VersionChecked: _checked})
