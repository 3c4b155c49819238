"""Which dialect speaks to which engine."""

from actors.runner.engines.claude.dialect import Claude
from actors.runner.engines.codex.dialect import Codex
from actors.runner.engines.dialect import Dialect
from actors.runner.engines.shell import Shell
from messages.runs import Options

DIALECTS: dict[str, type[Dialect]] = {"codex": Codex, "claude": Claude, "shell": Shell}


def dialect_for(options: Options) -> type[Dialect]:
    return DIALECTS[options.engine]
