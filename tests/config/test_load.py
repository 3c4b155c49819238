import pytest

from config import edit
from config.file import ConfigError
from config.load import load

CLEAN = """\
default_project = "démo"

[transports.telegram]
bot_token = "123:abc"
chat_id = 5
allowed_user_ids = [5]

[projects."démo"]
path = "für"
"""


@pytest.fixture
def loaded(tmp_path):
    def from_text(text):
        (path := tmp_path / "untether.toml").write_bytes(text.encode())
        return load(path)

    return from_text


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("= 5", '= "5"').replace("[5]", '[" 5"]'),
        CLEAN.replace("abc", "abc "),
        CLEAN.replace('bot_token = "123:abc"\n', "").replace("\n", '\nbot_token = "123:abc"\n', 1),
    ],
)
def test_a_file_as_people_save_it_means_the_same(loaded, tmp_path, saved):
    assert loaded(saved) == loaded(CLEAN)
    assert loaded(saved).projects["démo"].path == tmp_path / "für"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace('"123:abc"', "“123:abc”"), "line 4 has curly quotes"),
        (CLEAN + "[progress]\nmax_action = 3", "progress.max_action: .* `max_actions`"),
        ("default_enigne = 'x'\n" + CLEAN, "default_enigne: .* `default_engine`"),
        (CLEAN + "[progress]\nmax_actions = 99", "max_actions: .* 50"),
        (CLEAN.replace("123:abc", "oops"), "bot_token: is not a bot token"),
        (CLEAN.replace("= 5", "= true"), "chat_id: must be a number"),
        (CLEAN + "[[", "not valid TOML"),
        ("transports = 1", "must be a table"),
    ],
)
def test_a_mistake_is_one_line_with_the_file_and_the_cause(loaded, text, cause):
    with pytest.raises(ConfigError, match=f"^[^\n]*untether.toml: [^\n]*{cause}[^\n]*$"):
        loaded(text)


def test_both_spellings_of_an_engine_table_merge(loaded):
    table = loaded(
        '[claude]\nmodel = "a"\nuse_api_billing = true\n[engines.claude]\nmodel = "b"'
    ).engines["claude"]
    assert (table.model, table.use_api_billing) == ("b", True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("extra_args = ['--permission-mode=plan']", "--permission-mode (use `permission_mode`)"),
        ("extra_args = ['-vp']", "-p"),
        ("permission_mode = 'sure'", "acceptEdits"),
        ("modle = 'x'", "`model`"),
    ],
)
def test_an_engine_with_a_bad_table_refuses_to_run(loaded, line, cause):
    assert cause in loaded(f"[claude]\n{line}").engine_problem("claude")


def test_the_environment_beats_the_file_for_its_key_alone(loaded, monkeypatch):
    monkeypatch.setenv("UNTETHER__TRANSPORTS__TELEGRAM__ALLOWED_USER_IDS", "[7, 8]")
    monkeypatch.setenv("untether__progress__max_actions", "9")
    config = loaded(CLEAN)
    assert (config.telegram.allowed_user_ids, config.progress.max_actions) == ((7, 8), 9)
    assert config.telegram.chat_id == 5


def test_a_variable_overrides_a_table_however_the_file_spells_it(loaded, monkeypatch):
    monkeypatch.setenv("UNTETHER__CLAUDE__MODEL", "b")
    monkeypatch.setenv("UNTETHER__PROJECTS__WEB__CHAT_ID", "-7")
    config = loaded("[claude]\nmodel = 'a'\n[projects.Web]\npath = 'web'")
    assert (config.engines["claude"].model, config.project_of(-7)) == ("b", "web")


def test_a_bad_variable_is_named_instead_of_the_file(loaded, monkeypatch):
    monkeypatch.setenv("UNTETHER__CLAUDE__PERMISSION_MODE", "sure")
    assert loaded("").engine_problem("claude").startswith("UNTETHER__CLAUDE__PERMISSION_MODE: ")
    monkeypatch.setenv("UNTETHER__PROGRESS__MAX_ACTIONS", "many")
    with pytest.raises(ConfigError, match=r"^UNTETHER__PROGRESS__MAX_ACTIONS: .* whole number"):
        loaded("")


def test_a_project_follows_its_chat_to_a_new_id(loaded):
    moved = loaded("[projects.web]\npath = 'web'\nchat_id = -7").with_chats_moved({-7: -100})
    assert (moved.project_of(-7), moved.project_of(-100)) == (None, "web")


def test_a_trigger_names_its_engine_in_any_case(loaded):
    text = "[[triggers.crons]]\nid = 'a'\nschedule = '@daily'\nprompt = 'x'\nengine = 'Claude'"
    assert [cron.engine for cron in loaded(text).triggers.crons] == ["claude"]


def test_the_credentials_in_headers_are_secrets(loaded):
    headers = "{X-Auth-Key = 'one', X-Auth = 'two', Accept = 'text/csv'}"
    text = f"[[triggers.webhooks]]\nauth = 'none'\nforward_headers = {headers}"
    assert loaded(text).secrets() == {"one", "two"}


def test_keys_without_effect_load_and_are_listed(loaded):
    assert loaded("[loop]\nown_schedule = false").inert_keys == ("loop.own_schedule",)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('[progress]\ndefault_engine = "claude"', "move it above the first"),
        ("[transports.telegram]\nallowed_user_ids = 5", "square brackets"),
        ("watch_config = 'maybe'", "true or false"),
        ("watch_config = true\nwatch_config = false", "line 2 repeats a key"),
        ("```toml\nwatch_config = true\n```", "line 1 is a code fence"),
        ("default_engine = claude", "line 1 .* text needs quotes"),
        ("watch_config = True", "line 1 .* no capitals"),
        ('[projects.a]\npath = "C:\\work"', "single quotes"),
    ],
)
def test_common_slips_are_named_with_their_fix(tmp_path, text, advice):
    (path := tmp_path / "untether.toml").write_text(text)
    with pytest.raises(ConfigError, match=advice):
        load(path)


def test_an_unknown_default_engine_is_not_saved(tmp_path):
    path = tmp_path / "untether.toml"
    with pytest.raises(ConfigError, match="unknown engine"), edit.editing(path) as document:
        edit.set_value(document, ["default_engine"], "clade")
    assert not path.exists()
