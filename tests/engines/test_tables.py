"""Engines' config tables, and the variables that each engine gets."""

import pytest

from actors.runner.fingerprint import Fingerprint
from actors.system import environment
from config.engines import BUILT_IN, load_engine
from config.file import ConfigError
from config.runs import Security
from messages.runs import Options
from tests.support.engines import save


@pytest.mark.parametrize(
    ("name", "table", "named"),
    [
        ("codex", {"extra_args": ["--yolo", "-a", "never"]}, "--yolo.*-a .use `permission_mode`"),
        ("codex", {"extra_args": ["--cd=/"]}, "--cd"),
        ("codex", {"extra_args": ["-C/"]}, "-C"),
        ("codex", {"extra_args": ["-s", "danger-full-access"]}, "danger-full-access"),
        ("codex", {"extra_args": ["-c", "x.ByPass=true"]}, "ByPass"),
        ("pi", {"extra_args": ["--mode", "json"]}, "--mode"),
        ("pi", {"profile": "x"}, "engines.pi.profile: unknown key"),
        ("opencode", {"permission_mode": "yolo"}, "read-only, ask, edit, full"),
        ("amp", {"permission_mode": "ask"}, "edit, full"),
        ("mine", {}, "command = "),
        ("my agent", {"command": ["x"]}, "a-z"),
    ],
)
def test_a_bad_table_names_its_fault(name, table, named):
    with pytest.raises(ConfigError, match=named):
        load_engine(name, table)


@pytest.mark.parametrize("given", [["-c", "notify=[]"], ["-sread-only"], ["-mgpt-5.5"]])
def test_harmless_arguments_are_not_taken_for_blocked_ones(given):
    assert load_engine("codex", {"extra_args": given}).extra_args == tuple(given)


@pytest.mark.parametrize(
    ("name", "path", "content"),
    [
        ("codex", ".codex/config.toml", '[mcp_servers.a]\nenv_vars = [\n"X", "NAMED",\n]'),
        ("codex", ".codex/work.config.toml", '[model_providers.a]\nenv_key = "NAMED"'),
        ("opencode", ".config/opencode/opencode.jsonc", '{"key": "{env:NAMED}"}'),
        ("opencode", "project/opencode.json", '{"key": "{env:NAMED} {env:UNTETHER__X}"}'),
        ("pi", ".pi/agent/models.json", '{"apiKey": "NAMED"}'),
        ("gemini", ".gemini/settings.json", '{"env": {"A": "$NAMED"}}'),
        ("claude", "project/.mcp.json", '{"env": {"A": "${NAMED:-x}"}}'),
    ],
)
def test_an_engine_gets_what_its_config_names(name, path, content, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    save(tmp_path / path, content)
    own = environment.own_variables(BUILT_IN[name], tmp_path / "project")
    given = dict.fromkeys(("NAMED", "DB_PASSWORD", "UNTETHER__X", "AMP_URL"), "value")
    assert list(environment.allowed(given, Security(), own)) == ["NAMED"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("opencode", ".opencode/agents/team/review.md"),
        ("opencode", ".config/opencode/command/ship.md"),
        ("opencode", ".claude/skills/tidy/SKILL.md"),
        ("opencode", ".opencode/opencode.jsonc"),
        ("opencode", ".opencode/tools/deploy.ts"),
        ("pi", ".pi/agent/APPEND_SYSTEM.md"),
        ("pi", ".pi/extensions/guard.ts"),
        ("pi", ".pi/agent/skills/tidy/SKILL.md"),
    ],
)
def test_an_edit_to_what_a_spare_has_loaded_is_noticed(name, path, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    options = Options(engine=name, folder=tmp_path)
    save(tmp_path / path, "before")
    before = Fingerprint.of(options)
    save(tmp_path / path, "after the edit")
    assert Fingerprint.of(options) != before


@pytest.mark.parametrize(
    ("name", "variable", "path"),
    [
        ("pi", None, "AGENTS.md"),
        ("gemini", None, "GEMINI.md"),
        ("opencode", None, "opencode.jsonc"),
        ("opencode", "XDG_CONFIG_HOME", "elsewhere/opencode/opencode.json"),
        ("opencode", "XDG_DATA_HOME", "elsewhere/opencode/auth.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "elsewhere/agents/review.md"),
        ("pi", "PI_CODING_AGENT_DIR", "elsewhere/models.json"),
    ],
)
def test_a_spare_is_stale_after_a_change_outside_its_folder(
    name, variable, path, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    if variable:
        monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    options = Options(engine=name, folder=tmp_path / "packages" / "app")
    before = Fingerprint.of(options)
    save(tmp_path / path, "new")
    assert Fingerprint.of(options) != before
