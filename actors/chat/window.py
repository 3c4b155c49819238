"""The merge window: messages sent in one breath become one prompt. The engine starts meanwhile."""

from collections.abc import Callable

from actors.chat import replies, routing, runs, worktrees
from actors.chat.chat import Chat
from actors.chat.options import Context
from actors.chat.state import Draft, Fragment
from actors.guards.mentions import defuse_mentions
from actors.system.clock import earliest
from messages.incoming import Input, Said
from messages.runs import Prompt, Warm

CUT_LENGTH = 3000  # an app cuts at the last line break before 4096 characters
CLOCK_SLACK = 1.0  # Telegram dates a message to the second


def add(chat: Chat, said: Said, prompt: Prompt, *, has_own_mode: bool = False) -> None:
    catch_up(chat, said)
    if (draft := chat.drafts.get(said.speaker)) and _continues(draft, said, prompt):
        merged = draft.prompt.but(
            steer=draft.prompt.steer and prompt.steer,
            images=(*draft.prompt.images, *prompt.images),
        )
        if draft.is_wordless:
            draft = draft.but(fragments=(draft.fragments[0].but(text=""),), is_wordless=False)
        _extend(chat, said, draft.but(prompt=merged), prompt.text)
        return
    close(chat, said)
    runs.accept(chat, prompt)
    routing.follow_directives(chat, said, prompt)
    draft = Draft(
        prompt=prompt.but(text=replies.quotation(chat, said, prompt.options.folder)),
        replies_to=said.replied and said.replied.message_id,
        has_own_mode=has_own_mode,
        is_wordless=prompt.text == routing.GO_ON and routing.GO_ON not in said.text,
    )
    _extend(chat, said, draft, prompt.text)
    if seconds(chat, said) and not replies.run_replied_to(chat, said):
        warm_up(chat, prompt)
    else:
        close(chat, said)


def takes_rest_of_paste(chat: Chat, said: Said) -> bool:
    """Telegram's apps cut a long text into messages, which may happen to begin with / or @."""
    draft = chat.drafts.get(said.speaker)
    if not draft or said.upload or len(draft.fragments[-1].text) < CUT_LENGTH:
        return False
    _extend(chat, said, draft, said.text)
    return True


def warm_up(chat: Chat, prompt: Prompt) -> None:
    if worktrees.is_ready(chat, context := Context.of(prompt.options)):
        chat.post(Warm(runner=prompt.to, session=prompt.session, options=prompt.options))
    else:
        worktrees.make(chat, context, prompt.place)


def is_open(chat: Chat, given: Input) -> bool:
    return given.speaker in chat.drafts


def close(chat: Chat, given: Input) -> None:
    """Send what this sender has waiting."""
    if draft := chat.drafts.pop(given.speaker, None):
        _send(chat, draft)


def catch_up(chat: Chat, said: Said) -> None:
    """Messages that waited for the bridge arrive together, though they were not sent together."""
    draft = chat.drafts.get(said.speaker)
    if draft and not is_in_time(chat, said, draft.last_sent_at):
        close(chat, said)


def is_in_time(chat: Chat, said: Said, last_sent_at: float) -> bool:
    return said.sent_at - last_sent_at <= seconds(chat, said) + CLOCK_SLACK


def seconds(chat: Chat, said: Said) -> float:
    return 0 if said.place.client else chat.config.telegram.forward_coalesce_s


def drop(chat: Chat, wanted: Callable[[Prompt], bool]) -> list[Draft]:
    return [
        chat.drafts.pop(key) for key, draft in list(chat.drafts.items()) if wanted(draft.prompt)
    ]


def due(chat: Chat) -> float | None:
    return earliest(draft.closes_at for draft in chat.drafts.values())


def close_due(chat: Chat) -> None:
    for key, draft in list(chat.drafts.items()):
        if draft.closes_at <= chat.now:
            del chat.drafts[key]
            _send(chat, draft)


def _extend(chat: Chat, said: Said, draft: Draft, words: str) -> None:
    if said.forwarded:
        words = defuse_mentions(words, draft.prompt.options.folder)
    follows = draft.fragments and not said.forwarded
    chat.drafts[said.speaker] = draft.but(
        prompt=draft.prompt.but(reply_to=said.message_id) if follows else draft.prompt,
        fragments=(*draft.fragments, Fragment(message_id=said.message_id, text=words)),
        last_sent_at=said.sent_at,
        closes_at=chat.now + seconds(chat, said),
    )


def _send(chat: Chat, draft: Draft) -> None:
    chat.announce(draft)
    pieces = [*(fragment.text for fragment in draft.fragments), draft.prompt.text]
    runs.send(chat, draft.prompt.but(text="\n\n".join(filter(None, pieces))))


def _continues(draft: Draft, said: Said, prompt: Prompt) -> bool:
    if said.forwarded:
        return True
    replies_to = said.replied and said.replied.message_id
    is_addressed = said.text.lstrip().startswith(("/", "@")) or prompt.text != said.text.strip()
    return not (is_addressed or draft.has_own_mode) and replies_to == draft.replies_to
