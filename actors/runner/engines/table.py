"""Which dialect speaks to which engine."""

from actors.runner.engines.acp.dialect import Acp
from actors.runner.engines.acp.gemini import Gemini
from actors.runner.engines.acp.opencode import OpenCode
from actors.runner.engines.amp import Amp
from actors.runner.engines.claude.dialect import Claude
from actors.runner.engines.codex.dialect import Codex
from actors.runner.engines.dialect import Dialect
from actors.runner.engines.pi.dialect import Pi
from actors.runner.engines.shell import Shell
from messages.runs import Options

DIALECTS: dict[str, type[Dialect]] = {
    "codex": Codex,
    "claude": Claude,
    "opencode": OpenCode,
    "pi": Pi,
    "gemini": Gemini,
    "amp": Amp,
    "shell": Shell,
}


def dialect_for(options: Options) -> type[Dialect]:
    return DIALECTS.get(options.engine, Acp)
