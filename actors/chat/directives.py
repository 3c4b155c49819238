"""What a message says about where it should run: directives, resume lines and context lines."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from actors.chat.feature import RefusalError
from config.engines import Engine
from messages.incoming import Said

LEADING_TOKEN = re.compile(r"\s*([/@])(\S+)")
CONTEXT_LINE = re.compile(
    r"(?im)^(\W{0,4})(?:dir|ctx): *([\w.-]+)(?: +@ *([^\s|`]+))?`?(?: \|.*)? *$"
)
COMMAND = re.compile(r"\s*/(\w+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
SESSION_ID = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([\w/~.][^\s`]*))"""
STRAIGHT_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


@dataclass(frozen=True)
class Directives:
    text: str
    engine: str | None = None
    project: str | None = None
    branch: str | None = None


@dataclass(frozen=True)
class Resume:
    engine: str
    session_id: str


def parse(text: str, engines: Collection[str], projects: Collection[str]) -> Directives:
    """`/engine`, `/project` and `@branch`, in any order, at the start of the first line."""
    found: dict[str, str] = {}
    position = 0
    while (token := LEADING_TOKEN.match(text, position)) and not (found and "\n" in token[0]):
        word = token[2].rstrip(",:") or token[2]  # as when addressing someone
        name = word.partition("@")[0].lower()
        if token[1] == "@":
            kind, name = "branch", word
        elif name in engines or name in projects:
            kind = "engine" if name in engines else "project"
        else:
            break
        if kind in found:
            raise RefusalError(
                f"error: multiple {'@branch' if kind == 'branch' else kind} directives"
            )
        found[kind], position = name, token.end()
    return Directives(text[position:].lstrip() if found else text, **found)


def first_name(text: str) -> str | None:
    """In lower case, the `/name` that the text begins with."""
    token = LEADING_TOKEN.match(text)
    return token[2].lower() if token and token[1] == "/" else None


def command_of(said: Said) -> tuple[str, str]:
    """The name in lower case, and the arguments. Both are empty if it is no command."""
    found = None if said.forwarded else COMMAND.fullmatch(said.text)
    return (found[1].lower(), (found[2] or "").strip()) if found else ("", "")


def as_typed(command: str) -> str:
    """Undo a phone's curly quotes, and the dash that it makes of an option's `--`.

    A straight quote shows that nothing was corrected, so that the others are meant.
    """
    if "'" in command or '"' in command:
        return command
    pieces = re.split(r"""("[^"]*"|'[^']*')""", command.translate(STRAIGHT_QUOTES))
    pieces[::2] = (re.sub(r"(?<!\S)[—–]", "--", unquoted) for unquoted in pieces[::2])
    return "".join(pieces)


def take_resume(text: str, engines: Iterable[Engine]) -> tuple[str, Resume | None]:
    """The text without its resume lines, and the last of them."""
    patterns = {
        engine.name: re.compile(rf"(?i)\W{{0,6}}{engine.resume_pattern}[ =]+{SESSION_ID}`?\s*")
        for engine in engines
        if engine.resume_pattern
    }
    kept, resume = [], None
    for line in text.split("\n"):
        typed = line.replace("—", "--")  # as phones correct it
        matches = ((name, pattern.fullmatch(typed)) for name, pattern in patterns.items())
        if hit := next(((name, found) for name, found in matches if found), None):
            resume = Resume(hit[0], next(filter(None, hit[1].groups()[-3:])))
        else:
            kept.append(line)
    return ("\n".join(kept).strip() if resume else text), resume


def context_of(text: str, projects: Collection[str]) -> tuple[str, str | None] | None:
    """The project and branch that the last context line names."""
    for mark, project, branch in reversed(CONTEXT_LINE.findall(text)):
        if "🏷" in mark or project.lower() in projects:  # `dir: build` is a line of someone's YAML
            return project.lower(), branch or None
    return None
