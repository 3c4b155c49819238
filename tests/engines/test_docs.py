"""`python -m tests.engines.test_docs` rewrites the table in the page on engines."""

import re
from pathlib import Path

from actors.runner.engines.table import dialect_for
from actors.system import environment
from config.engines import BUILT_IN, EngineSettings, describe
from messages.runs import Options

PAGE = Path(__file__).parents[2] / "docs" / "engines.md"
TABLE = re.compile(r"(?s)(?<=<!-- table -->\n).*(?=<!-- /table -->)")
ABILITIES = {
    "approvals": "Approvals",
    "denial_reasons": "Denial with a reason",
    "questions": "Questions",
    "plans": "Plan mode",
    "steering": "Steering",
    "streaming": "Streamed text",
    "images": "Images",
    "context": "Context %",
    "cost": "Reports its cost",
    "stays_open": "Stays open between turns",
}


def table():
    agents = [engine for engine in BUILT_IN.values() if engine.is_agent]
    agents.append(describe("Any ACP agent", EngineSettings()))
    can = [dialect_for(Options(engine=agent.name, folder=Path())).abilities for agent in agents]
    rows = {
        "": [agent.title for agent in agents],
        "---": ["---"] * len(agents),
        **{label: ["✓" * getattr(c, name) for c in can] for name, label in ABILITIES.items()},
        "Reasoning levels": ["✓" * bool(agent.reasoning_levels) for agent in agents],
        "Fork": ["✓" * agent.can_fork for agent in agents],
        "Tested with": [agent.tested_version for agent in agents],
    }
    return "".join(f"| {' | '.join([label, *cells])} |\n" for label, cells in rows.items())


def test_the_table_says_what_the_dialects_declare():
    assert TABLE.search(PAGE.read_text())[0] == table()


def test_the_page_lists_the_whole_allowlist():
    listed = set(PAGE.read_text().split())
    assert listed >= {*environment.NAMES, *(f"{prefix}*" for prefix in environment.PREFIXES)}


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(table(), PAGE.read_text()))
