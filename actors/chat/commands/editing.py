"""Editing a message changes its prompt while that waits, and afterwards offers to run it again."""

from actors.chat import directives, replies, routing, runs, window
from actors.chat.chat import Chat
from actors.chat.feature import Accepted, Feature, RefusalError
from actors.chat.state import Draft, Fragment, Offer, put_newest
from config.engines import BUILT_IN
from messages.base import Frozen
from messages.incoming import Edited, Said
from messages.runs import Prompt
from messages.screen import Button
from messages.sessions import Reword, Reworded

KEPT_WORDINGS = 200
TOO_LATE = "✏️ The edit came too late to change that run."


class Wording(Frozen):
    """The messages that a prompt was made of."""

    fragments: tuple[Fragment, ...]

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (fragment.text for fragment in self.fragments)))

    def has(self, said: Said) -> bool:
        return any(fragment.message_id == said.message_id for fragment in self.fragments)

    def with_edit(self, said: Said, words: str) -> "Wording":
        edited = (
            f.but(text=words) if f.message_id == said.message_id else f for f in self.fragments
        )
        return Wording(fragments=tuple(edited))


def note_prompt(chat: Chat, accepted: Accepted) -> None:
    prompt = accepted.prompt
    if isinstance(prompt.reply_to, int) and not prompt.trigger:
        _keep(chat, prompt.id, (Fragment(message_id=prompt.reply_to, text=prompt.text),))


def note_merge(chat: Chat, draft: Draft) -> None:
    _keep(chat, draft.prompt.id, draft.fragments)


def edited(chat: Chat, edit: Edited) -> None:
    said = edit.said
    if said.forwarded:  # its words cannot have changed
        return
    if found := _prompt_of(chat, said):
        try:
            _apply(chat, said, *found)
        except RefusalError as refusal:
            _tell(chat, said, f"✏️ The edit was not taken: {refusal}")
    elif said.text.strip() and not said.place.is_group:  # there, it may not be meant for us
        _offer(chat, said, "✏️ You edited this message.")


def reworded(chat: Chat, news: Reworded) -> None:
    asked = news.asked
    if not news.is_in_time:
        _offer(chat, asked.said, TOO_LATE)
        return
    if run := chat.runs.get(asked.prompt_id):
        words = run.prompt.text.replace(asked.old, asked.new, 1)
        chat.runs[asked.prompt_id] = run.but(prompt=run.prompt.but(text=words))
    _tell(chat, asked.said, "✏️ Updated the queued prompt.")


def _apply(chat: Chat, said: Said, prompt_id: str, old: Wording) -> None:
    run = chat.runs.get(prompt_id)
    key = next((key for key, draft in chat.drafts.items() if draft.prompt.id == prompt_id), None)
    waiting = chat.drafts[key].prompt if key else run.prompt if run and not run.has_begun else None
    if said.upload:  # its prompt is more than the caption
        _offer(chat, said, "✏️ Editing a caption does not change its run.")
        return
    if not waiting:
        new = old.with_edit(said, said.text.strip())
        if new != old:  # Telegram also reports changes that are not to the words
            _offer(chat, said, TOO_LATE)
        _keep(chat, prompt_id, new.fragments)
        return
    wanted = _as_prompt(chat, said)
    new = old.with_edit(said, wanted.text)
    if old.fragments[0].message_id == said.message_id and _route(wanted) != _route(waiting):
        _redirect(chat, said, waiting, wanted, new)
    elif key:
        chat.drafts[key] = chat.drafts[key].but(fragments=new.fragments, is_wordless=False)
    elif run and new != old:
        _keep(chat, prompt_id, new.fragments)
        words = {"old": old.text, "new": new.text}
        chat.post(Reword(runner=run.runner, prompt_id=prompt_id, said=said, **words))


def _prompt_of(chat: Chat, said: Said) -> tuple[str, Wording] | None:
    """The latest prompt that the message went into."""
    drafts = [(d.prompt.id, Wording(fragments=d.fragments)) for d in chat.drafts.values()]
    known = [*chat.table("wordings", Wording).items(), *drafts]
    return next((each for each in reversed(known) if each[1].has(said)), None)


def _as_prompt(chat: Chat, said: Said) -> Prompt:
    """Of a command such as /queue, only the words count."""
    if not (found := chat.command_in(said)):
        return routing.compose(chat, said)
    name, words = found[0].name, found[1]
    if not words:
        raise RefusalError(f"send /{name} as a new message.")
    if name in BUILT_IN:  # an engine that is run by a command takes its words as they are
        prompt = routing.compose(chat, said.but(text=""), engine=name)
        return prompt.but(text=directives.as_typed(words))
    return routing.compose(chat, said.but(text=words))


def _route(prompt: Prompt) -> object:
    return prompt.options.engine, prompt.options.folder


def _redirect(chat: Chat, said: Said, waiting: Prompt, wanted: Prompt, wording: Wording) -> None:
    if chat.command_in(said):  # it may need an admin
        raise RefusalError("cancel that prompt, and send the command as a new message.")
    quotation = replies.quotation(chat, said, wanted.options.folder)
    words = "\n\n".join(filter(None, [wording.text, quotation]))
    runs.start(chat, wanted.but(text=words, images=waiting.images))
    _keep(chat, wanted.id, wording.fragments)
    if window.drop(chat, lambda prompt: prompt.id == waiting.id):
        chat.post(waiting.dropped("✏️ Replaced by your edit."))
    else:
        runs.cancel(chat, waiting.id, "replaced by your edit")


def _offer(chat: Chat, said: Said, words: str) -> None:
    chat.offer(said.id, Offer(key=_key(said), said=said))
    button = Button(label="🔁 Run again", data=f"run:{said.id}")
    chat.reply(said, words, key=_key(said), buttons=((button,),), silent=True)


def _tell(chat: Chat, said: Said, words: str) -> None:
    chat.reply(said, words, key=_key(said), silent=True)


def _key(said: Said) -> str:
    return f"edit:{said.id}"


def _keep(chat: Chat, prompt_id: str, fragments: tuple[Fragment, ...]) -> None:
    wording = Wording(fragments=fragments)
    put_newest(chat.table("wordings", Wording), prompt_id, wording, KEPT_WORDINGS)


FEATURE = Feature(
    listeners={Accepted: note_prompt, Draft: note_merge, Edited: edited, Reworded: reworded}
)
