import pytest

from actors.guards.mentions import defuse_mentions


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "types").mkdir()
    (tmp_path / "Makefile").touch()
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "ann@example.org, josé@example.org, 张三@example.org",
        "@ann: ask @bob, or @carol...",
        '@dataclass\n  @app.route("/x")\n@types.coroutine',
        "npm i @types/node @scope/name@1.2",
        "@@ -1,3 +1,4 @@",
    ],
)
def test_what_names_no_file_stays_as_it_was_written(folder, text):
    assert defuse_mentions(text, folder) == text


@pytest.mark.parametrize(
    "word",
    [
        *("Makefile", "./Makefile", "Makefile),", "Makefile#L1-2", "Makefile\xa0x", "Makefileé"),
        *("types/", "/nowhere", "~/nowhere", "no/../../x", '"a b"', "server:uri", "agent-x"),
        "no/..#L1",
        f"no/{'./' * 200}../Makefile",
    ],
)
def test_what_may_be_attached_is_escaped(folder, word):
    assert defuse_mentions(f"see @{word}", folder) == f"see \\@{word}"


def test_a_worktree_that_is_not_made_yet_may_hold_anything(folder):
    assert defuse_mentions("@ann", folder / "branch") == "\\@ann"


def test_data_cannot_finish_a_quoted_mention_that_a_template_begins(folder):
    template = '@"my notes" @"my {{name}}"'
    filled = template.replace("{{name}}", "/../../secret")
    assert defuse_mentions(filled, folder, template) == '@"my notes" \\@"my /../../secret"'
