"""/stats auth: whether each installed engine is signed in."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from actors.jobs.table import perform
from actors.system.engine_programs import is_signed_in
from config.engines import Engine
from config.settings import Config
from messages.content import Content, bold, code, lines, text
from messages.meters import CheckLogins, reply
from messages.screen import Show
from messages.system import Invocation


@perform.register
def check_logins(work: CheckLogins, config: Config, _invocation: Invocation) -> Iterator[Show]:
    installed = [engine for engine in config.agents if not config.engine_problem(engine.name)]
    with ThreadPoolExecutor() as pool:
        rows = list(pool.map(lambda engine: _row(engine, config), installed))
    heading = text("🔑 ", bold("Auth Status"))
    yield reply(work.said, lines(heading, lines(*rows) or "No engine is installed."))


def _row(engine: Engine, config: Config) -> Content:
    match is_signed_in(engine, config):
        case True:
            return text(f"{engine.name}: ✅ signed in")
        case False:
            return text(f"{engine.name}: ❌ not signed in; run ", code(engine.login))
    return text(f"{engine.name}: ❔ cannot tell")
