"""Claude Code attaches any file that an `@path` in a prompt names, without asking.

A person's handle is escaped too, since `@ann` cannot be told from `@Makefile`.
"""

import re

MENTION = re.compile(r'(?<![!-~])@(?=("[^"]{1,300}"|[^ \t\r\n]{1,300}))')


def defuse_mentions(text: str, trusted: str = "") -> str:
    """For words that are not the user's own. A mention that `trusted` makes too is kept."""
    own = set(MENTION.findall(trusted))
    return MENTION.sub(lambda found: "@" if found[1] in own else "\\@", text)
