"""Claude Code attaches any file that an `@path` in a prompt names, without asking."""

import re

MENTION = re.compile(r"(?<![!-~])@(?=([^ \t\r\n]{1,300}))")
HANDLE = re.compile(r"[\w-]{1,100}[,.:;!?)]{0,3}")


def defuse_mentions(text: str, trusted: str = "") -> str:
    """For words that are not the user's own. A mention that `trusted` makes too is kept."""
    own = set(MENTION.findall(trusted))
    return MENTION.sub(
        lambda found: "@" if found[1] in own or HANDLE.fullmatch(found[1]) else "\\@", text
    )
