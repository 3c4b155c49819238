"""The manual names every command, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
import typer

from actors.chat.features import FEATURES
from actors.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = (ROOT / "docs" / "commands.md").read_text()
CLI = typer.main.get_group(app)


def section(heading):
    return COMMANDS.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_chat_commands_are_those_of_the_code():
    rows = "\n".join(re.findall(r"(?m)^\|.*", section("In the chat")))
    built_in = {command.name for feature in FEATURES for command in feature.commands}
    assert set(re.findall(r"`/(\w+)", rows)) == built_in


def test_the_cli_commands_are_those_of_the_code():
    rows = "\n".join(re.findall(r"(?m)^\| (`.*?`) \| ", section("In a terminal")))
    found = re.findall(r"`untether ([\w-]+)([^`]*)`", rows)
    listed = {name: set(re.findall(r"[a-z]+", rest)) for name, rest in found}
    assert listed == {name: set(getattr(c, "commands", ())) for name, c in CLI.commands.items()}


def test_the_bridges_options_are_listed():
    for option in (option for option in CLI.params if "completion" not in option.name):
        spellings = (*option.opts, *option.secondary_opts)
        assert any(f"`{spelling}" in COMMANDS for spelling in spellings), spellings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
