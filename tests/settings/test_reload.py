import select

import pytest
import tomlkit

from actors.inbox.bell import Bell
from actors.settings.changes import Change
from actors.settings.reloader import Reloader
from config.load import load, validate
from config.paths import Paths
from messages.screen import Show
from messages.system import Invocation, Reconfigure
from tests.support.bridge import merged, telegram
from tests.support.plain import words
from tests.support.scheduled import cron, triggers

pytestmark = pytest.mark.usefixtures("engines_on_path")

BASE = telegram(bot_token="1:secret-token", chat_id=-5, allowed_user_ids=[1])


class Watched:
    def __init__(self, folder):
        self.path, self.now = folder / "untether.toml", 0
        self.path.write_text(tomlkit.dumps(BASE))
        self.config = load(self.path)
        invocation = Invocation(paths=Paths.beside(self.path), folder=folder, started_at=0)
        self.reloader = Reloader(invocation)

    def save(self, change, wait=10):
        """What is said, and to which chat."""
        text = change if isinstance(change, str) else tomlkit.dumps(merged(BASE, change))
        self.path.write_text(text)
        self.reloader.touched(self.now)
        self.now, mail = self.now + wait, []
        while (due := self.reloader.due) is not None and due <= self.now:
            mail += self.reloader.look(self.config, due)
        self.config = next((m.config for m in mail if isinstance(m, Reconfigure)), self.config)
        return [(m.place.chat_id, words(m)) for m in mail if isinstance(m, Show)]


@pytest.fixture
def file(tmp_path):
    return Watched(tmp_path)


def test_an_edit_applies_and_is_announced_once(file):
    change = {"progress": {"max_actions": 2}}
    assert file.save({}) == []
    assert file.save(change) == [(-5, "♻️ Hot-reloaded: progress.max_actions")]
    assert file.config.progress.max_actions == 2
    assert file.save(change) == []


def test_what_needs_a_restart_stays_as_it_was(file):
    [(chat, said)] = file.save(telegram(bot_token="2:other-token", session_mode="chat"))
    assert chat == 1 and "Partial reload: session_mode" in said and "bot_token changed" in said
    assert "other-token" not in said
    assert file.config.telegram.bot_token == "1:secret-token"
    assert file.config.telegram.session_mode == "chat"


def test_a_group_that_moved_is_no_change(file):
    file.config = file.config.with_chats_moved({-5: -1005})
    assert file.save({}) == []


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("[progress", "not valid TOML"),
        ("", "bot_token is missing"),
        ({"progress": {"max_action": 1}}, "`max_actions`"),
        (telegram(allowed_user_ids=[]), "allowed_user_ids is empty"),
    ],
)
def test_a_bad_file_leaves_the_settings_and_is_reported_once(file, bad, cause):
    before = file.config
    [(chat, said)] = file.save(bad)
    assert chat == -5 and cause in said and "old settings stay" in said
    assert file.save(bad) == [] and file.config is before
    assert file.save({}) == [(-5, "♻️ Hot-reloaded: no setting differs")]


def test_a_half_written_file_is_not_reported(file):
    assert file.save("[transports.tele", wait=1) + file.save({}) == []


def test_a_bad_project_is_named_and_the_rest_applies(file):
    said = file.save({"projects": {"app": {"paht": "."}}, "keep_warm": False})
    assert "projects.app.paht" in said[-1][1] and not file.config.keep_warm


def test_the_environment_still_overrides_the_file(file, monkeypatch):
    monkeypatch.setenv("UNTETHER__PROGRESS__MAX_ACTIONS", "9")
    file.save({"progress": {"max_actions": 2}})
    assert file.config.progress.max_actions == 9


def test_the_bell_follows_renames_and_symlinks(tmp_path):
    bell, path = Bell(), tmp_path / "untether.toml"

    def rings(change, patience=10):
        bell.follow(path)
        while select.select([bell.descriptor], [], [], 0.1)[0]:
            bell.silence()
        change()
        return bool(select.select([bell.descriptor], [], [], patience)[0])

    def point(link, target):
        (tmp_path / "new").symlink_to(target)
        (tmp_path / "new").replace(link)

    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "real.toml").touch()
    (tmp_path / "current").symlink_to("one")
    assert rings(lambda: path.write_text("created"))
    assert not rings(lambda: (path.read_text(), (tmp_path / "log").write_text("x")), 0.3)
    assert rings(lambda: point(path, "current/real.toml"))
    assert rings(lambda: (tmp_path / "one/real.toml").write_text("edited in place"))
    assert rings(lambda: point(tmp_path / "current", "two"))
    assert rings(lambda: (tmp_path / "one/real.toml").replace(tmp_path / "two/real.toml"))


def test_a_new_table_is_announced_by_the_keys_that_it_sets(tmp_path):
    added = {"claude": {"model": "opus"}, **triggers([cron()])}
    old, new = (validate(document, tmp_path / "untether.toml") for document in (triggers(), added))
    crons = tuple(f"triggers.crons.nightly.{key}" for key in ("id", "prompt", "schedule"))
    assert Change.between(old, new).applied == ("engines.claude.model", *crons)
    assert Change.between(new, old).applied == ("engines.claude.model", *crons)
